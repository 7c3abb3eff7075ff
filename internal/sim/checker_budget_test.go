package sim

import "k8s.io/apimachinery/pkg/util/intstr"

// budget returns maxSurge and maxUnavailable in pods; -1 where one does not apply.
func (c *checker) budget() (surge, unavailable int32) {
	p := c.w.policy
	pods := func(amount *intstr.IntOrString, roundUp bool) int32 {
		n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(amount, intstr.FromString("25%")), int(c.demand()), roundUp)
		return int32(n)
	}
	switch {
	case p.Routed() && p.MaxSurge == nil:
		return -1, -1
	case p.Routed():
		return max(1, pods(p.MaxSurge, true)), -1
	}
	if surge, unavailable = pods(p.MaxSurge, true), pods(p.MaxUnavailable, false); surge == 0 {
		unavailable = max(1, unavailable)
	}
	return surge, unavailable
}

func (c *checker) checkBudget(set *replicaSet, size int32) {
	surge, unavailable := c.budget()
	var pods, others, available int32
	for _, other := range c.w.kube.sets {
		if other != set {
			pods += max(other.Size, int32(len(other.pods))-other.adopted)
			others += min(1, other.Size)
		}
		available += c.available(other)
	}
	if c.w.policy.Routed() {
		// Rounding may cost a pod for each revision past the first.
		pods -= others
	}
	if surge >= 0 && size > set.Size && pods+size > c.demand()+surge+c.keptForConfigMap() {
		c.w.fail("budget: %s grows to %d, past %d replicas and a surge of %d", set.Hash, size, c.demand(), surge)
	}
	if lost := c.available(set) - size; unavailable >= 0 && lost > 0 && available-lost < c.demand()-unavailable {
		c.w.fail("budget: %s shrinks to %d, leaving %d of %d pods available", set.Hash, size, available-lost, c.demand())
	}
}

// available returns a ReplicaSet's available pods as the controller read them,
// which during a restart is from the pods and not from the trailing status.
func (c *checker) available(set *replicaSet) int32 {
	if pods, read := c.readAvailable(set.Hash); read {
		return min(pods, set.Size)
	}
	return min(set.Available, set.Size)
}

// evicting is told before a ready pod is evicted.
func (c *checker) evicting(set *replicaSet) {
	w := c.w
	c.checkConfigMap(set, "has a pod evicted")
	if left, needed := min(set.readyBy(w.now), set.Size)-1, c.podsNeeded(set.Hash); left < needed && !w.controller.stale() {
		w.fail("drain before shrink: an eviction leaves %s %d of the %d pods that it needs", set.Hash, left, needed)
	}
	left := int32(-1)
	for _, other := range w.kube.sets {
		left += min(other.readyBy(w.now), other.Size)
	}
	if _, unavailable := c.budget(); !w.controller.stale() && (unavailable >= 0 && left < c.demand()-unavailable || w.policy.Routed() && !w.shift.status.Route.Pinned && left < c.demand()) {
		w.fail("budget: an eviction leaves %d of %d pods available", left, c.demand())
	}
}
