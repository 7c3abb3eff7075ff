package cli

import (
	"context"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// collectorSearch looks for OpenTelemetry Collectors once, however many Deployments are examined.
type collectorSearch struct {
	once  sync.Once
	found []collectorConfig
}

// checkTemplate looks at what the pods mount, what labels they get, and who needs to know their Deployment.
func (a *app) checkTemplate(ctx context.Context, kube *cluster, deployment *appsv1.Deployment, p *policy.Policy, status *v1alpha1.ShiftStatus) []finding {
	a.collectors.once.Do(func() { a.collectors.found = kube.findCollectors(ctx) })
	return slices.Concat(kube.checkConfigMaps(ctx, deployment), checkStableConfigMaps(status), kube.checkRoleLabels(ctx, deployment, p),
		kube.checkVerticalAutoscalers(ctx, deployment.Name), checkTelemetry(deployment, a.collectors.found))
}

func checkStableConfigMaps(status *v1alpha1.ShiftStatus) []finding {
	for _, condition := range status.Conditions {
		if condition.Type == v1alpha1.ConditionStableKept {
			return []finding{findingf(severityWarning, "config", "%s", condition.Message)}
		}
	}
	return nil
}

func (c *cluster) checkRoleLabels(ctx context.Context, deployment *appsv1.Deployment, p *policy.Policy) []finding {
	const check = "metadata"
	selectors, err := workload.Selectors(ctx, c, deployment, p)
	if err != nil {
		return []finding{skipped(check, err)}
	}
	if refusal := planner.MetadataRefusal(p, selectors); refusal != "" {
		return []finding{findingf(severityError, check, "%s", refusal)}
	}
	return nil
}
