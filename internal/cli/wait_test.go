package cli

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Each case shows a waiter some states. It must go on through all but the last, and end on that.
func TestWaitFollowsOneRollout(t *testing.T) {
	v4Promoted := func(s *fixture) {
		v4Started(s)
		promoted(s)
	}
	undoing := func(s *fixture) { s.shift.Spec.Undo = &v1alpha1.UndoOrder{Attempt: s.rollout().Attempt, To: "v2"} }
	retrying := func(s *fixture) { s.shift.Spec.Retry = &v1alpha1.AttemptOrder{Attempt: s.rollout().Attempt} }
	degraded := func(s *fixture) { s.status().Phase = v1alpha1.PhaseDegraded }
	halted := func(s *fixture) {
		s.status().Conditions = []metav1.Condition{{Type: v1alpha1.ConditionStalled, Reason: string(v1alpha1.WaitRefused), Message: "no"}}
	}
	ungated := func(s *fixture) {
		s.status().Stable, s.status().Conditions = s.rollout().Revision, []metav1.Condition{{Type: v1alpha1.ConditionGatesSkipped, Message: "no step run"}}
	}
	orphaned := func(s *fixture) { s.status().DeploymentUID = "an earlier one" }
	forPromotion, forPause := waiter{goal: untilPromoted}, waiter{goal: untilPaused}
	for name, c := range map[string]struct {
		waiter
		states []view
		want   exitCode
	}{
		"promoted":                     {forPromotion, []view{atGate(), atGate(promoted)}, 0},
		"aborted":                      {forPromotion, []view{atGate(), atGate(aborted)}, exitAborted},
		"degraded":                     {forPromotion, []view{atGate(degraded)}, exitDegraded},
		"with its gates skipped":       {forPromotion, []view{atGate(promoted, ungated)}, exitDegraded},
		"over an orphaned Shift":       {forPromotion, []view{atGate(promoted, orphaned), atGate(promoted)}, 0},
		"applied while halted":         {forPromotion, []view{atGate(halted, v4Applied)}, exitDegraded},
		"superseded":                   {forPromotion, []view{atGate(), atGate(v4Applied), atGate(v4Started)}, exitSuperseded},
		"superseded by a success":      {forPromotion, []view{atGate(), atGate(v4Promoted, func(s *fixture) { s.status().Stable = "v4" })}, exitSuperseded},
		"promoted between two looks":   {forPromotion, []view{atGate(), atGate(promoted, v4Started)}, 0},
		"aborted between two looks":    {forPromotion, []view{atGate(), atGate(aborted, v4Started)}, exitAborted},
		"applied after a promotion":    {forPromotion, []view{atGate(promoted, v4Applied), atGate(v4Started), atGate(v4Promoted)}, 0},
		"applied after an abort":       {forPromotion, []view{atGate(aborted, v4Applied), atGate(v4Promoted)}, 0},
		"applied at a pause":           {forPause, []view{atGate(v4Applied), atGate(v4Started)}, 0},
		"after undo":                   {forPromotion, []view{atGate(promoted, undoing), atGate(v4Promoted)}, 0},
		"after retry":                  {forPromotion, []view{atGate(aborted, retrying), atGate(promoted)}, 0},
		"until promote is no repeat":   {forPause, []view{atGate(opened(1, time.Second), atStep(2)), atGate(opened(1, time.Minute), atStep(2))}, 0},
		"for a pause that never comes": {forPause, []view{atGate(promoted)}, exitFailure},
		"for an image yet to come":     {waiter{goal: untilPromoted, image: "web:v4"}, []view{atGate(promoted), atGate(v4Promoted)}, 0},
		"for an earlier revision":      {waiter{goal: untilPromoted, revision: "3"}, []view{atGate(v4Started, func(s *fixture) { s.status().Revisions = nil })}, exitSuperseded},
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
