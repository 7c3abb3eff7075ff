package web

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

func enabled(offers []wire.Offer) (kinds []wire.Kind) {
	for _, offer := range offers {
		if offer.Refusal == "" {
			kinds = append(kinds, offer.Kind)
		}
	}
	return kinds
}

func TestOnlyOrdersThatWouldDoSomethingAreEnabled(t *testing.T) {
	for name, c := range map[string]struct {
		view steer.View
		want []wire.Kind
	}{
		"at a gate":            {steertest.AtGate(), []wire.Kind{wire.KindPromote, wire.KindPause, wire.KindAbort, wire.KindUndo}},
		"paused":               {steertest.AtGate(steertest.PauseOrdered), []wire.Kind{wire.KindPromote, wire.KindResume, wire.KindAbort, wire.KindUndo}},
		"promoted":             {steertest.AtGate(steertest.Promoted), []wire.Kind{wire.KindUndo}},
		"a template is unread": {steertest.AtGate(steertest.V4Applied), []wire.Kind{wire.KindPause, wire.KindAbort}},
	} {
		assert.Equal(t, c.want, enabled((&reading{View: c.view}).page(nil, steertest.Noon).Offers), name)
	}
}

func TestAnEarlierAttemptOffersOnlyToGoBackToIt(t *testing.T) {
	r := &reading{View: steertest.AtGate(), records: []v1alpha1.Record{{Attempt: v1alpha1.Attempt{Revision: "v1", Attempt: 1}, Stable: "gone"}}}
	page := r.page(new(int64(1)), steertest.Noon)
	require.Equal(t, []wire.Kind{wire.KindUndo}, enabled(page.Offers))
	assert.Equal(t, "v1", page.Offers[len(page.Offers)-1].To)
	assert.Contains(t, page.Shown.Diff.Note, "revision gone is gone")

	page = r.page(new(int64(9)), steertest.Noon)
	assert.True(t, page.Shown.Current)
	assert.Contains(t, page.Why.Warnings, "attempt 9 is not on record, so this is the current one")
}

func TestWhatBecameOfEachStep(t *testing.T) {
	at := func(minute int) *metav1.MicroTime {
		return new(metav1.NewMicroTime(steertest.Noon.Add(time.Duration(minute) * time.Minute)))
	}
	// The first began before the record did.
	record := &v1alpha1.Record{Steps: []v1alpha1.StepRecord{{}, {StartedAt: at(1)}, {Skipped: true}, {StartedAt: at(3)}, {}}}
	for outcome, want := range map[v1alpha1.Outcome][]wire.StepState{
		"":                       {"done", "done", "skipped", "now", "ahead"},
		v1alpha1.OutcomeAborted:  {"done", "done", "skipped", "stopped", "ahead"},
		v1alpha1.OutcomePromoted: {"done", "done", "skipped", "done", "done"},
	} {
		record.Outcome = outcome
		steps := stepsOf(record)
		for i, step := range steps {
			assert.Equal(t, want[i], step.State, "%q, step %d", outcome, i+1)
		}
		assert.Equal(t, at(3).Time, *steps[1].Ended)
	}
}
