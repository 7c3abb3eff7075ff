package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Abridge replaces the pod template of a ReplicaSet that has no pods with its
// metadata and a digest. History is most of a cache, and that is all that a pass needs of it.
func Abridge(rs *appsv1.ReplicaSet) {
	if IsAbridged(rs) || rs.Spec.Replicas == nil || *rs.Spec.Replicas > 0 || rs.Status.Replicas > 0 {
		return
	}
	// A template has no UID of its own, so that field is free to hold the digest.
	kept := metav1.ObjectMeta{Labels: rs.Spec.Template.Labels, Annotations: rs.Spec.Template.Annotations, UID: abridgedTemplate(&rs.Spec.Template)}
	rs.Spec.Template, rs.Spec.Selector = corev1.PodTemplateSpec{ObjectMeta: kept}, nil
}

// IsAbridged reports whether rs has to be read again for its template.
func IsAbridged(rs *appsv1.ReplicaSet) bool { return len(rs.Spec.Template.Spec.Containers) == 0 }

func abridgedTemplate(template *corev1.PodTemplateSpec) types.UID {
	return types.UID(digest(templateText(withoutAnnotations(template))))
}
