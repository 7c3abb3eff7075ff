package planner

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// NeedsPodCount reports whether a restart is under way, for which the snapshot must count stale pods.
func NeedsPodCount(status *v1alpha1.ShiftStatus, now time.Time) bool {
	return status.Restart != nil && !status.Restart.Done && !now.Before(status.Restart.Before.Time)
}

// trackRestart returns how far a restart has come. counted means that the stale pods were counted.
func trackRestart(order *v1alpha1.RestartOrder, restart *v1alpha1.Restart, counted bool, all revisions, clock *clock) *v1alpha1.Restart {
	switch {
	case order == nil && (restart == nil || !restart.ForTemplate):
		return nil
	case order != nil && (restart == nil || restart.ID != order.ID):
		restart = &v1alpha1.Restart{ID: order.ID, Ordered: true, ForTemplate: isRestarting(restart) && restart.ForTemplate, Before: nextCutOff(clock)}
		clock.reached(restart.Before.Time)
	case restart.Done || !clock.reached(restart.Before.Time):
	case !counted:
		// The cut-off passed while the snapshot was being taken.
		clock.reached(clock.now.Add(time.Millisecond))
	default:
		i := restartingIndex(all, restart)
		if restart = (&v1alpha1.Restart{ID: restart.ID, Ordered: restart.Ordered, ForTemplate: restart.ForTemplate, Before: restart.Before, Done: i < 0}); i >= 0 {
			restart.Left = all[i].rs.Stale
		}
	}
	return restart
}

// nextCutOff is the next whole second, since a pod's creation time has no finer unit.
func nextCutOff(clock *clock) metav1.Time {
	return metav1.NewTime(clock.now.Truncate(time.Second).Add(time.Second))
}

// restartingIndex returns the index of the revision being restarted, or -1.
// Outgoing pods are on their way out already.
func restartingIndex(all revisions, restart *v1alpha1.Restart) int {
	stale := func(r *revision) bool {
		return isRestarting(restart) && r.Role != v1alpha1.RoleOutgoing && r.rs != nil && r.rs.Stale > 0
	}
	if canary := all.canary(); canary != nil && stale(canary) && all.stable().config.faulty() {
		// Stable's turn may never come.
		return 1
	}
	return slices.IndexFunc(all, stale)
}

func isRestarting(restart *v1alpha1.Restart) bool { return restart != nil && !restart.Done }

func restartWait(all revisions, restart *v1alpha1.Restart) *wait {
	if !isRestarting(restart) {
		return nil
	}
	if i := restartingIndex(all, restart); i >= 0 {
		return waitOnCluster(v1alpha1.WaitRestart, fmt.Sprintf("%d pods are still to be replaced, as capacity and PodDisruptionBudgets allow", all[i].rs.Stale)).of(all[i].Hash)
	}
	return waitOnCluster(v1alpha1.WaitRestart, "pods are about to be replaced")
}

// podWasReplaced reports whether a restart has moved on. That is progress, although no revision has more pods.
func podWasReplaced(before, now *v1alpha1.Restart) bool {
	return isRestarting(now) && before != nil && before.ID == now.ID && before.Left > 0 && before.Left != now.Left
}
