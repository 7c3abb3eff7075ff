package planner

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/scaler"
	"github.com/plimsoll-dev/plimsoll/weights"
)

const defaultAbortDelay = 30 * time.Second

var aQuarter = intstr.FromString("25%")

func routedRules(p *policy.Policy, demand int32, set weights.Fraction) scaler.Routed {
	rules := scaler.Routed{Demand: demand, SetWeight: set, DynamicStable: p.DynamicStableScale, MinPods: p.MinPodsPerReplicaSet}
	if p.MaxSurge != nil && p.DynamicStableScale {
		rules.Surge = max(1, resolve(p.MaxSurge, demand, true))
	}
	return rules
}

func rollingRules(p *policy.Policy, demand int32, set weights.Fraction) scaler.Rolling {
	rules := scaler.Rolling{
		Demand: demand, SetWeight: set,
		Surge:       resolve(cmp.Or(p.MaxSurge, &aQuarter), demand, true),
		Unavailable: resolve(cmp.Or(p.MaxUnavailable, &aQuarter), demand, false),
	}
	if rules.Surge == 0 {
		// As in Kubernetes: a percentage that rounds to nothing must not stop all movement.
		rules.Unavailable = max(1, rules.Unavailable)
	}
	return rules
}

// planReplicas gives every revision its size, and returns the one that should lose a stale pod, if any.
func planReplicas(all revisions, route plannedRoute, g goal, restart *v1alpha1.Restart, p *policy.Policy, clock *clock) (evict string) {
	inputs := make([]scaler.Revision, len(all))
	for i, r := range all {
		inputs[i] = forScaler(r, route)
		inputs[i].Keep = route.routed && r.Role == v1alpha1.RoleOutgoing && keepsItsPods(r, g, p, clock)
	}
	canaryPods, weight := g.canaryPods, g.weight
	switch {
	case g.frozen && route.routed:
		// It still follows the demand, or a scale-up would overload a canary that has all of the traffic.
		canaryPods = min(canaryPods, max(all.canary().size(), scaler.PodsFor(g.replicas, g.frozenWeight)))
	case g.frozen:
		// Its pods are its weight, so they follow the demand down too.
		weight = weight.Min(g.frozenWeight)
		canaryPods = min(canaryPods, rollingRules(p, g.replicas, weight).CanaryFor())
	}
	if g.paused || route.servicesWait != nil {
		canaryPods = min(canaryPods, all.canary().size())
	}
	restarting, kept := restartingIndex(all, restart), keptBeyondSurge(all.stable(), g.replicas, canaryPods)
	if restarting >= 0 && all[restarting].config.keepsPods() {
		all[restarting].keptPods, restarting = true, -1
	}
	var decisions []scaler.Decision
	if route.routed {
		rules := routedRules(p, g.replicas, weight)
		rules.CanaryPods, rules.Revisions, rules.Moving = canaryPods, inputs, route.moving(all)
		if restarting >= 0 {
			inputs[restarting].Spare = min(all[restarting].rs.Stale, resolve(&aQuarter, g.replicas, true))
		}
		if rules.Surge > 0 {
			rules.Surge += kept
		}
		decisions = rules.Decide()
	} else {
		rules := rollingRules(p, g.replicas, weight)
		rules.CanaryPods, rules.Revisions = canaryPods, inputs
		if restarting >= 0 && rules.Unavailable == 0 {
			inputs[restarting].Spare = min(all[restarting].rs.Stale, rules.Surge)
		}
		rules.Surge += kept
		decisions = rules.Decide()
	}
	for i, r := range all {
		size := decisions[i].Size
		if r.Role == v1alpha1.RoleCanary {
			size = min(size, max(route.canaryLimit, r.size()))
		}
		r.Desired = max(size, r.leastSize(g.replicas))
		r.keptPods = r.keptPods || r.Desired > size
		// An eviction beside a scale-down would spend the same spare pod twice.
		if i == restarting && r.Desired >= r.rs.Size && r.rs.Pods <= r.rs.Size && (r.rs.StaleUnready > 0 || decisions[i].Evictable > 0) {
			evict = r.Hash
		}
	}
	return evict
}

func forScaler(r *revision, route plannedRoute) scaler.Revision {
	input := scaler.Revision{Role: r.lineRole(), Available: r.Available, Weight: r.Weight}
	if r.rs != nil {
		input.Size, input.Pods, input.Uncounted = r.rs.Size, r.rs.Pods, !r.rs.Observed
		// Growing before a shrink has shown would make the doomed pods count as available again.
		input.Frozen = !r.rs.Observed || r.rs.Pods > r.rs.Size
	}
	if !route.routed {
		return input
	}
	input.Available, input.Peak = route.serving(r), peak(r.Backend).Max(peak(&route.AllPods))
	if r.Backend != nil && r.Backend.Claim.IsZero() && len(r.Backend.Draining) > 0 {
		// A pod that is deleted while proxies still send to it fails requests. The
		// last of this traffic is about to end, so every pod waits for that.
		input.Peak = weights.Whole
	}
	if r.Role == v1alpha1.RoleCanary {
		input.Frozen = input.Frozen || route.canaryLimit <= input.Size
		if !route.state.pinned() && !route.Relisting {
			input.Weight = weights.Fraction{}
		}
	}
	return input
}

// serving counts a revision's available pods, less those that its own backend does not reach yet.
func (r *plannedRoute) serving(revision *revision) int32 {
	if r.state.pinned() && revision.settled {
		return revision.routable
	}
	return revision.Available
}

// keepsItsPods reports whether an outgoing revision keeps its size for a quick way back.
func keepsItsPods(r *revision, g goal, p *policy.Policy, clock *clock) bool {
	delay, forever := scaleDownDelay(r, g, p)
	return forever || delay > 0 && !clock.elapsed(r.IdleSince, delay)
}

// scaleDownDelay returns for how long r keeps its size after it has lost its traffic.
func scaleDownDelay(r *revision, g goal, p *policy.Policy) (delay time.Duration, untilNewTemplate bool) {
	switch {
	case r.size() == 0 || g.releasing:
	case r.aborted() && p.AbortScaleDownDelay != nil:
		return *p.AbortScaleDownDelay, *p.AbortScaleDownDelay == 0 && r.rs.Current && g.endedAt != nil
	case p.DynamicStableScale:
	case r.aborted():
		return defaultAbortDelay, false
	case r.Leaving == v1alpha1.LeavingReplaced:
		return p.ScaleDownDelay, false
	}
	return 0, false
}

// enough returns how many of the pods asked for let a rollout go on.
func enough(p *policy.Policy, asked int32) int32 {
	if p.ReplicaProgressThreshold == nil {
		return asked
	}
	return min(asked, max(1, resolve(p.ReplicaProgressThreshold, asked, true)))
}

// resolve turns a count or a percentage of total into a count.
func resolve(amount *intstr.IntOrString, total int32, roundUp bool) int32 {
	// The policy was checked when it was read.
	count, _ := intstr.GetScaledValueFromIntOrPercent(amount, int(total), roundUp)
	return int32(min(count, 1<<30))
}

// canarySize returns the pods that the steps ask for.
func canarySize(p *policy.Policy, demand int32, g asked) int32 {
	if !p.Routed() {
		return rollingRules(p, demand, g.weight).CanaryFor()
	}
	size := scaler.PodsFor(demand, g.weight)
	switch {
	case g.scale.Replicas != nil:
		size = *g.scale.Replicas
	case g.scale.Weight != nil:
		size = scaler.PodsFor(demand, *g.scale.Weight)
	case g.matches():
		size = max(size, 1)
	}
	return routedRules(p, demand, g.weight).CanaryFor(size)
}
