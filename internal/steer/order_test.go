package steer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
)

func TestPromoteOpensOnlyTheGateThatWasSeenOrNamed(t *testing.T) {
	v3, v4 := v1alpha1.Attempt{Revision: "v3", Attempt: 3}, v1alpha1.Attempt{Revision: "v4", Attempt: 4}
	gate := func(attempt v1alpha1.Attempt, index int32) *v1alpha1.PromoteOrder {
		return &v1alpha1.PromoteOrder{Attempt: attempt, Step: &index}
	}
	for name, c := range map[string]struct {
		promotion steer.Promote
		guard     steer.Ref
		seen, now steer.View
		want      *v1alpha1.PromoteOrder
		refusal   string
	}{
		"at a pause":                  {now: atGate(), want: gate(v3, 1)},
		"guarded by number":           {guard: "3", now: atGate(), want: gate(v3, 1)},
		"guarded by another revision": {guard: "v2", now: atGate(), refusal: "not revision v2"},
		"twice, the first unread":     {now: atGate(opened(1, time.Second)), want: gate(v3, 1)},
		"twice, the next gate there":  {now: atGate(opened(1, time.Second), atStep(2)), refusal: "pass --step 3"},
		"twice, naming the next gate": {promotion: steer.Promote{Step: 3}, now: atGate(opened(1, time.Second), atStep(2)), want: gate(v3, 2)},
		"again, a minute later":       {now: atGate(opened(1, time.Minute), atStep(2)), want: gate(v3, 2)},
		"as the step changes":         {seen: atGate(), now: atGate(atStep(2)), refusal: "only a moment ago"},
		"naming a past step":          {promotion: steer.Promote{Step: 2}, now: atGate(atStep(2)), refusal: "not step 2"},
		"before a template is read":   {now: atGate(v4Applied), refusal: "no controller has read"},
		"as a template lands":         {seen: atGate(v4Applied), now: atGate(v4Started), refusal: "just moved on"},
		"fully as a template lands":   {promotion: steer.Promote{Full: true}, seen: atGate(v4Applied), now: atGate(v4Started), refusal: "just moved on"},
		"naming the new template":     {guard: "v4", seen: atGate(v4Applied), now: atGate(v4Started), want: gate(v4, 1)},
		"while pods start":            {now: atGate(atStep(0)), refusal: "--full"},
		"at an analysis":              {now: atGate(atStep(3)), refusal: "pass --step 4"},
		"naming the analysis":         {promotion: steer.Promote{Step: 4}, now: atGate(atStep(3)), want: gate(v3, 3)},
		"paused by order":             {now: atGate(pauseOrdered), refusal: "plimsoll resume web"},
		"fully, paused by order":      {promotion: steer.Promote{Full: true}, now: atGate(pauseOrdered), want: &v1alpha1.PromoteOrder{Attempt: v3, Full: true}},
		"aborted":                     {promotion: steer.Promote{Full: true}, now: atGate(aborted), refusal: "plimsoll retry web"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.seen.Shift == nil {
				c.seen = c.now
			}
			edited, _, err := steer.Order{Request: c.promotion, Revision: c.guard}.Decide(c.seen.State, c.now, noon)
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				return
			}
			require.NoError(t, err)
			edited.Spec.Promote.Terms = ""
			assert.Equal(t, v1alpha1.ShiftSpec{Promote: c.want}, edited.Spec)
		})
	}
}

func TestAPlainAbortDoesNotSoftenAForcedOne(t *testing.T) {
	v := atGate()
	for _, force := range []bool{true, false} {
		v.Shift = decide(t, v, steer.Order{Request: steer.Abort{Force: force}})
		assert.True(t, v.Shift.Spec.Abort.Force)
	}
}

func TestUndoChoosesItsTarget(t *testing.T) {
	for name, c := range map[string]struct {
		view steer.View
		to   steer.Ref
		want string
	}{
		"mid-rollout":                 {view: atGate(), want: "v2"},
		"after an abort":              {view: atGate(aborted), want: "v2"},
		"after a promotion":           {view: atGate(promoted), want: "v2"},
		"past an unpromoted revision": {view: atGate(promoted, func(s *fixture) { delete(s.Marks, "v2") }), want: "v1"},
		"by number":                   {view: atGate(), to: "1", want: "v1"},
	} {
		edited := decide(t, c.view, steer.Order{Request: steer.Undo{To: c.to}})
		assert.Equal(t, "revision=v3 attempt=3 to="+c.want, edited.Spec.Order(v1alpha1.OrderUndo).Terms, name)
	}
	assert.ErrorContains(t, refusal(atGate(), steer.Order{Request: steer.Undo{To: "9"}}), "no revision 9")
}

func TestASecondUndoDoesNotRushBackWhatTheFirstRemoved(t *testing.T) {
	undone := func(s *fixture) { s.Rollout().Undo = true }
	for name, c := range map[string]struct {
		view    steer.View
		undo    steer.Undo
		refusal string
	}{
		"to hurry the first":     {view: atGate(undone), undo: steer.Undo{Full: true}, refusal: "'plimsoll promote web --full'"},
		"repeated by somebody":   {view: atGate(undone, promoted), undo: steer.Undo{Full: true}, refusal: "--to-revision 2"},
		"through a freeze":       {view: atGate(undone, promoted, steertest.Covered), refusal: "--to-revision 2"},
		"naming the revision":    {view: atGate(undone, promoted, steertest.Covered), undo: steer.Undo{To: "2", Full: true}},
		"once the first aborted": {view: atGate(undone, aborted, steertest.Covered), undo: steer.Undo{Full: true}},
		"as the first release's": {view: atGate(undone, promoted)},
	} {
		if err := refusal(c.view, steer.Order{Request: c.undo}); c.refusal == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.refusal, name)
		}
	}
}

func decide(t *testing.T, v steer.View, order steer.Order) *v1alpha1.Shift {
	edited, _, err := order.Decide(v.State, v, noon)
	require.NoError(t, err)
	return edited
}

func refusal(v steer.View, order steer.Order) error {
	_, _, err := order.Decide(v.State, v, noon)
	return err
}
