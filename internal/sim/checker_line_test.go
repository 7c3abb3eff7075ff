package sim

import (
	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// readAvailable returns the lowest count of a revision's available pods that the controller has read.
func (c *checker) readAvailable(hash string) (pods int32, read bool) {
	s := &c.w.controller.snapshot
	for i, rs := range s.ReplicaSets {
		if rs.Hash != hash {
			continue
		}
		pods, read = min(rs.Available, rs.Size), true
		if s.Pods.Sets != nil {
			pods = min(pods, int32(len(s.Pods.Sets[i].Since)))
		} else if was := s.Status.Find(hash); was != nil && s.Status.Route.Pinned && s.Now.Before(s.Pods.UnknownUntil) {
			pods = min(pods, was.Available)
		}
	}
	return pods, read
}

// capacity returns the share of the demand that a revision's pods could carry, as the controller read them.
func (c *checker) capacity(hash string) float64 {
	s := &c.w.controller.snapshot
	pods, _ := c.readAvailable(hash)
	for _, m := range s.Meshes {
		if m.Healthy != nil {
			var healthy int32
			for _, targets := range m.Healthy {
				if targets.Revision == hash {
					healthy = targets.Count
				}
			}
			pods = min(pods, healthy)
		}
	}
	return float64(pods) / float64(max(1, c.demand()))
}

// had returns the weight that a revision had before this pass.
func (c *checker) had(hash string) (weight weights.Fraction, known bool) {
	before := c.w.controller.snapshot.Status
	if r := before.Find(hash); r != nil {
		weight = r.Asked()
	}
	return weight, before.Route.Pinned || before.Route.Relisting
}

// usable reports whether a revision's backend has been known for long enough to get weight.
func (c *checker) usable(r *v1alpha1.Revision) bool {
	return r.Backend != nil && r.Backend.ListedAt != nil && c.w.time().Sub(r.Backend.ListedAt.Time) >= c.w.policy.Settle
}

func (c *checker) checkLine(status *v1alpha1.ShiftStatus, written route.Route) {
	var overloaded, roomy string
	for i := range status.Revisions {
		r := &status.Revisions[i]
		weight, capacity := weightOf(written, r.Hash).Float(), c.capacity(r.Hash)
		had, known := c.had(r.Hash)
		bound := 1.0
		switch {
		case r.Role == v1alpha1.RoleCanary && c.pausedByOrder(status):
			bound = status.Rollout.SetWeight.Min(had).Float()
		case r.Role == v1alpha1.RoleCanary:
			bound = status.Rollout.SetWeight.Float()
		case r.Role == v1alpha1.RoleOutgoing && known && r.Leaving != v1alpha1.LeavingForced && !c.thresholdExcuses(status):
			bound = had.Float()
		case r.Role == v1alpha1.RoleOutgoing:
			bound = 0
		}
		if r.Role == v1alpha1.RoleCanary && c.frozen(&status.Rollout) {
			bound = min(bound, status.Rollout.FrozenWeight.Float())
		}
		if weight > capacity+slack {
			overloaded = r.Hash
		} else if weight < min(bound-1e-4, capacity)-slack && c.usable(r) {
			// A bound too fine to hold exactly may lose a ten-thousandth.
			roomy = r.Hash
		}
		if known && r.Role != v1alpha1.RoleStable && weight > max(bound, had.Float())+slack {
			c.checkOverflow(status, written, r)
		}
	}
	if overloaded != "" && roomy != "" {
		c.w.fail("the line: %s has %s of the traffic, past its capacity, while %s has room", overloaded, weightOf(written, overloaded), roomy)
	}
}

// thresholdExcuses reports whether replicaProgressThreshold may put stable over the line.
func (c *checker) thresholdExcuses(status *v1alpha1.ShiftStatus) bool {
	p, ended := c.w.policy, status.Rollout.EndedAt
	hasCanary := len(status.Revisions) > 1 && status.Revisions[1].Role == v1alpha1.RoleCanary
	return p.ReplicaProgressThreshold != nil && !hasCanary &&
		(c.capacity(status.Stable) >= 0.95-slack || ended != nil && c.w.time().Sub(ended.Time) >= p.ProgressDeadline)
}

func (c *checker) pausedByOrder(status *v1alpha1.ShiftStatus) bool {
	pause := c.w.controller.snapshot.Orders.Pause
	return pause != nil && pause.Attempt == status.Rollout.Attempt
}

// checkOverflow is for a revision that has risen past its bound.
func (c *checker) checkOverflow(status *v1alpha1.ShiftStatus, written route.Route, r *v1alpha1.Revision) {
	stable := status.Find(status.Stable)
	if c.usable(stable) && weightOf(written, stable.Hash).Float() < c.capacity(stable.Hash)-slack {
		c.w.fail("the line: %s rises to %s, past its bound, while stable has room", r.Hash, weightOf(written, r.Hash))
	}
	if had, _ := c.had(r.Hash); had.IsZero() && (r.Role == v1alpha1.RoleCanary && status.Rollout.SetWeight.IsZero() || r.Leaving == v1alpha1.LeavingAborted) {
		c.w.fail("gates: %s gets traffic that nothing allows it", r.Hash)
	}
}

func (c *checker) checkSwitch(status *v1alpha1.ShiftStatus, written route.Route) {
	var from, to *v1alpha1.Revision
	for i := range status.Revisions {
		r := &status.Revisions[i]
		if had, known := c.had(r.Hash); known && !had.IsZero() {
			from = r
		}
		switch weight := weightOf(written, r.Hash); {
		case weight == weights.Whole:
			to = r
		case !weight.IsZero():
			c.w.fail("the line: blue-green gives %s %s", r.Hash, weight)
		}
	}
	if to != nil && c.pastMaxLoad(status, to.Hash) {
		for i := range status.Revisions {
			if r := &status.Revisions[i]; oncePromoted(r) && c.usable(r) && c.capacity(r.Hash) > c.capacity(to.Hash) {
				c.w.fail("the line: blue-green leaves all traffic on %s, past maxLoad, while %s has more pods", to.Hash, r.Hash)
			}
		}
	}
	switch {
	case from == nil || to == nil || from == to:
	case oncePromoted(to) && c.capacity(from.Hash) < 1 && c.capacity(to.Hash) > c.capacity(from.Hash):
	case oncePromoted(to) && from.Leaving == v1alpha1.LeavingForced:
	case to.Role == v1alpha1.RoleCanary && c.frozen(&status.Rollout) && status.Rollout.FrozenWeight != weights.Whole:
		c.w.fail("freeze: the switch goes to %s", to.Hash)
	case to.Role == v1alpha1.RoleOutgoing || to.Role == v1alpha1.RoleCanary && status.Rollout.SetWeight != weights.Whole:
		c.w.fail("gates: the switch goes to %s, which is not the goal", to.Hash)
	case c.capacity(to.Hash) < 1 && c.capacity(to.Hash) <= c.capacity(from.Hash) && from.Leaving != v1alpha1.LeavingForced && c.w.policy.ReplicaProgressThreshold == nil:
		c.w.fail("the line: the switch goes to %s, which can carry less than %s", to.Hash, from.Hash)
	}
}

func oncePromoted(r *v1alpha1.Revision) bool {
	return r.Role == v1alpha1.RoleStable || r.Leaving == v1alpha1.LeavingReplaced
}

// pastMaxLoad reports whether lost pods leave a revision too few for all of the traffic.
func (c *checker) pastMaxLoad(status *v1alpha1.ShiftStatus, hash string) bool {
	p, pods := c.w.policy, c.capacity(hash)*float64(c.demand())
	return pods == 0 || p.ReplicaProgressThreshold == nil && !p.MaxLoad.IsZero() && float64(status.ProvenReplicas) > pods*p.MaxLoad.Float()+slack
}
