package cli

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// waitLeftPaused is only in what list prints. No stored Shift has it.
const waitLeftPaused v1alpha1.WaitReason = "LeftPaused"

// leftPaused finds the Deployments that still have our pause but no Shift, so that nothing rolls
// their templates out. Each gets a Shift that exists only in the output, and whose wait says why.
func (found listed) leftPaused() (paused []steer.State) {
	hasShift := map[client.ObjectKey]bool{}
	for _, shift := range found.shifts {
		hasShift[client.ObjectKeyFromObject(shift)] = true
	}
	for _, d := range found.deployments {
		// kubectl rollout resume leaves our annotation behind.
		why := whyPaused(d)
		if why == "" || !d.Spec.Paused || d.DeletionTimestamp != nil || hasShift[client.ObjectKeyFromObject(d)] {
			continue
		}
		shift := &v1alpha1.Shift{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name}}
		shift.Status.Wait = &v1alpha1.Wait{Reason: waitLeftPaused, Message: why}
		if !workload.IsHeld(d) {
			shift.Status.Phase = v1alpha1.PhaseReleased
		}
		paused = append(paused, steer.State{Shift: shift, Deployment: d})
	}
	return paused
}

func whyPaused(d *appsv1.Deployment) string {
	switch {
	case workload.IsHeld(d):
		return "no controller manages it; start one, or run 'plimsoll release " + d.Name + " --keep stable'"
	case metav1.HasLabel(d.ObjectMeta, workload.UninstallLabel):
		return "an uninstall has not finished; run 'plimsoll uninstall' again, or with --cancel"
	}
	return d.Annotations[workload.LeftPausedAnnotation]
}
