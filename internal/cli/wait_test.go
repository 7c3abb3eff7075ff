package cli

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
)

// Each case shows a waiter some states. It must go on through all but the last, and end on that.
func TestWaitFollowsOneRollout(t *testing.T) {
	v4Promoted := func(s *fixture) {
		v4Started(s)
		promoted(s)
	}
	undoing := func(s *fixture) { s.Shift.Spec.Undo = &v1alpha1.UndoOrder{Attempt: s.Rollout().Attempt, To: "v2"} }
	retrying := func(s *fixture) { s.Shift.Spec.Retry = &v1alpha1.AttemptOrder{Attempt: s.Rollout().Attempt} }
	degraded := func(s *fixture) { s.Status().Phase = v1alpha1.PhaseDegraded }
	halted := func(s *fixture) {
		s.Status().Conditions = []metav1.Condition{{Type: v1alpha1.ConditionStalled, Reason: string(v1alpha1.WaitRefused), Message: "no"}}
	}
	ungated := func(s *fixture) {
		s.Status().Stable, s.Status().Conditions = s.Rollout().Revision, []metav1.Condition{{Type: v1alpha1.ConditionGatesSkipped, Message: "no step run"}}
	}
	orphaned := func(s *fixture) { s.Status().DeploymentUID = "an earlier one" }
	waiting := func(reason v1alpha1.WaitReason) func(*fixture) {
		return func(s *fixture) { s.Status().Wait.Reason = reason }
	}
	timed, ordered := atGate(waiting(v1alpha1.WaitPause)), atGate(waiting(v1alpha1.WaitResume))
	forPromotion, forPause, forGate := waiter{goal: untilPromoted}, waiter{goal: untilPaused}, waiter{goal: untilGate}
	for name, c := range map[string]struct {
		waiter
		states []steer.View
		want   exitCode
	}{
		"promoted":                      {forPromotion, []steer.View{atGate(), atGate(promoted)}, 0},
		"aborted":                       {forPromotion, []steer.View{atGate(), atGate(aborted)}, exitAborted},
		"degraded":                      {forPromotion, []steer.View{atGate(degraded)}, exitDegraded},
		"with its gates skipped":        {forPromotion, []steer.View{atGate(promoted, ungated)}, exitDegraded},
		"over an orphaned Shift":        {forPromotion, []steer.View{atGate(promoted, orphaned), atGate(promoted)}, 0},
		"applied while halted":          {forPromotion, []steer.View{atGate(halted, v4Applied)}, exitDegraded},
		"superseded":                    {forPromotion, []steer.View{atGate(), atGate(v4Applied), atGate(v4Started)}, exitSuperseded},
		"superseded by a success":       {forPromotion, []steer.View{atGate(), atGate(v4Promoted, func(s *fixture) { s.Status().Stable = "v4" })}, exitSuperseded},
		"promoted between two looks":    {forPromotion, []steer.View{atGate(), atGate(promoted, v4Started)}, 0},
		"aborted between two looks":     {forPromotion, []steer.View{atGate(), atGate(aborted, v4Started)}, exitAborted},
		"applied after a promotion":     {forPromotion, []steer.View{atGate(promoted, v4Applied), atGate(v4Started), atGate(v4Promoted)}, 0},
		"applied after an abort":        {forPromotion, []steer.View{atGate(aborted, v4Applied), atGate(v4Promoted)}, 0},
		"applied at a pause":            {forPause, []steer.View{atGate(v4Applied), atGate(v4Started)}, 0},
		"for a gate, past other pauses": {forGate, []steer.View{timed, ordered, atGate(steertest.Frozen), atGate()}, 0},
		"for the next gate":             {forGate, []steer.View{atGate(opened(1, time.Second), atStep(2)), atGate(opened(1, time.Minute), atStep(2))}, 0},
		"for a gate that never comes":   {forGate, []steer.View{timed, atGate(promoted)}, exitFailure},
		"for a gate, aborted first":     {forGate, []steer.View{timed, atGate(aborted)}, exitAborted},
		"for a pause, past a freeze":    {forPause, []steer.View{atGate(steertest.Frozen), timed}, 0},
		"after undo":                    {forPromotion, []steer.View{atGate(promoted, undoing), atGate(v4Promoted)}, 0},
		"after retry":                   {forPromotion, []steer.View{atGate(aborted, retrying), atGate(promoted)}, 0},
		"until promote is no repeat":    {forPause, []steer.View{atGate(opened(1, time.Second), atStep(2)), atGate(opened(1, time.Minute), atStep(2))}, 0},
		"for a pause that never comes":  {forPause, []steer.View{atGate(promoted)}, exitFailure},
		"for an image yet to come":      {waiter{goal: untilPromoted, image: "web:v4"}, []steer.View{atGate(promoted), atGate(v4Promoted)}, 0},
		"for an earlier revision":       {waiter{goal: untilPromoted, revision: "3"}, []steer.View{atGate(v4Started, func(s *fixture) { s.Status().Revisions = nil })}, exitSuperseded},
	} {
		t.Run(name, func(t *testing.T) {
			last := len(c.states) - 1
			for _, state := range c.states[:last] {
				done, message, err := c.evaluate(state, noon)
				require.NoError(t, err)
				require.False(t, done, message)
			}
			done, message, err := c.evaluate(c.states[last], noon)
			got := exitCode(0)
			if coded, ok := errors.AsType[exitError](err); ok {
				got = coded.code
			} else if err != nil {
				got = exitFailure
			}
			assert.Equal(t, c.want, got, "%s %v", message, err)
			assert.Equal(t, c.want == 0, done)
		})
	}
}
