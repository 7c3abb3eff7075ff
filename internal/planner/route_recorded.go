package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// RecordedRoute returns the route that a status asks of the meshes.
func RecordedRoute(status *v1alpha1.ShiftStatus) route.Route {
	r := route.Route{Preparing: status.Route.Preparing, Canary: status.Route.Canary, Headers: status.Route.Headers, Mirrors: status.Route.Mirrors, Tested: status.Route.Tested}
	r.Backends = append(make([]route.Backend, 0, len(status.Revisions)+1), route.Backend{Revision: route.AllPods})
	pinned := storedState(status).pinned()
	if !pinned {
		r.Backends[0].Weight = weights.Whole
	}
	for _, revision := range status.Revisions {
		if revision.Backend != nil {
			backend := route.Backend{Revision: revision.Hash}
			if pinned {
				backend.Weight = revision.Asked()
			}
			r.Backends = append(r.Backends, backend)
		}
	}
	// Roles change places in the status; the route must not change with them.
	slices.SortFunc(r.Backends[1:], func(a, b route.Backend) int { return cmp.Compare(a.Revision, b.Revision) })
	return r
}

// recordedRoute is the route in the stored status, with what the meshes say of it and its clocks brought up to date.
type recordedRoute struct {
	v1alpha1.Route
	// revisions have the weights that were asked of the meshes.
	revisions []v1alpha1.Revision
	meshes    []Mesh
	// slowest is the state of the mesh that has got least far.
	slowest route.State
	// settle is how long a new backend waits for traffic.
	settle time.Duration
	// mayBeNew means that a mesh may have yet to make its backend for all pods.
	mayBeNew bool
	// overwritten means that this pass has found a write by somebody else.
	overwritten bool
}

func (r *recordedRoute) state() routeState { return stateOf(&r.Route, r.revisions) }

// readRoute takes written to mean that this process has written the recorded route.
func readRoute(status *v1alpha1.ShiftStatus, state PolicyState, meshes []Mesh, written bool, clock *clock) *recordedRoute {
	r := &recordedRoute{
		Route: status.Route, revisions: slices.Clone(status.Revisions), meshes: meshes, slowest: route.InEffect,
		settle: settleTime(state.InForce, meshes), mayBeNew: status.Stable == "" || state.Rerouted || isReleasing(status),
	}
	for i := range r.revisions {
		entry := &r.revisions[i]
		entry.Weight, entry.Wanted = entry.Asked(), nil
	}
	differs := false
	for _, mesh := range meshes {
		r.slowest, differs = min(r.slowest, mesh.State), differs || mesh.State == route.Differs && !mesh.Adjusting
	}
	wasConfirmed := r.Confirmed || r.Unread
	r.Unread = wasConfirmed && r.slowest == route.Unknown && !differs
	switch {
	case state.Rerouted:
		// The old mesh's route is being taken away, and its backend must outlast the proxies' memory of it.
		r.reset([]v1alpha1.Drain{{Claim: weights.Whole, Since: clock.stamp()}})
	case !state.InForce.Routed():
		r.reset(r.AllPods.Draining)
	case status.Stable == "":
		r.readBack()
	case !wasConfirmed && !r.state().inUse() && slices.ContainsFunc(meshes, func(mesh Mesh) bool { return isPinned(mesh.Written) }):
		// A restore has brought the route back after the Deployment. Unpinning it would give a preview half of the traffic.
		r.readBack()
	case isReleasing(status):
		// The release is called off, and what differs is its own doing.
	case differs && (wasConfirmed || written), r.Pinned && slices.ContainsFunc(meshes, Mesh.LostItsBackends) && slices.ContainsFunc(r.revisions, hasBackend):
		// No write of ours takes the backends out of a pinned route, so that shows an overwrite even before a confirmation.
		r.answerOverwrite(state.InForce.Drain, clock)
	}
	// A repair is forgotten only after it has been confirmed, which is when the checks skip the time before it.
	if !r.Relisting && clock.elapsed(r.RepairedAt, repairWindow) && r.Confirmed {
		r.Repairs, r.RepairedAt = 0, nil
	}
	r.Confirmed = r.slowest == route.InEffect
	r.runClocks(state.InForce.Drain, clock)
	return r
}

func hasBackend(entry v1alpha1.Revision) bool { return entry.Backend != nil }

// runClocks starts what a confirmation starts, and drops what has run out.
func (r *recordedRoute) runClocks(drain time.Duration, clock *clock) {
	if r.Preparing && r.Confirmed {
		r.AllPods.ListedAt = clock.keepOrStart(r.AllPods.ListedAt)
	}
	r.AllPods.Draining = runDrains(r.AllPods.Draining, r.Confirmed, drain, clock)
	for i, entry := range r.revisions {
		if entry.Backend == nil {
			continue
		}
		backend := *entry.Backend
		backend.Draining = runDrains(backend.Draining, r.Confirmed, drain, clock)
		if r.Confirmed {
			backend.ListedAt = clock.keepOrStart(backend.ListedAt)
		} else if r.slowest <= route.Differs && !r.state().pinned() {
			// It may have to be made again, and no traffic waits on it yet.
			backend.ListedAt = nil
		}
		r.revisions[i].Backend = &backend
	}
}

// reset leaves nothing of the route but a drain.
func (r *recordedRoute) reset(draining []v1alpha1.Drain) {
	r.Route = v1alpha1.Route{AllPods: v1alpha1.Backend{Draining: draining}}
	for i := range r.revisions {
		r.revisions[i].Backend = nil
	}
}

// readBack takes the weights from the meshes after a Shift was lost. What
// was draining is unknown, so everything is taken to be.
func (r *recordedRoute) readBack() {
	var written []route.Backend
	for _, mesh := range r.meshes {
		if isPinned(mesh.Written) && !isPinned(written) || isPinned(mesh.Written) == isPinned(written) && len(mesh.Written) > len(written) {
			written = mesh.Written
		}
	}
	if r.Pinned = isPinned(written); r.Pinned {
		// A route that is being prepared is not written, so its drains would end with the pin still in place.
		r.Preparing, r.AllPods.Draining = false, drainEverything()
		for i := range r.revisions {
			r.revisions[i].Weight = weights.Fraction{}
		}
	}
	for _, backend := range written {
		if backend.Revision != route.AllPods {
			i := slices.IndexFunc(r.revisions, func(known v1alpha1.Revision) bool { return known.Hash == backend.Revision })
			if i < 0 {
				i, r.revisions = len(r.revisions), append(r.revisions, v1alpha1.Revision{Hash: backend.Revision})
			}
			r.revisions[i].Weight, r.revisions[i].Backend = backend.Weight, &v1alpha1.Backend{Claim: backend.Weight, Draining: drainEverything()}
			r.slowest = route.Differs
		}
	}
}

// isPinned reports whether revisions' own backends have all of the traffic.
func isPinned(written []route.Backend) bool {
	own := false
	for _, backend := range written {
		if backend.Revision == route.AllPods && !backend.Weight.IsZero() {
			return false
		}
		own = own || !backend.Weight.IsZero()
	}
	return own
}
