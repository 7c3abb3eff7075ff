package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/plimsoll-dev/plimsoll/internal/serviceinfo"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// checkPreStop warns of pods that take requests and exit at once. Kubernetes
// stops a pod at the same moment as it tells proxies to stop calling it.
func (c *cluster) checkPreStop(ctx context.Context, deployment *appsv1.Deployment) []finding {
	const check = "pods"
	if slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, func(container corev1.Container) bool {
		return container.Lifecycle != nil && container.Lifecycle.PreStop != nil
	}) {
		return nil
	}
	services, err := kit.NewPass(check, meshes.Target{Client: c, Deployment: deployment}).SelectingServices(ctx)
	if err != nil {
		return []finding{skipped(check, err)}
	}
	if !slices.ContainsFunc(services, func(service *corev1.Service) bool { return !serviceinfo.ForMetrics(service, deployment) }) {
		return nil
	}
	return []finding{findingf(severityWarning, check, "no container has a preStop hook, so requests fail if a deleted pod exits before proxies hear of it; "+
		"unless the program waits by itself, add lifecycle: {preStop: {sleep: {seconds: 5}}}")}
}

// checkBudgets looks for PodDisruptionBudgets that a rollout's extra pods defeat, or that block evictions.
// routed means that some of those pods may have no traffic.
func checkBudgets(deployment *appsv1.Deployment, budgets []policyv1.PodDisruptionBudget, routed bool) []finding {
	const check = "budget"
	var names []string
	var findings []finding
	replicas := int(*deployment.Spec.Replicas)
	for _, budget := range budgets {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || !selector.Matches(labels.Set(deployment.Spec.Template.Labels)) {
			continue
		}
		names = append(names, budget.Name)
		spec := budget.Spec
		switch {
		case replicas > 0 && evictable(spec, replicas) <= 0:
			findings = append(findings, findingf(severityWarning, check,
				"PodDisruptionBudget %s lets none of the %s be evicted, so restart and node drains wait for ever; allow one",
				budget.Name, steer.Count(replicas, "pod")))
		case spec.MinAvailable != nil && spec.MinAvailable.Type == intstr.Int:
			findings = append(findings, findingf(severityWarning, check,
				"PodDisruptionBudget %s has minAvailable: %d, which pods with no traffic also satisfy, "+
					"so during a rollout the serving ones can be evicted; use maxUnavailable: %d", budget.Name, spec.MinAvailable.IntVal, max(1, evictable(spec, replicas))))
		case routed && isPercentage(spec) && evictable(spec, replicas) < replicas:
			// Kubernetes takes the percentage of every ReplicaSet's replicas together: 25% of 10 + 10 is 5, not 3.
			findings = append(findings, findingf(severityWarning, check,
				"PodDisruptionBudget %s is a percentage of both revisions' pods, so during a rollout up to %d of the %d serving ones can be evicted; use maxUnavailable: %d",
				budget.Name, min(replicas, evictable(spec, 2*replicas)), replicas, evictable(spec, replicas)))
		}
		if spec.UnhealthyPodEvictionPolicy == nil || *spec.UnhealthyPodEvictionPolicy != policyv1.AlwaysAllow {
			findings = append(findings, findingf(severityWarning, check,
				"a canary that never gets ready would use up PodDisruptionBudget %s and could not be drained from its node; "+
					"set unhealthyPodEvictionPolicy: AlwaysAllow", budget.Name))
		}
	}
	if len(names) > 1 {
		findings = append(findings, findingf(severityError, check,
			"the PodDisruptionBudgets %s all select these pods, and Kubernetes evicts no pod that has more than one; keep one",
			strings.Join(names, ", ")))
	}
	if len(names) == 1 && len(findings) == 0 {
		findings = append(findings, findingf(severityOK, check, "PodDisruptionBudget %s suits rollouts", names[0]))
	}
	return findings
}

func isPercentage(spec policyv1.PodDisruptionBudgetSpec) bool {
	amount := cmp.Or(spec.MaxUnavailable, spec.MinAvailable)
	return amount != nil && amount.Type == intstr.String
}

// evictable is how many of that many healthy pods the budget gives up. Percentages round up.
func evictable(spec policyv1.PodDisruptionBudgetSpec, pods int) int {
	if most, err := intstr.GetScaledValueFromIntOrPercent(spec.MaxUnavailable, pods, true); err == nil {
		return most
	}
	least, _ := intstr.GetScaledValueFromIntOrPercent(spec.MinAvailable, pods, true)
	return pods - least
}
