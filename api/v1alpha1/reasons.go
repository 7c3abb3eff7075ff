package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Wait is what a Shift is waiting for.
type Wait struct {
	Reason  WaitReason       `json:"reason"`
	Message string           `json:"message"`
	Since   metav1.MicroTime `json:"since"`
	// Deadline is when a timer ends, or when the wait counts as stuck. It is
	// absent only when a person has to act.
	Deadline *metav1.MicroTime `json:"deadline,omitempty"`
	// Revision is the pod-template-hash whose pods are awaited, if any.
	Revision string `json:"revision,omitempty"`
}

// WaitReason names a kind of wait.
type WaitReason string

// Waits for a person.
const (
	WaitPromotion   WaitReason = "Promotion"
	WaitResume      WaitReason = "Resume"
	WaitReplicas    WaitReason = "ScaledToZero"
	WaitPolicy      WaitReason = "InvalidPolicy"
	WaitNewTemplate WaitReason = "NewTemplate"
	// WaitFrozen has a deadline if the freeze ends by itself.
	WaitFrozen WaitReason = "Frozen"
	// WaitFreezeUnknown: the controller cannot read whether there is a freeze.
	WaitFreezeUnknown WaitReason = "FreezeUnknown"
)

// Waits for a timer.
const (
	WaitPause          WaitReason = "PauseStep"
	WaitSettle         WaitReason = "Settling"
	WaitDrain          WaitReason = "Draining"
	WaitScaleDownDelay WaitReason = "ScaleDownDelay"
	WaitAnalysis       WaitReason = "Analysis"
	WaitContested      WaitReason = "RouteContested"
	WaitAutoscaler     WaitReason = "Autoscaler"
	WaitService        WaitReason = "NoService"
	WaitRestore        WaitReason = "Restore"
)

// Waits for the cluster, which the progress deadline bounds.
const (
	WaitHold         WaitReason = "Hold"
	WaitMesh         WaitReason = "Mesh"
	WaitSlot         WaitReason = "BackendSlot"
	WaitTargets      WaitReason = "Targets"
	WaitCanaryPods   WaitReason = "CanaryPods"
	WaitStablePods   WaitReason = "StablePods"
	WaitOutgoingPods WaitReason = "OutgoingPods"
	WaitNoData       WaitReason = "NoData"
	WaitRefused      WaitReason = "WriteRefused"
	WaitRestart      WaitReason = "Restart"
)

// Condition types. Ready, Reconciling and Stalled follow kstatus; all but
// Ready and PolicyValid are present only while true.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
	ConditionPolicyValid = "PolicyValid"
	// ConditionOverLine: some revision has more traffic than its pods can carry.
	ConditionOverLine = "OverLine"
	// ConditionHoldLost: somebody unpaused the Deployment during this attempt.
	ConditionHoldLost = "HoldLost"
	// ConditionAutoscalerFeedback: an autoscaler counts our extra pods as demand, so the revisions are sized for less than it asks.
	ConditionAutoscalerFeedback = "AutoscalerFeedback"
	// ConditionUncontrolledTraffic: requests can reach the pods by a way that ignores the weights.
	ConditionUncontrolledTraffic = "UncontrolledTraffic"
	// ConditionGatesSkipped: the stable revision passed no gates, because no other could be run.
	ConditionGatesSkipped = "GatesSkipped"
	// ConditionEntryRemoved: the Deployment has lost its entry, and will be released though nobody ordered that.
	ConditionEntryRemoved = "EntryRemoved"
	// ConditionNoService: the Deployment has none, so it runs without a mesh or checks that it inherits.
	ConditionNoService = "NoService"
	// ConditionMirrorLimited: a mirror copies less than its step asks, for lack of canary pods.
	ConditionMirrorLimited = "MirrorLimited"
	// ConditionStableKept: stable gives up no pod, because a ConfigMap that it needs is missing or cannot be read.
	ConditionStableKept = "StableKept"
	// ConditionMetadataRefused: canaryMetadata or stableMetadata sets a label that selects the pods, which is left out.
	ConditionMetadataRefused = "MetadataRefused"
)

// EventReason is the reason of an event on a Shift.
type EventReason string

// The events.
const (
	EventTakenOn            EventReason = "TakenOn"
	EventStarted            EventReason = "Started"
	EventWaiting            EventReason = "WaitingForPerson"
	EventFrozen             EventReason = "Frozen"
	EventUnfrozen           EventReason = "Unfrozen"
	EventCapped             EventReason = "CappedForLong"
	EventPromoted           EventReason = "Promoted"
	EventAborted            EventReason = "Aborted"
	EventSuperseded         EventReason = "Superseded"
	EventStalled            EventReason = "ProgressDeadlineExceeded"
	EventHoldLost           EventReason = "HoldLost"
	EventRouteRepaired      EventReason = "RouteRepaired"
	EventInvalidPolicy      EventReason = "InvalidPolicy"
	EventNoService          EventReason = "NoService"
	EventPolicyMissing      EventReason = "PolicyMissing"
	EventEntryRemoved       EventReason = "EntryRemoved"
	EventStableReplaced     EventReason = "StableDeleted"
	EventConfigMapMissing   EventReason = "ConfigMapMissing"
	EventMetadataRefused    EventReason = "MetadataRefused"
	EventRestarting         EventReason = "Restarting"
	EventGatesSkipped       EventReason = "GatesSkipped"
	EventReleased           EventReason = "Released"
	EventNotificationFailed EventReason = "NotificationFailed"
	EventRecordFailed       EventReason = "RecordFailed"
)

// Notification is an event to send, with how the rollout stood when it happened.
type Notification struct {
	// ID is the same on every try, so that a receiver can drop repeats.
	ID       string      `json:"id"`
	Time     metav1.Time `json:"time"`
	Event    EventReason `json:"event"`
	Warning  bool        `json:"warning,omitempty"`
	Message  string      `json:"message,omitempty"`
	Phase    Phase       `json:"phase,omitempty"`
	Revision string      `json:"revision,omitempty"`
	Stable   string      `json:"stable,omitempty"`
	Summary  Summary     `json:"summary,omitzero"`

	// Attempt and the fields after it come from the attempt's record.
	Attempt      int64    `json:"attempt,omitempty"`
	Images       []string `json:"images,omitempty"`
	StableImages []string `json:"stableImages,omitempty"`
	ChangeCause  string   `json:"changeCause,omitempty"`
	// Action is the order or the freeze that led to the event.
	Action *Action `json:"action,omitempty"`
	// Sample is the one that failed a check.
	Sample *SampleRecord `json:"sample,omitempty"`
}
