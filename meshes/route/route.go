// Package route is the plain data that the planner and the mesh adapters
// exchange. It imports no client, so the planner stays pure.
package route

import (
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// AllPods stands for a revision in the backend that leads to every pod of the Deployment.
const AllPods = ""

// Backend is one destination with its share of the traffic.
type Backend struct {
	// Revision is a pod-template-hash, or AllPods.
	Revision string
	Weight   weights.Fraction
}

// Route is where requests should go.
type Route struct {
	// Backends starts with AllPods, whose weight is 0 or 1. The weights total 1.
	Backends []Backend
	// Preparing, only at rest, asks a mesh with BackendAtRest to create that
	// backend and leave the route alone, until proxies have learnt of it.
	Preparing bool
	// Canary is the revision that Headers, Mirrors and a preview Service lead
	// to. It is one of Backends, or AllPods when there is none.
	Canary  string
	Headers []v1alpha1.HeaderRoute
	Mirrors []v1alpha1.MirrorRoute
	// Tested is the revision that the policy's canaryService leads to, with or without a mesh. It need not be one of Backends.
	Tested string
}

// Rest returns the route between rollouts.
func Rest() Route {
	return Route{Backends: []Backend{{Revision: AllPods, Weight: weights.Whole}}}
}

// AtRest reports whether r lists no revision. The user's route is then as they wrote it.
func (r Route) AtRest() bool { return len(r.Backends) == 1 }

// ShareOf returns the weight that backends give a revision, from 0 to 1.
func ShareOf(backends []Backend, revision string) float64 {
	for _, backend := range backends {
		if backend.Revision == revision {
			return backend.Weight.Float()
		}
	}
	return 0
}

// State is how far a route has got.
type State int

// The states, from furthest to done.
const (
	// Unknown: the route could not be read. An adapter says so by returning an error.
	Unknown State = iota - 1
	// Differs: Apply has something to write.
	Differs
	// Pending: written, but the mesh does not show it in effect yet.
	Pending
	// InEffect: confirmed by the mesh, or read back unchanged where it cannot confirm.
	InEffect
)

// Report is what an adapter sees.
type Report struct {
	State State
	// Problem is set when the route cannot be written until a person acts, and
	// names the cause and the fix. State is then Differs.
	Problem string
	// Adjusting means that all that Differs follows from a user's own edit or
	// from the pods. Nothing has overwritten the route, and no weight has moved.
	Adjusting bool
	// Joining means that the only rules that lack our backends are new, so proxies still know those.
	Joining bool
	// SharesByPods means that the route as its user wrote it gives each ready pod the same share, and
	// that a pod needs nothing of its revision's backend at its start. Canary pods may then start before the route is pinned.
	SharesByPods bool
	// Detail says which object differs, or what a pending route waits for.
	Detail string
	// IgnoreRule names the fields that a GitOps tool must leave alone.
	IgnoreRule string
	// Note is a standing remark for the status, such as that nothing is verified.
	Note string
	// Uncontrolled names the other ways to the pods that the adapter sees and
	// does not steer, each with its fix. The status and doctor show them.
	Uncontrolled []string
	// Advice is what doctor warns of, although the route works.
	Advice []string
	// Settle, if not 0, is how long a new backend or pod takes to be usable when the mesh
	// cannot tell us. It replaces the default settleSeconds, but not one that is set.
	Settle time.Duration
	// Recheck, if not 0, asks for another pass this soon, for what no watch reports.
	Recheck time.Duration
	// Written is the split that the mesh's objects hold now, whoever wrote it.
	Written []Backend
	// Healthy, unless nil, limits capacity to the targets that the mesh would
	// use. A backend that it omits has none.
	Healthy []Targets
	// HealthUnknown means that the mesh counts targets but could not be asked.
	// The last known counts then hold, as they do with a Problem and no Healthy.
	HealthUnknown bool
	// Tested is the revision that the policy's canaryService selects now, from the adapter that keeps it.
	Tested string
}

// Targets counts one backend's healthy targets.
type Targets struct {
	// Revision is a pod-template-hash, or AllPods.
	Revision string
	Count    int32
}

// Capabilities is what a mesh can do.
type Capabilities struct {
	// MaxBackends counts AllPods too. 0 is no limit.
	MaxBackends int
	// AllOrNothing means that one backend has all of the traffic.
	AllOrNothing bool
	// NoBackends means that proxies have nothing to learn of, so a route that was overwritten is pinned again at once.
	NoBackends bool
	// BackendAtRest means that traffic between rollouts goes through a backend
	// of the adapter's own, which must drain when the route is released.
	BackendAtRest bool
	Headers       bool
	Mirrors       bool
	// FixedPorts means that the mesh cannot follow a change of the Service's targetPort without losing requests.
	FixedPorts bool
	// ServiceOptional means that the adapter runs even if the policy has no Service.
	ServiceOptional bool
	// KeepsCanaryService means that the adapter reports Tested. No mesh's does.
	KeepsCanaryService bool
}
