package sim

import (
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// checker holds every write to the promises, with arithmetic of its own. Pods
// and demand are taken as the controller read them, since nobody can react to
// a loss before hearing of it; routes are taken as the proxies may follow them.
type checker struct {
	w         *world
	gates     gates
	stable    stableLedger
	ledger    ledger
	reapplied reapplied
	// realDemand is the most replicas that anything but a rollout's extra pods has called for.
	realDemand int32
}

// slack allows for float error in comparisons of exact fractions.
const slack = 1e-9

// demand is spec.replicas, or the lower number that checkDemand holds the status to.
func (c *checker) demand() int32 { return c.w.controller.demand }

// podsNeeded returns the pods that a revision needs for every route that some proxy may follow.
func (c *checker) podsNeeded(hash string) (pods int32) {
	for _, m := range c.w.meshes {
		for _, v := range m.versions {
			if v.foreign {
				continue
			}
			pods = max(pods, int32(weightOf(v.Route, hash).Ceil(int64(c.demand()))))
			if v.Canary == hash && len(v.Headers)+len(v.Mirrors) > 0 {
				pods = max(pods, min(1, c.demand()))
			}
		}
	}
	return pods
}

// everyPodServes reports whether some proxy may still follow an unpinned route of ours.
func (c *checker) everyPodServes() bool {
	for _, m := range c.w.meshes {
		for _, v := range m.versions {
			if !v.foreign && !v.Backends[0].Weight.IsZero() {
				return true
			}
		}
	}
	return false
}

// changing is told of each write of a ReplicaSet, before it lands.
func (c *checker) changing(set *replicaSet, change planner.Change) {
	w := c.w
	if needed := min(set.Size, c.podsNeeded(set.Hash)); change.Size < needed {
		w.fail("drain before shrink: %s shrinks to %d while proxies may send it traffic for %d", set.Hash, change.Size, needed)
	}
	if change.Size > set.Size && !change.Mark.IsStable() && c.everyPodServes() {
		c.checkSetWeight(set, change.Size)
	}
	if change.Size > 0 && c.demand() == 0 && !change.Early && (!set.Controlled || !change.Controlled) {
		w.fail("budget: %s has %d pods at 0 replicas", set.Hash, change.Size)
	}
	for _, other := range w.kube.sets {
		if change.Controlled && !set.Controlled && other.Controlled && other.Labelled {
			w.fail("borrowing: %s is handed back while the Deployment controls %s", set.Hash, other.Hash)
		}
	}
	if change.Mark == planner.MarkAborted && w.shift.status.Rollout.Outcome == v1alpha1.OutcomeAborted {
		c.gates.marked(set.image.name)
	}
	if change.Mark == planner.Unmarked && (change.Create || !c.gates.full) {
		c.gates.demote(set.Hash)
	}
	c.checkReach(set, change.Size)
	c.checkTemplate(set, change)
	if !w.controller.stale() {
		c.checkBudget(set, change.Size)
		c.checkPause(set, change.Size)
		c.checkFrozenSize(set, change.Size)
	}
}

// scaledByDeployment is told when a paused Deployment sizes a ReplicaSet.
func (c *checker) scaledByDeployment(set *replicaSet) {
	d, status := &c.w.kube.deployment, c.w.shift.status
	// A release gives Kubernetes the history, which it runs if somebody then deletes stable.
	lostStable := status.Release != nil && c.w.kube.set(status.Stable) == nil
	if set.Size == 0 && d.replicas > 0 && set.Mark == planner.MarkAborted && d.held && set.Labelled && !lostStable {
		c.w.fail("borrowing: the Deployment starts the aborted revision %s", set.Hash)
	}
}

// routing is told of each write of a route, before it lands.
func (c *checker) routing(m *mesh, written version) {
	w, next := c.w, written.Route
	c.checkRelisting(m, next)
	// A lost Shift takes up the route that it reads back, on every mesh at once.
	recovered := c.gates.shiftLost && !next.AtRest()
	// The model deletes a Deployment's backends with it, sooner than a cache that stands still can show.
	deleted := w.controller.cache.deployment.uid != w.kube.deployment.uid
	if written.viaRestBackend && m.restBackend.settledAt > w.now && !recovered && !deleted {
		w.fail("the line: the backend for all pods gets the traffic before it has settled")
	}
	var total float64
	for _, backend := range next.Backends {
		total += backend.Weight.Float()
		if backend.Revision != route.AllPods && !backend.Weight.IsZero() && m.listing(backend.Revision).settledAt > w.now && !c.gates.shiftLost {
			w.fail("the line: %s gets weight before its backend has settled", backend.Revision)
		}
	}
	if total < 1-slack || total > 1+slack {
		w.fail("the line: the weights total %g", total)
	}
	if m.balancer && len(next.Backends) > balancerBackends {
		w.fail("the route has %d backends", len(next.Backends))
	}
	// Only the Shift knew of a mesh that the policy has left.
	lost := c.gates.routeLost || c.gates.shiftLost && !slices.Contains(w.meshes, m)
	for _, v := range m.versions {
		for _, backend := range v.Backends {
			if !v.foreign && !backend.Weight.IsZero() && !lists(next, backend.Revision) && !lost && w.controller.snapshot.Policy.InForce != nil {
				w.fail("drain before shrink: the backend of %s is removed while proxies may use it", backend.Revision)
			}
		}
	}
	if len(next.Headers)+len(next.Mirrors) > 0 && c.capacity(next.Canary) == 0 {
		w.fail("the line: a header route or mirror leads to %s, which has no pod", next.Canary)
	}
}

// retiring is told before a mesh's route is restored because the policy has moved to another.
func (c *checker) retiring(m *mesh) {
	if m.written().Backends[0].Weight.IsZero() && !c.gates.routeLost {
		c.w.fail("the line: the policy leaves %s while its route is pinned", m.name)
	}
}

// deletingRestBackend is told before SMI's backend for all pods is deleted.
func (c *checker) deletingRestBackend(m *mesh) {
	// Only the Shift knew of a mesh that the policy has left.
	unknown := c.w.controller.snapshot.Policy.InForce == nil || c.gates.shiftLost && !slices.Contains(c.w.meshes, m)
	if !unknown && slices.ContainsFunc(m.versions, func(v version) bool { return v.viaRestBackend }) {
		c.w.fail("drain before shrink: the backend for all pods is deleted while proxies may use it")
	}
}

// passed is told of each pass that made all of its writes.
func (c *checker) passed(plan *planner.Plan) {
	status := &plan.Status
	c.checkWait(status)
	c.checkService(plan)
	c.gates.mustBeNoted = status.Rollout.Outcome == v1alpha1.OutcomeAborted && plan.Template == "" && status.Release == nil && !c.w.controller.stale()
	if c.gates.mustBeNoted {
		c.gates.marked(c.w.controller.cache.deployment.image)
	}
	if len(c.w.meshes) == 0 || plan.Release != nil || status.Stable == "" || slices.ContainsFunc(c.w.meshes, func(m *mesh) bool { return m.unreadable }) {
		return
	}
	written := c.w.meshes[0].written().Route
	if written.Backends[0].Weight.IsZero() && c.demand() > 0 {
		if c.w.policy.Strategy == policy.BlueGreen {
			c.checkSwitch(status, written)
		} else {
			c.checkLine(status, written)
		}
	}
}

// checkWait holds every wait to a reason, and to a deadline unless it is for a person.
func (c *checker) checkWait(status *v1alpha1.ShiftStatus) {
	wait := status.Wait
	switch {
	case wait == nil:
		if status.Phase == v1alpha1.PhaseProgressing || status.Phase == v1alpha1.PhasePaused || status.Route.Pinned {
			c.w.fail("no hang: the phase is %s with no reason given", status.Phase)
		}
	case wait.Deadline != nil:
		if overdue := c.w.time().Sub(wait.Deadline.Time); overdue > time.Second && status.Phase != v1alpha1.PhaseDegraded && status.Phase != v1alpha1.PhaseAborted {
			c.w.fail("no hang: the wait for %s is %s overdue and not reported", wait.Reason, overdue)
		}
	case wait.Reason != v1alpha1.WaitPromotion && wait.Reason != v1alpha1.WaitResume && wait.Reason != v1alpha1.WaitReplicas &&
		wait.Reason != v1alpha1.WaitPolicy && wait.Reason != v1alpha1.WaitNewTemplate && !c.frozen(&v1alpha1.Rollout{Attempt: status.Rollout.Attempt}):
		c.w.fail("no hang: the wait for %s has no deadline", wait.Reason)
	}
}

// acted is told of each line of a story, once it has been carried out.
func (c *checker) acted(a story.Action) {
	w, g, status := c.w, &c.gates, c.w.shift.status
	switch rollout := &status.Rollout; {
	case a.Verb == story.Scale:
		c.scaledByHand(a.Count)
	case a.Verb == story.Replace:
		g.mustBeNoted, c.stable.recreated = false, c.stable.recreated || status.Stable == "" || w.shift.foreign(&w.kube.deployment)
	case a.Verb == story.Overwrite:
		g.routeLost = g.routeLost || status.Stable == "" && len(w.meshes) > 0 && w.meshes[0].written().foreign
	case !w.takesOrders():
		// An order that is turned down earns nothing.
	case a.Verb == story.Promote:
		g.approved, g.full = append(g.approved, rollout.Step), g.full || a.Word != ""
		g.excused = g.excused || a.Word != ""
	case rollout.Outcome == v1alpha1.OutcomeAborted && (a.Verb == story.Retry || a.Word == "--keep=stable" && status.Stable == rollout.Revision):
		g.abortedImage, g.retried = "", true
	case a.Verb == story.Pause, a.Verb == story.Resume:
		g.paused = a.Verb == story.Pause && rollout.Revision != "" && rollout.Outcome == ""
	case a.Verb == story.Undo && w.kube.setOf(a.Image) != nil:
		g.undoneTo = w.kube.setOf(a.Image).Hash
	}
}

// handingBack ends our record of stable. A Deployment that is taken on again shows it only by its pods.
func (c *checker) handingBack() {
	c.stable.takingOn, c.stable.kept = true, false
	if c.stable.image == c.gates.abortedImage {
		// It served because nothing else could, and Kubernetes now runs it.
		c.gates.abortedImage = ""
	}
}
