package planner

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Event is something worth telling people, once the status that caused it is stored.
type Event struct {
	Reason  v1alpha1.EventReason
	Warning bool
	Message string
}

// events returns what is new in a status, so that nothing is reported twice.
func (r *report) events(status *v1alpha1.ShiftStatus) []Event {
	before := r.before
	list := policyEvents(r.policy, before)
	switch was := before.Find(before.Stable); {
	case before.Stable == "":
		list = append(list, Event{Reason: v1alpha1.EventTakenOn, Message: "revision " + status.Stable + " is stable"})
	case !r.stableDeleted:
	case before.Stable != status.Stable:
		list = append(list, Event{v1alpha1.EventStableReplaced, true,
			fmt.Sprintf("the ReplicaSet of stable revision %s was deleted; revision %s takes its place", before.Stable, status.Stable)})
	case was != nil && was.Available > 0:
		list = append(list, Event{v1alpha1.EventStableReplaced, true, "the ReplicaSet of stable revision " + before.Stable + " was deleted, and is being made again"})
	}
	if status.Ungated && (!before.Ungated || before.Stable != status.Stable) {
		list = append(list, Event{v1alpha1.EventGatesSkipped, true, gatesSkipped(status)})
	}
	if worker := r.policy.InForce.Worker; worker != nil && !meta.IsStatusConditionTrue(before.Conditions, v1alpha1.ConditionNoService) {
		list = append(list, Event{Reason: v1alpha1.EventNoService, Message: worker.String()})
	}
	if r.holdLost() {
		list = append(list, Event{v1alpha1.EventHoldLost, true, holdLostMessage})
	}
	if status.Route.RepairedAt != nil && !status.Route.RepairedAt.Equal(before.Route.RepairedAt) {
		list = append(list, Event{v1alpha1.EventRouteRepaired, true, "the route was changed by something else, and is being written again"})
	}
	list = append(list, attemptEvents(&before.Rollout, &status.Rollout)...)

	rollout := &status.Rollout
	sameStep := before.Rollout.Attempt == rollout.Attempt && before.Rollout.Step == rollout.Step
	if waitsForPromotion(status) && (!sameStep || !waitsForPromotion(before)) {
		list = append(list, Event{Reason: v1alpha1.EventWaiting, Message: "revision " + rollout.Revision + ": " + status.Wait.Message})
	}
	if rollout.Cap.Unwanted() && !before.Rollout.Cap.Unwanted() {
		list = append(list, Event{v1alpha1.EventCapped, true, fmt.Sprintf("revision %s has been below its set weight for %s: it has %s of %s (%s)",
			rollout.Revision, longCap, status.Summary.ActualWeight, status.Summary.SetWeight, rollout.Cap.Reason)})
	}
	if status.Phase == v1alpha1.PhaseDegraded && before.Phase != v1alpha1.PhaseDegraded {
		list = append(list, Event{v1alpha1.EventStalled, true, status.Wait.Message})
	}
	return list
}

func waitsForPromotion(status *v1alpha1.ShiftStatus) bool {
	return status.Wait != nil && status.Wait.Reason == v1alpha1.WaitPromotion
}

func attemptEvents(before, rollout *v1alpha1.Rollout) (list []Event) {
	same := before.Attempt == rollout.Attempt
	if !same && before.Revision != "" && before.Outcome == "" {
		list = append(list, Event{Reason: v1alpha1.EventSuperseded, Message: "revision " + before.Revision + " gave way to " + rollout.Revision})
	}
	if !same && (rollout.Outcome == "" || rollout.Outcome == v1alpha1.OutcomePromoted) {
		list = append(list, Event{Reason: v1alpha1.EventStarted, Message: fmt.Sprintf("rolling out revision %s, attempt %d", rollout.Revision, rollout.Attempt.Attempt)})
	}
	switch {
	case same && before.Outcome == rollout.Outcome:
	case rollout.Outcome == v1alpha1.OutcomePromoted && len(rollout.Unjudged()) > 0:
		list = append(list, Event{v1alpha1.EventPromoted, true, fmt.Sprintf("revision %s is now stable, unjudged by %s for lack of data",
			rollout.Revision, strings.Join(rollout.Unjudged(), " and "))})
	case rollout.Outcome == v1alpha1.OutcomePromoted:
		list = append(list, Event{Reason: v1alpha1.EventPromoted, Message: "revision " + rollout.Revision + " is now stable"})
	case rollout.Outcome == v1alpha1.OutcomeAborted && before.Revision != "":
		list = append(list, Event{v1alpha1.EventAborted, true, "revision " + rollout.Revision + " was aborted: " + rollout.Message})
	}
	return list
}

func policyEvents(state PolicyState, status *v1alpha1.ShiftStatus) []Event {
	before := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionPolicyValid)
	if state.Problem == "" || before != nil && before.Message == state.Problem {
		return nil
	}
	return []Event{{v1alpha1.EventReason(policyReason(state)), true, state.Problem}}
}

// ClipMessage cuts text from elsewhere to what an event, or a message in the status, may hold.
func ClipMessage(text string) string { return clip(text, 1000) }

func clip(text string, most int) string {
	if len(text) > most {
		text = text[:most] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
