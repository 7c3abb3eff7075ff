package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
)

// Template is a pod template as JSON, without its pod-template-hash or a role's metadata. Templates
// are copied in this form because our Go types drop the fields of a newer Kubernetes.
type Template string

// ReadTemplate asks the API server for the template of a Deployment or ReplicaSet.
func ReadTemplate(ctx context.Context, live client.Reader, kind string, key client.ObjectKey) (Template, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kind))
	if err := live.Get(ctx, key, object); err != nil {
		return "", err
	}
	unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "labels", HashLabel)
	fields, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template")
	template := &unstructured.Unstructured{}
	template.Object, _ = fields.(map[string]any)
	if added := (metav1.ObjectMeta{Labels: template.GetLabels(), Annotations: template.GetAnnotations()}); metav1.HasAnnotation(added, podmeta.ReplacedAnnotation) {
		setMetadata(template, podmeta.Without(added))
	}
	text, err := json.Marshal(template.Object)
	return Template(text), err
}

func setMetadata(template *unstructured.Unstructured, metadata metav1.ObjectMeta) {
	if len(metadata.Annotations) == 0 {
		metadata.Annotations = nil
	}
	template.SetLabels(metadata.Labels)
	template.SetAnnotations(metadata.Annotations)
}

// Is reports whether t is the template that d has, as far as our types can tell.
func (t Template) Is(d *appsv1.Deployment) bool {
	var known corev1.PodTemplateSpec
	return json.Unmarshal([]byte(t), &known) == nil && SameTemplate(&known, &d.Spec.Template)
}

// NewReplicaSet returns the ReplicaSet that a change creates from template.
func NewReplicaSet(d *appsv1.Deployment, template Template, change planner.Change) (*unstructured.Unstructured, error) {
	var known corev1.PodTemplateSpec
	var whole unstructured.Unstructured
	if err := cmp.Or(json.Unmarshal([]byte(template), &known), utiljson.Unmarshal([]byte(template), &whole.Object)); err != nil {
		return nil, fmt.Errorf("reading the pod template: %w", err)
	}
	typed := newReplicaSet(d, &known, change)
	setMetadata(&whole, typed.Spec.Template.ObjectMeta)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, err
	}
	rs := &unstructured.Unstructured{Object: fields}
	rs.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
	return rs, unstructured.SetNestedField(rs.Object, whole.Object, "spec", "template")
}
