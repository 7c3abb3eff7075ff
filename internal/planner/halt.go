package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Halt returns the plan for when the snapshot's Refusal keeps any other from being
// made or recorded. It keeps the Deployment paused and gives the reason. No template
// or order is taken in, so the generations stay behind.
func Halt(s *Snapshot) Plan {
	r, plan := newReport(s), Plan{Status: *s.Status}
	status := &plan.Status
	r.removal = removal{since: status.EntryRemovedAt, confirmed: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionEntryRemoved)}
	if releaseOf(status) == nil {
		plan.Hold = !s.Deployment.Paused || !s.Deployment.Held
		status.Phase, status.Wait = v1alpha1.PhaseDegraded, r.dated(&v1alpha1.Wait{Reason: v1alpha1.WaitRefused, Message: s.Refusal})
		status.Conditions = r.conditions(status)
	}
	status.Conditions = slices.Clone(status.Conditions)
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue, Reason: string(v1alpha1.WaitRefused), Message: s.Refusal,
		ObservedGeneration: s.ShiftGeneration, LastTransitionTime: r.conditionTime(),
	})

	arises := func(kind string) bool {
		return meta.IsStatusConditionTrue(status.Conditions, kind) && !meta.IsStatusConditionTrue(s.Status.Conditions, kind)
	}
	if arises(v1alpha1.ConditionStalled) {
		plan.Events = append(plan.Events, Event{v1alpha1.EventStalled, true, s.Refusal})
	}
	if arises(v1alpha1.ConditionHoldLost) {
		plan.Events = append(plan.Events, Event{v1alpha1.EventHoldLost, true, holdLostMessage})
	}
	status.Unsent, plan.Condition = r.unsent(plan.Events, status), r.deploymentCondition(status)
	return plan
}
