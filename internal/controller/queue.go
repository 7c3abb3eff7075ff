package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// priority orders the queue, so that safety never waits behind progress.
type priority int

const (
	routine priority = 0
	// admitted is for a pass that holds a place in the resizeLimiter.
	admitted priority = 50
	// urgent is for orders, lost pods and news from outside the cluster.
	urgent priority = 100
)

// queue turns changes into passes.
type queue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	// cache lists a namespace's Shifts when it changes shard.
	cache   client.Reader
	limiter *resizeLimiter
	marks   *marks
}

func (q *queue) add(key types.NamespacedName, p priority) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(p))}, reconcile.Request{NamespacedName: key})
}

// changed is the view's Listener.
func (q *queue) changed(before, after client.Object, readers []types.NamespacedName) {
	p := priorityOf(before, after)
	switch object := cmp.Or(after, before).(type) {
	case *corev1.ConfigMap:
		// Every Deployment of the namespace reads it, but only a change to its defaults concerns them all.
		if q.addEntries(before, after); before != nil && after != nil && !slices.Contains(changedKeys(before, after), policy.DefaultsKey) {
			return
		}
	case *corev1.Namespace:
		if before != nil && before.GetLabels()[ShardLabel] != object.Labels[ShardLabel] {
			q.addNamespace(object.Name)
		}
	case *autoscalingv2.HorizontalPodAutoscaler:
		if old, updated := before.(*autoscalingv2.HorizontalPodAutoscaler); updated && after != nil && old.Spec.ScaleTargetRef == object.Spec.ScaleTargetRef &&
			ptr.Equal(workload.DescribeAutoscaler(old), workload.DescribeAutoscaler(object)) {
			return
		}
	case *appsv1.ReplicaSet:
		if old, updated := before.(*appsv1.ReplicaSet); updated && old.Status.ObservedGeneration < object.Status.ObservedGeneration {
			for _, owner := range object.OwnerReferences {
				q.limiter.answered(types.NamespacedName{Namespace: object.Namespace, Name: owner.Name}, time.Now())
			}
		}
	case *v1alpha1.Shift:
		q.add(client.ObjectKeyFromObject(object), p)
	case *appsv1.Deployment:
		if before == nil || after == nil || workload.IsHeld(object) || !maps.Equal(before.GetAnnotations(), object.Annotations) {
			q.add(client.ObjectKeyFromObject(object), p)
		}
	default:
		for _, key := range q.marks.note(before, after) {
			q.add(key, routine)
		}
	}
	for _, reader := range readers {
		q.add(reader, p)
	}
}

// addEntries wakes the Deployments whose key in a ConfigMap has changed.
func (q *queue) addEntries(before, after client.Object) {
	for _, name := range changedKeys(before, after) {
		q.add(types.NamespacedName{Namespace: cmp.Or(after, before).GetNamespace(), Name: name}, routine)
	}
}

func (q *queue) clusterPolicyChanged(before, after client.Object) {
	changed := changedKeys(before, after)
	if before == nil || after == nil || len(changed) > 0 {
		q.addShifts("", routine)
	}
	// It may be its namespace's own too, if we manage that namespace.
	var deployments appsv1.DeploymentList
	if object := cmp.Or(after, before); object.GetName() == policy.ConfigMapName &&
		q.cache.List(context.Background(), &deployments, client.InNamespace(object.GetNamespace()), client.UnsafeDisableDeepCopy) == nil {
		q.addEntries(before, after)
	}
}

// addShifts wakes every Deployment that has an entry in a namespace, or with none in the cluster. Running rollouts get that priority.
func (q *queue) addShifts(namespace string, running priority) {
	var shifts v1alpha1.ShiftList
	// Shifts are watched before the policies' caches and the freezes, so this cannot fail.
	_ = q.cache.List(context.Background(), &shifts, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	for i := range shifts.Items {
		p := routine
		if shifts.Items[i].Status.Rollout.Outcome == "" {
			p = running
		}
		q.add(client.ObjectKeyFromObject(&shifts.Items[i]), p)
	}
}

func (q *queue) podChanged(deployment types.NamespacedName, lost bool) {
	if lost {
		q.add(deployment, urgent)
	} else {
		q.add(deployment, routine)
	}
}

func (q *queue) addNamespace(namespace string) {
	var deployments appsv1.DeploymentList
	// Deployments are watched before Namespaces, so this cannot fail.
	_ = q.cache.List(context.Background(), &deployments, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	for i := range deployments.Items {
		q.add(client.ObjectKeyFromObject(&deployments.Items[i]), routine)
	}
}

func priorityOf(before, after client.Object) priority {
	switch before := before.(type) {
	case *v1alpha1.Shift:
		if after != nil && after.GetGeneration() != before.Generation {
			return urgent
		}
	case *appsv1.Deployment:
		if d, present := after.(*appsv1.Deployment); present && before.Spec.Paused && !d.Spec.Paused {
			return urgent
		}
	case *appsv1.ReplicaSet:
		rs, present := after.(*appsv1.ReplicaSet)
		if !present && before.Status.AvailableReplicas > 0 ||
			present && rs.Status.AvailableReplicas < min(before.Status.AvailableReplicas, ptr.Deref(rs.Spec.Replicas, 1)) {
			return urgent
		}
	}
	return routine
}

// changedKeys takes a ConfigMap that is nil as one with no keys.
func changedKeys(before, after client.Object) []string {
	old, _ := before.(*corev1.ConfigMap)
	current, _ := after.(*corev1.ConfigMap)
	return policy.ChangedKeys(cmp.Or(old, &corev1.ConfigMap{}), cmp.Or(current, &corev1.ConfigMap{}))
}
