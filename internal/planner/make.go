package planner

import (
	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Make returns the plan for a snapshot.
func Make(s *Snapshot) Plan {
	clock, report := &clock{now: s.Now}, newReport(s)
	removal := trackRemoval(s.Policy, s.Orders, s.Status, s.Deployment, clock)
	report.removal = removal
	orders := readOrders(s.Orders, s.ShiftGeneration, removal.confirmed, s.Status)
	orders.verified, orders.freezes = s.NamesVerified, readFreezes(s.Freezes, s.Status.Freezes, clock)
	report.freezes = orders.freezes
	history := readHistory(s.Deployment, withPods(s.ReplicaSets, s.Pods, s.Status, clock), s.StableTemplate, s.Status, orders, s.Policy.InForce.RestartKeys())
	history.attempts = attemptsSoFar(s.Status, s.Records)
	meshes, restore := retireRoutes(s.Meshes, s.OldMeshes, s.Policy, s.Status, s.Idle)
	if plan, planned := planWithoutRollout(s.Status, s.Policy, meshes, history, orders, clock); planned {
		return report.finish(plan, restore, clock)
	}
	p := s.Policy.InForce
	recorded := readRoute(s.Status, s.Policy, meshes, s.RouteWritten, clock)
	progress := resume(history, s.Policy, orders, clock).withSamples(recorded.undisturbed(s.Samples), p, clock)
	demand := readDemand(s.Autoscaler, s.Status, history, progress, orders, clock)
	restart := restartForTemplate(s.Status.Restart, history, clock)
	obstacle := findObstacle(s.Refusal, history.pauseObserved, meshes)
	frozen := orders.freezes.hold(&progress.attempt)
	progress = progress.underFreeze(frozen != nil, shareOf(progress.attempt.Revision, history, recorded, demand.replicas, p), clock)
	if frozen != nil {
		// It takes the place of every other wait, so that no deadline runs.
		obstacle = frozen.withObstacle(obstacle)
	}

	// A step ends when its weight is reached, and a missed deadline aborts. Either changes the weights.
	var d decisions
	for moved := true; moved; progress, moved = progress.advance(d.step, obstacle, p, clock) {
		d.revisions = listRevisions(history, progress, recorded.revisions, orders)
		d.goal = goalOf(&progress.attempt, demand, d.revisions.stable(), orders, p)
		if progress.deferred() {
			d.goal = d.goal.withoutCanary()
		}
		d.route = planRoute(d.revisions, recorded, d.goal, p, clock)
		d.revisions.stable().config = checkConfigMaps(d.revisions.stable(), s.ConfigMaps, s.Status, &progress.attempt, clock)
		d.restart = trackRestart(orders.Restart, restart, s.PodsCounted, d.revisions, clock)
		restarting := d.restart
		if d.restartHeld = orders.holdRestart(d.restart, &progress.attempt); d.restartHeld != nil {
			restarting = nil
		}
		d.evict = planReplicas(d.revisions, d.route, d.goal, restarting, p, clock)
		d.step = checkStep(progress.attempt, d.revisions, d.route, d.goal, p, clock)
		if progress.deferred() {
			d.step.wait = progress.deferral.wait(d, p, clock)
		}
	}
	progress.attempt = withBaseTemplate(d.step.attempt, s.Deployment)

	metadata := readRoleMetadata(p, s.Selectors)
	pods := podSettings{minReady: registrationTime(p, meshes), restart: d.restart, metadata: metadata}
	plan := planWorkload(history, progress, d.revisions, demand, orders, pods, clock)
	plan.ReadConfigMaps = configMapsToRead(d.revisions.stable(), &s.Status.Rollout, &progress.attempt)
	if plan.Probes = dueProbes(&progress.attempt, d.revisions.stable().Revision, p, clock); history.pauseObserved {
		plan.Evict = d.evict
	}
	report.rollout(&plan, history, progress, demand, d, obstacle, clock)
	checked, ordered := trackCheck(orders.Check, s.Status.Check, s.Samples, s.Policy, progress, d.route.canaryService, clock)
	plan.Status.Check, plan.Probes = checked, append(plan.Probes, ordered...)
	if d.route.needsWrite {
		plan.Route = new(RecordedRoute(&plan.Status))
	}
	if orders.releasing && history.pauseObserved && readyToRelease(&plan) && !restartHoldsRelease(d.restart, p.ProgressDeadline, clock) {
		startRelease(&plan.Status)
	}
	return report.finish(plan, restore, clock)
}

// decisions holds the results of the stages that depend on the current step.
type decisions struct {
	revisions revisions
	goal      goal
	route     plannedRoute
	restart   *v1alpha1.Restart
	// restartHeld is set while a freeze holds the restart.
	restartHeld *wait
	// evict is the revision that should lose a stale pod, if any.
	evict string
	step  step
}
