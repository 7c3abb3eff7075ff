package sim

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// checkSetWeight is for a revision that grows while some proxy may send requests to every pod.
func (c *checker) checkSetWeight(set *replicaSet, size int32) {
	w, status := c.w, c.w.shift.status
	if w.policy.Strategy == policy.BlueGreen || slices.ContainsFunc(w.meshes, func(m *mesh) bool { return m.balancer }) {
		if set.Size == 0 {
			w.fail("set weight: %s starts pods while proxies may send it any part of stable's traffic", set.Hash)
		}
		return
	}
	stable, _ := c.readAvailable(status.Stable)
	weight := status.Rollout.SetWeight
	overflows := int64(stable) < weight.Rest().Ceil(int64(c.demand()))
	if set.Size > 0 && (overflows || status.Route.RepairedAt != nil && !status.Route.RepairedAt.Before(status.Rollout.StartedAt)) {
		return
	}
	// Stable may lose pods, down to those that carry its share.
	beside := min(int64(stable), weight.Rest().Ceil(int64(c.demand())))
	if share := float64(size) / float64(beside+int64(size)); share > weight.Float()+slack {
		w.fail("set weight: %s grows to %d pods beside stable's %d, while proxies may send requests to every pod and it is set to %s", set.Hash, size, stable, weight)
	}
}
