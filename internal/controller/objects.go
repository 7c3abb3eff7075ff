package controller

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes"
)

// objects is what one pass has read. The plan's writes are conditional on it.
type objects struct {
	key types.NamespacedName
	// cached serves reads and takes writes; live is for what the cache leaves out.
	cached client.Client
	live   client.Client
	all    Adapters
	marks  *marks
	// policies is nil outside a controller.
	policies *policyCaches

	entry       planner.Entry
	shift       *v1alpha1.Shift
	deployment  *appsv1.Deployment
	replicaSets []appsv1.ReplicaSet
	// orphans have outlived a deleted Deployment.
	orphans []appsv1.ReplicaSet
	// stalePods is what a restart has yet to replace, unready pods first.
	stalePods []corev1.Pod
	// patched outlives the pass.
	patched *patchedPods
	// driven are the adapters of the snapshot's Meshes, and old those of the routes that may need restoring.
	driven, old []NamedAdapter
	target      meshes.Target

	snapshot planner.Snapshot
}

func (r passRunner) newObjects(cached client.Client, key types.NamespacedName, wake func()) *objects {
	return &objects{
		key: key, cached: cached, live: r.live, all: r.adapters, marks: r.marks, policies: r.policies, deployment: &appsv1.Deployment{}, shift: &v1alpha1.Shift{},
		// With no UID, adapters go by the name, and so find what any earlier Deployment left.
		target: meshes.Target{Client: cached, Deployment: &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}, Wake: wake},
	}
}

// find reads which objects exist under the name.
func (o *objects) find(ctx context.Context, m *memory) (found planner.Found, err error) {
	if err := o.cached.Get(ctx, o.key, o.deployment, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return found, fmt.Errorf("reading the Deployment: %w", err)
	}
	if o.deployment.DeletionTimestamp == nil {
		found.Deployment = o.deployment.UID
	}
	found.Deleted = m.deployment != "" && m.deployment != found.Deployment
	switch {
	case found.Deleted:
		found.Orphans, err = o.findOrphans(ctx, m.deployment)
	case found.Deployment == "":
		found.OrphansServe, err = o.orphansServe(ctx)
	default:
		err = o.findShift(ctx, m, &found)
	}
	if found.Shift == nil {
		found.MeshesToRestore = o.findMarked()
	}
	return found, err
}

func (o *objects) findShift(ctx context.Context, m *memory, found *planner.Found) (err error) {
	if o.replicaSets, err = workload.LabelledReplicaSets(ctx, o.cached, o.deployment); err != nil {
		return err
	}
	if err := o.readEntry(ctx, m); err != nil {
		return err
	}
	found.Listed, found.TakenOn, found.Marked = o.entry.Listed, workload.IsHeld(o.deployment), o.isMarked()
	switch err := o.cached.Get(ctx, o.key, o.shift, client.UnsafeDisableDeepCopy); {
	case err == nil:
		found.Shift, found.OwnsShift = o.shift, metav1.IsControlledBy(o.shift, o.deployment)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("reading the Shift: %w", err)
	}
	if found.TemplateToSave() != nil {
		err = o.observeWorkload(ctx)
		found.ReplicaSets = o.snapshot.ReplicaSets
	}
	return err
}

// isMarked reports whether there is anything to hand back. kubectl replace drops the hold, but not the borrowing.
func (o *objects) isMarked() bool { return workload.IsHeld(o.deployment) || len(o.replicaSets) > 0 }

// findMarked returns the meshes that have marks for the name.
func (o *objects) findMarked() (names []string) {
	o.old = o.marks.markedBy(o.key, o.all, nil)
	for _, adapter := range o.old {
		names = append(names, adapter.Name)
	}
	return names
}

// findOrphans follows kubectl delete --cascade=orphan.
func (o *objects) findOrphans(ctx context.Context, deleted types.UID) (names []string, err error) {
	// Not from the cache, which may have yet to show that they lost their owner.
	sets, err := o.labelledFor(ctx, o.live, deleted)
	orphaning := o.deployment.UID == deleted && slices.Contains(o.deployment.Finalizers, metav1.FinalizerOrphanDependents)
	for _, rs := range sets {
		if orphaning || len(rs.OwnerReferences) == 0 {
			o.orphans, names = append(o.orphans, rs), append(names, rs.Name)
		}
	}
	return names, err
}

// orphansServe reports whether a Deployment that a route is marked for has pods with no owner.
func (o *objects) orphansServe(ctx context.Context) (bool, error) {
	for _, found := range o.marks.get(o.key) {
		sets, err := o.labelledFor(ctx, o.cached, found.deployment)
		if err != nil || slices.ContainsFunc(sets, func(rs appsv1.ReplicaSet) bool { return len(rs.OwnerReferences) == 0 && *rs.Spec.Replicas > 0 }) {
			return true, err
		}
	}
	return false, nil
}

func (o *objects) labelledFor(ctx context.Context, reader client.Reader, deployment types.UID) ([]appsv1.ReplicaSet, error) {
	var sets appsv1.ReplicaSetList
	if deployment == "" {
		return nil, nil
	}
	err := reader.List(ctx, &sets, client.InNamespace(o.key.Namespace), client.MatchingLabels{workload.OwnerLabel: string(deployment)}, client.UnsafeDisableDeepCopy)
	return sets.Items, failureOf(err, "listing the missing Deployment's ReplicaSets")
}
