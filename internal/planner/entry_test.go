package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

func textIn(configMap, text string) policy.Text {
	return policy.Text{ConfigMap: types.NamespacedName{Namespace: "shop", Name: configMap}, Text: text}
}

// after returns the state that layers give to a held Deployment that was last under others.
func after(t *testing.T, before, now policy.Layers) PolicyState {
	t.Helper()
	before.Deployment, now.Deployment = "web", "web"
	last := LastGood{ReadEntry(pluginstest.Parser, before).StoredPolicy, "web"}
	require.NotNil(t, last.Policy)
	status := &v1alpha1.ShiftStatus{Stable: "v1", Rollout: v1alpha1.Rollout{Outcome: v1alpha1.OutcomeStable}}
	return ChoosePolicy(ReadEntry(pluginstest.Parser, now).Given(last, status, true), "web", last, status)
}

func TestAMissingConfigMapMattersOnlyToAPolicyThatCameFromIt(t *testing.T) {
	alone := policy.Layers{Labelled: []policy.Text{textIn("team", "")}, ConfigMapMissing: true}
	assert.Empty(t, after(t, alone, alone).Problem)
	assert.True(t, after(t, alone, policy.Layers{ConfigMapMissing: true}).EntryRemoved)

	inheriting := policy.Layers{Labelled: alone.Labelled, Defaults: textIn(policy.ConfigMapName, "steps: [{pause: {}}]")}
	state := after(t, inheriting, alone)
	assert.Contains(t, state.Problem, "the ConfigMap plimsoll is missing")
	assert.Len(t, state.InForce.Steps, 1)
	assert.Empty(t, after(t, inheriting, policy.Layers{Labelled: alone.Labelled}).InForce.Steps, "an empty one is no missing one")
}

func TestALayerThatCannotBeReadChangesNothing(t *testing.T) {
	before := policy.Layers{Labelled: []policy.Text{textIn("team", "")}, Cluster: textIn("cluster", "mesh: smi\nrequired: successRate")}
	for _, now := range []policy.Layers{
		{Cluster: before.Cluster, LabelledUnknown: "forbidden"},
		{Cluster: before.Cluster, LabelledUnknown: "forbidden", Use: new("other")},
		{Labelled: before.Labelled, Cluster: textIn("cluster", ""), ClusterUnknown: "forbidden"},
	} {
		state := after(t, before, now)
		assert.False(t, state.EntryRemoved)
		assert.Contains(t, state.Problem, "forbidden")
		assert.Equal(t, after(t, before, before).Stored, state.Stored)
	}
}

func TestWhatTheClusterRequiresReachesABrokenEntry(t *testing.T) {
	before, cluster := policy.Layers{Labelled: []policy.Text{textIn("a", "steps: [{pause: {}}]")}}, textIn("cluster", "mesh: smi\nrequired: successRate")
	for problem, now := range map[string]policy.Layers{
		"ConfigMap a: web, line 1: stpes": {Labelled: []policy.Text{textIn("a", "stpes: []")}, Cluster: cluster},
		"labelled ConfigMaps a and b":     {Labelled: []policy.Text{textIn("a", ""), textIn("b", "")}, Cluster: cluster},
		"":                                {Cluster: cluster},
	} {
		state := after(t, before, now)
		assert.Contains(t, state.Problem, problem)
		assert.Len(t, state.InForce.Steps, 1)
		assert.Equal(t, []string{"successRate"}, state.InForce.RequiredChecks())
		assert.Equal(t, Store(state.InForce).Text, state.Stored)
	}
}
