// Package v1alpha1 holds Shift, the record of one Deployment's rollouts, and the freezes that hold them.
//
// +kubebuilder:object:generate=true
// +groupName=plimsoll.dev
package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go -C ../../hack tool controller-gen object crd paths=../api/v1alpha1 output:crd:dir=../manifests/crds

// GroupVersion is the API group and version of Shift.
var GroupVersion = schema.GroupVersion{Group: "plimsoll.dev", Version: "v1alpha1"}

// AddToScheme registers every kind and its list.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Shift{}, &ShiftList{}, &AttemptRecord{}, &AttemptRecordList{})
	scheme.AddKnownTypes(GroupVersion, &Freeze{}, &FreezeList{}, &ClusterFreeze{}, &ClusterFreezeList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// MissingKinds returns those of ours that a cluster does not serve, as after an upgrade that left the CRDs out.
func MissingKinds(mapper meta.RESTMapper) (missing []string, err error) {
	for _, kind := range []string{"Shift", "AttemptRecord", "Freeze", "ClusterFreeze"} {
		if _, err := mapper.RESTMapping(GroupVersion.WithKind(kind).GroupKind(), GroupVersion.Version); meta.IsNoMatchError(err) {
			missing = append(missing, kind)
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
}
