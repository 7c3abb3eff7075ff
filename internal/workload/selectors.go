package workload

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// Selectors returns what a policy's canaryMetadata and stableMetadata must take no pod out of: d, its running
// ReplicaSets, and every Service that selects one of their templates. It reads nothing if they set no label.
//
// A Service that finds the pods only by a role's label is not among them. Refusing that label would empty it.
func Selectors(ctx context.Context, c client.Client, d *appsv1.Deployment, p *policy.Policy, sets ...appsv1.ReplicaSet) ([]planner.Selector, error) {
	if len(p.CanaryMetadata.Labels)+len(p.StableMetadata.Labels) == 0 {
		return nil, nil
	}
	selectors, templates := []planner.Selector{selectorOf("Deployment "+d.Name, d.Spec.Selector)}, []metav1.ObjectMeta{d.Spec.Template.ObjectMeta}
	for i := range sets {
		if rs := &sets[i]; ptr.Deref(rs.Spec.Replicas, 1) > 0 || rs.Status.Replicas > 0 {
			// An adopted one has the selector of an earlier Deployment.
			selectors, templates = append(selectors, selectorOf("ReplicaSet "+rs.Name, rs.Spec.Selector)), append(templates, rs.Spec.Template.ObjectMeta)
		}
	}
	pass, services := kit.NewPass("", meshes.Target{Client: c, Deployment: d}), map[string]labels.Set{}
	for _, template := range templates {
		found, err := pass.ServicesOf(ctx, podmeta.Without(template).Labels)
		if err != nil {
			return nil, err
		}
		for _, service := range found {
			pass.Service = service
			services[service.Name] = pass.WrittenSelector()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		selectors = append(selectors, selectorOf("Service "+name, metav1.SetAsLabelSelector(services[name])))
	}
	return selectors, nil
}

func selectorOf(object string, selector *metav1.LabelSelector) planner.Selector {
	found := planner.Selector{Of: object}
	// An invalid selector cannot be stored.
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil {
		found.Requires, _ = parsed.Requirements()
	}
	return found
}
