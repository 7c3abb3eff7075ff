package planner

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/scaler"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// report turns decisions into what people read: the phase, the wait, conditions,
// events and notifications. No decision rests on any of those.
type report struct {
	now             time.Time
	shiftGeneration int64
	before          *v1alpha1.ShiftStatus
	deployment      Deployment
	policy          PolicyState
	meshes          []Mesh
	autoscaler      *Autoscaler
	removal         removal
	sent            []string
	freezes         freezes
	recorder        recorder
	// stableDeleted means that the stored status's stable revision has no ReplicaSet.
	stableDeleted   bool
	metadataRefusal string
}

func newReport(s *Snapshot) *report {
	return &report{
		now: s.Now, shiftGeneration: s.ShiftGeneration, before: s.Status, deployment: s.Deployment, policy: s.Policy,
		meshes: s.Meshes, autoscaler: s.Autoscaler, sent: s.Sent, recorder: newRecorder(s),
		metadataRefusal: MetadataRefusal(s.Policy.InForce, s.Selectors),
		stableDeleted:   !slices.ContainsFunc(s.ReplicaSets, func(rs ReplicaSet) bool { return rs.Hash == s.Status.Stable }),
	}
}

// rollout writes the status and the events of a managed Deployment.
func (r *report) rollout(plan *Plan, h *history, p progress, demand demand, d decisions, obstacle *wait, clock *clock) {
	inForce, status := r.policy.InForce, &plan.Status
	*status = v1alpha1.ShiftStatus{
		DeploymentUID: r.deployment.UID, HeldGeneration: r.before.HeldGeneration, Shard: r.before.Shard,
		Policy: r.policy.Stored, Service: r.policy.Service,
		Replicas: demand.replicas, Autoscaling: demand.autoscaling, ProvenReplicas: d.goal.provenReplicas,
		Stable: p.stable, Ungated: p.ungated, StableTemplate: templateToRecord(h.stableTemplate, &p),
		Rollout: p.attempt, Revisions: d.revisions.entries(), Route: d.route.Route, Restart: d.restart,
	}
	if h.pauseObserved && !h.has(func(rs replicaSet) bool { return !rs.Labelled }) {
		status.HeldGeneration = r.deployment.Generation
	}
	if d.route.routed && !d.route.Confirmed {
		showActual(status.Revisions, r.before, r.meshes)
	}
	attempt := &status.Rollout
	var actual weights.Fraction
	if entry := status.Find(attempt.Revision); entry != nil {
		actual = entry.Weight
	}
	attempt.SetWeight, attempt.Cap = d.goal.weight, capOf(d.revisions.canary(), actual, d.route, d.goal, attempt.Cap, clock)
	status.Summary = summarise(attempt, actual)

	w := cmp.Or(obstacle, d.step.wait)
	if w == nil {
		w = cmp.Or(closingWait(d.revisions, d.route, d.goal, inForce, clock), d.restartHeld, restartWait(d.revisions, d.restart), autoscalerWait(r.autoscaler, demand.autoscaling))
	}
	if w == nil && (len(plan.ReplicaSets) > 0 || demand.autoscaling != nil) {
		w = waitOnCluster(v1alpha1.WaitOutgoingPods, "the ReplicaSets are being put in order")
	}
	if w != nil {
		w.progressed, status.Wait = attempt.Outcome != "" && podWasReplaced(r.before.Restart, d.restart), &w.Wait
	}
	stalled := runDeadline(attempt, w, d.step.pods, inForce.ProgressDeadline, clock)
	status.Phase = phaseOf(status, d.goal, enough(inForce, demand.replicas), obstacle != nil, stalled)
	reportConfigMaps(status, d.revisions.stable().config, clock)
	plan.Events = append(r.events(status), r.podEvents(status, h.restartAsked)...)
}

// finish adds what every plan has.
func (r *report) finish(plan Plan, restore []Restore, clock *clock) Plan {
	status := &plan.Status
	status.ObservedGeneration, status.EntryRemovedAt = r.shiftGeneration, r.removal.since
	if isReleasing(status) {
		status.Phase = v1alpha1.PhaseReleasing
	}
	if isReleased(status) {
		status.Phase = v1alpha1.PhaseReleased
	} else {
		status.DeploymentGeneration = r.deployment.Generation
	}
	if status.Freezes = nil; !isReleased(status) {
		status.Freezes = r.freezes.shown(status.Rollout.Revision)
	}
	status.Summary.Freeze, plan.Events = summariseFreezes(status), append(plan.Events, freezeEvents(r.before, status)...)
	status.Wait = r.dated(status.Wait)
	status.Conditions = r.conditions(status)
	plan.Events = append(plan.Events, removalEvents(r.before, status)...)
	r.recorder.finish(&plan)
	status.Unsent = r.unsent(plan.Events, status)
	keepUntilSent(&plan, Receivers(r.policy, r.before))
	if p := r.policy.InForce; p != nil && onlyEarlyDrainsEnded(r.before, status, p.Drain, clock) {
		*status = *r.before
	}
	r.recorder.keepStoredUntilAWrite(status)
	plan.Restore, plan.Condition, plan.WakeAt = append(restore, plan.Restore...), r.deploymentCondition(status), clock.wake
	return plan
}

// dated gives a wait its start: the recorded one, if the reason is the same.
func (r *report) dated(wait *v1alpha1.Wait) *v1alpha1.Wait {
	if wait == nil {
		return nil
	}
	dated := *wait
	dated.Since = metav1.MicroTime{Time: r.now}
	if before := r.before.Wait; before != nil && before.Reason == wait.Reason {
		dated.Since = before.Since
	}
	return &dated
}

// longCap is how long a weight is capped before people are told.
const longCap = 5 * time.Minute

func capOf(canary *revision, actual weights.Fraction, route plannedRoute, g goal, before *v1alpha1.Cap, clock *clock) *v1alpha1.Cap {
	if canary == nil || g.replicas == 0 || !actual.Less(g.weight) || !route.routed && canary.Available >= g.canaryPods {
		return nil
	}
	limit := &v1alpha1.Cap{Reason: v1alpha1.CapPods, Since: *clock.stamp()}
	switch {
	case g.frozen:
		limit.Reason = v1alpha1.CapFrozen
	case g.paused:
		limit.Reason = v1alpha1.CapPaused
	case !route.routed:
	case !route.state.pinned() || route.holdsCanaryBack(g) || actual.Less(canary.Weight):
		limit.Reason = v1alpha1.CapRoute
	case canary.routable < canary.Available:
		limit.Reason = v1alpha1.CapTargets
	case canary.routable >= g.canaryPods && g.canaryPods < scaler.PodsFor(g.replicas, g.weight):
		limit.Reason = v1alpha1.CapCanaryScale
	}
	// The time under a freeze does not count, or the end of one would report every rollout as capped for long.
	if before != nil && (before.Reason != v1alpha1.CapFrozen || g.frozen) {
		limit.Since = before.Since
	}
	limit.Long = clock.elapsed(&limit.Since, longCap)
	return limit
}

func summarise(attempt *v1alpha1.Rollout, actual weights.Fraction) v1alpha1.Summary {
	summary := v1alpha1.Summary{Step: "-", SetWeight: setWeightOf(attempt).String(), ActualWeight: actual.String()}
	switch attempt.Outcome {
	case "":
		summary.Step = position(attempt)
	case v1alpha1.OutcomeAborted:
		summary.Aborted = v1alpha1.SummaryAborted
	}
	return summary
}

// setWeightOf returns what is asked for the attempt's revision, once the attempt is over too.
func setWeightOf(attempt *v1alpha1.Rollout) weights.Fraction {
	switch attempt.Outcome {
	case "":
		return attempt.SetWeight
	case v1alpha1.OutcomeAborted:
		return weights.Fraction{}
	}
	return weights.Whole
}

// phaseOf takes stable to be whole with enoughPods.
func phaseOf(status *v1alpha1.ShiftStatus, g goal, enoughPods int32, obstructed, stalled bool) v1alpha1.Phase {
	attempt, stable := &status.Rollout, status.Find(status.Stable)
	switch {
	case attempt.Outcome == v1alpha1.OutcomeAborted:
		return v1alpha1.PhaseAborted
	case stalled:
		return v1alpha1.PhaseDegraded
	case attempt.Outcome == "" && (g.paused || g.frozen || attempt.Steps[attempt.Step].Pause != nil):
		return v1alpha1.PhasePaused
	case attempt.Outcome == "" || obstructed || isRestarting(status.Restart):
		return v1alpha1.PhaseProgressing
	case g.replicas > 0 && (stable.Weight != weights.Whole || stable.Wanted != nil || stable.Available < enoughPods):
		return v1alpha1.PhaseProgressing
	}
	return v1alpha1.PhaseHealthy
}
