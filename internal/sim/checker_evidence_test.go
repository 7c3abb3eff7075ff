package sim

import (
	"math"
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// checkInterval is told of each sample that counts requests. One with the same number replaces a result that was lost.
func (c *checker) checkInterval(key providers.ProbeKey, counted *providers.Counted) {
	g := &c.gates
	g.passes = slices.DeleteFunc(g.passes, func(p pass) bool {
		return p.counted != nil && p.step == key.Step && p.check == key.Check && p.number >= key.Number
	})
	for _, earlier := range samplesOf(g.passes, key.Step, key.Check) {
		if earlier.counted != nil && counted.From.Before(earlier.counted.To) && c.w.shift.status.Rollout.Checks != nil && !c.w.controller.stale() {
			c.w.fail("gates: check %s counts the requests before %s twice", key.Check, earlier.counted.To.Sub(epoch))
		}
	}
	if key.Step != v1alpha1.BackgroundStep && counted.From.Sub(epoch) < g.enteredAt {
		c.w.fail("gates: check %s counts requests from before its step", key.Check)
	}
}

// requireEvidence holds a check that passed by counting to enough good requests. With fewer, a canary that
// fails 8% of them, which no policy of the seeds allows, would show none more often than once in 100.
func (c *checker) requireEvidence(passes []pass) {
	var good float64
	for _, p := range passes {
		if p.counted == nil {
			return
		}
		good += p.counted.Canary.All - p.counted.Canary.Bad
	}
	if len(passes) > 0 && math.Pow(1-0.08, good) > 0.01 {
		c.w.fail("gates: check %s is passed on %.0f good requests", passes[0].check, good)
	}
}

// checkVerdicts lets a check go unjudged only by its policy, on a sample, once the step has lasted for the progress deadline.
func (c *checker) checkVerdicts(before, rollout *v1alpha1.Rollout) {
	g := &c.gates
	for _, run := range rollout.Checks {
		isNew := !slices.ContainsFunc(before.Checks, func(was v1alpha1.CheckRun) bool {
			return was.Name == run.Name && was.Step == run.Step && was.Verdict == run.Verdict
		})
		if isNew && run.Verdict == v1alpha1.VerdictPassed && run.Step == rollout.Step {
			// Its step goes on, and the verdict stands even if the check is edited meanwhile.
			c.requirePasses(run.Step, run.Name, c.w.policy.Check(run.Name).Count)
			g.decided = append(g.decided, pass{step: run.Step, check: run.Name})
		}
		if !isNew || run.Verdict != v1alpha1.VerdictUnjudged {
			continue
		}
		sampled := len(samplesOf(slices.Concat(g.noData, g.passes), run.Step, run.Name)) > 0
		if !sampled || c.w.policy.Check(run.Name).OnNoData != providers.PassOnNoData || c.w.now-g.enteredAt < c.w.policy.ProgressDeadline {
			c.w.fail("gates: check %s goes unjudged without onNoData: pass, a sample, or the progress deadline", run.Name)
		}
		g.decided = append(g.decided, pass{step: run.Step, check: run.Name})
	}
}
