package planner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// The simulator's histories have no revisions that differ only in an annotation, as Kubernetes and the first release left them.
func TestWhichRevisionATemplateWithARestartAnnotationIs(t *testing.T) {
	other := []string{"reloader.stakater.com/last-reloaded-from"}
	stable := ReplicaSet{Hash: "stable", Mark: MarkStable, Size: 1, Available: 1}
	with := func(rs ReplicaSet, keys []string) ReplicaSet { rs.OtherAnnotations = keys; return rs }
	ofTemplate := func(revision, template string, outcome v1alpha1.Outcome) v1alpha1.Rollout {
		return v1alpha1.Rollout{
			Attempt: v1alpha1.Attempt{Revision: revision, Attempt: 1}, Template: template, Outcome: outcome,
			Steps: []v1alpha1.Step{{Pause: &v1alpha1.Pause{}}, {SetWeight: new(weights.Whole)}},
		}
	}
	for name, c := range map[string]struct {
		last      v1alpha1.Rollout
		sets      []ReplicaSet
		undoTo    string
		revision  string
		outcome   v1alpha1.Outcome
		restarted bool
	}{
		"a rollout from before the key was listed": {
			last: ofTemplate("canary", "now", ""), sets: []ReplicaSet{with(stable, other), {Hash: "canary", Current: true}}, revision: "canary",
		},
		"an abort from before the key was listed": {
			last: ofTemplate("canary", "now", v1alpha1.OutcomeAborted), sets: []ReplicaSet{with(stable, other), {Hash: "canary", Current: true, Mark: MarkAborted}},
			revision: "canary", outcome: v1alpha1.OutcomeAborted,
		},
		"stable, not an exact match in the history": {
			last: ofTemplate("stable", "earlier", v1alpha1.OutcomePromoted), sets: []ReplicaSet{{Hash: "old", Current: true}, with(stable, other)},
			revision: "stable", outcome: v1alpha1.OutcomePromoted, restarted: true,
		},
		"the aborted one, not an exact match in the history": {
			last: ofTemplate("canary", "earlier", v1alpha1.OutcomeAborted), sets: []ReplicaSet{{Hash: "old", Current: true}, stable, {Hash: "canary", Mark: MarkAborted, OtherAnnotations: other}},
			revision: "canary", outcome: v1alpha1.OutcomeAborted, restarted: true,
		},
		"an idle one returns, and stable is left alone": {
			last: ofTemplate("stable", "earlier", v1alpha1.OutcomePromoted), sets: []ReplicaSet{{Hash: "old", Mark: MarkPromoted, OtherAnnotations: other}, stable}, revision: "old",
		},
		"a key that is not listed": {
			last: ofTemplate("stable", "earlier", v1alpha1.OutcomePromoted), sets: []ReplicaSet{with(stable, append(other, "checksum/config"))}, revision: "now",
		},
		"a digest that another revision has kept": {
			last: ofTemplate("stable", "earlier", v1alpha1.OutcomePromoted), sets: []ReplicaSet{{Hash: "now", OtherAnnotations: []string{"unlisted"}}, stable}, revision: "687796bff5",
		},
		"an undo that would only take a restart back": {
			last: ofTemplate("stable", "now", v1alpha1.OutcomePromoted), undoTo: "old",
			sets:     []ReplicaSet{{Hash: "old", OtherAnnotations: other}, {Hash: "stable", Mark: MarkStable, Current: true}},
			revision: "stable", outcome: v1alpha1.OutcomePromoted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := &Snapshot{
				Now: time.Unix(1e9, 0), ReplicaSets: c.sets, Policy: PolicyState{InForce: new(policy.Default())}, Orders: &v1alpha1.ShiftSpec{},
				Deployment: Deployment{Template: "now", Replicas: 1, HistoryLimit: 10, Paused: true, Observed: true, TakenOn: true, Held: true},
				Status:     &v1alpha1.ShiftStatus{Phase: v1alpha1.PhaseHealthy, Stable: "stable", Rollout: c.last},
			}
			s.Policy.InForce.Steps = c.last.Steps[:1]
			if c.undoTo != "" {
				s.Orders.Undo = &v1alpha1.UndoOrder{Attempt: c.last.Attempt, To: c.undoTo}
			}
			plan := Make(s)
			assert.Equal(t, c.revision, plan.Status.Rollout.Revision)
			assert.Equal(t, c.outcome, plan.Status.Rollout.Outcome)
			assert.Equal(t, c.restarted, isRestarting(plan.Status.Restart))
			assert.Empty(t, plan.Template)
		})
	}
}
