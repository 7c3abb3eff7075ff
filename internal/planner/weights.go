package planner

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/scaler"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// planWeights sets the weights of a pinned route, and reports whether any pod can take the traffic.
func planWeights(all revisions, wasPinned bool, g goal, p *policy.Policy, clock *clock) (served bool) {
	if g.replicas == 0 {
		return true
	}
	set := g.weight
	if g.frozen {
		set = set.Min(g.frozenWeight)
	}
	if g.paused {
		set = set.Min(all.canary().Weight)
	}
	var shares []weights.Fraction
	if p.Strategy == policy.BlueGreen {
		shares = allTo(all, switchWhole(all, wasPinned, set, g, p))
	} else {
		shares, _ = weights.Divide(situation(all, set, g, p, clock))
	}
	if shares == nil && !wasPinned {
		shares = allTo(all, all.stable())
	}
	for i, share := range shares {
		all[i].Weight = share
		served = served || all[i].routable > 0 && !share.IsZero()
	}
	return served
}

func situation(all revisions, set weights.Fraction, g goal, p *policy.Policy, clock *clock) weights.Situation {
	s := weights.Situation{Demand: g.replicas, ProvenDemand: g.provenReplicas, SetWeight: set, MaxLoad: p.MaxLoad}
	s.Revisions = make([]weights.Revision, len(all))
	suffices := all.canary() == nil && stableSuffices(all.stable().routable, g, p, clock)
	for i, r := range all {
		s.Revisions[i] = weights.Revision{Role: r.lineRole(), Available: r.routable, Weight: r.Weight, Aborted: r.aborted()}
		if r.Leaving == v1alpha1.LeavingForced || r.Role == v1alpha1.RoleOutgoing && suffices {
			s.Revisions[i].Weight = weights.Fraction{}
		}
	}
	return s
}

// nearlyWhole is the capacity from which stable may take everything at once.
var nearlyWhole = weights.Percent(95)

// stableSuffices reports whether stable takes the outgoing's traffic although it
// is short of pods. With a pod forever being evicted it is never quite whole, and
// the old revision would keep its last 1% for good. A wider gap may be pods
// still starting, so it waits for the progress deadline, and never passes maxLoad.
func stableSuffices(pods int32, g goal, p *policy.Policy, clock *clock) bool {
	switch {
	case pods < enough(p, g.replicas):
		return false
	case pods >= scaler.PodsFor(g.replicas, nearlyWhole):
		return true
	}
	withinMaxLoad := p.MaxLoad.IsZero() || !p.MaxLoad.Less(weights.Ratio(int64(g.replicas), int64(pods)))
	return withinMaxLoad && clock.elapsed(g.endedAt, p.ProgressDeadline)
}

// switchWhole returns the revision that has all of blue-green's traffic. It keeps
// that until the goal names another that is fit to take it, or it loses too many pods.
func switchWhole(all revisions, wasPinned bool, set weights.Fraction, g goal, p *policy.Policy) *revision {
	active, wanted := all.stable(), all.stable()
	for _, r := range all {
		if wasPinned && active.Weight.Less(r.Weight) || !wasPinned && r.routable > active.routable {
			active = r
		}
	}
	if all.canary() != nil && set == weights.Whole {
		wanted = all.canary()
	}
	from := active.routable
	if active.Leaving == v1alpha1.LeavingForced {
		from = 0
	}
	if weights.MaySwitch(from, wanted.routable, enough(p, g.replicas)) {
		active = wanted
	}
	if overloaded(active.routable, g, p) {
		for _, r := range all {
			if promoted := r.Role == v1alpha1.RoleStable || r.Leaving == v1alpha1.LeavingReplaced; promoted && r.routable > active.routable {
				active = r
			}
		}
	}
	return active
}

// overloaded reports whether all of the traffic would load so few pods past
// maxLoad. A smaller loss is tolerated, or every eviction would switch the version.
func overloaded(pods int32, g goal, p *policy.Policy) bool {
	return pods < enough(p, g.replicas) && (pods == 0 || !p.MaxLoad.IsZero() && p.MaxLoad.Less(weights.Ratio(int64(g.provenReplicas), int64(pods))))
}

func allTo(all revisions, active *revision) []weights.Fraction {
	shares := make([]weights.Fraction, len(all))
	shares[slices.Index(all, active)] = weights.Whole
	return shares
}

// shareByPods sets the weights that a plain Service gives.
func shareByPods(all revisions) {
	var total int64
	for _, r := range all {
		total += int64(r.Available)
	}
	for _, r := range all {
		r.Weight = weights.Ratio(int64(r.Available), total)
	}
	if total == 0 {
		all.stable().Weight = weights.Whole
	}
}
