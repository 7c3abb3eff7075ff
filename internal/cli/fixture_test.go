package cli

import (
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
)

// Short names for the states that tests start from.
type fixture = steertest.Fixture

var (
	atGate    = steertest.AtGate
	atStep    = steertest.AtStep
	aborted   = steertest.Aborted
	promoted  = steertest.Promoted
	v4Applied = steertest.V4Applied
	v4Started = steertest.V4Started
	opened    = steertest.Opened
	noon      = steertest.Noon
)
