package planner

import (
	"math"
	"slices"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/scaler"
	"github.com/plimsoll-dev/plimsoll/weights"
)

const noPodLimit = math.MaxInt32

// sharesByPods reports whether a canary's share of the pods is its share of the requests until the route is pinned.
// Blue-green sends no request to two versions at once, whatever the share.
func sharesByPods(p *policy.Policy, meshes []Mesh) bool {
	return p.Strategy != policy.BlueGreen && !slices.ContainsFunc(meshes, func(mesh Mesh) bool {
		// The policy may have left a mesh that still has a route. The adapters for plain Services have none.
		hasRoute := slices.Contains(p.Meshes, policy.Mesh(mesh.Name)) || len(mesh.Written) > 0
		return hasRoute && !mesh.SharesByPods
	})
}

// mostCanaryPods returns the size up to which the canary gets no more than its set weight, on any route that a proxy may follow.
func (r *plannedRoute) mostCanaryPods(all revisions, g goal) int32 {
	canary, stable := all.canary(), all.stable()
	if canary == nil || !r.routed || canary.settled && r.state == shifting {
		return noPodLimit
	}
	serving := canary.settled && canary.Available > 0 && (!canary.Backend.Claim.IsZero() || g.weight == weights.Whole)
	stableFallsShort := stable.Available < scaler.PodsFor(g.replicas, g.weight.Rest())
	// A mesh that is not confirmed may only have failed to say how it shares.
	neverEarly := !r.sharesByPods && r.Confirmed
	overwritten := r.RepairedAt != nil && !r.RepairedAt.Before(g.startedAt)
	switch {
	// Pods that it did not start early, or an overwrite, have exposed it already. Waiting would only starve it.
	case serving && (neverEarly || stableFallsShort || overwritten):
		return noPodLimit
	// Only a route that has taken the canary's backend is likely to take an abort.
	case !r.sharesByPods || canary.Backend == nil || !r.Confirmed:
		return 0
	}
	return scaler.PodsBeside(stable.Available, g.replicas, g.weight, g.canaryPods)
}

// holdsCanaryBack reports whether the route keeps the canary from the pods that its step asks for.
func (r *plannedRoute) holdsCanaryBack(g goal) bool { return r.canaryLimit < max(1, g.canaryPods) }
