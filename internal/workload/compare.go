package workload

import (
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
)

// SameTemplate reports whether two pod templates differ at most in their
// pod-template-hash, a role's metadata, and the annotations that are named.
func SameTemplate(a, b *corev1.PodTemplateSpec, ignoring ...string) bool {
	if len(a.Spec.Containers) != len(b.Spec.Containers) || len(a.Spec.Containers) > 0 && a.Spec.Containers[0].Image != b.Spec.Containers[0].Image {
		// Most history differs here, and the full comparison is slow.
		return false
	}
	return equality.Semantic.DeepEqual(asWritten(a, ignoring...), asWritten(b, ignoring...))
}

// asWritten returns a template without what Kubernetes and we have added to it, and without the annotations that are named.
func asWritten(template *corev1.PodTemplateSpec, ignoring ...string) *corev1.PodTemplateSpec {
	bare := *template
	bare.ObjectMeta = podmeta.Without(template.ObjectMeta)
	bare.Labels = maps.Clone(bare.Labels)
	delete(bare.Labels, HashLabel)
	if len(ignoring) > 0 {
		bare.Annotations = maps.Clone(bare.Annotations)
		maps.DeleteFunc(bare.Annotations, func(key, _ string) bool { return slices.Contains(ignoring, key) })
	}
	return &bare
}

// withoutAnnotations is asWritten with no annotation at all.
func withoutAnnotations(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	bare := asWritten(template)
	bare.Annotations = nil
	return bare
}

// comparedWith returns a comparison of ReplicaSets with d's template. If
// only annotations differ, it gives their keys.
func comparedWith(d *appsv1.Deployment) func(*appsv1.ReplicaSet) (same bool, otherAnnotations []string) {
	wanted, annotations := withoutAnnotations(&d.Spec.Template), podmeta.Without(d.Spec.Template.ObjectMeta).Annotations
	abridged := sync.OnceValue(func() types.UID { return abridgedTemplate(wanted) })
	return func(rs *appsv1.ReplicaSet) (bool, []string) {
		template := &rs.Spec.Template
		if IsAbridged(rs) && template.UID != abridged() || !IsAbridged(rs) && !SameTemplate(wanted, withoutAnnotations(template)) {
			return false, nil
		}
		keys := differingKeys(annotations, podmeta.Without(template.ObjectMeta).Annotations)
		return len(keys) == 0, keys
	}
}

func differingKeys(a, b map[string]string) (keys []string) {
	for key, value := range a {
		if other, both := b[key]; !both || other != value {
			keys = append(keys, key)
		}
	}
	for key := range b {
		if _, both := a[key]; !both {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
