package planner

import (
	"reflect"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// plannedRoute is the next status's route, and what the later stages need to know of it.
type plannedRoute struct {
	v1alpha1.Route
	state routeState
	// routed is false for a canary with no mesh, whose pod counts are its weights.
	routed bool
	// needsWrite means that the meshes lack this route, and can take it.
	needsWrite bool
	// rulesConfirmed means that the meshes hold a pinned route with these header routes and mirrors.
	rulesConfirmed bool
	// hadRules means that the recorded route has a header route or a mirror.
	hadRules bool
	// sharesByPods means that some canary pods may start before the route is pinned, and canaryLimit is how many may run now.
	sharesByPods bool
	canaryLimit  int32
	// stranded means that no revision that may take traffic has a pod.
	stranded bool

	// disturbed means that requests have left the planned route because of somebody else's write, so no sample counts.
	disturbed bool

	// canaryService is nil unless the policy has one.
	canaryService *canaryService

	settle, drain time.Duration
	// unconfirmed says what the meshes have yet to confirm.
	unconfirmed string
	// servicesWait, when set, keeps the rollout at its step.
	servicesWait *wait
	// meshes are the reports that it was planned from.
	meshes []Mesh
}

// planRoute returns the next route, and gives the revisions their backends and weights.
func planRoute(all revisions, was *recordedRoute, g goal, p *policy.Policy, clock *clock) plannedRoute {
	next := plannedRoute{
		routed: p.Routed(), hadRules: len(was.Headers)+len(was.Mirrors) > 0, settle: was.settle, drain: p.Drain,
		meshes: was.meshes,
	}
	changed := false
	if next.routed {
		next.Route, next.stranded = moveRoute(all, was, g, p, clock)
		changed = differs(all, &was.Route, &next.Route, p.Strategy)
		next.Confirmed, next.Unread = was.Confirmed && !changed, was.Unread && !changed
		next.disturbed = was.overwritten || was.Relisting
		next.rulesConfirmed = was.state().pinned() && was.Confirmed && sameRules(&was.Route, &next.Route)
	} else {
		next.AllPods.Draining = was.AllPods.Draining
		shareByPods(all)
		next.servicesWait = servicesWait(all, was.meshes)
	}
	next.canaryService, next.Tested = planCanaryService(all, was.meshes, g, p)
	next.state, next.unconfirmed = stateOf(&next.Route, all.entries()), unconfirmedDetail(was.meshes, changed)
	next.sharesByPods = sharesByPods(p, was.meshes)
	next.canaryLimit = next.mostCanaryPods(all, g)
	if next.routed || slices.ContainsFunc(was.meshes, func(mesh Mesh) bool { return mesh.Note != "" }) {
		next.Meshes = meshStatuses(was.meshes, was.Meshes)
	}
	// A pinned route is worth trying in spite of a problem, which may concern only a new backend.
	next.needsWrite = slices.ContainsFunc(was.meshes, func(mesh Mesh) bool {
		return (mesh.Problem == "" || next.state.pinned()) && (changed || mesh.State == route.Differs)
	})
	for _, r := range all.outgoing() {
		// Scale-down delays run from the confirmed loss of traffic.
		if next.state.pinned() && r.Weight.IsZero() {
			if r.IdleSince = r.was.IdleSince; next.Confirmed {
				r.IdleSince = clock.keepOrStart(r.IdleSince)
			}
		}
	}
	return next
}

// moveRoute takes a route as far through its states as is safe.
func moveRoute(all revisions, was *recordedRoute, g goal, p *policy.Policy, clock *clock) (next v1alpha1.Route, stranded bool) {
	next = was.Route
	if next.Preparing = isPreparing(was, clock); !next.Preparing {
		next.AllPods.ListedAt = nil
	}
	needed := !next.Preparing && g.replicas > 0 && all.several() && !keptFromStarting(all, g)
	if needed {
		listBackends(all, was.meshes)
	}
	unknown := slices.ContainsFunc(was.meshes, func(mesh Mesh) bool { return targetsUnknown(mesh, was.Meshes) })
	for _, r := range all {
		if r.Targets, r.settled = targetsOf(r, was.meshes, unknown), hasSettled(r.Backend, was.settle, clock); r.settled {
			r.routable = min(r.Available, orNoLimit(r.Targets))
		}
	}
	wasPinned, allTargets := was.state().pinned(), orNoLimit(countedTargets(was.meshes, route.AllPods))
	if wasPinned {
		next.Pinned = all.several() || unknown || allTargets < all.stable().routable
	} else {
		// The first time, blue-green waits for one revision that can take everything. After an overwrite that is chosen already.
		next.Pinned = needed && was.slowest != route.Unknown && mayPin(all, min(enough(p, g.replicas), allTargets), p.Strategy == policy.BlueGreen && !was.Relisting)
		next.Relisting = was.Relisting && needed && !next.Pinned
		next.AllPods.Claim = weights.Whole
	}
	// Going on from the pod counts instead would give a preview or an aborted revision traffic that it did not have.
	hadWeights := wasPinned || was.Relisting
	if !hadWeights || !next.Pinned && !next.Relisting {
		shareByPods(all)
	}
	if next.Pinned {
		stranded = !planWeights(all, hadWeights, g, p, clock)
	}
	aimAtCanary(&next, all.canary(), g)
	recordClaims(&next, all, g)
	for _, r := range all {
		if wanted := (next.Pinned || needed) && r.inUse(); !wanted && peak(r.Backend).IsZero() {
			r.Backend = nil
		}
		r.settled = hasSettled(r.Backend, was.settle, clock)
	}
	return next, stranded
}

// mayPin reports whether the revisions' own backends reach the pods needed, or else all that are available.
func mayPin(all revisions, needed int32, inOneRevision bool) bool {
	var available, routable, most int64
	for _, r := range all {
		if r.Backend == nil {
			continue
		}
		if (r.Role == v1alpha1.RoleStable || r.Available > 0) && !r.settled {
			return false
		}
		available, routable, most = available+int64(r.Available), routable+int64(r.routable), max(most, int64(r.routable))
	}
	if inOneRevision {
		routable = most
	}
	return all.stable().Backend != nil && routable >= min(available, int64(needed))
}

// aimAtCanary sets the header routes and mirrors, which exist only while the canary has pods for them.
func aimAtCanary(next *v1alpha1.Route, canary *revision, g goal) {
	next.Canary, next.Headers, next.Mirrors = "", nil, nil
	if canary == nil || canary.Backend == nil {
		return
	}
	next.Canary = canary.Hash
	if !next.Pinned || canary.routable == 0 || g.canaryPods == 0 || !g.matches() {
		return
	}
	// Never empty but not nil, which would differ from the stored status on every pass.
	next.Headers = append(next.Headers, g.headers...)
	// Copies are load like any other, so together they get what the weight leaves of the capacity.
	room := askedCapacity(canary, g).Floor(weights.FineScale) - canary.Weight.Ceil(weights.FineScale)
	for _, mirror := range g.mirrors {
		if share := min(room, mirror.Share.Floor(weights.FineScale)); share > 0 {
			mirror.Share = weights.Ratio(share, weights.FineScale)
			next.Mirrors = append(next.Mirrors, mirror)
			room -= share
		}
	}
}

// askedCapacity returns what the canary can carry on the pods that the step asks for.
func askedCapacity(canary *revision, g goal) weights.Fraction {
	return weights.Ratio(int64(min(canary.routable, g.canaryPods)), int64(g.replicas)).Min(weights.Whole)
}

func differs(all revisions, was, next *v1alpha1.Route, strategy policy.Strategy) bool {
	moved := func(r *revision) bool {
		return (r.Backend == nil) != (r.was.Backend == nil) || next.Pinned && r.Weight != r.was.Weight
	}
	leadsToCanary := strategy == policy.BlueGreen || len(next.Headers)+len(next.Mirrors) > 0
	return slices.ContainsFunc(all, moved) || was.Pinned != next.Pinned || was.Preparing != next.Preparing ||
		leadsToCanary && was.Canary != next.Canary || !sameRules(was, next)
}

func sameRules(a, b *v1alpha1.Route) bool {
	return (len(a.Headers)+len(b.Headers) == 0 || reflect.DeepEqual(a.Headers, b.Headers)) &&
		(len(a.Mirrors)+len(b.Mirrors) == 0 || reflect.DeepEqual(a.Mirrors, b.Mirrors))
}
