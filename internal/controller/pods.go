package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// countStalePods asks the API server for the pods. A ReplicaSet's status, or a
// watch, trails an eviction, and would let us evict twice on one spare pod.
func (o *objects) countStalePods(ctx context.Context, before time.Time) error {
	selector, err := metav1.LabelSelectorAsSelector(o.deployment.Spec.Selector)
	if err != nil {
		return fmt.Errorf("reading the Deployment's selector: %w", err)
	}
	var pods corev1.PodList
	if err := o.live.List(ctx, &pods, client.InNamespace(o.deployment.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	var unready, ready []corev1.Pod
	for i := range o.replicaSets {
		counted, serving := &o.snapshot.ReplicaSets[i], int32(0)
		for _, pod := range pods.Items {
			ended := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
			if ended || !metav1.IsControlledBy(&pod, &o.replicaSets[i]) {
				continue
			}
			stale := pod.CreationTimestamp.Time.Before(before)
			switch {
			case stale && isReady(&pod):
				ready = append(ready, pod)
			case stale:
				unready = append(unready, pod)
				counted.StaleUnready++
			}
			if stale {
				counted.Stale++
			}
			if isReady(&pod) {
				serving++
			}
		}
		counted.Available = min(counted.Available, serving)
	}
	o.stalePods, o.snapshot.PodsCounted = append(unready, ready...), true
	return nil
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// EvictStalePod implements apply.Cluster.
func (w writer) EvictStalePod(hash string) error {
	i := slices.IndexFunc(w.stalePods, func(pod corev1.Pod) bool { return metav1.IsControlledBy(&pod, w.replicaSet(hash)) })
	pod := &w.stalePods[i]
	eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}}}
	// The client would obey a PodDisruptionBudget's Retry-After, and keep this pass from moving weights meanwhile.
	ctx, cancel := context.WithTimeout(w.ctx, 2*time.Second)
	defer cancel()
	err := w.cached.SubResource("eviction").Create(ctx, pod, eviction)
	if apierrors.IsTooManyRequests(err) || err != nil && ctx.Err() != nil {
		// The budget has no pod to spare yet, which the status already says.
		return nil
	}
	return failureOf(err, "evicting pod "+pod.Name)
}
