package cli

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// rolloutState is a managed Deployment and its Shift, as they were last read.
type rolloutState struct {
	shift      *v1alpha1.Shift
	deployment *appsv1.Deployment
}

// notManagedError is a Deployment that has no Shift.
type notManagedError struct{ key client.ObjectKey }

func (e notManagedError) Error() string {
	return fmt.Sprintf("Deployment %s has no Shift; give it an entry in the ConfigMap %q ('plimsoll init %s' proposes one), "+
		"or if it has one, run 'plimsoll doctor'", e.key, policy.ConfigMapName, e.key.Name)
}

// readState reads the Shift first, so that the Deployment is never the older of the two.
func (c *cluster) readState(ctx context.Context, name string) (rolloutState, error) {
	shift := &v1alpha1.Shift{}
	shiftErr := c.Get(ctx, c.key(name), shift)
	if client.IgnoreNotFound(shiftErr) != nil {
		return rolloutState{}, shiftErr
	}
	deployment, err := c.deployment(ctx, name)
	if err != nil {
		return rolloutState{}, err
	}
	if shiftErr != nil {
		return rolloutState{deployment: deployment}, notManagedError{c.key(name)}
	}
	shift.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Shift"))
	shift.ManagedFields = nil
	return rolloutState{shift, deployment}, nil
}

func (s rolloutState) name() string                  { return s.shift.Name }
func (s rolloutState) status() *v1alpha1.ShiftStatus { return &s.shift.Status }
func (s rolloutState) rollout() *v1alpha1.Rollout    { return &s.shift.Status.Rollout }
func (s rolloutState) released() bool                { return s.status().Phase == v1alpha1.PhaseReleased }

func (s rolloutState) running() bool { return s.rollout().Revision != "" && s.rollout().Outcome == "" }

// hasOldShift reports whether the Shift belongs to an earlier Deployment of this name. The controller will replace it.
func (s rolloutState) hasOldShift() bool {
	return planner.IsRestored(&s.shift.Spec, s.status(), s.deployment.UID) ||
		slices.ContainsFunc(s.shift.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return owner.Kind == "Deployment" && owner.UID != s.deployment.UID
		})
}

// gatesSkipped says why the template became stable without running its steps, or returns "".
func (s rolloutState) gatesSkipped() string {
	if skipped := meta.FindStatusCondition(s.status().Conditions, v1alpha1.ConditionGatesSkipped); skipped != nil && s.rollout().Revision == s.status().Stable {
		return skipped.Message
	}
	return ""
}

// changeUnread reports whether the controller has yet to read the latest change to the Deployment.
func (s rolloutState) changeUnread() bool {
	if s.released() {
		return false
	}
	// A Deployment that was deleted and made again counts its generations from 1 again.
	return s.hasOldShift() || s.status().DeploymentGeneration < s.deployment.Generation
}

// orderUnread reports whether the controller has yet to read the latest order.
func (s rolloutState) orderUnread() bool { return s.status().ObservedGeneration < s.shift.Generation }

// refusal returns the API server's refusal that has stalled the controller, or "".
func (s rolloutState) refusal() string {
	stalled := meta.FindStatusCondition(s.status().Conditions, v1alpha1.ConditionStalled)
	if stalled == nil || stalled.Reason != string(v1alpha1.WaitRefused) {
		return ""
	}
	return stalled.Message
}

func (s rolloutState) pausedByOrder() bool {
	return s.shift.Spec.Pause.Names(s.rollout().Attempt)
}

// step returns the current step, or the zero Step when no rollout is running.
func (s rolloutState) step() v1alpha1.Step {
	if r := s.rollout(); s.running() && int(r.Step) < len(r.Steps) {
		return r.Steps[r.Step]
	}
	return v1alpha1.Step{}
}

// label names a revision for people: "revision 3 (5d8f7c9b4)".
func (s rolloutState) label(hash string) string { return revisionLabel(s.number(hash), hash) }

// number is 0 for a revision that the status does not list.
func (s rolloutState) number(hash string) int64 {
	return ptr.Deref(s.status().Find(hash), v1alpha1.Revision{}).Number
}

func revisionLabel(number int64, hash string) string {
	if number == 0 {
		return "revision " + hash
	}
	return fmt.Sprintf("revision %d (%s)", number, hash)
}

// isCurrent reports whether ref names the revision of the Deployment's template.
func (s rolloutState) isCurrent(ref revisionRef) bool {
	return ref.matches(s.number(s.rollout().Revision), s.rollout().Revision)
}

// pausedBecause says why a released Deployment is still paused, or returns "".
func (s rolloutState) pausedBecause() string {
	if metav1.HasLabel(s.deployment.ObjectMeta, workload.UninstallLabel) {
		return "an uninstall has not finished; if none is running, run 'plimsoll uninstall' again, or with --cancel"
	}
	return s.rollout().Message
}
