package planner

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/analysis/judge"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// weigh adds a sample's counts to a check's evidence, and gives the sample the result that all of the evidence has.
// exposedSince is since when the canary has had its traffic.
func weigh(evidence judge.Evidence, check *providers.Check, result providers.ProbeResult, exposedSince time.Time) (v1alpha1.Sample, *v1alpha1.Evidence) {
	sample, counted := result.Sample, *result.Counted
	if !counted.Empty() && counted.From.Before(cmp.Or(evidence.Until(), countsFrom(check, exposedSince))) {
		return notExposed(sample), evidence.Store()
	}
	evidence = evidence.Add(counted, sample.At.Time)
	windowOver := hadWindow(check, exposedSince, sample) || evidence.HasWindowInParts()
	outcome := evidence.Outcome(windowOver)
	switch stalled := evidence.StalledFor(sample.At.Time); {
	case outcome.Result == v1alpha1.SampleFail:
	case !evidence.Until().After(exposedSince):
		// The source is behind. What was counted before the canary lost its traffic does not pass it now.
		if outcome = providers.NoData("the canary's requests have yet to show in %s", check.Provider); !windowOver {
			outcome.Result = v1alpha1.SampleUndecided
		}
	case stalled > check.Window+counted.Grid:
		outcome = providers.Skipped("%s has had no new counts for %s; check that the pods' metrics still reach it", check.Provider, stalled.Round(time.Second))
	}
	// onNoData waits for a source that is behind to have counted a whole window.
	sample.Result, sample.Message = outcome.Result, outcome.Message
	sample.Skipped = outcome.Skipped ||
		(sample.Result == v1alpha1.SampleNoData || sample.Result == v1alpha1.SampleUndecided) && evidence.Until().Before(exposedSince.Add(check.Window))
	return sample, evidence.Store()
}

// keepUncounted is for a canary that is losing its traffic. A check that has yet to count an interval
// notes where its first was to start, so that the requests just before a crash are counted later.
func keepUncounted(attempt *v1alpha1.Rollout, hadTraffic bool, p *policy.Policy, clock *clock) {
	for _, active := range activeChecks(attempt) {
		if active.step == v1alpha1.BackgroundStep && !hadTraffic {
			// The step that makes it run has only just begun.
			continue
		}
		check, run := p.Check(active.name), active.run(attempt)
		since, exposed := active.notBefore(attempt)
		if exposed && check != nil && check.Counts() && run.Evidence == nil && clock.now.After(countsFrom(check, since)) {
			run.Evidence = &v1alpha1.Evidence{Until: metav1.NewMicroTime(countsFrom(check, since))}
			active.record(attempt, run)
		}
	}
}

// countsFrom leaves out the requests that initialDelay is meant to: those before the first window.
func countsFrom(check *providers.Check, exposedSince time.Time) time.Time {
	return exposedSince.Add(max(0, check.InitialDelay-check.Window))
}

func hadWindow(check *providers.Check, exposedSince time.Time, sample v1alpha1.Sample) bool {
	return !sample.At.Add(-check.Window).Before(exposedSince)
}

// testsIn counts the runs of checks that could abort an attempt by chance. They share the error rate.
// A required check shares it only with its like, or another layer could make it slower to fail by adding checks.
func testsIn(attempt *v1alpha1.Rollout, p *policy.Policy, sharing *providers.Check) (tests int) {
	names := slices.DeleteFunc(slices.Clone(attempt.Background), func(name string) bool { return slices.Contains(attempt.Required, name) })
	for _, step := range attempt.Steps {
		if step.Analysis != nil {
			names = append(names, step.Analysis.Checks...)
		}
	}
	if names = append(names, attempt.Required...); sharing.Required {
		names = attempt.Required
	}
	for _, name := range names {
		if check := p.Check(name); check != nil && check.Counts() && !check.DryRun {
			tests++
		}
	}
	return tests
}

// mayGoUnjudged reports whether onNoData: pass applies: the source was asked, and gave too little to judge and nothing against the canary.
func mayGoUnjudged(run v1alpha1.CheckRun, check *providers.Check) bool {
	return check != nil && check.OnNoData == providers.PassOnNoData && run.Last != nil && !run.Last.Skipped &&
		(run.Last.Result == v1alpha1.SampleNoData || run.Last.Result == v1alpha1.SampleUndecided) && (run.Evidence == nil || !run.Evidence.Suspect)
}
