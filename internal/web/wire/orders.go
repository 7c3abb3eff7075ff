package wire

// Kind is a kind of order.
type Kind string

// The kinds.
const (
	KindPromote    Kind = "promote"
	KindPause      Kind = "pause"
	KindResume     Kind = "resume"
	KindAbort      Kind = "abort"
	KindRetry      Kind = "retry"
	KindUndo       Kind = "undo"
	KindLetThrough Kind = "letThrough"
)

// Pin is what was on the screen. An order is refused if the rollout has moved on from it.
type Pin struct {
	// UID is the Deployment's. One that is made again counts its attempts afresh.
	UID      string `json:"uid"`
	Revision string `json:"revision"`
	Attempt  int64  `json:"attempt"`
	Step     int32  `json:"step"`
}

// Offer is an order as the page offers it.
type Offer struct {
	Kind Kind `json:"kind"`
	// Refusal says why the order cannot be given in any form.
	Refusal string `json:"refusal,omitempty"`
	// Plain says why it cannot be given without Full, and Full why it cannot with it.
	Plain string `json:"plain,omitempty"`
	Full  string `json:"full,omitempty"`
	// To and ToLabel name the revision that an undo goes back to.
	To      string `json:"to,omitempty"`
	ToLabel string `json:"toLabel,omitempty"`
}

// Order is a request to give an order.
type Order struct {
	Kind Kind `json:"kind"`
	Pin  Pin  `json:"pin"`
	// Full is --full for promote and undo, and --force for abort.
	Full   bool   `json:"full"`
	To     string `json:"to,omitempty"`
	Reason string `json:"reason"`
}

// FreezeOrder is a request to freeze or unfreeze.
type FreezeOrder struct {
	// Namespace is empty for the cluster.
	Namespace string `json:"namespace"`
	Lift      bool   `json:"lift"`
	// Minutes is how long a freeze lasts; 0 is until it is lifted.
	Minutes uint16 `json:"minutes"`
	Reason  string `json:"reason"`
}

// FreezeRights says why the user may not freeze or unfreeze one namespace, or the cluster.
type FreezeRights struct {
	Freeze   string `json:"freeze,omitempty"`
	Unfreeze string `json:"unfreeze,omitempty"`
}

// Answer says what an order did, or why a request was refused.
type Answer struct {
	Message string `json:"message"`
	// Warnings say why the order may not have the effect that the user expects.
	Warnings []string `json:"warnings,omitempty"`
}
