package steer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
)

func TestAReasonIsOneLineOfLimitedLength(t *testing.T) {
	reason, err := steer.ParseReason("\uFEFF checkout\r\n\tis \x1b down \n")
	require.NoError(t, err)
	assert.EqualValues(t, "checkout is down", reason)
	_, err = steer.ParseReason(strings.Repeat("é", v1alpha1.MaxReason))
	require.NoError(t, err)
	_, err = steer.ParseReason(strings.Repeat("é", v1alpha1.MaxReason+1))
	assert.ErrorContains(t, err, "501 characters")
}

func TestEachOrderCarriesItsOrigin(t *testing.T) {
	alice := v1alpha1.Origin{By: "alice", Reason: "why not"}
	for _, c := range []struct {
		steer.Request
		view steer.View
	}{
		{steer.Promote{}, atGate()}, {steer.Abort{}, atGate()}, {steer.Retry{}, atGate(aborted)}, {steer.Pause{}, atGate()},
		{steer.Resume{}, atGate(pauseOrdered)}, {steer.Undo{Full: true}, atGate(promoted)}, {steer.Restart{}, atGate()}, {steer.Check{ID: "a"}, atGate()},
	} {
		edited := decide(t, c.view, steer.Order{Request: c.Request, Origin: alice})
		assert.Equal(t, alice, edited.Spec.Order(c.Kind()).Origin, c.Kind())
	}
}

func TestANameStaysWithTheOrderThatItWasGivenFor(t *testing.T) {
	v := atGate()
	abortedBy := func(name string, force bool) string {
		v.Shift = decide(t, v, steer.Order{Request: steer.Abort{Force: force}, Origin: v1alpha1.Origin{By: name}})
		return v.Shift.Spec.Order(v1alpha1.OrderAbort).Origin.By
	}
	assert.Equal(t, "alice", abortedBy("alice", false))
	assert.Equal(t, "alice", abortedBy("bob", false), "a repeat")
	assert.Equal(t, "bob", abortedBy("bob", true))
	v.Shift.Spec.Abort.Attempt.Attempt++
	assert.Zero(t, v.Shift.Spec.Order(v1alpha1.OrderAbort).Origin, "changed by a patch that knows nothing of names")
}

func TestOrdersInAFreeze(t *testing.T) {
	frozen := atGate(steertest.Frozen)
	for _, request := range []steer.Request{steer.Promote{}, steer.Promote{Full: true}, steer.Resume{}} {
		assert.ErrorContains(t, refusal(frozen, steer.Order{Request: request}), "frozen by alice: checkout is down; nothing was ordered")
	}
	assert.NotNil(t, decide(t, frozen, steer.Order{Request: steer.Abort{}}).Spec.Abort)
	assert.NoError(t, frozen.CheckLetThrough("3"))
	assert.ErrorContains(t, frozen.CheckLetThrough("2"), "not revision 2")
	assert.ErrorContains(t, atGate(steertest.Frozen, v4Applied).CheckLetThrough(""), "no controller has read")

	abortedV1 := func(s *fixture) { s.Marks["v1"] = planner.MarkRejected }
	for want, v := range map[string]steer.View{
		"going back to revision 1 (v1)": frozen,
		"going back to revision 1 (v1); it waits until the freeze ends or lets it through": atGate(steertest.Frozen, abortedV1),
	} {
		_, done, err := steer.Order{Request: steer.Undo{To: "1"}}.Decide(v.State, v, noon)
		require.NoError(t, err)
		assert.Equal(t, want, done)
	}
}
