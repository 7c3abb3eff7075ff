package planner

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// A chart changes the policy, the template and the Service together, and they arrive in
// any order. So an attempt takes up what arrives until it has reached its first step.

// serviceDelay is how long after a Deployment its Service may arrive, and no rollout have started without it.
const serviceDelay = 20 * time.Second

// isOpening reports whether the attempt has yet to reach its first step. A pause or an analysis is reached at once.
func isOpening(attempt *v1alpha1.Rollout) bool {
	return attempt.Outcome == "" && len(attempt.Steps) > 0 && !attempt.Full && !attempt.Reached && stepsAreReplaceable(attempt)
}

// startedBefore reports whether a revision has pods from an attempt that was lost with its Shift.
func (h *history) startedBefore(hash string) bool {
	rs := h.find(hash)
	return h.last.stable == "" && h.deployment.TakenOn && rs != nil && rs.Size > 0
}

// takesEdit reports whether an attempt starts again, with the steps of the policy in force.
func takesEdit(attempt *v1alpha1.Rollout, p *policy.Policy) bool {
	if !isOpening(attempt) {
		return false
	}
	return !sameSteps(attempt.Steps, Steps(p)) || !slices.Equal(attempt.Background, p.Background) || attempt.BackgroundFrom != p.BackgroundFrom
}

func sameSteps(a, b []v1alpha1.Step) bool {
	if reflect.DeepEqual(a, b) {
		return true
	}
	// Storing them turns an empty list into none. It always works.
	storedA, _ := json.Marshal(a)
	storedB, _ := json.Marshal(b)
	return slices.Equal(storedA, storedB)
}

// deferral is why an attempt has no canary for now. The zero value is that it has one.
type deferral struct {
	// reopening takes the canary and the route down, so that another mesh or strategy can take over.
	reopening bool
	// serviceDue is when a new Deployment is taken to have no Service.
	serviceDue time.Time
}

func deferralOf(attempt *v1alpha1.Rollout, state PolicyState, d Deployment, clock *clock) (why deferral) {
	if due := d.Created.Add(serviceDelay); state.InForce.Worker != nil && !skipsEveryGate(attempt) && !clock.reached(due) {
		why.serviceDue = due
	}
	why.reopening = state.Reopening && isOpening(attempt)
	return why
}

// deferred reports whether the attempt runs, but has no canary.
func (p *progress) deferred() bool { return p.attempt.Outcome == "" && p.deferral != deferral{} }

// withoutCanary returns the goal of a deferred attempt.
func (g goal) withoutCanary() goal {
	g.asked, g.canaryPods, g.paused = asked{}, 0, false
	return g
}

// wait is never nil, so that the first step does not end.
func (why deferral) wait(d decisions, p *policy.Policy, clock *clock) *wait {
	if !why.reopening {
		return waitFor(v1alpha1.WaitService, "the Deployment is new and has no Service; unless one arrives, it rolls out without").until(why.serviceDue)
	}
	w := cmp.Or(closingWait(d.revisions, d.route, d.goal, p, clock), waitOnCluster(v1alpha1.WaitMesh, "the last route is being removed"))
	w.Message = "the attempt opens again with the policy's new Service, mesh or strategy; " + w.Message
	return w
}

// giveUpReopening lets the attempt go on under the last policy once the progress deadline has passed, and reports whether it has.
// Stable may be unable to take its traffic back, and then the canary may be the fix.
func (p progress) giveUpReopening(current step, w *wait, limit time.Duration, clock *clock) (progress, bool) {
	if !runDeadline(&current.attempt, w, current.pods, limit, clock) {
		return p, false
	}
	p.deferral.reopening, p.attempt.Reached = false, true
	enterStep(&p.attempt, 0)
	return p, true
}
