package workload

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RestartAnnotation holds the time before which a ReplicaSet's pods are replaced, so that a restart outlives the Shift.
const RestartAnnotation = "plimsoll.dev/restart-before"

// CopyAnnotations gives rs's template the values that d's has for some annotations.
func CopyAnnotations(d *appsv1.Deployment, rs *appsv1.ReplicaSet, keys []string) {
	for _, key := range keys {
		if value, present := d.Spec.Template.Annotations[key]; present {
			metav1.SetMetaDataAnnotation(&rs.Spec.Template.ObjectMeta, key, value)
		} else {
			delete(rs.Spec.Template.Annotations, key)
		}
	}
}

// baseDigest is TemplateDigest without the restart annotations, or "" if the template has none of them.
func baseDigest(d *appsv1.Deployment, restartKeys []string) string {
	for _, key := range restartKeys {
		if metav1.HasAnnotation(d.Spec.Template.ObjectMeta, key) {
			return digest(append(templateText(asWritten(&d.Spec.Template, restartKeys...)), d.UID...))
		}
	}
	return ""
}

// restartBefore is zero if there is none.
func restartBefore(rs *appsv1.ReplicaSet) (before time.Time) {
	if text, noted := rs.Annotations[RestartAnnotation]; noted {
		before, _ = time.Parse(time.RFC3339, text)
	}
	return before
}
