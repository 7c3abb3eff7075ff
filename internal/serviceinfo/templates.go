// Package serviceinfo says what a user's Service is for, and how its ports and labels fit each revision's pods.
package serviceinfo

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

const labelRevision = appsv1.DefaultDeploymentUniqueLabelKey

// Newest stands, where [Templates] takes a revision, for the Deployment's template.
const Newest = "(newest)"

// Templates tells how the revisions' pods differ. One upgrade may change a label
// or a port in both the template and the user's Service, which then misses the old pods.
type Templates struct {
	newest *corev1.PodTemplateSpec
	// sets are the cache's own, and must not be changed.
	sets []appsv1.ReplicaSet
}

// ReadTemplates reads the Deployment's ReplicaSets.
func ReadTemplates(ctx context.Context, target meshes.Target) (Templates, error) {
	var list appsv1.ReplicaSetList
	err := target.Client.List(ctx, &list, client.InNamespace(target.Deployment.Namespace), client.UnsafeDisableDeepCopy,
		client.MatchingLabels{v1alpha1.LabelDeploymentUID: string(target.Deployment.UID)})
	if err != nil {
		return Templates{}, fmt.Errorf("cannot list ReplicaSets: %w", err)
	}
	return Templates{newest: &target.Deployment.Spec.Template, sets: list.Items}, nil
}

func (t Templates) set(revision string) *appsv1.ReplicaSet {
	return first(t.sets, func(rs appsv1.ReplicaSet) bool {
		return revision != route.AllPods && rs.Spec.Template.Labels[labelRevision] == revision
	})
}

func active(rs *appsv1.ReplicaSet) bool {
	return ptr.Deref(rs.Spec.Replicas, 1) > 0 || rs.Status.Replicas > 0
}

// spec returns a revision's pod spec, or nil if it is idle: the cache then keeps
// only its labels. One with no ReplicaSet is about to get the Deployment's template.
func (t Templates) spec(revision string) *corev1.PodSpec {
	switch rs := t.set(revision); {
	case rs == nil:
		return &t.newest.Spec
	case active(rs):
		return &rs.Spec.Template.Spec
	}
	return nil
}

// Idle reports whether a revision's ReplicaSet has no pods and asks for none.
func (t Templates) Idle(revision string) bool { return t.spec(revision) == nil }

// Pods returns how many pods a revision has.
func (t Templates) Pods(revision string) int32 {
	if rs := t.set(revision); rs != nil {
		return rs.Status.Replicas
	}
	return 0
}

// Stable returns the stable revision, or "" before there is one.
func (t Templates) Stable() string {
	if rs := first(t.sets, func(rs appsv1.ReplicaSet) bool {
		return v1alpha1.IsStableState(rs.Annotations[v1alpha1.AnnotationState])
	}); rs != nil {
		return rs.Spec.Template.Labels[labelRevision]
	}
	return ""
}

// Aborted reports whether the Deployment's template is that of an aborted revision.
func (t Templates) Aborted() bool {
	return slices.ContainsFunc(t.sets, func(rs appsv1.ReplicaSet) bool {
		return rs.Annotations[v1alpha1.AnnotationState] == v1alpha1.StateAborted
	})
}

// Running returns the revisions that have pods or ask for some.
func (t Templates) Running() (revisions []string) {
	for i := range t.sets {
		if revision := t.sets[i].Spec.Template.Labels[labelRevision]; revision != route.AllPods && active(&t.sets[i]) {
			revisions = append(revisions, revision)
		}
	}
	return revisions
}

// Labels returns a copy of the labels in a revision's template, without its hash or its role's, or nil if it has no ReplicaSet.
func (t Templates) Labels(revision string) (labels map[string]string) {
	if rs := t.set(revision); rs != nil {
		labels = maps.Clone(podmeta.Without(rs.Spec.Template.ObjectMeta).Labels)
	} else if revision == Newest {
		labels = maps.Clone(t.newest.Labels)
	}
	delete(labels, labelRevision)
	return labels
}

// Lacking returns the labels of selector that a revision's pods do not have.
func (t Templates) Lacking(revision string, selector map[string]string) map[string]string {
	pods := t.Labels(revision)
	if pods == nil {
		return nil
	}
	lacking := maps.Clone(selector)
	maps.DeleteFunc(lacking, func(key, value string) bool {
		got, found := pods[key]
		return key == labelRevision || found && got == value
	})
	return lacking
}
