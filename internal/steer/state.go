// Package steer reads a rollout, and gives orders and freezes, with a user's own rights.
// The command line and the dashboard share it, so that both decide and refuse alike.
package steer

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// State is a managed Deployment and its Shift, as they were last read.
type State struct {
	Shift      *v1alpha1.Shift
	Deployment *appsv1.Deployment
}

// NotManagedError is a Deployment that has no Shift.
type NotManagedError struct{ key client.ObjectKey }

func (e NotManagedError) Error() string {
	return fmt.Sprintf("Deployment %s has no Shift; give it an entry ('plimsoll init %s' proposes one) or the annotation %s, "+
		"or if it has either, run 'plimsoll doctor'", e.key, e.key.Name, policy.UseAnnotation)
}

// Read reads the Shift first, so that the Deployment is never the older of the two.
func Read(ctx context.Context, c client.Reader, key client.ObjectKey) (State, error) {
	shift := &v1alpha1.Shift{}
	shiftErr := c.Get(ctx, key, shift)
	if client.IgnoreNotFound(shiftErr) != nil {
		return State{}, shiftErr
	}
	deployment, err := ReadDeployment(ctx, c, key)
	if err != nil {
		return State{}, err
	}
	if shiftErr != nil {
		return State{Deployment: deployment}, NotManagedError{key}
	}
	shift.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Shift"))
	shift.ManagedFields = nil
	return State{shift, deployment}, nil
}

// ReadDeployment says where it looked if there is none.
func ReadDeployment(ctx context.Context, c client.Reader, key client.ObjectKey) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{}
	err := c.Get(ctx, key, deployment)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w in namespace %q; check the name, or pass -n", err, key.Namespace)
	}
	return deployment, err
}

func (s State) Name() string                  { return s.Shift.Name }
func (s State) Status() *v1alpha1.ShiftStatus { return &s.Shift.Status }
func (s State) Rollout() *v1alpha1.Rollout    { return &s.Shift.Status.Rollout }
func (s State) Released() bool                { return s.Status().Phase == v1alpha1.PhaseReleased }

func (s State) Running() bool { return s.Rollout().Revision != "" && s.Rollout().Outcome == "" }

// HasOldShift reports whether the Shift belongs to an earlier Deployment of this name. The controller will replace it.
func (s State) HasOldShift() bool {
	return planner.IsRestored(&s.Shift.Spec, s.Status(), s.Deployment.UID) ||
		slices.ContainsFunc(s.Shift.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return owner.Kind == "Deployment" && owner.UID != s.Deployment.UID
		})
}

// GatesSkipped says why the template became stable without running its steps, or returns "".
func (s State) GatesSkipped() string {
	if skipped := meta.FindStatusCondition(s.Status().Conditions, v1alpha1.ConditionGatesSkipped); skipped != nil && s.Rollout().Revision == s.Status().Stable {
		return skipped.Message
	}
	return ""
}

// ChangeUnread reports whether the controller has yet to read the latest change to the Deployment.
func (s State) ChangeUnread() bool {
	if s.Released() {
		return false
	}
	// A Deployment that was deleted and made again counts its generations from 1 again.
	return s.HasOldShift() || s.Status().DeploymentGeneration < s.Deployment.Generation
}

// OrderUnread reports whether the controller has yet to read the latest order.
func (s State) OrderUnread() bool { return s.Status().ObservedGeneration < s.Shift.Generation }

// Refusal returns the API server's refusal that has stalled the controller, or "".
func (s State) Refusal() string {
	stalled := meta.FindStatusCondition(s.Status().Conditions, v1alpha1.ConditionStalled)
	if stalled == nil || stalled.Reason != string(v1alpha1.WaitRefused) {
		return ""
	}
	return stalled.Message
}

func (s State) PausedByOrder() bool {
	return s.Shift.Spec.Pause.Names(s.Rollout().Attempt)
}

// Step returns the current step, or the zero Step when no rollout is running.
func (s State) Step() v1alpha1.Step {
	if r := s.Rollout(); s.Running() && int(r.Step) < len(r.Steps) {
		return r.Steps[r.Step]
	}
	return v1alpha1.Step{}
}

// Label names a revision for people: "revision 3 (5d8f7c9b4)".
func (s State) Label(hash string) string { return revisionLabel(s.Number(hash), hash) }

// Number is 0 for a revision that the status does not list.
func (s State) Number(hash string) int64 {
	return ptr.Deref(s.Status().Find(hash), v1alpha1.Revision{}).Number
}

func revisionLabel(number int64, hash string) string {
	if number == 0 {
		return "revision " + hash
	}
	return fmt.Sprintf("revision %d (%s)", number, hash)
}

// IsCurrent reports whether ref names the revision of the Deployment's template.
func (s State) IsCurrent(ref Ref) bool {
	return ref.matches(s.Number(s.Rollout().Revision), s.Rollout().Revision)
}

// PausedBecause says why a released Deployment is still paused, or returns "".
func (s State) PausedBecause() string {
	if metav1.HasLabel(s.Deployment.ObjectMeta, workload.UninstallLabel) {
		return "an uninstall has not finished; if none is running, run 'plimsoll uninstall' again, or with --cancel"
	}
	return s.Rollout().Message
}

func (s State) Restarting() bool {
	order, restart := s.Shift.Spec.Restart, s.Status().Restart
	return restart != nil && !restart.Done && (restart.ForTemplate || order != nil && restart.ID == order.ID)
}
