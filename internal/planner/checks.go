package planner

import (
	"fmt"
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/analysis/judge"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// activeCheck is a check that should be sampled now.
type activeCheck struct {
	name string
	// step is an index, or v1alpha1.BackgroundStep.
	step int32
}

func activeChecks(attempt *v1alpha1.Rollout) (active []activeCheck) {
	if attempt.Outcome != "" {
		return nil
	}
	for _, name := range stepChecks(attempt) {
		active = append(active, activeCheck{name, attempt.Step})
	}
	if names := backgroundChecks(attempt); len(names) > 0 {
		// A canary that is sent nothing has nothing to show.
		if a := askedBy(attempt); !a.weight.IsZero() || a.matches() {
			for _, name := range names {
				active = append(active, activeCheck{name, v1alpha1.BackgroundStep})
			}
		}
	}
	return active
}

func (c activeCheck) index(attempt *v1alpha1.Rollout) int {
	return slices.IndexFunc(attempt.Checks, func(run v1alpha1.CheckRun) bool { return run.Name == c.name && run.Step == c.step })
}

func (c activeCheck) run(attempt *v1alpha1.Rollout) v1alpha1.CheckRun {
	if i := c.index(attempt); i >= 0 {
		return attempt.Checks[i]
	}
	return v1alpha1.CheckRun{Name: c.name, Step: c.step, Verdict: v1alpha1.VerdictRunning}
}

// record stores a run in a copy of the attempt's list.
func (c activeCheck) record(attempt *v1alpha1.Rollout, run v1alpha1.CheckRun) {
	attempt.Checks = slices.Clone(attempt.Checks)
	if i := c.index(attempt); i >= 0 {
		attempt.Checks[i] = run
	} else {
		attempt.Checks = append(attempt.Checks, run)
	}
}

// isSampled is true of an unjudged background check too, since the canary may still fail it.
func isSampled(run v1alpha1.CheckRun) bool {
	return run.Verdict == v1alpha1.VerdictRunning || run.Verdict == v1alpha1.VerdictUnjudged && run.Step == v1alpha1.BackgroundStep
}

func notExposed(sample v1alpha1.Sample) v1alpha1.Sample {
	return v1alpha1.Sample{At: sample.At, Result: v1alpha1.SampleNoData, Message: "the canary did not have its traffic for the whole of the window", Skipped: true}
}

// withSamples counts the samples that have come back, and aborts the attempt if a check has failed.
func (p progress) withSamples(samples []providers.ProbeResult, inForce *policy.Policy, clock *clock) progress {
	attempt := &p.attempt
	for _, active := range activeChecks(attempt) {
		check, key, run := inForce.Check(active.name), active.key(attempt), active.run(attempt)
		found := slices.IndexFunc(samples, func(result providers.ProbeResult) bool { return result.Key == key })
		if check == nil || found < 0 || !isSampled(run) {
			continue
		}
		result := samples[found]
		sample := result.Sample
		switch notBefore, exposed := active.notBefore(attempt); {
		case !exposed && check.Counts():
			// Its interval is asked for again when the canary has its traffic back.
			continue
		case !exposed || !check.Counts() && !hadWindow(check, notBefore, sample):
			sample = notExposed(sample)
		case check.Counts() && result.Counted != nil:
			sample, run.Evidence = weigh(judge.Recall(check, run.Evidence, testsIn(attempt, inForce, check)), check, result, notBefore)
		case result.Counted != nil || check.Counts() && (sample.Result == v1alpha1.SamplePass || sample.Result == v1alpha1.SampleFail):
			sample.Result, sample.Message, sample.Skipped = v1alpha1.SampleNoData, "the check was changed while the sample was taken", true
		case check.Counts() && !hadWindow(check, notBefore, sample):
			sample.Skipped = true
		}
		active.record(attempt, tally(run, check, sample, result.Counted == nil || !result.Counted.Empty()))
	}
	if failure := failedCheck(inForce, attempt); failure != "" {
		end(attempt, v1alpha1.OutcomeAborted, failure, clock)
	}
	return p
}

// failedCheck returns why the attempt must be aborted, if it must. It goes by
// verdicts, not samples, because dryRun may be turned off after a check has failed.
func failedCheck(p *policy.Policy, attempt *v1alpha1.Rollout) string {
	for _, active := range activeChecks(attempt) {
		switch run, check := active.run(attempt), p.Check(active.name); {
		case run.Verdict != v1alpha1.VerdictFailed || run.Last == nil || check == nil || check.DryRun:
		case run.Last.Result == v1alpha1.SampleError:
			return fmt.Sprintf("check %q met %d errors in a row: %s", run.Name, run.Errors, run.Last.Message)
		case run.Last.Result == v1alpha1.SampleNoData:
			return fmt.Sprintf("check %q has no data, and onNoData is fail: %s", run.Name, run.Last.Message)
		default:
			return fmt.Sprintf("check %q failed: %s", run.Name, run.Last.Message)
		}
	}
	return ""
}

// tally counts a sample. One that is not new only repeats the evidence, while a source has yet to complete its next point.
func tally(run v1alpha1.CheckRun, check *providers.Check, sample v1alpha1.Sample, isNew bool) v1alpha1.CheckRun {
	run.Taken++
	run.Last, run.DryRun = &sample, check.DryRun
	errors := run.Errors
	run.Errors = 0
	switch result := sample.Result; {
	case result == v1alpha1.SampleError:
		run.Errors = errors + 1
	case result == v1alpha1.SamplePass && (isNew || run.Passed == 0):
		run.Passed++
		run.Verdict = v1alpha1.VerdictRunning
	case result == v1alpha1.SampleFail, result == v1alpha1.SampleNoData && check.OnNoData == providers.FailOnNoData && !sample.Skipped:
		run.Failed++
	}
	// Evidence has allowed for chance already, so its failure is final.
	switch {
	case run.Failed > check.FailureLimit || run.Errors > check.ErrorLimit || check.Counts() && sample.Result == v1alpha1.SampleFail:
		run.Verdict = v1alpha1.VerdictFailed
	case run.Step != v1alpha1.BackgroundStep && run.Passed >= max(1, check.Count) && (!check.Counts() || sample.Result == v1alpha1.SamplePass):
		run.Verdict = v1alpha1.VerdictPassed
	}
	return run
}
