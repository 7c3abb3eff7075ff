package planner

import (
	"cmp"
	"fmt"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// progress is how far the rollout has come.
type progress struct {
	stable string
	// ungated means that stable passed no gates, and people must be told.
	ungated  bool
	attempt  v1alpha1.Rollout
	deferral deferral
}

// step is how the current step stands.
type step struct {
	// attempt has the step's clocks up to date.
	attempt v1alpha1.Rollout
	// wait is nil if the step is done or the attempt is over.
	wait *wait
	// pods counts the available pods of the revision that the rollout is waiting for.
	pods int32
}

// advance leaves a step that is done, or acts on the progress deadline, and reports whether it did either.
//
// The deadline is judged only once the step is known not to be done, so that a
// controller that was away sees the progress made meanwhile.
func (p progress) advance(current step, obstacle *wait, inForce *policy.Policy, clock *clock) (progress, bool) {
	switch {
	case p.attempt.Outcome != "":
		return p, false
	case p.deferral.reopening:
		return p.giveUpReopening(current, cmp.Or(obstacle, current.wait), inForce.ProgressDeadline, clock)
	case current.wait != nil:
		w := cmp.Or(obstacle, current.wait)
		if w.unjudged == nil && !inForce.ProgressDeadlineAbort || !runDeadline(&current.attempt, w, current.pods, inForce.ProgressDeadline, clock) {
			return p, false
		}
		if w.unjudged != nil {
			run := w.unjudged.run(&p.attempt)
			run.Verdict = v1alpha1.VerdictUnjudged
			w.unjudged.record(&p.attempt, run)
			break
		}
		end(&p.attempt, v1alpha1.OutcomeAborted, fmt.Sprintf("no progress in %s: %s", inForce.ProgressDeadline, w.Message), clock)
	case p.attempt.Step < lastStep(&p.attempt):
		enterStep(&p.attempt, p.attempt.Step+1)
	default:
		end(&p.attempt, v1alpha1.OutcomePromoted, "", clock)
		p.stable, p.ungated = p.attempt.Revision, false
	}
	return p, true
}

// runDeadline runs the progress deadline during a wait for the cluster, and reports whether it has passed.
// More pods than before are progress, and start it again.
func runDeadline(attempt *v1alpha1.Rollout, w *wait, pods int32, limit time.Duration, clock *clock) bool {
	if w != nil && !w.onCluster && w.keepsDeadline {
		return false
	}
	if w == nil || !w.onCluster {
		attempt.StalledSince, attempt.MostAvailable = nil, 0
		return false
	}
	if pods > attempt.MostAvailable || w.progressed {
		attempt.MostAvailable, attempt.StalledSince = pods, nil
	}
	attempt.StalledSince = clock.keepOrStart(attempt.StalledSince)
	return clock.reached(w.until(attempt.StalledSince.Add(max(limit, w.leastDeadline))).Deadline.Time)
}

// checkStep runs the step's clocks, and finds what keeps the attempt at it.
func checkStep(attempt v1alpha1.Rollout, all revisions, route plannedRoute, g goal, p *policy.Policy, clock *clock) step {
	canary := all.canary()
	if canary == nil {
		attempt.ExposedSince, attempt.TestableSince = nil, nil
		return step{attempt: attempt, pods: all.stable().Available}
	}
	// Nothing can be learnt with no pods, so the step's clock stops. Under a freeze it does not start, so a waiting template runs no check.
	begun := !g.frozen || attempt.StepStartedAt != nil || canary.hasPods()
	attempt.StepStartedAt = clock.keepWhile(g.replicas > 0 && begun, attempt.StepStartedAt)
	untestable := route.canaryService.await(&attempt, canary, clock)
	repaired := route.RepairedAt != nil && route.Confirmed && !route.disturbed
	// After an overwrite, the checks start again only once they have skipped its time.
	undisturbed := !route.disturbed && (route.RepairedAt == nil || repaired || attempt.ExposedSince != nil)
	exposed := untestable == nil && undisturbed && isExposed(canary, route, g, attempt.ExposedSince != nil)
	if !exposed && attempt.ExposedSince != nil && canary.was.Available > 0 {
		keepUncounted(&attempt, !canary.was.Weight.IsZero() || route.hadRules, p, clock)
	}
	if repaired {
		skipOverwrittenTime(&attempt, route.RepairedAt.Time, p, clock)
	}
	attempt.ExposedSince = clock.keepWhile(exposed, attempt.ExposedSince)

	var w *wait
	switch {
	case g.frozen:
		// Make puts the freeze's own wait in its place.
		w = waitFor(v1alpha1.WaitFrozen, "")
	case g.paused:
		w = waitFor(v1alpha1.WaitResume, "paused "+byOrder(attempt.PausedBy)+"; resume to go on")
	case g.replicas > 0:
		if w = cmp.Or(route.servicesWait, untestable); w == nil {
			w = stepWait(&attempt, all, route, g, p, clock)
			attempt.Reached = attempt.Reached || w == nil
		}
		if w == nil {
			w = backgroundWait(&attempt, g, p, clock)
		}
	case !skipsEveryGate(&attempt):
		w = waitFor(v1alpha1.WaitReplicas, "the Deployment has 0 replicas; the steps run when it is scaled up")
	}
	if w != nil {
		if w.Reason == v1alpha1.WaitNoData && route.disturbed {
			w = cmp.Or(route.openingWait(all, g, p.Strategy), route.meshWait(), w)
		}
		w = route.explainOverwrites(cmp.Or(route.preparingWait(), w), attempt.StepStartedAt)
	}
	return step{attempt, w, canary.Available}
}

// stepWait returns what the step itself still needs, or nil.
func stepWait(attempt *v1alpha1.Rollout, all revisions, route plannedRoute, g goal, p *policy.Policy, clock *clock) *wait {
	switch current := attempt.Steps[attempt.Step]; {
	case current.Pause == nil && current.Analysis == nil:
		return canaryWait(all, route, g, p)
	case g.approved:
		return nil
	case current.Analysis != nil:
		return analysisWait(attempt, g, p, clock)
	case current.Pause.Duration == nil:
		return waitFor(v1alpha1.WaitPromotion, "step "+position(attempt)+" waits for promote or abort")
	case !clock.elapsed(attempt.StepStartedAt, current.Pause.Duration.Duration):
		length := current.Pause.Duration.Duration
		return waitFor(v1alpha1.WaitPause, "step "+position(attempt)+" pauses for "+length.String()).until(attempt.StepStartedAt.Add(length))
	}
	return nil
}

// canaryWait is for the pods and the traffic that the step asks for.
func canaryWait(all revisions, route plannedRoute, g goal, p *policy.Policy) *wait {
	canary := all.canary()
	pods := canary.Available
	if route.routed {
		pods = canary.routable
	}
	hasPods := pods >= enough(p, g.canaryPods)
	if hasPods && (!route.routed || route.rulesConfirmed && hasItsWeight(canary, g, p)) {
		return nil
	}
	if w := route.openingWait(all, g, p.Strategy); w != nil {
		return w
	}
	if hasPods {
		return cmp.Or(route.meshWait(), waitOnCluster(v1alpha1.WaitMesh, unconfirmedMessage))
	}
	return podsWait(v1alpha1.WaitCanaryPods, canary, g.canaryPods, all, route)
}

// hasItsWeight reports whether the recorded weight is the step's, as far as the canary's pods allow.
func hasItsWeight(canary *revision, g goal, p *policy.Policy) bool {
	// A weight that moves with every eviction still counts, while it stays within the threshold.
	least := g.weight.Min(weights.Ratio(int64(enough(p, g.canaryPods)), int64(g.replicas)))
	return canary.was.Weight == canary.Weight || p.ReplicaProgressThreshold != nil && !canary.was.Weight.Less(least) && !g.weight.Less(canary.was.Weight)
}
