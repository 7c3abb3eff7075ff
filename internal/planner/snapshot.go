// Package planner decides a Deployment's weights and replica counts together,
// from a snapshot and without I/O. Equal snapshots give equal plans.
package planner

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// Snapshot is all that one pass knows. The planner changes nothing in it.
type Snapshot struct {
	Now         time.Time
	Deployment  Deployment
	ReplicaSets []ReplicaSet
	Pods        Pods
	Policy      PolicyState

	ShiftGeneration int64
	Orders          *v1alpha1.ShiftSpec
	Status          *v1alpha1.ShiftStatus
	// NamesVerified means that the orders are new, and that the API server refuses a false name on them.
	NamesVerified bool
	Freezes       Freezes

	// Idle is what IsIdle returned. The ReplicaSets and the meshes were then not read.
	Idle bool
	// StableTemplate is what TemplateToKeep asked for.
	StableTemplate *v1alpha1.PodTemplate

	// Meshes holds each mesh's report on AskedRoute. With no policy it lists every mesh, unread.
	Meshes []Mesh
	// OldMeshes may hold a route that the policy in force has no use for: the
	// last policy's if it was Rerouted, and otherwise those that have left marks.
	OldMeshes []Mesh
	// RouteWritten means that this process has written the recorded route, so
	// that a difference can only be somebody else's doing.
	RouteWritten bool
	// ConfigMaps is nil until a plan has asked for it.
	ConfigMaps *ConfigMapReport
	// Selectors are read only if the policy sets labels on the pods.
	Selectors []Selector
	// PodsCounted means that the ReplicaSets' Stale fields are filled in.
	PodsCounted bool
	Samples     []providers.ProbeResult
	// Sent holds the IDs of the status's notifications that need no more tries.
	Sent    []string
	Records StoredRecords
	// Refusal is why the API server turned down a write of the last pass.
	Refusal string
	// Autoscaler is nil unless the Deployment has one that extra pods mislead.
	Autoscaler *Autoscaler
}

// PolicyState is the policy in force and what the ConfigMap has to say.
type PolicyState struct {
	// InForce is nil when there has never been a good policy.
	InForce *policy.Policy
	// Stored is InForce as the status keeps it.
	Stored  string
	Service string
	// Problem is why the ConfigMap's entry is not the one in force.
	Problem string
	// ConfigMapMissing means that a layer is gone or cannot be read. It makes Problem a warning: nobody asked for a change.
	ConfigMapMissing bool
	// EntryRemoved asks for the Deployment to be released.
	EntryRemoved bool
	// Rerouted means that InForce has another Service, mesh or strategy than the recorded route had.
	Rerouted bool
	// Reopening means that the entry has another one, which an attempt that has yet to reach its first step makes way for.
	Reopening bool
	// Cluster is the cluster's layer, if there is one.
	Cluster *policy.Cluster
}

// Deployment is the user's Deployment.
type Deployment struct {
	Name       string
	UID        types.UID
	Created    time.Time
	Generation int64
	// Observed means that the Deployment controller has seen Generation.
	Observed bool
	Replicas int32
	// Template is a digest of the pod template, fit to be a pod-template-hash.
	Template string
	// BaseTemplate is that digest without the policy's restartAnnotations, or "" if the template has none of them.
	BaseTemplate string
	HistoryLimit int32
	Paused       bool
	// TakenOn means that it has our annotation, and Held that its own progress deadline is off too.
	TakenOn, Held bool
	// OwnsUsersFields means that an apply may conflict with a field that we have written. Holding it again gives that up.
	OwnsUsersFields bool
	// Images and ChangeCause are only for the record.
	Images      []string
	ChangeCause string
	// Condition is the one of ours that it shows.
	Condition Condition
	// AbortNoted means that it records an abort, and Aborted that this is of the template that it has now.
	AbortNoted, Aborted bool
}

// ReplicaSet is one of the Deployment's.
type ReplicaSet struct {
	Hash   string
	Number int64
	// Current means that it has the Deployment's template.
	Current bool
	// OtherAnnotations are the keys in which its template differs from the Deployment's, if only annotations do.
	OtherAnnotations []string
	Mark             Mark
	// Size is spec.replicas, Pods status.replicas.
	Size, Pods, Available int32
	// Observed means that Pods and Available answer to Size.
	Observed bool
	// Controlled means that the Deployment scales it; otherwise it is borrowed.
	Controlled bool
	// Labelled means that it carries our label, without which we would not see it change.
	Labelled bool
	// Inherited means that it carries our label for an earlier Deployment of this name.
	Inherited bool
	// Images is only for the record, and may be empty if it has no pods.
	Images []string
	// Failure is why it cannot create pods.
	Failure string
	// Stale counts the pods that a restart has yet to replace, and StaleUnready those of them that serve nothing.
	Stale, StaleUnready int32
	// RestartBefore is the cut-off of the last restart that the template asked of it.
	RestartBefore time.Time
	ConfigMaps    ConfigMapUse
	// Metadata is the role's that its template has, and PodMetadata the one that all of its pods have, or nil if that is unknown.
	Metadata    podmeta.Encoded
	PodMetadata *podmeta.Encoded
	// PodsMarked means that some of its pods may have a role's metadata.
	PodsMarked bool
}

// Mark is what a ReplicaSet remembers, so that it outlives a deleted Shift.
type Mark string

// The marks.
const (
	Unmarked   Mark = ""
	MarkStable Mark = v1alpha1.StateStable
	// MarkUngated is on a stable revision that passed no gates.
	MarkUngated Mark = v1alpha1.StateUngated
	// MarkPromoted is on a former stable revision.
	MarkPromoted Mark = "promoted"
	// MarkAborted is on the Deployment's template while it stays aborted.
	MarkAborted Mark = v1alpha1.StateAborted
	// MarkRejected is on an aborted revision after the template has moved on.
	MarkRejected Mark = "rejected"
)

// IsStable reports whether the mark is that of the stable revision.
func (m Mark) IsStable() bool { return v1alpha1.IsStableState(string(m)) }

// Mesh is one adapter's view.
type Mesh struct {
	Name string
	route.Capabilities
	route.Report
}

// IsIdle reports whether Plimsoll has no part in the Deployment, so that a pass need not read its workload.
func IsIdle(orders *v1alpha1.ShiftSpec, status *v1alpha1.ShiftStatus, entry Entry, lastGood LastGood, marked bool) bool {
	if isReleased(status) {
		return orders.Release != nil || entry.Policy == nil
	}
	return entry.Policy == nil && lastGood.Policy == nil && !marked && !isReleasing(status)
}

// NeedsFullList reports whether the Deployment may have ReplicaSets that lack our label.
func NeedsFullList(d Deployment, status *v1alpha1.ShiftStatus) bool {
	return isReleasing(status) || mayHaveBeenUnpaused(d, status)
}

// mayHaveBeenUnpaused relies on unpausing and pausing again taking two generations.
func mayHaveBeenUnpaused(d Deployment, status *v1alpha1.ShiftStatus) bool {
	return !d.Paused || status.HeldGeneration == 0 || d.Generation < status.HeldGeneration || d.Generation > status.HeldGeneration+1
}

// NeedsRoute reports whether nothing can be planned unless the route is read. After a Shift is lost, only the route has the weights.
func NeedsRoute(d Deployment, status *v1alpha1.ShiftStatus) bool {
	return status.Stable == "" && d.TakenOn
}

// AskedRoute returns the route that the meshes should hold now.
func (s *Snapshot) AskedRoute() route.Route {
	if s.Policy.Rerouted {
		return route.Rest()
	}
	return RecordedRoute(s.Status)
}

// HasMeshProblem reports whether a route waits for a person.
func (s *Snapshot) HasMeshProblem() bool {
	return slices.ContainsFunc(s.Meshes, func(mesh Mesh) bool { return mesh.Problem != "" })
}
