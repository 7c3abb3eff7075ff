package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Freeze holds every rollout in its namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=freezes
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.spec.by`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="Lifted",type=date,JSONPath=`.spec.lifted.at`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
type Freeze struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec FreezeSpec `json:"spec"`
}

// FreezeList is a list of Freezes.
//
// +kubebuilder:object:root=true
type FreezeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Freeze `json:"items"`
}

// ClusterFreeze holds every rollout in the cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=clusterfreezes,scope=Cluster
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.spec.by`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="Lifted",type=date,JSONPath=`.spec.lifted.at`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
type ClusterFreeze struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec FreezeSpec `json:"spec"`
}

// ClusterFreezeList is a list of ClusterFreezes.
//
// +kubebuilder:object:root=true
type ClusterFreezeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterFreeze `json:"items"`
}

// FreezeSpec says why rollouts are held, and for how long.
//
// +kubebuilder:validation:XValidation:rule="has(self.reason) && size(self.reason) > 0",message="give a reason, which everybody whose rollout waits will read"
type FreezeSpec struct {
	Origin `json:",inline"`
	// Until is when it ends by itself. With none it lasts until it is lifted or deleted.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-](0\d|1[0-4]):[0-5]\d)$`
	Until *metav1.Time `json:"until,omitempty"`
	// LetThrough lists the revisions that it does not hold.
	// +kubebuilder:validation:MaxItems=100
	LetThrough []LetThrough `json:"letThrough,omitempty"`
	// Lifted ends it, and says who did that.
	Lifted *Origin `json:"lifted,omitempty"`
}

// LetThrough exempts one revision of one Deployment from a freeze.
type LetThrough struct {
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Revision is the pod-template-hash.
	// +kubebuilder:validation:MaxLength=63
	Revision string `json:"revision"`
	Origin   `json:",inline"`
}

// InForce reports whether the freeze has neither been lifted nor run out.
func (s *FreezeSpec) InForce(now time.Time) bool {
	return s.Lifted == nil && (s.Until == nil || now.Before(s.Until.Time))
}

// FreezeScope is what a freeze covers.
type FreezeScope string

// The scopes.
const (
	ScopeCluster   FreezeScope = "cluster"
	ScopeNamespace FreezeScope = "namespace"
)

// FreezeStatus is a freeze in force, as a Shift shows it.
type FreezeStatus struct {
	Scope FreezeScope `json:"scope"`
	// Name is that of the Freeze or ClusterFreeze.
	Name        string `json:"name"`
	Attribution `json:",inline"`
	// Since is when the controller first applied it to this Deployment.
	Since metav1.MicroTime `json:"since"`
	Until *metav1.Time     `json:"until,omitempty"`
	// LetThrough is set if it does not hold the revision of the Deployment's template.
	LetThrough *Attribution `json:"letThrough,omitempty"`
}

// Describe says who has frozen what, until when, and why.
func (f FreezeStatus) Describe() string {
	text := "the " + string(f.Scope) + " is frozen"
	if f.Until != nil {
		text += " until " + f.Until.UTC().Format(time.RFC3339)
	}
	return text + " by " + f.String()
}

// Frozen reports whether a freeze, or not knowing of one, holds the running attempt.
func (r *Rollout) Frozen() bool { return r.Outcome == "" && r.FrozenSince != nil }

// Holding returns the first freeze that does not let the template's revision through, or nil.
func (s *ShiftStatus) Holding() *FreezeStatus {
	for i := range s.Freezes {
		if s.Freezes[i].LetThrough == nil {
			return &s.Freezes[i]
		}
	}
	return nil
}
