package view

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/ownership"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// CacheOptions keeps out of the cache what we do not manage. No namespaces means all.
func CacheOptions(namespaces []string) cache.Options {
	// A constant, valid key.
	ours, _ := labels.NewRequirement(workload.OwnerLabel, selection.Exists, nil)
	options := cache.Options{
		SyncPeriod:       new(noResync),
		DefaultTransform: trim,
		ByObject: map[client.Object]cache.ByObject{
			&appsv1.ReplicaSet{}: {Label: labels.NewSelector().Add(*ours)},
			&corev1.ConfigMap{}:  {Field: fields.OneTermEqualSelector(metav1.ObjectNameField, policy.ConfigMapName)},
		},
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options
}

func trim(item any) (any, error) {
	object, ok := item.(client.Object)
	if !ok {
		return item, nil
	}
	trimOwners(object)
	// Emptied, not removed: a patch that took the last other annotation away would otherwise clear them all.
	if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		annotations[corev1.LastAppliedConfigAnnotation] = ""
		object.SetAnnotations(annotations)
	}
	switch object := object.(type) {
	case *appsv1.Deployment:
		if !workload.IsHeld(object) {
			// Enough to know that it exists, whose pods are whose, and whether it asks for a policy. It is read whole when taken on.
			use, annotated := object.Annotations[policy.UseAnnotation]
			if object.Annotations, object.Labels, object.Status.Conditions = nil, nil, nil; annotated {
				object.Annotations = map[string]string{policy.UseAnnotation: use}
			}
			object.Spec.Template = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: object.Spec.Template.Labels}}
			object.Spec.Selector, object.Spec.Strategy = nil, appsv1.DeploymentStrategy{}
		}
	case *appsv1.ReplicaSet:
		workload.Abridge(object)
	case *autoscalingv2.HorizontalPodAutoscaler:
		object.Annotations, object.Status.Conditions = nil, nil
	}
	return object, nil
}

// trimOwners keeps the managedFields that a write needs: those of users' routes and Services. A Deployment's
// are large and it is read before each write, so it keeps only our own entry, which shows when one is due.
func trimOwners(object client.Object) {
	switch object.(type) {
	case *unstructured.Unstructured, *corev1.Service, *networkingv1.Ingress:
		if kit.Creator(object) == "" {
			return
		}
	case *appsv1.Deployment:
		if i := slices.IndexFunc(object.GetManagedFields(), ownership.IsOurs); i >= 0 {
			object.SetManagedFields([]metav1.ManagedFieldsEntry{object.GetManagedFields()[i]})
			return
		}
	}
	object.SetManagedFields(nil)
}
