package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

const unconfirmedMessage = "the route has yet to be confirmed"

func unconfirmedDetail(meshes []Mesh, changed bool) string {
	for _, mesh := range meshes {
		if mesh.State != route.InEffect && mesh.Detail != "" && !changed {
			return mesh.Name + " has yet to confirm the route: " + mesh.Detail
		}
	}
	return unconfirmedMessage
}

// servicesWait holds a canary with no mesh at its size and step until its Services reach both revisions.
// Pod counts are the weights only then: a Service that missed stable would give one new pod everything.
func servicesWait(all revisions, meshes []Mesh) *wait {
	for _, mesh := range meshes {
		if mesh.State != route.InEffect && all.canary() != nil {
			return waitOnCluster(v1alpha1.WaitMesh, "the canary waits for its Services: "+cmp.Or(mesh.Problem, mesh.Detail))
		}
	}
	return nil
}

func (r *plannedRoute) meshWait() *wait {
	if !r.routed || r.Confirmed {
		return nil
	}
	return waitOnCluster(v1alpha1.WaitMesh, r.unconfirmed)
}

func (r *plannedRoute) preparingWait() *wait {
	if !r.Preparing {
		return nil
	}
	return r.settleWait(&r.AllPods)
}

func (r *plannedRoute) settleWait(backend *v1alpha1.Backend) *wait {
	if w := r.meshWait(); w != nil {
		return w
	}
	return waitFor(v1alpha1.WaitSettle, "proxies are learning of the new backends").until(backend.ListedAt.Add(r.settle))
}

// openingWait covers listing and pinning, which come before the canary's weight, and before most of its pods.
func (r *plannedRoute) openingWait(all revisions, g goal, strategy policy.Strategy) *wait {
	opening := !r.state.pinned() && all.several() || r.holdsCanaryBack(g)
	if !r.routed || g.replicas == 0 || !opening {
		return nil
	}
	if w := r.meshWait(); w != nil {
		return w
	}
	for _, revision := range all {
		if revision.Backend == nil && revision.Role != v1alpha1.RoleOutgoing {
			return waitOnCluster(v1alpha1.WaitSlot, "the mesh has no room for another backend until an outgoing revision has gone")
		} else if revision.Backend != nil && !revision.settled {
			return r.settleWait(revision.Backend)
		}
	}
	switch {
	case r.state == pinning:
		return waitFor(v1alpha1.WaitDrain, "proxies may still send requests to every pod, so new canary pods would get more than their weight").
			until(r.AllPods.Draining[0].Since.Add(r.drain))
	case strategy == policy.BlueGreen && slices.ContainsFunc(all[1:], (*revision).hasPods):
		return missingPodsWait(v1alpha1.WaitStablePods, all.stable(), g.replicas, *r)
	}
	return waitOnCluster(v1alpha1.WaitTargets, "the revisions' own backends have fewer healthy targets than the Service")
}

// drains lists every claim that proxies may still act on.
func (r *plannedRoute) drains(all revisions) []v1alpha1.Drain {
	drains := slices.Clip(r.AllPods.Draining)
	for _, revision := range all {
		if revision.Backend != nil {
			drains = append(drains, revision.Backend.Draining...)
		}
	}
	return drains
}

// moving reports whether the weights in effect are about to change, with no further pod.
func (r *plannedRoute) moving(all revisions) bool {
	settling := func(revision *revision) bool { return revision.Backend != nil && !revision.settled }
	return !r.Confirmed || len(r.drains(all)) > 0 || slices.ContainsFunc(all, settling)
}

// drainWait is for the route to be confirmed, and then for the last drain to end.
func (r *plannedRoute) drainWait(all revisions) *wait {
	var last time.Time
	for _, drain := range r.drains(all) {
		if drain.Since != nil && drain.Since.After(last) {
			last = drain.Since.Time
		}
	}
	if w := r.meshWait(); w != nil || last.IsZero() {
		return w
	}
	return waitFor(v1alpha1.WaitDrain, "proxies may still act on an earlier route").until(last.Add(r.drain))
}
