package steer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// LetThrough exempts the revision of a Deployment's template from every freeze that holds it. That
// is written on the freezes, so only somebody who could lift them all can do it. meant, if set, must be that revision.
func LetThrough(ctx context.Context, c client.Client, key client.ObjectKey, meant Ref, origin v1alpha1.Origin) (Result, error) {
	s, err := Read(ctx, c, key)
	if err == nil {
		s, err = AwaitController(ctx, c, s)
	}
	if err == nil {
		err = s.CheckLetThrough(meant)
	}
	if err != nil {
		return Result{}, err
	}
	through := v1alpha1.LetThrough{Namespace: key.Namespace, Name: key.Name, Revision: s.Rollout().Revision, Origin: origin}
	label := s.Label(through.Revision)
	if s.Status().Holding() == nil {
		return Result{Done: "no freeze holds " + label}, nil
	}
	add := func(spec *v1alpha1.FreezeSpec) {
		spec.LetThrough = append(slices.DeleteFunc(spec.LetThrough, func(earlier v1alpha1.LetThrough) bool {
			return earlier.Namespace == key.Namespace && earlier.Name == key.Name
		}), through)
	}
	// The dry run finds a missing right before any freeze has been changed.
	for _, options := range [][]client.PatchOption{{client.DryRunAll}, nil} {
		for _, f := range s.Status().Freezes {
			if f.LetThrough != nil {
				continue
			}
			scope := scopeOf(f, key.Namespace)
			if err := scope.edit(ctx, c, f.Name, add, options...); apierrors.IsForbidden(err) {
				return Result{}, fmt.Errorf("only somebody who may lift the freeze of %s can let a rollout through it: %w", scope, scope.explain(err))
			} else if client.IgnoreNotFound(err) != nil {
				return Result{}, err
			}
		}
	}
	// The images show at once if a GitOps tool has yet to apply the fix.
	images := strings.Join(workload.Images(&s.Deployment.Spec.Template), ", ")
	result := Result{Done: fmt.Sprintf("letting %s through, with %s; any other template still waits", label, images)}
	if s.Rollout().Outcome == v1alpha1.OutcomeAborted {
		result.Warnings = []string{fmt.Sprintf("it was aborted; if it is the fix, run 'plimsoll retry %s', or else apply the fix and let that through", key.Name)}
	}
	// The user's next command, such as promote, goes by the status.
	if s, err = await(ctx, c, key, func(s State) bool { return s.Status().Holding() == nil }); err != nil || s.Status().Holding() != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the controller has yet to show this; run 'plimsoll why %s'", key.Name))
	}
	return result, nil
}

// CheckLetThrough says why LetThrough would refuse, rights aside.
func (s State) CheckLetThrough(meant Ref) error {
	switch err := s.checkCurrent(meant); {
	case err != nil:
		return err
	case s.ChangeUnread():
		return fmt.Errorf("the Deployment %s has changed and no controller has read the change, "+
			"so it is not known which revision would be let through; run 'plimsoll doctor'", s.Name())
	case s.Rollout().Revision == s.Status().Stable && (!s.Restarting() || !s.Status().Restart.ForTemplate):
		return fmt.Errorf("%s has no rollout to let through: %s is stable; apply the fix first", s.Name(), s.Label(s.Status().Stable))
	case s.Rollout().Frozen() && s.Status().Holding() == nil:
		return errFrozen(s)
	}
	return nil
}
