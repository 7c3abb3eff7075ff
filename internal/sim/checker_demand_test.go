package sim

import (
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// demandIsReal is told of a number of replicas that something other than a rollout's extra pods has called for.
func (c *checker) demandIsReal(replicas int32) { c.realDemand = max(c.realDemand, replicas) }

func (c *checker) scaledByHand(replicas int32) {
	c.demandIsReal(replicas)
	a := c.w.test().autoscaler
	if a == nil {
		return
	}
	if a.steadySince = c.w.now; replicas < c.w.shift.status.Replicas {
		// It climbs back in steps, any of which may look like its last.
		c.demandIsReal(a.highestAnswer())
	}
}

// checkDemand is told of each status, before it lands.
func (c *checker) checkDemand(next *v1alpha1.ShiftStatus) {
	w, before := c.w, c.w.shift.status
	if w.test().autoscaler == nil {
		return
	}
	// A lost Shift forgets what the demand was, and a release leaves it to Kubernetes.
	if before.Stable == "" || w.controller.snapshot.Policy.EntryRemoved || w.controller.snapshot.Orders.Release != nil {
		c.demandIsReal(max(next.Replicas, w.test().autoscaler.highestAnswer()))
	}
	if next.Replicas > max(before.Replicas, c.realDemand) {
		w.fail("autoscaler: the rollout's extra pods raise its size from %d to %d", before.Replicas, next.Replicas)
	}
}

// checkDemandIsFollowed is for a moment at which the controller has had time to act.
func (c *checker) checkDemandIsFollowed() {
	w, a, status := c.w, c.w.test().autoscaler, c.w.shift.status
	if a == nil || status.Autoscaling == nil || status.Phase == v1alpha1.PhaseDegraded || a.pods == 0 || w.now < max(a.steadySince, w.controller.downUntil, w.controller.staleUntil)+3*time.Minute {
		return
	}
	// The tolerance, and the rounding of CPU to a whole percentage.
	if carried := 1.1*float64(status.Replicas) + float64(a.pods)/100; status.Replicas < w.kube.deployment.replicas && carried < a.load {
		w.fail("autoscaler: the revisions are sized for %d replicas under a load of %g", status.Replicas, a.load)
	}
}
