package controller

import (
	"cmp"
	"context"
	"maps"
	"strconv"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
)

// parallelPatches keeps a large revision's pods from holding up the next pass for long.
const parallelPatches = 16

// patchedPods remembers, by ReplicaSet, what all of its pods were last seen to have. Pods are not watched.
type patchedPods struct{ sets map[types.UID]patchedSet }

type patchedSet struct {
	metadata podmeta.Encoded
	version  string
}

// podsVersion changes whenever rs may have made a pod that lacks metadata.
func podsVersion(rs *appsv1.ReplicaSet, metadata podmeta.Encoded) string {
	if rs.Status.ObservedGeneration >= rs.Generation && podmeta.Of(&rs.Spec.Template.ObjectMeta) == metadata {
		return "generation " + strconv.FormatInt(rs.Generation, 10)
	}
	// A new pod shows in the status.
	return rs.ResourceVersion
}

// observePodMetadata adds to the snapshot what is still known of the pods, and forgets the rest.
func (o *objects) observePodMetadata(patched *patchedPods) {
	known := patched.sets
	o.patched, patched.sets = patched, nil
	for i := range o.snapshot.ReplicaSets {
		rs := &o.replicaSets[i]
		if last, found := known[rs.UID]; found && o.snapshot.ReplicaSets[i].PodsMarked && last.version == podsVersion(rs, last.metadata) {
			o.snapshot.ReplicaSets[i].PodMetadata = &last.metadata
			o.patched.note(rs, last.metadata)
		}
	}
}

func (p *patchedPods) note(rs *appsv1.ReplicaSet, metadata podmeta.Encoded) {
	if p.sets == nil {
		p.sets = map[types.UID]patchedSet{}
	}
	p.sets[rs.UID] = patchedSet{metadata, podsVersion(rs, metadata)}
}

// WritePodMetadata implements apply.Cluster.
func (w writer) WritePodMetadata(change planner.PodChange) error {
	rs := w.replicaSet(change.Hash)
	delete(w.patched.sets, rs.UID)
	pods, err := w.listPodMetadata(rs)
	if err != nil {
		return failureOf(err, "listing the pods of revision "+change.Hash)
	}
	// What refuses one pod will refuse the rest. A conflict concerns only its own, and is common while a pod starts.
	patches, ctx := errgroup.WithContext(w.ctx)
	patches.SetLimit(parallelPatches)
	conflicts := make([]error, len(pods))
	for i := range pods {
		if !metav1.IsControlledBy(&pods[i], rs) {
			continue
		}
		patches.Go(func() error {
			err := w.patchPodMetadata(ctx, &pods[i], change.Metadata)
			if apierrors.IsConflict(err) {
				conflicts[i], err = err, nil
			}
			return err
		})
	}
	if err = patches.Wait(); err == nil {
		err = cmp.Or(conflicts...)
	}
	if err == nil {
		w.patched.note(rs, change.Metadata)
	}
	return failureOf(err, "changing the labels and annotations of revision "+change.Hash+"'s pods")
}

func (w writer) patchPodMetadata(ctx context.Context, pod *metav1.PartialObjectMetadata, metadata podmeta.Encoded) error {
	pod.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Pod"))
	wanted := pod.DeepCopy()
	wanted.ObjectMeta = podmeta.With(wanted.ObjectMeta, metadata)
	if err := ctx.Err(); err != nil || maps.Equal(pod.Labels, wanted.Labels) && maps.Equal(pod.Annotations, wanted.Annotations) {
		return err
	}
	return client.IgnoreNotFound(w.cached.Patch(ctx, wanted, client.MergeFromWithOptions(pod, client.MergeFromWithOptimisticLock{})))
}

// listPodMetadata goes by the ReplicaSet's own selector, which the cache keeps while it has pods.
func (w writer) listPodMetadata(rs *appsv1.ReplicaSet) ([]metav1.PartialObjectMetadata, error) {
	selector, err := metav1.LabelSelectorAsSelector(rs.Spec.Selector)
	if err != nil {
		return nil, err
	}
	var pods metav1.PartialObjectMetadataList
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	err = w.live.List(w.ctx, &pods, client.InNamespace(rs.Namespace), client.MatchingLabelsSelector{Selector: selector})
	return pods.Items, err
}
