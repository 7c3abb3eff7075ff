package kit

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// mergePatch returns a patch that holds only for the version that before has.
func mergePatch(before, after client.Object) ([]byte, error) {
	from, errFrom := patchable(before)
	to, errTo := patchable(after)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	to.SetResourceVersion(before.GetResourceVersion())
	return client.MergeFrom(from).Data(to)
}

// patchable returns the parts of object that an adapter may change.
//
// Its labels and annotations are never null, so that a patch removes them key by key.
// "annotations: null" would also wipe kubectl's last-applied annotation, which the cache hides.
func patchable(object client.Object) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	fields["metadata"] = map[string]any{
		"labels":          labels.Merge(object.GetLabels(), nil),
		"annotations":     labels.Merge(object.GetAnnotations(), nil),
		"ownerReferences": object.GetOwnerReferences(),
	}
	return &unstructured.Unstructured{Object: fields}, nil
}
