package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Shift holds the progress of one Deployment's rollout and people's orders for
// it. The controller creates it, with the Deployment's name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Step",type=string,JSONPath=`.status.summary.step`
// +kubebuilder:printcolumn:name="Set",type=string,JSONPath=`.status.summary['aborted','setWeight']`
// +kubebuilder:printcolumn:name="Actual",type=string,JSONPath=`.status.summary.actualWeight`
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=`.status.wait.reason`
// +kubebuilder:printcolumn:name="Freeze",type=string,JSONPath=`.status.summary.freeze`
// +kubebuilder:printcolumn:name="Stable",type=string,JSONPath=`.status.stable`,priority=1
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.rollout.revision`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Shift struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec ShiftSpec `json:"spec"`
	// +optional
	Status ShiftStatus `json:"status,omitzero"`
}

// ShiftList is a list of Shifts.
//
// +kubebuilder:object:root=true
type ShiftList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Shift `json:"items"`
}
