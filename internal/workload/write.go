package workload

import (
	"context"
	"maps"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/ownership"
)

// termsOf leaves us the pause alone, so that no apply removes it and any may change the rest.
func termsOf(d *appsv1.Deployment) ownership.Terms {
	terms := ownership.Terms{Stage: ownership.Restored, Deployment: true, Paused: d.Spec.Paused && (IsHeld(d) || leftByUs(d))}
	if IsHeld(d) {
		terms.Stage = ownership.Resting
	}
	return terms
}

// ownsUsersFields reports whether a write that was cut off, or an earlier version, has left us a field that an apply may conflict on.
func ownsUsersFields(d *appsv1.Deployment) bool {
	return ownership.Holds(d, termsOf(d))
}

// Edit writes what edit changes in a copy of d, on condition that d is as it was read, and then makes d the result.
// The fields stay with the tool that deploys it.
func Edit(ctx context.Context, c client.Client, d *appsv1.Deployment, edit func(*appsv1.Deployment)) error {
	edited := d.DeepCopy()
	if edit(edited); reflect.DeepEqual(d, edited) && !ownsUsersFields(d) {
		return nil
	}
	patch, err := client.MergeFrom(d).Data(edited)
	if err != nil {
		return err
	}
	whole, err := ownership.ReadWhole(ctx, c, d)
	if err != nil {
		return err
	}
	return write(ctx, c, d, whole, patch, termsOf(edited))
}

// ChangeCause returns what a revision's author said of it, or "".
func ChangeCause(rs *appsv1.ReplicaSet) string { return rs.Annotations[changeCauseAnnotation] }

// SetTemplate is [Edit] for the pod template and its change-cause. Kubernetes copies the Deployment's
// cause onto the ReplicaSet that has its template, so the one left there would replace that revision's own.
func SetTemplate(ctx context.Context, c client.Client, d *appsv1.Deployment, template Template, cause string) error {
	whole, err := ownership.ReadWhole(ctx, c, d)
	if err != nil {
		return err
	}
	var fields map[string]any
	if err := utiljson.Unmarshal([]byte(template), &fields); err != nil {
		return err
	}
	edited := whole.DeepCopy()
	if err := unstructured.SetNestedField(edited.Object, fields, "spec", "template"); err != nil {
		return err
	}
	annotations := map[string]string{}
	maps.Copy(annotations, edited.GetAnnotations())
	if annotations[changeCauseAnnotation] = cause; cause == "" {
		delete(annotations, changeCauseAnnotation)
	}
	edited.SetAnnotations(annotations)
	patch, err := client.MergeFrom(whole).Data(edited)
	if err != nil {
		return err
	}
	return write(ctx, c, d.DeepCopy(), whole, patch, termsOf(d))
}

func write(ctx context.Context, c client.Client, d *appsv1.Deployment, whole *unstructured.Unstructured, patch []byte, terms ownership.Terms) error {
	reply, err := ownership.Write(ctx, c, whole, patch, terms)
	if err != nil {
		return err
	}
	*d = appsv1.Deployment{}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(reply.(*unstructured.Unstructured).Object, d)
}
