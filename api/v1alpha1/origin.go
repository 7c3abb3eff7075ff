package v1alpha1

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaxReason is the most characters that an Origin's reason may have.
const MaxReason = 500

// Origin says who gave an order, and why. All of it is optional.
type Origin struct {
	// By is the user's name in Kubernetes. The admission policy refuses any other.
	// +kubebuilder:validation:MaxLength=512
	By string `json:"by,omitempty"`
	// +kubebuilder:validation:MaxLength=500
	Reason string `json:"reason,omitempty"`
	// At is when, by that user's clock: in UTC, with six decimals.
	// ---
	// The format alone lets in times that Go cannot parse, and one such object would fail every list.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$`
	At *metav1.MicroTime `json:"at,omitempty"`
}

// Signature is the Origin of an order on a Shift.
type Signature struct {
	Origin `json:",inline"`
	// Terms repeats the order as it was given. If it no longer matches, somebody else has changed the order, and by and reason do not count.
	// +kubebuilder:validation:MaxLength=4096
	Terms string `json:"terms,omitempty"`
}

// Attribution is an Origin as the controller found it.
type Attribution struct {
	Origin `json:",inline"`
	// Verified means that the admission policy was refusing false names. Otherwise the name is only claimed.
	Verified bool `json:"verified,omitempty"`
}

// Who names the user for people.
func (a Attribution) Who() string {
	switch {
	case a.By == "":
		return "somebody (no name given)"
	case a.Verified:
		return a.By
	}
	return a.By + " (claimed)"
}

// String is Who, and the reason if there is one.
func (a Attribution) String() string {
	if a.Reason == "" {
		return a.Who()
	}
	return a.Who() + ": " + a.Reason
}

// OrderKind is an order's field in ShiftSpec.
type OrderKind string

// The kinds.
const (
	OrderPromote OrderKind = "promote"
	OrderAbort   OrderKind = "abort"
	OrderRetry   OrderKind = "retry"
	OrderPause   OrderKind = "pause"
	OrderResume  OrderKind = "resume"
	OrderUndo    OrderKind = "undo"
	OrderRestart OrderKind = "restart"
	OrderCheck   OrderKind = "check"
	OrderRelease OrderKind = "release"
)

// Order is what all of a Shift's orders have in common.
//
// +kubebuilder:object:generate=false
type Order struct {
	Kind OrderKind
	// Attempt is zero for a restart, a check and a release.
	Attempt Attempt
	// Terms is what the order says, such as "revision=5d8f7c9b4 attempt=3 force=true".
	Terms string
	// Origin is empty unless it was given for these terms.
	Origin Origin

	signature *Signature
}

// Orders lists the orders that stand.
//
// A merge patch that knows nothing of names, as the first release's command line sends, changes
// an order and leaves the last name in place. So read an order's Origin here, never from its fields.
func (s *ShiftSpec) Orders() (list []Order) {
	add := func(kind OrderKind, signature *Signature, t terms) {
		order := Order{Kind: kind, Attempt: t.Attempt, Terms: t.String(), signature: signature}
		if signature.Terms == "" || signature.Terms == order.Terms {
			order.Origin = signature.Origin
		}
		list = append(list, order)
	}
	if o := s.Abort; o != nil {
		add(OrderAbort, &o.Signature, terms{Attempt: o.Attempt, force: o.Force})
	}
	if o := s.Retry; o != nil {
		add(OrderRetry, &o.Signature, terms{Attempt: o.Attempt})
	}
	if o := s.Pause; o != nil {
		add(OrderPause, &o.Signature, terms{Attempt: o.Attempt})
	}
	if o := s.Resume; o != nil {
		add(OrderResume, &o.Signature, terms{Attempt: o.Attempt})
	}
	if o := s.Promote; o != nil {
		add(OrderPromote, &o.Signature, terms{Attempt: o.Attempt, step: o.Step, full: o.Full})
	}
	if o := s.Undo; o != nil {
		add(OrderUndo, &o.Signature, terms{Attempt: o.Attempt, to: o.To, full: o.Full})
	}
	if o := s.Restart; o != nil {
		add(OrderRestart, &o.Signature, terms{id: o.ID})
	}
	if o := s.Check; o != nil {
		add(OrderCheck, &o.Signature, terms{id: o.ID, only: o.Only, jobs: o.Jobs})
	}
	if o := s.Release; o != nil {
		add(OrderRelease, &o.Signature, terms{id: o.ID, keep: o.Keep, uninstall: o.Uninstall})
	}
	return list
}

// Order returns the standing order of a kind, or the zero Order.
func (s *ShiftSpec) Order(kind OrderKind) Order {
	for _, order := range s.Orders() {
		if order.Kind == kind {
			return order
		}
	}
	return Order{}
}

// Sign puts an origin on the standing order of a kind, as that order is now.
func (s *ShiftSpec) Sign(kind OrderKind, origin Origin) {
	if order := s.Order(kind); order.signature != nil {
		*order.signature = Signature{Origin: origin, Terms: order.Terms}
	}
}

// terms holds the fields of every kind of order.
//
// +kubebuilder:object:generate=false
type terms struct {
	Attempt
	step                         *int32
	to, id, keep                 string
	only                         []string
	full, force, jobs, uninstall bool
}

// String lists the fields that are set. The chart's admission policy builds the same text.
func (t terms) String() string {
	var words []string
	add := func(set bool, name, value string) {
		if set {
			words = append(words, name+"="+value)
		}
	}
	add(t.Revision != "", "revision", t.Revision)
	add(t.Revision != "", "attempt", strconv.FormatInt(t.Attempt.Attempt, 10))
	if t.step != nil {
		add(true, "step", strconv.Itoa(int(*t.step)))
	}
	add(t.to != "", "to", t.to)
	add(t.id != "", "id", t.id)
	add(t.keep != "", "keep", t.keep)
	add(len(t.only) > 0, "only", strings.Join(t.only, ","))
	add(t.full, "full", "true")
	add(t.force, "force", "true")
	add(t.jobs, "jobs", "true")
	add(t.uninstall, "uninstall", "true")
	return strings.Join(words, " ")
}
