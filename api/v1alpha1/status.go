package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/weights"
)

// ShiftStatus is everything that a new controller needs to carry on. It has one
// writer, and being atomic spares the API server tracking each field's owner.
//
// +structType=atomic
type ShiftStatus struct {
	// ObservedGeneration is the Shift generation whose orders have been read.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// DeploymentUID tells this Deployment's status from one that a backup brought back.
	DeploymentUID types.UID `json:"deploymentUID,omitempty"`
	// DeploymentGeneration is the Deployment generation that this status describes.
	DeploymentGeneration int64 `json:"deploymentGeneration,omitempty"`
	// HeldGeneration is the last Deployment generation at which it was known
	// to be paused, with all of its ReplicaSets accounted for.
	HeldGeneration int64 `json:"heldGeneration,omitempty"`

	Phase Phase `json:"phase,omitempty"`
	// Summary repeats the main figures as text, for kubectl's columns.
	Summary Summary `json:"summary,omitzero"`
	// Wait says what has to happen next. It is absent at rest.
	Wait *Wait `json:"wait,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Replicas is the demand: the Deployment's spec.replicas, less what an
	// autoscaler has added for the rollout's own extra pods.
	Replicas    int32        `json:"replicas,omitempty"`
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`
	// ProvenReplicas trails Replicas after a scale-up until stable has caught
	// up, so that pods not yet started are not taken for pods lost.
	ProvenReplicas int32 `json:"provenReplicas,omitempty"`

	// Stable is the pod-template-hash of the last promoted revision.
	Stable string `json:"stable,omitempty"`
	// Ungated means that Stable passed no gates: it was all that there was to run.
	Ungated bool `json:"ungated,omitempty"`
	// StableTemplate is kept while the Deployment has another, so that stable's ReplicaSet can be made again.
	StableTemplate *PodTemplate `json:"stableTemplate,omitempty"`
	// StableConfigMaps is set while stable may be unable to start a pod, and so gives none up.
	StableConfigMaps *ConfigMapProblem `json:"stableConfigMaps,omitempty"`
	// Rollout is the current attempt: the one for the Deployment's template.
	Rollout Rollout `json:"rollout,omitzero"`
	// Attempts is the highest number that an attempt has had.
	Attempts int64 `json:"attempts,omitempty"`
	// Revisions lists stable, the canary and every revision with pods or traffic.
	Revisions []Revision `json:"revisions,omitempty"`
	Route     Route      `json:"route,omitzero"`
	Restart   *Restart   `json:"restart,omitempty"`
	// Check answers the order of that name, for as long as it stands.
	Check *CheckReport `json:"check,omitempty"`
	// Freezes lists those in force that cover the Deployment, the cluster's first.
	Freezes []FreezeStatus `json:"freezes,omitempty"`
	// Release is set from when the Deployment starts to go back to Kubernetes.
	Release *Release `json:"release,omitempty"`
	// EntryRemovedAt is when the Deployment lost its entry, unless it has a release order.
	EntryRemovedAt *metav1.MicroTime `json:"entryRemovedAt,omitempty"`
	// RestoringSince is since when a restored Deployment has waited for its stable ReplicaSet.
	RestoringSince *metav1.MicroTime `json:"restoringSince,omitempty"`
	// Unsent holds the notifications that are still on their way, oldest first.
	Unsent []Notification `json:"unsent,omitempty"`
	// Recording holds what has happened lately, until that is stored in an AttemptRecord.
	Recording *Recording `json:"recording,omitempty"`

	// Policy is the policy in force, kept for when the ConfigMap's is bad or gone.
	Policy string `json:"policy,omitempty"`
	// Service is the Service whose traffic is shifted.
	Service string `json:"service,omitempty"`
	// Shard is the only controller that may act on this Deployment; empty is the default one.
	Shard string `json:"shard,omitempty"`
}

// PodTemplate is one revision's pod template.
type PodTemplate struct {
	// Revision is the pod-template-hash.
	Revision string `json:"revision"`
	// JSON is the template as the API server gave it.
	JSON string `json:"json"`
}

// Phase sums a Shift up in a word.
type Phase string

// The phases.
const (
	// PhaseHealthy: the template is the stable revision, and it has its pods and the traffic.
	PhaseHealthy Phase = "Healthy"
	// PhaseProgressing: pods or traffic are moving.
	PhaseProgressing Phase = "Progressing"
	// PhasePaused: at a pause step, paused by order, or frozen.
	PhasePaused Phase = "Paused"
	// PhaseAborted: the template's revision was aborted.
	PhaseAborted Phase = "Aborted"
	// PhaseDegraded: no progress within the deadline, or no policy that can work.
	PhaseDegraded Phase = "Degraded"
	// PhaseReleasing: being handed back to Kubernetes.
	PhaseReleasing Phase = "Releasing"
	// PhaseReleased: handed back by order.
	PhaseReleased Phase = "Released"
)

// Summary describes the template's revision.
type Summary struct {
	// Step is "2/5", counted from 1, or "-" when no rollout is running.
	Step         string `json:"step,omitempty"`
	SetWeight    string `json:"setWeight,omitempty"`
	ActualWeight string `json:"actualWeight,omitempty"`
	// Aborted is SummaryAborted after an abort, and then takes the place of SetWeight in the columns.
	Aborted string `json:"aborted,omitempty"`
	// Freeze is the scope of the freeze that covers the Deployment, or "let-through".
	Freeze string `json:"freeze,omitempty"`
}

// SummaryAborted stands where an aborted revision's set weight would.
const SummaryAborted = "aborted"

// Rollout is the progress of one attempt. A new attempt starts it afresh, so
// no approval, timer or analysis result is inherited.
type Rollout struct {
	Attempt `json:",inline"`
	// Template is a digest of the pod template, by which the attempt is
	// recognised should its ReplicaSet be deleted.
	Template string `json:"template,omitempty"`
	// BaseTemplate is that digest without the policy's restartAnnotations, if the template has any.
	BaseTemplate string            `json:"baseTemplate,omitempty"`
	StartedAt    *metav1.MicroTime `json:"startedAt,omitempty"`
	// Outcome is empty while the attempt runs.
	Outcome Outcome           `json:"outcome,omitempty"`
	EndedAt *metav1.MicroTime `json:"endedAt,omitempty"`
	// Message says why the attempt was aborted.
	Message string `json:"message,omitempty"`

	// Steps are the steps that the attempt started with, the closing setWeight of 100 included.
	Steps []Step `json:"steps,omitempty"`
	// Background names the checks that run from step BackgroundFrom to the end.
	Background     []string `json:"background,omitempty"`
	BackgroundFrom int32    `json:"backgroundFrom,omitempty"`
	// Required names the checks that the cluster requires now. They run whenever the canary has traffic.
	Required []string `json:"required,omitempty"`
	// NotRun names the checks that are passed over, because the Deployment has no Service.
	NotRun []string `json:"notRun,omitempty"`
	// Reached means that the canary has had what the first step asks for. Until then an edit replaces the steps.
	Reached bool `json:"reached,omitempty"`
	// Step is an index into steps, so it is one less than the number that people are shown in summary.step.
	Step          int32             `json:"step,omitempty"`
	StepStartedAt *metav1.MicroTime `json:"stepStartedAt,omitempty"`
	// Full means that the remaining gates are skipped, except those of Required.
	Full bool `json:"full,omitempty"`
	// Undo means that an undo order began it, to go back to an earlier revision. No freeze holds it.
	Undo bool `json:"undo,omitempty"`
	// FrozenSince is since when a freeze has held it.
	FrozenSince *metav1.MicroTime `json:"frozenSince,omitempty"`
	// FrozenWeight is the share that the canary had then. It gets no more, and has pods for no more, until the freeze ends.
	FrozenWeight weights.Fraction `json:"frozenWeight,omitzero"`
	// PausedBy is set while a pause order with a name or a reason stands.
	PausedBy *Attribution `json:"pausedBy,omitempty"`
	// SetWeight is what the steps ask for the canary.
	SetWeight weights.Fraction `json:"setWeight,omitzero"`
	// Cap says why the canary has less than SetWeight.
	Cap *Cap `json:"cap,omitempty"`

	// TestableSince is since when the policy's canaryService has led to available pods of the canary.
	TestableSince *metav1.MicroTime `json:"testableSince,omitempty"`
	// ExposedSince is since when the canary has had pods, and traffic if any was asked for.
	ExposedSince *metav1.MicroTime `json:"exposedSince,omitempty"`
	Checks       []CheckRun        `json:"checks,omitempty"`

	// MostAvailable is the most pods that the revision had in this step. Passing it is progress.
	MostAvailable int32 `json:"mostAvailable,omitempty"`
	// StalledSince starts the progress deadline.
	StalledSince *metav1.MicroTime `json:"stalledSince,omitempty"`
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	OutcomePromoted Outcome = "Promoted"
	OutcomeAborted  Outcome = "Aborted"
	// OutcomeStable: the template was already the stable one, so no step ran.
	OutcomeStable Outcome = "Stable"
)

// Cap explains an actual weight below the set weight.
type Cap struct {
	Reason CapReason        `json:"reason"`
	Since  metav1.MicroTime `json:"since"`
	// Long is set once the cap has lasted five minutes.
	Long bool `json:"long,omitempty"`
}

// Unwanted reports whether a cap has lasted long although nobody asked for it.
func (c *Cap) Unwanted() bool {
	return c != nil && c.Long && c.Reason != CapCanaryScale && c.Reason != CapPaused && c.Reason != CapFrozen
}

// CapReason names what holds a weight down.
type CapReason string

// The reasons for a cap.
const (
	CapPods        CapReason = "Pods"
	CapTargets     CapReason = "Targets"
	CapCanaryScale CapReason = "CanaryScale"
	CapRoute       CapReason = "Route"
	CapPaused      CapReason = "Paused"
	CapFrozen      CapReason = "Frozen"
)

// Restart is the progress of a restart.
type Restart struct {
	// ID is that of the last restart order, if any.
	ID string `json:"id"`
	// ForTemplate means that a change of one of the policy's restartAnnotations asked for it.
	ForTemplate bool `json:"forTemplate,omitempty"`
	// Ordered means that a person asked for it last, so that no freeze holds it.
	Ordered bool `json:"ordered,omitempty"`
	// Before is the creation time below which a pod is replaced.
	Before metav1.Time `json:"before"`
	// Left counts the pods still to be replaced in the revision whose turn it is.
	Left int32 `json:"left,omitempty"`
	Done bool  `json:"done,omitempty"`
}

// Release is the progress of handing a Deployment back.
type Release struct {
	Stage ReleaseStage `json:"stage"`
	// DrainUntil is when no proxy acts on the removed route any more.
	DrainUntil *metav1.MicroTime `json:"drainUntil,omitempty"`
	// NoConfigMap means that the last policy took nothing from the namespace's own ConfigMap, whose absence then hides no entry.
	NoConfigMap bool `json:"noConfigMap,omitempty"`
	// Receivers is the last policy's notifications, as JSON. A finished release keeps it for those that are unsent.
	Receivers string `json:"receivers,omitempty"`
}

// ReleaseStage is how far a release has come.
type ReleaseStage string

// The stages.
const (
	// ReleaseStarted: only stable is left, and the route is next.
	ReleaseStarted ReleaseStage = "Started"
	// ReleaseDraining: the route is removed, and its backend stays until proxies know.
	ReleaseDraining ReleaseStage = "Draining"
	ReleaseDone     ReleaseStage = "Done"
)

// IsBlank reports whether no controller has described the Deployment yet.
func (s *ShiftStatus) IsBlank() bool { return s.Phase == "" }

// AtRest reports whether nothing is running, draining or kept warm.
func (s *ShiftStatus) AtRest() bool {
	return s.Wait == nil && (s.Phase == PhaseHealthy || s.Phase == PhaseAborted)
}

// Find returns the entry for a pod-template-hash, or nil.
func (s *ShiftStatus) Find(hash string) *Revision {
	for i := range s.Revisions {
		if s.Revisions[i].Hash == hash {
			return &s.Revisions[i]
		}
	}
	return nil
}
