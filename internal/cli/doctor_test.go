package cli

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/controller"
	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

func TestDoctorFailsForANameWithNoEntry(t *testing.T) {
	kube := shopWith(t, configMapOf("plimsoll", "web", ""))
	for _, everywhere := range []bool{false, true} {
		findings, err := (&app{}).examine(t.Context(), kube, "wbe", everywhere)
		require.NoError(t, err)
		assert.Contains(t, findings, findingf(severityError, "policy", "wbe has no entry; 'plimsoll init wbe' proposes one"))
	}
}

// answering is a mesh that only observes, so that any write panics.
type answering struct {
	meshes.Adapter
	answer func(route.Route) route.Report
}

func (a answering) Observe(_ context.Context, _ meshes.Target, want route.Route) (route.Report, error) {
	return a.answer(want), nil
}

func TestDoctorTriesEachStepAndPassesOnWhatTheMeshSays(t *testing.T) {
	p, _, err := pluginstest.Parser.Parse("web", "", `
mesh: istio
steps:
  - setHeaderRoute: {name: a, match: {headerName: A, headerValue: {exact: a}}}
  - setHeaderRoute: {name: a}
  - setMirrorRoute: {name: all, match: [{}]}
  - setWeight: 10
  - setHeaderRoute: {name: b, match: {headerName: B, headerValue: {exact: b}}}
  - setHeaderRoute: {name: c, match: {headerName: C, headerValue: {exact: c}}}`)
	require.NoError(t, err)
	mesh := controller.NamedAdapter{Name: "istio", Adapter: answering{answer: func(want route.Route) route.Report {
		report := route.Report{State: route.Pending, Detail: "it is ignored", Uncontrolled: []string{"another way"}, Advice: []string{"take care"}}
		if len(want.Headers)+len(want.Mirrors) > 1 {
			report.Problem = "one is enough"
		}
		return report
	}}}
	want := []finding{
		findingf(severityWarning, "route", "istio: the route is not in effect: it is ignored"),
		findingf(severityWarning, "traffic", "another way"),
		findingf(severityWarning, "mesh", "istio: take care"),
		findingf(severityError, "route", "istio: step 5 could not run: one is enough"),
	}
	status := &v1alpha1.ShiftStatus{Stable: "v1"}
	assert.Equal(t, want, checkAdapter(t.Context(), mesh, meshes.Target{}, p, status))
	status.Route.Confirmed = true
	assert.Equal(t, want[1:], checkAdapter(t.Context(), mesh, meshes.Target{}, p, status))
}

func TestDoctorGivesTheNumberForAPercentageBudget(t *testing.T) {
	deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(10))}}
	for want, spec := range map[string]policyv1.PodDisruptionBudgetSpec{
		"up to 5 of the 10 serving ones can be evicted; use maxUnavailable: 3": {MaxUnavailable: new(intstr.FromString("25%"))},
		"up to 5 of the 10 serving ones can be evicted; use maxUnavailable: 2": {MinAvailable: new(intstr.FromString("75%"))},
		"suits rollouts": {MaxUnavailable: new(intstr.FromInt32(3))},
	} {
		spec.Selector, spec.UnhealthyPodEvictionPolicy = &metav1.LabelSelector{}, new(policyv1.AlwaysAllow)
		budgets := []policyv1.PodDisruptionBudget{{Spec: spec}}
		findings := checkBudgets(deployment, budgets, true)
		require.Len(t, findings, 1)
		assert.Contains(t, findings[0].Message, want)
		assert.Equal(t, severityOK, checkBudgets(deployment, budgets, false)[0].Severity, "with no mesh every pod serves")
	}
}
