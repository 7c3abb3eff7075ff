package v1alpha1

import (
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/weights"
)

// LabelAttempt holds an AttemptRecord's attempt number. LabelLater is on those that only add later orders.
const LabelAttempt, LabelLater = "plimsoll.dev/attempt", "plimsoll.dev/later"

// AttemptRecord keeps what happened in an attempt that is over. The controller
// writes it, and the Deployment owns it. Read it with `plimsoll history`.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Deployment",type=string,JSONPath=`.metadata.ownerReferences[0].name`
// +kubebuilder:printcolumn:name="Attempt",type=integer,JSONPath=`.record.attempt`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.record.revision`
// +kubebuilder:printcolumn:name="Outcome",type=string,JSONPath=`.record.outcome`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.record.startedAt`
type AttemptRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Record Record `json:"record"`
}

// AttemptRecordList is a list of AttemptRecords.
//
// +kubebuilder:object:root=true
type AttemptRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AttemptRecord `json:"items"`
}

// Recording is the part of the record that a Shift's status holds. No rollout depends on it.
type Recording struct {
	// Open is the record that is still growing: the current attempt's, until only stable has pods.
	Open *Record `json:"open,omitempty"`
	// Closed holds those that are on their way into AttemptRecords, oldest first.
	Closed []Record `json:"closed,omitempty"`
	// Seen lists the standing orders that are on record.
	Seen []SeenOrder `json:"seen,omitempty"`
	// Unlisted counts the records closed since the AttemptRecords were last listed, to delete the old ones.
	Unlisted int32 `json:"unlisted,omitempty"`
}

// SeenOrder tells an order that is on record from the next of its kind.
type SeenOrder struct {
	Kind   OrderKind `json:"kind"`
	Digest string    `json:"digest"`
	// Verified means that the admission policy was refusing false names when the order was first read.
	Verified bool `json:"verified,omitempty"`
}

// Record is what happened in one attempt. Its steps are counted from 1.
//
// +structType=atomic
type Record struct {
	// Attempt is 0 before the first rollout.
	Attempt `json:",inline"`
	// Number is the revision's place in the Deployment's history.
	Number      int64    `json:"number,omitempty"`
	Images      []string `json:"images,omitempty"`
	ChangeCause string   `json:"changeCause,omitempty"`
	// Stable is the revision that was stable when the attempt began.
	Stable       string   `json:"stable,omitempty"`
	StableImages []string `json:"stableImages,omitempty"`

	StartedAt metav1.MicroTime  `json:"startedAt"`
	EndedAt   *metav1.MicroTime `json:"endedAt,omitempty"`
	// Outcome is empty while the attempt runs.
	Outcome Outcome `json:"outcome,omitempty"`
	// Cause says why it ended so.
	Cause string `json:"cause,omitempty"`

	Steps []StepRecord `json:"steps,omitempty"`
	// Points has the weights and pods whenever they changed. Each holds until the next.
	Points  []Point        `json:"points,omitempty"`
	Samples []SampleRecord `json:"samples,omitempty"`
	// Actions are people's orders and freezes.
	Actions []Action `json:"actions,omitempty"`
	// Omitted counts what was left out to bound the size.
	Omitted Omitted `json:"omitted,omitzero"`

	// Later means that this only adds actions to the attempt's own record, which was closed before them.
	Later bool `json:"later,omitempty"`
}

// ID tells the record from the Deployment's others.
func (r *Record) ID() string {
	id := fmt.Sprintf("%d-%s", r.Attempt.Attempt, strconv.FormatInt(r.StartedAt.UnixMicro(), 36))
	if r.Later {
		id += "-later"
	}
	return id
}

// OutcomeSuperseded is only in records: another template arrived before the attempt ended.
const OutcomeSuperseded Outcome = "Superseded"

// StepRecord is one step. It lasted until the next one started, or the attempt ended.
type StepRecord struct {
	// Action is the step in words, such as "setWeight 20%".
	Action string `json:"action"`
	// StartedAt is absent if the step was skipped or not reached, or began before the record did.
	StartedAt *metav1.MicroTime `json:"startedAt,omitempty"`
	Skipped   bool              `json:"skipped,omitempty"`
}

// Point is how an attempt stood from one moment on.
type Point struct {
	At metav1.MicroTime `json:"at"`
	// Step is 0 once the attempt has ended.
	Step int32 `json:"step,omitempty"`
	// SetWeight and ActualWeight are those of the attempt's revision.
	SetWeight    weights.Fraction `json:"setWeight,omitzero"`
	ActualWeight weights.Fraction `json:"actualWeight,omitzero"`
	// Revisions has those with pods or traffic.
	Revisions []RevisionPoint `json:"revisions,omitempty"`
}

// RevisionPoint is one revision's traffic and pods.
type RevisionPoint struct {
	Hash      string           `json:"hash"`
	Weight    weights.Fraction `json:"weight,omitzero"`
	Desired   int32            `json:"desired,omitempty"`
	Available int32            `json:"available,omitempty"`
}

// SampleRecord is one sample of one check.
type SampleRecord struct {
	Check string `json:"check"`
	// Step is 0 for a check in the background.
	Step   int32 `json:"step,omitempty"`
	Sample `json:",inline"`
	// Verdict is where the check stood after it.
	Verdict Verdict `json:"verdict"`
	DryRun  bool    `json:"dryRun,omitempty"`
	// Decisive means that it settled its check, or counted towards the check's failure.
	Decisive bool `json:"decisive,omitempty"`
}

// Action is something that a person did.
type Action struct {
	// Time is when the controller read it.
	Time metav1.MicroTime `json:"time"`
	Kind ActionKind       `json:"kind"`
	// Detail completes the kind, such as "step 2" or "with force".
	Detail      string `json:"detail,omitempty"`
	Attribution `json:",inline"`
}

// ActionKind is an OrderKind, or one of those below.
type ActionKind string

// The actions that are not orders.
const (
	ActionFreeze     ActionKind = "freeze"
	ActionUnfreeze   ActionKind = "unfreeze"
	ActionLetThrough ActionKind = "let-through"
	// ActionFreezeEnded is nobody's: the freeze ran out, or was deleted.
	ActionFreezeEnded ActionKind = "freeze-ended"
)

// String says what was done, by whom and why.
func (a Action) String() string {
	text := string(a.Kind)
	if a.Detail != "" {
		text += " (" + a.Detail + ")"
	}
	if a.Kind == ActionFreezeEnded {
		return text
	}
	return text + " by " + a.Attribution.String()
}

// Omitted counts the points, samples and actions that a record has dropped.
type Omitted struct {
	Points  int32 `json:"points,omitempty"`
	Samples int32 `json:"samples,omitempty"`
	Actions int32 `json:"actions,omitempty"`
}
