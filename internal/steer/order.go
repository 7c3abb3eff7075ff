package steer

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

const (
	// ControllerTimeout is how long a running controller may take to notice a write.
	ControllerTimeout = 5 * time.Second
	// controllerPoll spaces out the looks at whether it has.
	controllerPoll = 100 * time.Millisecond
	// maxConflicts is how often an order is written again after a conflict with a status update.
	maxConflicts = 20
)

// A Request is one of Promote, Abort, Retry, Pause, Resume, Undo, Restart and Check.
type Request interface {
	Kind() v1alpha1.OrderKind
	// decide edits the Shift and says what it did, or refuses.
	decide(situation) (string, error)
}

// situation is what a request is decided on.
type situation struct {
	// View has a History only for an undo.
	View
	// seen is the state that was found first, and so the one that the user meant.
	seen State
	// named means that the user has said which revision they mean.
	named bool
	now   time.Time
}

// An Order is a request, with who gives it and what it is meant for.
type Order struct {
	Request
	// Revision, if set, must be that of the Deployment's template.
	Revision Ref
	// Attempt, if set, must be the current one.
	Attempt *v1alpha1.Attempt
	Origin  v1alpha1.Origin
}

// Result is what has come of an order or a freeze.
type Result struct {
	// Done says what was ordered, or that nothing had to be.
	Done string
	// Warnings say why that may not have the effect that the user expects.
	Warnings []string
}

// Decide returns the Shift as the order would leave it, and says what that does. It writes and changes nothing.
// seen is the state that the user looked at, which may be v's own.
func (o Order) Decide(seen State, v View, now time.Time) (*v1alpha1.Shift, string, error) {
	if err := v.checkCurrent(o.Revision); err != nil {
		return nil, "", err
	}
	if o.Attempt != nil && *o.Attempt != v.Rollout().Attempt {
		return nil, "", errNewAttempt(v.State)
	}
	edited := v
	edited.Shift = v.Shift.DeepCopy()
	done, err := o.decide(situation{edited, seen, o.Revision != "" || o.Attempt != nil, now})
	if err != nil {
		return nil, "", err
	}
	sameOrder := func(a, b v1alpha1.Order) bool { return a.Kind == b.Kind && a.Terms == b.Terms }
	if slices.EqualFunc(v.Shift.Spec.Orders(), edited.Shift.Spec.Orders(), sameOrder) {
		// A repeat must not take the first person's name off the order.
		return v.Shift, done, nil
	}
	edited.Shift.Spec.Sign(o.Kind(), o.Origin)
	return edited.Shift, done, nil
}

// checkCurrent refuses a Deployment that takes no orders, or that is not at the revision meant, if one is.
func (s State) checkCurrent(meant Ref) error {
	switch {
	case s.Released() || s.Status().Phase == v1alpha1.PhaseReleasing:
		return fmt.Errorf("%s has been released; to take it on again, run 'kubectl delete shift %[1]s'", s.Name())
	case s.Rollout().Revision == "":
		return fmt.Errorf("%s has not been taken on yet; run 'plimsoll why %[1]s'", s.Name())
	case s.HasOldShift():
		return fmt.Errorf("%s was created again, and no controller has taken it on yet; nothing was ordered; run 'plimsoll doctor'", s.Name())
	case meant != "" && !s.IsCurrent(meant):
		return fmt.Errorf("%s is at %s, not revision %s; nothing was ordered", s.Name(), s.Label(s.Rollout().Revision), meant)
	}
	return nil
}

// Give writes an order, but only if the Shift has not changed since it was decided.
func Give(ctx context.Context, c client.Client, key client.ObjectKey, o Order) (Result, error) {
	seen, err := Read(ctx, c, key)
	if err != nil {
		return Result{}, err
	}
	var v View
	if v.State, err = AwaitController(ctx, c, seen); err == nil && o.Kind() == v1alpha1.OrderUndo {
		v.History, err = ReadHistory(ctx, c, v.Deployment)
	}
	if err != nil {
		return Result{}, err
	}
	attempt := v.Rollout().Attempt
	for conflicts := 0; ; conflicts++ {
		edited, done, err := o.Decide(seen, v, time.Now())
		if err != nil || edited == v.Shift {
			return Result{done, v.delays()}, err
		}
		err = c.Patch(ctx, edited, client.MergeFromWithOptions(v.Shift, client.MergeFromWithOptimisticLock{}))
		switch {
		case err == nil && o.Origin != (v1alpha1.Origin{}) && edited.Spec.Order(o.Kind()).Origin == (v1alpha1.Origin{}):
			return Result{done, append(v.delays(), "the Shift CRD is older than this command, and has dropped your name, the reason and any option that it does not know; "+UpgradeAdvice)}, nil
		case err == nil:
			return Result{done, v.delays()}, nil
		case apierrors.IsForbidden(err):
			return Result{}, fmt.Errorf("%w; ask for the plimsoll-promoter role", err)
		case !apierrors.IsConflict(err) || conflicts == maxConflicts:
			return Result{}, err
		}
		if v.State, err = Read(ctx, c, key); err != nil {
			return Result{}, err
		}
		if v.Rollout().Attempt != attempt {
			return Result{}, errNewAttempt(v.State)
		}
	}
}

// UpgradeAdvice is the fix for a CRD that is missing or too old.
const UpgradeAdvice = "upgrade Plimsoll's chart, or apply manifests/crds"

// delays says what keeps the controller from reading an order.
func (s State) delays() []string {
	if refusal := s.Refusal(); refusal != "" {
		return []string{"the order waits until this is fixed: " + refusal}
	}
	if s.ChangeUnread() {
		return []string{"no controller is answering, so the order waits for one; run 'plimsoll doctor'"}
	}
	return nil
}

// AwaitController gives the controller a few seconds to read a Deployment that
// has just changed. If none does, it returns the state with the change unread.
func AwaitController(ctx context.Context, c client.Reader, s State) (State, error) {
	if !s.ChangeUnread() {
		return s, nil
	}
	return await(ctx, c, client.ObjectKeyFromObject(s.Shift), func(s State) bool { return !s.ChangeUnread() })
}

// await reads a state until it is as wanted, or for ControllerTimeout.
func await(ctx context.Context, c client.Reader, key client.ObjectKey, wanted func(State) bool) (s State, err error) {
	started := time.Now()
	err = wait.PollUntilContextCancel(ctx, controllerPoll, false, func(ctx context.Context) (_ bool, err error) {
		s, err = Read(ctx, c, key)
		return err == nil && (wanted(s) || time.Since(started) > ControllerTimeout), err
	})
	return s, err
}

func errNewAttempt(s State) error {
	return fmt.Errorf("%s has just moved on to %s, so nothing was ordered; look at 'plimsoll status %[1]s' first",
		s.Name(), s.Label(s.Rollout().Revision))
}
