package planner

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// mostUnsent bounds the status while a receiver is down. Older ones are then only in the notifier's memory.
const mostUnsent = 20

// unsent adds the events that the policy wants sent to the notifications that are still on their way.
// They are stored with the status that caused them, so that a crash loses none.
func (r *report) unsent(events []Event, status *v1alpha1.ShiftStatus) (list []v1alpha1.Notification) {
	receivers := Receivers(r.policy, r.before)
	if r.policy.InForce == nil && len(receivers) == 0 {
		return nil
	}
	for _, n := range r.before.Unsent {
		if !slices.Contains(r.sent, n.ID) {
			list = append(list, n)
		}
	}
	for i, event := range events {
		if slices.ContainsFunc(receivers, func(to policy.Notification) bool { return slices.Contains(to.On, event.Reason) }) {
			list = append(list, r.recorder.detail(v1alpha1.Notification{
				ID: fmt.Sprintf("%s-%x-%d", r.deployment.UID, r.now.UnixMicro(), i), Time: r.conditionTime(),
				Event: event.Reason, Warning: event.Warning, Message: fmt.Sprintf("%.2000s", event.Message),
				Phase: status.Phase, Revision: status.Rollout.Revision, Stable: status.Stable, Summary: status.Summary,
			}, status))
		}
	}
	return list[max(0, len(list)-mostUnsent):]
}

// Receivers returns where a status's notifications go.
func Receivers(state PolicyState, status *v1alpha1.ShiftStatus) (receivers []policy.Notification) {
	if release := status.Release; release != nil && json.Unmarshal([]byte(release.Receivers), &receivers) == nil {
		return state.Cluster.Vouch(receivers)
	}
	if state.InForce == nil {
		return nil
	}
	return state.InForce.Notifications
}

// keepUntilSent keeps a released Deployment's Shift, and the receivers in it, while it has notifications
// to send. The Deployment itself is handed back without waiting for them.
func keepUntilSent(plan *Plan, receivers []policy.Notification) {
	if !isReleased(&plan.Status) || plan.Status.Release == nil {
		return
	}
	release := *plan.Status.Release
	release.Receivers = ""
	if len(plan.Status.Unsent) > 0 {
		// A checked policy has no value that JSON cannot hold.
		text, _ := json.Marshal(receivers)
		release.Receivers, plan.DeleteShift = string(text), false
	}
	plan.Status.Release = &release
}
