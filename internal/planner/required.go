package planner

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// followRequired gives a running attempt the checks that the cluster requires now. Unlike its steps, they are not fixed at its start.
//
// A person's order can skip them. rollbackWindow cannot, since any layer may set it.
func followRequired(attempt, last *v1alpha1.Rollout, p *policy.Policy, orders orders) {
	before := attempt.Required
	attempt.Required, attempt.NotRun = nil, p.NotRun()
	undone := orders.undoesTo(attempt.Revision) != nil
	skippedEarlier := last.Attempt == attempt.Attempt && skipsEveryGate(last)
	if orders.skipsGates(attempt) || attempt.Full && (undone || skippedEarlier) {
		return
	}
	for _, name := range p.RequiredChecks() {
		if slices.Contains(attempt.NotRun, name) {
			continue
		}
		if attempt.Required = append(attempt.Required, name); !slices.Contains(before, name) {
			// What passed under this name was another layer's check.
			attempt.Checks = slices.DeleteFunc(slices.Clone(attempt.Checks), func(run v1alpha1.CheckRun) bool {
				return run.Name == name && run.Step == v1alpha1.BackgroundStep
			})
		}
	}
}

// skipsEveryGate reports whether the attempt needs nothing but its pods and its traffic.
func skipsEveryGate(attempt *v1alpha1.Rollout) bool {
	return attempt.Full && len(attempt.Required) == 0
}

// backgroundChecks returns the checks that run beside the current step, once the canary has traffic.
func backgroundChecks(attempt *v1alpha1.Rollout) []string {
	names := slices.Clone(attempt.Required)
	if attempt.Full || attempt.Step < min(attempt.BackgroundFrom, lastStep(attempt)) {
		return names
	}
	for _, name := range attempt.Background {
		if !slices.Contains(names, name) && !slices.Contains(attempt.NotRun, name) {
			names = append(names, name)
		}
	}
	return names
}

// stepChecks returns the checks that the current step waits for.
func stepChecks(attempt *v1alpha1.Rollout) []string {
	analysis := attempt.Steps[attempt.Step].Analysis
	if analysis == nil || attempt.Full {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(analysis.Checks), func(name string) bool { return slices.Contains(attempt.NotRun, name) })
}

// passesInBackground is how many samples must pass. A required check may have no step at which to reach its count.
func passesInBackground(check *providers.Check) int32 {
	if check != nil && check.Required {
		return max(1, check.Count)
	}
	return 1
}
