package steer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// freezeName is that of the freeze that we write. Others, from Git for example, may stand beside it.
const freezeName = "plimsoll"

// Scope is what a freeze covers: a namespace, or the whole cluster.
type Scope struct {
	Kind      v1alpha1.FreezeScope
	Namespace string
}

// WholeCluster is the scope of a ClusterFreeze.
var WholeCluster = Scope{Kind: v1alpha1.ScopeCluster}

// InNamespace is the scope of a Freeze.
func InNamespace(name string) Scope { return Scope{v1alpha1.ScopeNamespace, name} }

func (s Scope) String() string {
	if s == WholeCluster {
		return "the cluster"
	}
	return fmt.Sprintf("namespace %q", s.Namespace)
}

// Resource is what RBAC calls the freezes of this scope. Freezing takes get, create and patch; lifting takes get and patch.
func (s Scope) Resource() string {
	if s == WholeCluster {
		return "clusterfreezes"
	}
	return "freezes"
}

// freeze is a Freeze or a ClusterFreeze.
type freeze struct {
	client.Object
	spec *v1alpha1.FreezeSpec
}

func (s Scope) blank(name string) freeze {
	if s == WholeCluster {
		object := &v1alpha1.ClusterFreeze{ObjectMeta: metav1.ObjectMeta{Name: name}}
		return freeze{object, &object.Spec}
	}
	object := &v1alpha1.Freeze{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}}
	return freeze{object, &object.Spec}
}

// edit changes a freeze as it was read, and starts again after a conflict.
func (s Scope) edit(ctx context.Context, c client.Client, name string, change func(*v1alpha1.FreezeSpec), options ...client.PatchOption) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		f := s.blank(name)
		if err := c.Get(ctx, client.ObjectKeyFromObject(f), f.Object); err != nil {
			return err
		}
		before := f.DeepCopyObject().(client.Object)
		change(f.spec)
		return c.Patch(ctx, f.Object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), options...)
	})
}

func (s Scope) explain(err error) error {
	switch {
	case meta.IsNoMatchError(err):
		return fmt.Errorf("this cluster has no CRD for %s; %s; until then 'plimsoll pause' holds one rollout", s.Resource(), UpgradeAdvice)
	case apierrors.IsForbidden(err) && s == WholeCluster:
		return fmt.Errorf("%w; ask for the plimsoll-freezer role, through a ClusterRoleBinding", err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; ask for the plimsoll-freezer role", err)
	}
	return err
}

// Freeze holds every rollout in a scope: for a time, or with none until it is lifted.
// It replaces the reason and the end of an earlier Freeze, and keeps what that lets through.
func Freeze(ctx context.Context, c client.Client, scope Scope, length time.Duration, origin v1alpha1.Origin) (Result, error) {
	if origin.Reason == "" {
		return Result{}, errors.New("a freeze needs a reason, which everybody whose rollout waits will read")
	}
	wanted, result := v1alpha1.FreezeSpec{Origin: origin}, Result{Done: scope.String() + " is frozen until it is unfrozen"}
	if length > 0 {
		// The API server keeps whole seconds, and the freeze must not be shorter than asked.
		wanted.Until = new(metav1.NewTime(time.Now().Add(length + time.Second - 1).Truncate(time.Second)))
		result.Done = fmt.Sprintf("%s is frozen for %s, until %s", scope, Span(length), wanted.Until.UTC().Format(time.RFC3339))
	}
	err := retry.OnError(retry.DefaultBackoff, apierrors.IsAlreadyExists, func() error {
		err := scope.edit(ctx, c, freezeName, func(spec *v1alpha1.FreezeSpec) {
			before := *spec
			if *spec = wanted; before.InForce(time.Now()) {
				spec.LetThrough, result.Warnings = before.LetThrough, replaced(before)
			}
		})
		if !apierrors.IsNotFound(err) {
			return err
		}
		f := scope.blank(freezeName)
		*f.spec = wanted
		return c.Create(ctx, f.Object)
	})
	if err != nil {
		return Result{}, scope.explain(err)
	}
	shown := scope.awaitShifts(ctx, c, true)
	if len(shown.behind) > 0 && shown.followed == 0 {
		return Result{}, fmt.Errorf("the freeze of %s is written, but no controller has shown it, so rollouts may still move; "+
			"the controller may be down, be older than this command, or ignore the cluster's freezes; run 'plimsoll doctor'", scope)
	}
	result.Warnings = append(result.Warnings, shown.warnings...)
	if held := slices.DeleteFunc(shown.shifts, func(s v1alpha1.Shift) bool { return !s.Status.Rollout.Frozen() }); len(held) > 0 {
		result.Done += "; it holds " + Count(len(held), "rollout")
	}
	return result, nil
}

func replaced(before v1alpha1.FreezeSpec) []string {
	warnings := []string{fmt.Sprintf("this replaces the freeze whose reason was %q", before.Reason)}
	for _, through := range before.LetThrough {
		warnings = append(warnings, fmt.Sprintf("revision %s of %s/%s is still let through", through.Revision, through.Namespace, through.Name))
	}
	return warnings
}

// Unfreeze lifts the freeze that Freeze wrote for that scope. The object stays, to say who lifted it.
// One that somebody applied, for a holiday say, must outlast the end of an incident.
func Unfreeze(ctx context.Context, c client.Client, scope Scope, origin v1alpha1.Origin) (Result, error) {
	result := Result{Done: scope.String() + " has no freeze from 'plimsoll freeze' to lift"}
	err := scope.edit(ctx, c, freezeName, func(spec *v1alpha1.FreezeSpec) {
		if spec.InForce(time.Now()) {
			spec.Lifted, result.Done = &origin, "lifted the freeze of "+scope.String()
		}
	})
	if client.IgnoreNotFound(err) != nil {
		return Result{}, scope.explain(err)
	}
	shown := scope.awaitShifts(ctx, c, false)
	warnings := shown.warnings
	for _, shift := range shown.shifts {
		for _, f := range shift.Status.Freezes {
			if !scope.isOurs(f) {
				warnings = append(warnings, fmt.Sprintf("%s is still frozen; '%s' lifts that", scopeOf(f, shift.Namespace), liftCommand(f, shift.Namespace)))
			}
		}
	}
	slices.Sort(warnings)
	result.Warnings = slices.Compact(warnings)
	return result, nil
}

// isOurs reports whether a Shift of this scope shows the freeze that Freeze writes for it.
func (s Scope) isOurs(f v1alpha1.FreezeStatus) bool { return f.Scope == s.Kind && f.Name == freezeName }

func scopeOf(f v1alpha1.FreezeStatus, namespace string) Scope {
	if f.Scope == v1alpha1.ScopeCluster {
		return WholeCluster
	}
	return InNamespace(namespace)
}

// OutlastsUnfreeze returns the command that ends a freeze which somebody applied under a name of their own, or else "".
func OutlastsUnfreeze(f v1alpha1.FreezeStatus, namespace string) string {
	if f.Name == freezeName {
		return ""
	}
	return liftCommand(f, namespace)
}

// liftCommand returns the command that ends a freeze which a Shift of that namespace shows.
func liftCommand(f v1alpha1.FreezeStatus, namespace string) string {
	switch cluster := f.Scope == v1alpha1.ScopeCluster; {
	case cluster && f.Name == freezeName:
		return "plimsoll unfreeze -A"
	case cluster:
		return "kubectl delete clusterfreeze " + f.Name
	case f.Name == freezeName:
		return "plimsoll unfreeze -n " + namespace
	}
	return "kubectl delete freeze " + f.Name + " -n " + namespace
}

// shownChange is how far the controllers have followed a change to a freeze.
type shownChange struct {
	shifts []v1alpha1.Shift
	// followed counts the managed Deployments that show it, and behind names the others.
	followed int
	behind   []string
	warnings []string
}

// awaitShifts gives the controllers a few seconds to show that our freeze is in force, or is not. One that
// is down, or too old to know of freezes, would otherwise leave the user believing that nothing moves.
func (s Scope) awaitShifts(ctx context.Context, c client.Reader, frozen bool) (shown shownChange) {
	started := time.Now()
	err := wait.PollUntilContextCancel(ctx, 3*controllerPoll, true, func(ctx context.Context) (bool, error) {
		var list v1alpha1.ShiftList
		err := c.List(ctx, &list, client.InNamespace(s.Namespace))
		shown = shownChange{shifts: list.Items}
		for _, shift := range list.Items {
			switch status := &shift.Status; {
			case status.Stable == "" || status.Release != nil || status.Phase == v1alpha1.PhaseReleased:
			case slices.ContainsFunc(status.Freezes, s.isOurs) == frozen:
				shown.followed++
			default:
				shown.behind = append(shown.behind, shift.Namespace+"/"+shift.Name)
			}
		}
		return len(shown.behind) == 0 || time.Since(started) > ControllerTimeout, err
	})
	switch {
	case err != nil:
		return shownChange{warnings: []string{"cannot see whether the controller has followed: " + err.Error()}}
	case len(shown.shifts) == 0:
		shown.warnings = []string{"no Deployment is managed in " + s.String()}
	case len(shown.behind) > 0:
		shown.warnings = []string{fmt.Sprintf("the controller has yet to show this on %s, such as %s; if 'plimsoll list' does not soon, run 'plimsoll doctor'",
			Count(len(shown.behind), "Deployment"), shown.behind[0])}
	}
	return shown
}
