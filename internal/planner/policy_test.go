package planner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
)

func stored(t *testing.T, text string) StoredPolicy {
	t.Helper()
	p, _, err := pluginstest.Parser.Parse("web", "", text)
	require.NoError(t, err)
	return Store(p)
}

func lastGood(t *testing.T, text string) LastGood { return LastGood{stored(t, text), "web"} }

func listed(p StoredPolicy) Entry {
	return Entry{Listed: true, StoredPolicy: p, Parser: pluginstest.Parser}
}

func TestTheLastGoodPolicyOutlivesItsEntry(t *testing.T) {
	last, status := lastGood(t, "mesh: smi"), &v1alpha1.ShiftStatus{}
	kept := PolicyState{InForce: last.Policy, Stored: last.Text, Service: "web"}

	bad := kept
	bad.Problem = "line 1"
	assert.Equal(t, bad, ChoosePolicy(Entry{Listed: true, Problem: "line 1"}, "other", last, status))

	removed := kept
	removed.EntryRemoved = true
	assert.Equal(t, removed, ChoosePolicy(Entry{}, "other", last, status))

	missing := ChoosePolicy(Entry{ConfigMapMissing: true}, "other", last, status)
	kept.ConfigMapMissing, kept.Problem = true, missing.Problem
	assert.Equal(t, kept, missing)
	assert.Contains(t, missing.Problem, "is missing")
}

func TestOnlyALostShiftIsRecalledFromMemory(t *testing.T) {
	known, other := lastGood(t, "mesh: smi"), stored(t, "mesh: istio")
	assert.Equal(t, known, Recall(known, listed(other), &v1alpha1.ShiftStatus{}, true))
	assert.Zero(t, Recall(known, listed(other), &v1alpha1.ShiftStatus{}, false), "a Deployment that is not ours")
	assert.Zero(t, Recall(known, listed(other), &v1alpha1.ShiftStatus{Phase: v1alpha1.PhaseDegraded}, true), "a Shift that has halted")
	assert.Equal(t, LastGood{other, "second"}, Recall(known, Entry{}, &v1alpha1.ShiftStatus{Policy: other.Text, Service: "second"}, true))
}

func TestAnotherRouteWaitsUntilNoTrafficDependsOnThisOne(t *testing.T) {
	last := lastGood(t, "mesh: [smi, istio]")
	ended := v1alpha1.Rollout{Outcome: v1alpha1.OutcomeAborted}
	busy := map[string]v1alpha1.ShiftStatus{
		"lost Shift":  {},
		"pinned":      {Stable: "v1", Route: v1alpha1.Route{Pinned: true}},
		"draining":    {Stable: "v1", Revisions: []v1alpha1.Revision{{Role: v1alpha1.RoleStable, Backend: &v1alpha1.Backend{Draining: drainEverything()}}}},
		"canary pods": {Stable: "v1", Revisions: []v1alpha1.Revision{{Role: v1alpha1.RoleCanary, Desired: 1}}},
	}
	for name, c := range map[string]struct {
		text, service string
		reroutes      bool
	}{
		"mesh":          {"mesh: smi", "web", true},
		"strategy":      {"mesh: [smi, istio]\nstrategy: blueGreen", "web", true},
		"service":       {"mesh: [smi, istio]", "other", true},
		"order":         {"mesh: [istio, smi]", "web", false},
		"delay":         {"mesh: [smi, istio]\ndrainSeconds: 60", "web", false},
		"service found": {"mesh: [smi, istio]", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			next := stored(t, c.text)
			atRest := ChoosePolicy(listed(next), c.service, last, &v1alpha1.ShiftStatus{Stable: "v1", Rollout: ended})
			assert.Same(t, next.Policy, atRest.InForce)
			assert.Equal(t, c.reroutes, atRest.Rerouted)
			for why, status := range busy {
				status.Rollout = ended
				state := ChoosePolicy(listed(next), c.service, last, &status)
				assert.False(t, state.Rerouted, why)
				assert.Equal(t, "web", state.Service, why)
				assert.Equal(t, c.reroutes, state.InForce == last.Policy, why)
				assert.Equal(t, c.reroutes, state.Problem != "", why)
			}
		})
	}
}

func TestARunningRolloutKeepsItsChecks(t *testing.T) {
	last := lastGood(t, "mesh: smi\nchecks: {a: {job: a}, b: {job: b}}\nanalysis: [a]\nsteps: [{setWeight: 20}, {analysis: [b]}]")
	next := stored(t, "mesh: smi")
	status := &v1alpha1.ShiftStatus{Rollout: v1alpha1.Rollout{Steps: Steps(last.Policy), Background: last.Policy.Background, Reached: true}}

	state := ChoosePolicy(listed(next), "web", last, status)
	assert.Equal(t, last.Policy.Checks, state.InForce.Checks)
	assert.Empty(t, next.Policy.Checks, "the entry's own policy is shared, and must not change")
	again := ChoosePolicy(listed(next), "web", LastGood{StoredPolicy{state.InForce, state.Stored}, "web"}, status)
	assert.Equal(t, state.Stored, again.Stored, "or every pass would write the status")

	status.Rollout.Outcome = v1alpha1.OutcomePromoted
	assert.Equal(t, next.Text, ChoosePolicy(listed(next), "web", last, status).Stored)
}

// A failed check is sampled no more, so only its verdict can stop the rollout.
func TestTurningDryRunOffEnforcesAFailure(t *testing.T) {
	const text = "mesh: none\nanalysis: [a]\nsteps: [{setWeight: 20}, {pause: {}}]\nchecks:\n  a:\n    job: a\n    dryRun: "
	s := &Snapshot{
		Now:         time.Unix(0, 0),
		Deployment:  Deployment{Generation: 1, Observed: true, Replicas: 10, Template: "v2", Paused: true, Held: true},
		ReplicaSets: []ReplicaSet{{Hash: "v1", Mark: MarkStable, Size: 8, Available: 8}, {Hash: "v2", Current: true, Size: 2, Available: 2}},
		Policy:      PolicyState{InForce: stored(t, text+"true").Policy},
		Orders:      &v1alpha1.ShiftSpec{}, Status: &v1alpha1.ShiftStatus{},
	}
	s.Status = new(Make(s).Status)
	s.Status.Rollout.Checks = []v1alpha1.CheckRun{{
		Name: "a", Step: v1alpha1.BackgroundStep, Verdict: v1alpha1.VerdictFailed, DryRun: true, Taken: 2, Passed: 1, Failed: 1,
		Last: &v1alpha1.Sample{Result: v1alpha1.SampleFail, Message: "exit 1"},
	}}
	assert.Equal(t, v1alpha1.PhasePaused, Make(s).Status.Phase)

	s.Policy.InForce = stored(t, text+"false").Policy
	rollout := Make(s).Status.Rollout
	assert.Equal(t, v1alpha1.OutcomeAborted, rollout.Outcome)
	assert.Equal(t, `check "a" failed: exit 1`, rollout.Message)
}
