package planner

import (
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/analysis/judge"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

func (c activeCheck) key(attempt *v1alpha1.Rollout) providers.ProbeKey {
	return providers.ProbeKey{Attempt: attempt.Attempt, StartedAt: attempt.StartedAt.UnixMicro(), Step: c.step, Check: c.name, Number: c.run(attempt).Taken}
}

// notBefore returns the earliest time that a sample may look back to, if one may be taken at all.
func (c activeCheck) notBefore(attempt *v1alpha1.Rollout) (time.Time, bool) {
	if attempt.ExposedSince == nil || attempt.StepStartedAt == nil {
		return time.Time{}, false
	}
	if c.step != v1alpha1.BackgroundStep && attempt.StepStartedAt.After(attempt.ExposedSince.Time) {
		return attempt.StepStartedAt.Time, true
	}
	return attempt.ExposedSince.Time, true
}

// nextSample returns when the check's next sample is due.
func (c activeCheck) nextSample(check *providers.Check, attempt *v1alpha1.Rollout) (time.Time, bool) {
	notBefore, exposed := c.notBefore(attempt)
	run := c.run(attempt)
	if !exposed || !isSampled(run) {
		return time.Time{}, false
	}
	first := check.Window
	if check.Counts() {
		first = min(first, check.Interval)
	}
	due := notBefore.Add(max(check.InitialDelay, first))
	if run.Last != nil && run.Last.At.Add(check.Interval).After(due) {
		due = run.Last.At.Add(check.Interval)
	}
	return due, true
}

// isExposed reports whether the canary has what the step means it to have. A
// canary capped to no traffic has no errors either, and must not pass for that.
func isExposed(canary *revision, route plannedRoute, g goal, wasExposed bool) bool {
	switch {
	case g.replicas == 0:
		return false
	case g.weight.IsZero() && g.matches():
		return route.state.pinned() && min(canary.routable, g.canaryPods) > 0 && (route.Confirmed || wasExposed && route.hadRules)
	case g.weight.IsZero():
		return g.canaryPods == 0 || canary.Available > 0
	case route.routed:
		return canary.routable > 0 && !canary.Weight.IsZero() && (route.Confirmed || wasExposed && !canary.was.Weight.IsZero())
	}
	return canary.Available > 0
}

func dueProbes(attempt *v1alpha1.Rollout, stable v1alpha1.Revision, p *policy.Policy, clock *clock) (probes []providers.Probe) {
	for _, active := range activeChecks(attempt) {
		check := p.Check(active.name)
		if check == nil {
			continue
		}
		if due, running := active.nextSample(check, attempt); running && clock.reached(due) {
			notBefore, _ := active.notBefore(attempt)
			probe := providers.Probe{Key: active.key(attempt), Check: check, Stable: stable.Hash, StableUnused: stable.Weight.IsZero(), NotBefore: notBefore}
			if check.Counts() {
				evidence := judge.Recall(check, active.run(attempt).Evidence, testsIn(attempt, p, check))
				probe.NotBefore, probe.CountedUntil, probe.WantsBaseline = countsFrom(check, notBefore), evidence.Until(), evidence.WantsBaseline()
			}
			probes = append(probes, probe)
		}
	}
	return probes
}
