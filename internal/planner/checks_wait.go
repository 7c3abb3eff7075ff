package planner

import (
	"fmt"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// analysisWait is for the checks of an analysis step. One with no data is named first.
func analysisWait(attempt *v1alpha1.Rollout, g goal, p *policy.Policy, clock *clock) *wait {
	var awaited *activeCheck
	for _, name := range stepChecks(attempt) {
		active := activeCheck{name, attempt.Step}
		run, check := active.run(attempt), p.Check(name)
		dryRunOver := check != nil && check.DryRun && (run.Verdict == v1alpha1.VerdictFailed || run.Taken >= max(1, check.Count))
		switch {
		case run.Verdict == v1alpha1.VerdictPassed || run.Verdict == v1alpha1.VerdictUnjudged || dryRunOver:
		case hasNoData(run) || active.lacksEvidence(check, attempt):
			return checkWait(active, check, attempt, g, clock)
		case awaited == nil:
			awaited = &active
		}
	}
	if awaited == nil {
		return nil
	}
	return checkWait(*awaited, p.Check(awaited.name), attempt, g, clock)
}

// backgroundWait is for a background check with no data or only old data, or that has not passed as the end nears.
func backgroundWait(attempt *v1alpha1.Rollout, g goal, p *policy.Policy, clock *clock) *wait {
	if g.canaryPods == 0 {
		// This step gives the canary no pod, so only a later one can bring a sample.
		return nil
	}
	for _, active := range activeChecks(attempt) {
		check := p.Check(active.name)
		if active.step != v1alpha1.BackgroundStep || check != nil && check.DryRun {
			continue
		}
		run := active.run(attempt)
		// Unless it is alarming, an undecided check holds only the move to 100% and the end: the next step's traffic is the quickest way to a verdict.
		unproven := (run.Passed < passesInBackground(check) || isUndecided(run) || lastFailed(run)) && allTrafficIsNext(attempt)
		alarming := isUndecided(run) && run.Evidence != nil && run.Evidence.Alarming
		excused := run.Verdict == v1alpha1.VerdictUnjudged && mayGoUnjudged(run, check)
		if tooOld(run, check, clock) || (hasNoData(run) || unproven || alarming) && !excused {
			w := checkWait(active, check, attempt, g, clock)
			if w.unjudged != nil && check.Required {
				w.leastDeadline = p.RequiredDeadline
			}
			return w
		}
	}
	return nil
}

// allTrafficIsNext reports whether the next step leaves no stable to compare with, or there is no next step.
func allTrafficIsNext(attempt *v1alpha1.Rollout) bool {
	if attempt.Step >= lastStep(attempt)-1 {
		return true
	}
	next := attempt.Steps[attempt.Step+1].SetWeight
	return next != nil && *next == weights.Whole
}

func hasNoData(run v1alpha1.CheckRun) bool {
	return run.Last != nil && (run.Last.Result == v1alpha1.SampleNoData || run.Last.Result == v1alpha1.SampleError)
}

func isUndecided(run v1alpha1.CheckRun) bool {
	return run.Last != nil && run.Last.Result == v1alpha1.SampleUndecided
}

func lastFailed(run v1alpha1.CheckRun) bool {
	return run.Last != nil && run.Last.Result == v1alpha1.SampleFail
}

// lacksEvidence reports whether the check is still undecided after its window, which starts the progress deadline.
func (c activeCheck) lacksEvidence(check *providers.Check, attempt *v1alpha1.Rollout) bool {
	run := c.run(attempt)
	notBefore, _ := c.notBefore(attempt)
	return check != nil && isUndecided(run) && hadWindow(check, notBefore, *run.Last)
}

// tooOld reports whether the next sample should have come by now. One that
// passed an hour ago says nothing of a canary that has gone bad since.
func tooOld(run v1alpha1.CheckRun, check *providers.Check, clock *clock) bool {
	return run.Last != nil && check != nil && clock.elapsed(&run.Last.At, check.Interval+check.Timeout)
}

// sampleDeadline is when a sample counts as lost. Beyond its timeout, it may have to wait for a slot or for its Job to end.
func sampleDeadline(due time.Time, check *providers.Check) time.Time {
	return due.Add(check.Timeout + time.Minute)
}

func checkWait(active activeCheck, check *providers.Check, attempt *v1alpha1.Rollout, g goal, clock *clock) *wait {
	run := active.run(attempt)
	if check == nil {
		return waitOnCluster(v1alpha1.WaitNoData, fmt.Sprintf("check %q is no longer in the policy; put it back, or abort", active.name))
	}
	due, exposed := active.nextSample(check, attempt)
	switch {
	case !exposed && g.canaryPods == 0:
		return waitOnCluster(v1alpha1.WaitNoData, fmt.Sprintf("check %q cannot be sampled, because the replicas, maxSurge or setCanaryScale leave the canary no pod at this step", active.name))
	case !exposed:
		return waitOnCluster(v1alpha1.WaitNoData, fmt.Sprintf("check %q cannot be sampled while the canary has no pods or no traffic", active.name)).of(attempt.Revision)
	case hasNoData(run) && run.Last.Result == v1alpha1.SampleError:
		return waitOnCluster(v1alpha1.WaitNoData, fmt.Sprintf("check %q met an error: %s", active.name, run.Last.Message))
	case hasNoData(run) || active.lacksEvidence(check, attempt):
		w := waitOnCluster(v1alpha1.WaitNoData, fmt.Sprintf("check %q has no data: %s", active.name, run.Last.Message))
		if isUndecided(run) {
			w.Message = fmt.Sprintf("check %q is undecided: %s", active.name, run.Last.Message)
		}
		if run.Verdict == v1alpha1.VerdictRunning && mayGoUnjudged(run, check) && !tooOld(run, check, clock) {
			w.unjudged = &active
		}
		return w
	}
	deadline := sampleDeadline(due, check)
	switch {
	case clock.reached(deadline):
		return waitOnCluster(v1alpha1.WaitNoData, fmt.Sprintf("check %q has no data: the sample that was due at %s has not come", active.name, due.UTC().Format(time.RFC3339)))
	case isUndecided(run):
		return waitFor(v1alpha1.WaitAnalysis, fmt.Sprintf("check %q is undecided: %s", active.name, run.Last.Message)).until(deadline)
	case active.step != v1alpha1.BackgroundStep:
		w := waitFor(v1alpha1.WaitAnalysis, fmt.Sprintf("check %q has %d of %d passing samples", active.name, run.Passed, max(1, check.Count)))
		w.passing = run.Last != nil && run.Last.Result == v1alpha1.SamplePass && run.Last.At.After(attempt.ExposedSince.Time)
		return w.until(deadline)
	case run.Passed < passesInBackground(check):
		return waitFor(v1alpha1.WaitAnalysis, fmt.Sprintf("check %q has %d of %d passing samples", active.name, run.Passed, passesInBackground(check))).until(deadline)
	case lastFailed(run):
		return waitFor(v1alpha1.WaitAnalysis, fmt.Sprintf("the last sample of check %q failed, so the next one must pass", active.name)).until(deadline)
	}
	return waitFor(v1alpha1.WaitAnalysis, fmt.Sprintf("the last sample of check %q is too old to go on with", active.name)).until(deadline)
}
