package metrics

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/weights"
)

var (
	web   = types.NamespacedName{Namespace: "shop", Name: "web"}
	start = metav1.NewMicroTime(time.Unix(1000, 0))
)

// cappedStatus asks for 50% with three canary pods of ten, while two older revisions drain.
func cappedStatus() *v1alpha1.ShiftStatus {
	return &v1alpha1.ShiftStatus{
		Phase: v1alpha1.PhaseProgressing, Replicas: 10, Stable: "v1", Wait: &v1alpha1.Wait{Reason: v1alpha1.WaitCanaryPods},
		Rollout: v1alpha1.Rollout{
			Attempt: v1alpha1.Attempt{Revision: "v4"}, StartedAt: &start, StepStartedAt: &start,
			Steps: make([]v1alpha1.Step, 4), Step: 1, SetWeight: weights.Percent(50), Cap: &v1alpha1.Cap{Reason: v1alpha1.CapPods},
		},
		Revisions: []v1alpha1.Revision{
			{Hash: "v1", Role: v1alpha1.RoleStable, Desired: 10, Available: 8, Weight: weights.Percent(50)},
			{Hash: "v2", Role: v1alpha1.RoleOutgoing, Desired: 1, Available: 1, Weight: weights.Percent(10)},
			{Hash: "v3", Role: v1alpha1.RoleOutgoing, Desired: 4, Available: 4, Weight: weights.Percent(10)},
			{Hash: "v4", Role: v1alpha1.RoleCanary, Desired: 5, Available: 3, Weight: weights.Percent(30)},
		},
	}
}

// scrape keys each sample by its name and its own labels' values, as in "load_ratio canary".
func scrape(t *testing.T, c *Collector) map[string]float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.Metric {
			key := strings.TrimPrefix(family.GetName(), "plimsoll_")
			for _, label := range metric.Label {
				if label.GetName() != "namespace" && label.GetName() != "deployment" {
					key += " " + label.GetValue()
				}
			}
			values[key] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue() + metric.GetHistogram().GetSampleSum()
		}
	}
	return values
}

func TestACappedRollout(t *testing.T) {
	c := NewCollector()
	c.now = func() time.Time { return start.Add(42 * time.Second) }
	c.Observe(web, cappedStatus(), []ReadBack{
		{"smi", []route.Backend{{Revision: "v1", Weight: weights.Percent(75)}, {Revision: "gone", Weight: weights.Percent(25)}}},
		{"alb", route.Rest().Backends},
	})
	require.Subset(t, scrape(t, c), map[string]float64{
		"set_weight_ratio stable": 0.5, "set_weight_ratio canary": 0.5, "set_weight_ratio outgoing": 0,
		"actual_weight_ratio stable": 0.5, "actual_weight_ratio canary": 0.3, "actual_weight_ratio outgoing": 0.2,
		"desired_replicas canary": 5, "available_replicas canary": 3, "available_replicas outgoing": 5,
		"load_ratio stable": 0.625, "load_ratio canary": 1, "load_ratio outgoing": 1,
		"mesh_weight_ratio smi stable": 0.75, "mesh_weight_ratio smi outgoing": 0.25, "mesh_weight_ratio alb stable": 0.5,
		"weight_capped Pods": 1, "phase Progressing": 1, "waiting CanaryPods": 1,
		"step": 2, "steps": 4, "step_elapsed_seconds": 42, "stalled": 0, "policy_valid": 1,
	})
	problems, err := testutil.CollectAndLint(c)
	require.NoError(t, err)
	require.Empty(t, problems)
}

func TestAFreezeShowsUntilItLetsTheTemplateThrough(t *testing.T) {
	c, status := NewCollector(), cappedStatus()
	status.Freezes = []v1alpha1.FreezeStatus{{Scope: v1alpha1.ScopeCluster, LetThrough: &v1alpha1.Attribution{}}, {Scope: v1alpha1.ScopeNamespace}}
	c.Observe(web, status, nil)
	require.Equal(t, 1.0, scrape(t, c)["frozen namespace"])
	require.NotContains(t, scrape(t, c), "frozen cluster")
}

func TestTrafficWithNoPodIsInfiniteLoad(t *testing.T) {
	c, status := NewCollector(), cappedStatus()
	status.Revisions[0].Available = 0
	c.Observe(web, status, nil)
	require.Equal(t, math.Inf(1), scrape(t, c)["load_ratio stable"])
	status.Replicas = 0
	c.Observe(web, status, nil)
	require.Zero(t, scrape(t, c)["load_ratio stable"])
}

func TestAnAbortIsCountedAndAsksForNoCanary(t *testing.T) {
	c, status := NewCollector(), cappedStatus()
	status.Rollout.Outcome, status.Rollout.EndedAt = v1alpha1.OutcomeAborted, new(metav1.NewMicroTime(start.Add(90*time.Second)))
	status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionPolicyValid, Status: metav1.ConditionFalse}}
	c.Observe(web, status, nil)
	c.Sample(web, v1alpha1.SampleNoData)
	for _, reason := range []v1alpha1.EventReason{v1alpha1.EventAborted, v1alpha1.EventHoldLost, v1alpha1.EventInvalidPolicy} {
		c.Event(web, reason, status)
	}
	require.Subset(t, scrape(t, c), map[string]float64{
		"set_weight_ratio stable": 1, "set_weight_ratio canary": 0, "step": 0, "step_elapsed_seconds": 0,
		"rollouts_total aborted": 1, "rollouts_total promoted": 0, "holds_lost_total": 1, "policy_errors_total": 1, "policy_valid": 0,
		"analysis_samples_total no_data": 1, "analysis_samples_total pass": 0,
		"last_rollout_duration_seconds": 90, "rollout_duration_seconds aborted": 90,
	})
}

func TestSeriesGoWithTheirDeployment(t *testing.T) {
	c := NewCollector()
	fleetWide := testutil.CollectAndCount(c)
	c.Observe(web, &v1alpha1.ShiftStatus{Phase: v1alpha1.PhaseHealthy}, []ReadBack{{"smi", route.Rest().Backends}})
	require.Equal(t, 29, testutil.CollectAndCount(c)-fleetWide, "docs/metrics.md states this figure")
	c.Forget(web)
	c.Event(web, v1alpha1.EventReleased, &v1alpha1.ShiftStatus{})
	require.Equal(t, fleetWide, testutil.CollectAndCount(c))
}

func BenchmarkScrapeOf5000Deployments(b *testing.B) {
	const deployments = 5000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	c, before := NewCollector(), heap()
	for i := range deployments {
		c.Observe(types.NamespacedName{Namespace: "shop", Name: fmt.Sprint("web-", i)}, cappedStatus(), []ReadBack{{"smi", route.Rest().Backends}})
	}
	kept := (heap() - before) / deployments
	registry := prometheus.NewRegistry()
	registry.MustRegister(c)
	for b.Loop() {
		_, err := registry.Gather()
		require.NoError(b, err)
	}
	b.ReportMetric(kept, "kept-B/deployment")
}
