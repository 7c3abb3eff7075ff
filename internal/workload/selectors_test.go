package workload_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// The template has app: web, which the Deployment selects by, and tier: front.
func TestARoleTakesNoPodOutOfWhatSelectsIt(t *testing.T) {
	service := func(name string, selector labels.Set) corev1.Service {
		return corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: corev1.ServiceSpec{Selector: selector}}
	}
	older := func(replicas int32, selector labels.Set) []appsv1.ReplicaSet {
		rs := appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: metav1.SetAsLabelSelector(selector)}}
		rs.Name, rs.Spec.Template.Labels = "web-old", labels.Set{"app": "web", "zone": "a"}
		rs.Spec.Template.ObjectMeta = podmeta.With(rs.Spec.Template.ObjectMeta, podmeta.Metadata{Labels: labels.Set{"zone": "stable"}}.Encode())
		return []appsv1.ReplicaSet{rs}
	}
	web, front, zoned := labels.Set{"app": "web"}, labels.Set{"app": "web", "tier": "front"}, labels.Set{"app": "web", "zone": "a"}
	widened := service("web", web)
	require.NoError(t, kit.SetMark(kit.NewPass("services", meshes.Target{Deployment: deployment()}), &widened, kit.ServiceChanges{Labels: labels.Set{"tier": "front"}}))

	for name, c := range map[string]struct {
		key, value string
		services   []corev1.Service
		sets       []appsv1.ReplicaSet
		refusedFor string
	}{
		"the Deployment's":            {key: "app", value: "stable", refusedFor: "Deployment web"},
		"the value that it has":       {key: "app", value: "web"},
		"one that it excludes":        {key: "legacy", value: "true", refusedFor: "Deployment web"},
		"one that nothing selects":    {key: "tier", value: "stable", services: []corev1.Service{service("web", web)}},
		"the policy's Service's":      {key: "tier", value: "stable", services: []corev1.Service{service("web", front)}, refusedFor: "Service web"},
		"another Service's":           {key: "tier", value: "stable", services: []corev1.Service{service("web", web), service("grpc", front)}, refusedFor: "Service grpc"},
		"a widened Service's":         {key: "tier", value: "stable", services: []corev1.Service{widened}, refusedFor: "Service web"},
		"a neighbour's Service's":     {key: "tier", value: "stable", services: []corev1.Service{service("cart", labels.Set{"app": "cart", "tier": "front"})}},
		"what a Service looks for":    {key: "role", value: "stable", services: []corev1.Service{service("web", labels.Set{"app": "web", "role": "stable"})}},
		"the older pods' Service's":   {key: "zone", value: "stable", services: []corev1.Service{service("old", zoned)}, sets: older(1, web), refusedFor: "Service old"},
		"an adopted ReplicaSet's":     {key: "zone", value: "stable", sets: older(1, zoned), refusedFor: "ReplicaSet web-old"},
		"that of one that has no pod": {key: "zone", value: "stable", sets: older(0, zoned)},
	} {
		t.Run(name, func(t *testing.T) {
			d, p := deployment(), policy.Default()
			d.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "legacy", Operator: metav1.LabelSelectorOpDoesNotExist}}
			p.StableMetadata.Labels = labels.Set{c.key: c.value}
			selectors, err := workload.Selectors(t.Context(), fake.NewClientBuilder().WithLists(&corev1.ServiceList{Items: c.services}).Build(), d, &p, c.sets...)
			require.NoError(t, err)
			if refusal := planner.MetadataRefusal(&p, selectors); c.refusedFor == "" {
				assert.Empty(t, refusal)
			} else {
				assert.Contains(t, refusal, "stableMetadata cannot set the label "+c.key+", because "+c.refusedFor+" selects")
			}
		})
	}
}
