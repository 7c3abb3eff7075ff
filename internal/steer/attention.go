package steer

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// overdueAfter is how far past a deadline a wait must be before we suspect that the controller is down.
const overdueAfter = time.Minute

// Stuck reports whether a rollout needs attention that nobody planned for.
func Stuck(status *v1alpha1.ShiftStatus, now time.Time) bool {
	capped := status.Rollout.Outcome == "" && status.Rollout.Cap.Unwanted()
	blind := status.Wait != nil && status.Wait.Reason == v1alpha1.WaitFreezeUnknown
	return blind || status.Phase == v1alpha1.PhaseDegraded || status.Phase == v1alpha1.PhaseAborted || capped || overdue(status.Wait, now)
}

func overdue(wait *v1alpha1.Wait, now time.Time) bool {
	return wait != nil && wait.Deadline != nil && now.Sub(wait.Deadline.Time) > overdueAfter
}

// Warnings lists the problems that the wait does not show.
func (s State) Warnings() []string {
	var warnings []string
	if s.Released() && s.PausedBecause() != "" {
		warnings = append(warnings, "left paused: "+s.PausedBecause())
	}
	if s.ChangeUnread() {
		warnings = append(warnings, "the controller has not read the latest change to the Deployment")
	} else if s.OrderUnread() {
		warnings = append(warnings, "the controller has not read the latest order")
	}
	for _, name := range s.Rollout().Unjudged() {
		warnings = append(warnings, fmt.Sprintf("%s is unjudged by check %q, which had too little data at the progress deadline and has onNoData: pass", s.Label(s.Rollout().Revision), name))
	}
	conditions := s.Status().Conditions
	if valid := meta.FindStatusCondition(conditions, v1alpha1.ConditionPolicyValid); valid != nil && valid.Status == metav1.ConditionFalse {
		warnings = append(warnings, valid.Message)
	}
	for _, kind := range []string{
		v1alpha1.ConditionEntryRemoved, v1alpha1.ConditionGatesSkipped, v1alpha1.ConditionOverLine, v1alpha1.ConditionHoldLost, v1alpha1.ConditionAutoscalerFeedback,
		v1alpha1.ConditionUncontrolledTraffic, v1alpha1.ConditionMirrorLimited, v1alpha1.ConditionStableKept, v1alpha1.ConditionMetadataRefused, v1alpha1.ConditionNoService,
	} {
		if meta.IsStatusConditionTrue(conditions, kind) {
			warnings = append(warnings, meta.FindStatusCondition(conditions, kind).Message)
		}
	}
	return warnings
}
