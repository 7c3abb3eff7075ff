package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/weights"
)

func TestOnlyWhatMovesNoTrafficMayWait(t *testing.T) {
	const atRest, underWay = v1alpha1.OutcomePromoted, ""
	create, grow := Change{Hash: "v3", Create: true}, Change{Hash: "v2", Size: 2}
	for name, test := range map[string]struct {
		outcome v1alpha1.Outcome
		change  Change
		route   *route.Route
		mayWait bool
	}{
		"a canary grows":               {underWay, grow, nil, true},
		"a rollout opens and pins":     {atRest, create, &route.Route{}, true},
		"a weight moves too":           {underWay, grow, &route.Route{}, false},
		"a third revision arrives":     {underWay, create, &route.Route{}, false},
		"stable regrows":               {underWay, Change{Hash: "v1", Mark: MarkStable, Size: 2}, nil, false},
		"a deleted stable is replaced": {atRest, Change{Hash: "v0", Create: true, Mark: MarkStable, Size: 2}, nil, false},
		"an abort is marked":           {underWay, Change{Hash: "v2", Mark: MarkAborted, Early: true}, nil, false},
	} {
		snapshot := Snapshot{
			Status:      &v1alpha1.ShiftStatus{Rollout: v1alpha1.Rollout{Outcome: test.outcome}, Revisions: []v1alpha1.Revision{{Hash: "v1"}}},
			ReplicaSets: []ReplicaSet{{Hash: "v1", Mark: MarkStable, Size: 1}, {Hash: "v2", Size: 1}},
		}
		plan := Plan{ReplicaSets: []Change{test.change}, Route: test.route}
		assert.Equal(t, test.mayWait, plan.OnlyResizes(&snapshot), name)
	}
}

func TestABlueGreenCanaryThatHasTheTrafficGrowsAtOnce(t *testing.T) {
	snapshot := Snapshot{Status: &v1alpha1.ShiftStatus{}, ReplicaSets: []ReplicaSet{{Hash: "v2", Size: 10}}}
	plan := Plan{
		ReplicaSets: []Change{{Hash: "v2", Size: 20}},
		Status:      v1alpha1.ShiftStatus{Replicas: 20, Revisions: []v1alpha1.Revision{{Hash: "v2", Role: v1alpha1.RoleCanary}}},
	}
	assert.True(t, plan.OnlyResizes(&snapshot), "a preview may wait")
	plan.Status.Revisions[0].Weight = weights.Whole
	assert.False(t, plan.OnlyResizes(&snapshot))
}
