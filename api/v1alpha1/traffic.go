package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/weights"
)

// Role is the part that a revision plays.
type Role string

// The roles.
const (
	RoleStable   Role = "stable"
	RoleCanary   Role = "canary"
	RoleOutgoing Role = "outgoing"
)

// Revision is one pod template with its pods and traffic.
type Revision struct {
	// Hash is the pod-template-hash.
	Hash string `json:"hash"`
	// Number is the revision's place in the Deployment's history.
	Number int64 `json:"number,omitempty"`
	Role   Role  `json:"role"`
	// Desired is the ReplicaSet's planned size.
	Desired   int32 `json:"desired,omitempty"`
	Available int32 `json:"available,omitempty"`
	// Targets is the healthy targets that a load balancer last counted for it.
	Targets *int32 `json:"targets,omitempty"`
	// Weight is the actual weight. While the route is not pinned it is the revision's share of the pods.
	Weight weights.Fraction `json:"weight,omitzero"`
	// Wanted is the weight asked of the meshes, while that is not the actual one.
	Wanted *weights.Fraction `json:"wanted,omitempty"`
	// Backend is set while the route lists the revision.
	Backend *Backend `json:"backend,omitempty"`
	// Leaving says why an outgoing revision is on its way out.
	Leaving Leaving `json:"leaving,omitempty"`
	// IdleSince is when the meshes confirmed that an outgoing revision has no traffic.
	IdleSince *metav1.MicroTime `json:"idleSince,omitempty"`
}

// Asked returns the weight asked of the meshes.
func (r *Revision) Asked() weights.Fraction {
	if r.Wanted != nil {
		return *r.Wanted
	}
	return r.Weight
}

// Leaving is how a revision became outgoing.
type Leaving string

// The ways out.
const (
	// LeavingReplaced: it was stable until another was promoted.
	LeavingReplaced Leaving = "Replaced"
	// LeavingSuperseded: another template arrived before it was promoted.
	LeavingSuperseded Leaving = "Superseded"
	LeavingAborted    Leaving = "Aborted"
	// LeavingForced: aborted with force.
	LeavingForced Leaving = "Forced"
)

// Backend is one destination of the route.
type Backend struct {
	// ListedAt is when the meshes first confirmed that they know it.
	ListedAt *metav1.MicroTime `json:"listedAt,omitempty"`
	// Claim is the share of all requests that it must be able to take: its
	// weight, or more for header routes and mirrors.
	Claim weights.Fraction `json:"claim,omitzero"`
	// Draining lists higher claims that proxies may still act on, highest first.
	Draining []Drain `json:"draining,omitempty"`
}

// Drain is a claim that has been lowered.
type Drain struct {
	Claim weights.Fraction `json:"claim"`
	// Since is when the last mesh confirmed the lower one.
	Since *metav1.MicroTime `json:"since,omitempty"`
}

// Route is what the meshes were last asked for, beside the revisions' weights.
type Route struct {
	// Pinned means that traffic goes to the revisions' own backends.
	Pinned bool `json:"pinned,omitempty"`
	// Relisting means that something else has reset a pinned route, and its backends are being listed again.
	// The revisions keep the weights that they will get back.
	Relisting bool `json:"relisting,omitempty"`
	// Preparing means that the backend for all pods is new, and the route waits for it to settle.
	Preparing bool `json:"preparing,omitempty"`
	// AllPods is the backend that leads to every pod; it has the traffic while the route is not pinned.
	AllPods Backend `json:"allPods,omitzero"`
	// Canary is the revision that Headers, Mirrors and the preview Service lead to.
	Canary  string        `json:"canary,omitempty"`
	Headers []HeaderRoute `json:"headers,omitempty"`
	Mirrors []MirrorRoute `json:"mirrors,omitempty"`
	// Tested is the revision that the policy's canaryService leads to: the canary, or between rollouts stable.
	Tested string `json:"tested,omitempty"`
	// Confirmed means that every mesh reports this route.
	Confirmed bool `json:"confirmed,omitempty"`
	// Unread means that it was confirmed when it could last be read.
	Unread bool `json:"unread,omitempty"`
	// Meshes is what each mesh reports.
	Meshes []MeshStatus `json:"meshes,omitempty"`
	// Repairs counts the latest writes by others that had to be undone, each before the last had drained.
	Repairs    int32             `json:"repairs,omitempty"`
	RepairedAt *metav1.MicroTime `json:"repairedAt,omitempty"`
}

// MeshStatus is one mesh's part in the route.
type MeshStatus struct {
	Name string `json:"name"`
	// Note says how far its confirmation can be trusted.
	Note string `json:"note,omitempty"`
	// CountsTargets means that it limits capacity to its healthy targets.
	CountsTargets bool `json:"countsTargets,omitempty"`
}
