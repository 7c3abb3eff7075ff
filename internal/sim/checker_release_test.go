package sim

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// dismissing holds a release to its notification, which only the Shift keeps through a crash.
func (c *checker) dismissing() {
	w := c.w
	status, read := w.shift.status, &w.controller.snapshot
	if status.Release == nil || w.shift.ownerless || status.DeploymentUID != "" && status.DeploymentUID != w.kube.deployment.typedUID() {
		return
	}
	wanted := read.Policy.InForce != nil &&
		slices.ContainsFunc(read.Policy.InForce.Notifications, func(to policy.Notification) bool { return slices.Contains(to.On, v1alpha1.EventReleased) })
	if wanted && status.Phase != v1alpha1.PhaseReleased ||
		slices.ContainsFunc(status.Unsent, func(n v1alpha1.Notification) bool {
			return !slices.Contains(read.Sent, n.ID) && n.Event == v1alpha1.EventReleased
		}) {
		w.fail("safe to kill: the Shift is deleted before its release was announced")
	}
}
