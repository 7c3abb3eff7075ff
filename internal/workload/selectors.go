package workload

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// Selectors returns what a policy's canaryMetadata and stableMetadata must leave alone: d's
// own selector, and those of the policy's Services. It reads nothing if they set no label.
func Selectors(ctx context.Context, reader client.Reader, d *appsv1.Deployment, p *policy.Policy, service string) ([]planner.Selector, error) {
	if len(p.CanaryMetadata.Labels)+len(p.StableMetadata.Labels) == 0 {
		return nil, nil
	}
	selectors := []planner.Selector{{Of: "Deployment " + d.Name, Keys: selectorKeys(d.Spec.Selector)}}
	for _, name := range append([]string{service}, p.Routing.OtherServices...) {
		if name == "" {
			continue
		}
		var found corev1.Service
		if err := reader.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: name}, &found, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading Service %s: %w", name, err)
		}
		selectors = append(selectors, planner.Selector{Of: "Service " + name, Keys: slices.Sorted(maps.Keys(found.Spec.Selector))})
	}
	return selectors, nil
}

func selectorKeys(selector *metav1.LabelSelector) []string {
	keys := slices.Sorted(maps.Keys(selector.MatchLabels))
	for _, requirement := range selector.MatchExpressions {
		keys = append(keys, requirement.Key)
	}
	return keys
}
