package v1alpha1

// ShiftSpec holds people's orders. An order changes the goal, never a weight
// or a replica count, and is ignored once the attempt that it names is over.
type ShiftSpec struct {
	// Promote opens one gate, or all of them.
	Promote *PromoteOrder `json:"promote,omitempty"`
	// Abort returns traffic to the stable revision.
	Abort *AbortOrder `json:"abort,omitempty"`
	// Retry starts an aborted revision again from its first step.
	Retry *AttemptOrder `json:"retry,omitempty"`
	// Pause holds the rollout where it is. Remove it to resume.
	Pause *AttemptOrder `json:"pause,omitempty"`
	// Resume says who removed the pause. It does nothing itself.
	Resume *AttemptOrder `json:"resume,omitempty"`
	// Undo puts an earlier revision's template back on the Deployment.
	Undo *UndoOrder `json:"undo,omitempty"`
	// Restart replaces every running pod, by eviction.
	Restart *RestartOrder `json:"restart,omitempty"`
	// Check runs the policy's checks once, against the stable revision.
	Check *CheckOrder `json:"check,omitempty"`
	// Release hands the Deployment back to Kubernetes. It stays released for
	// as long as this order stands.
	Release *ReleaseOrder `json:"release,omitempty"`
}

// Attempt names one try at one revision.
type Attempt struct {
	// Revision is the pod-template-hash.
	// +kubebuilder:validation:MaxLength=63
	Revision string `json:"revision"`
	// Attempt is 1 for the first rollout, and rises on every template change and every retry.
	Attempt int64 `json:"attempt"`
}

// AttemptOrder is an order that only has to name its attempt.
type AttemptOrder struct {
	Attempt   `json:",inline"`
	Signature `json:",inline"`
}

// Names reports whether there is an order, and it is for that attempt.
func (o *AttemptOrder) Names(attempt Attempt) bool { return o != nil && o.Attempt == attempt }

// PromoteOrder opens the gate at Step, or with Full skips every remaining step.
//
// +kubebuilder:validation:XValidation:rule="has(self.step) || (has(self.full) && self.full)",message="name the step to open, or set full: true"
type PromoteOrder struct {
	Attempt   `json:",inline"`
	Signature `json:",inline"`
	// Step is the index, from 0, of a pause or analysis step.
	// +kubebuilder:validation:Minimum=0
	Step *int32 `json:"step,omitempty"`
	Full bool   `json:"full,omitempty"`
}

// AbortOrder ends an attempt.
type AbortOrder struct {
	Attempt   `json:",inline"`
	Signature `json:",inline"`
	// Force takes all traffic from the revision now, even if that overloads stable.
	Force bool `json:"force,omitempty"`
}

// UndoOrder replaces the template of the attempt that it names.
type UndoOrder struct {
	Attempt   `json:",inline"`
	Signature `json:",inline"`
	// To is the pod-template-hash of the revision to go back to.
	// +kubebuilder:validation:MaxLength=63
	To string `json:"to"`
	// Full goes there with no steps.
	Full bool `json:"full,omitempty"`
}

// RestartOrder is carried out once for each ID.
type RestartOrder struct {
	Signature `json:",inline"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`
}

// ReleaseOrder takes effect once no rollout is running.
type ReleaseOrder struct {
	Signature `json:",inline"`
	// Keep is the pod-template-hash to end on: stable's, which puts its
	// template back, or the current template's, which promotes it fully.
	// Empty waits for the rollout to end by itself.
	// +kubebuilder:validation:MaxLength=63
	Keep string `json:"keep,omitempty"`
	// ID lets the same order be given again, to see whether a controller answers.
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id,omitempty"`
	// Uninstall marks the order of `plimsoll uninstall`. The Deployment stays
	// paused, and that command resumes it once all of the others are released too.
	Uninstall bool `json:"uninstall,omitempty"`
}
