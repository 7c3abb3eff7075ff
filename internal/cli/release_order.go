package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// A releaseOrder can be given again, to see whether a controller answers.
type releaseOrder struct {
	keep   keepChoice
	origin v1alpha1.Origin
	// given is the order as first written. Its revision is the one that the user chose.
	given *v1alpha1.ReleaseOrder
	// uninstalling has the order marked as an uninstall's, unless it replaces a person's.
	uninstalling bool
}

func (o *releaseOrder) give(ctx context.Context, kube *cluster, name string) error {
	return retry.OnError(retry.DefaultBackoff, isWriteConflict, func() error { return o.write(ctx, kube, name) })
}

func (o *releaseOrder) write(ctx context.Context, kube *cluster, name string) error {
	s, err := kube.readState(ctx, name)
	_, noShift := errors.AsType[steer.NotManagedError](err)
	switch {
	case noShift && !workload.IsHeld(s.Deployment) && o.given == nil && !o.uninstalling:
		return fmt.Errorf("the Deployment %s is not held, so there is nothing to release", kube.key(name))
	case noShift && !workload.IsHeld(s.Deployment):
		return nil
	case noShift:
		s.Shift = &v1alpha1.Shift{ObjectMeta: metav1.ObjectMeta{
			Namespace: kube.namespace, Name: name,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(s.Deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		}}
	case err != nil:
		return err
	case s.Released() && s.Shift.Spec.Release != nil && !workload.IsHeld(s.Deployment):
		return nil
	}
	revisions, err := steer.ReadHistory(ctx, kube, s.Deployment)
	if err != nil {
		return err
	}
	before := s.Shift.DeepCopy()
	standing := s.Shift.Spec.Release
	order := &v1alpha1.ReleaseOrder{ID: rand.Text(), Uninstall: o.uninstalling && (standing == nil || standing.Uninstall)}
	if order.Keep, err = o.revisionToKeep(steer.View{State: s, History: revisions}); err != nil {
		return err
	}
	s.Shift.Spec.Release = order
	s.Shift.Spec.Sign(v1alpha1.OrderRelease, o.origin)
	if noShift {
		err = kube.Create(ctx, s.Shift)
	} else {
		err = kube.Patch(ctx, s.Shift, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	if err == nil {
		o.given = order
	}
	return err
}

// stableOf returns the stable revision, or nil.
func stableOf(v steer.View) *steer.Revision {
	if stable := v.History.Find(steer.Ref(v.Status().Stable)); stable != nil {
		return stable
	}
	return v.History.Newest(func(r *steer.Revision) bool { return r.State == steer.StateStable })
}

// revisionToKeep goes by the objects where it can, since with no controller the status may be old.
func (o *releaseOrder) revisionToKeep(v steer.View) (string, error) {
	stable := stableOf(v)
	current := v.History.Newest(func(r *steer.Revision) bool { return r.Current })
	aborted := current != nil && current.State == steer.StateAborted
	switch {
	case o.given != nil && aborted && o.given.Keep == current.Hash:
		// Giving the order again would overrule whoever aborted it.
		return "", fmt.Errorf("%s was aborted during the release; run the command again with --keep stable", current.Label())
	case o.given != nil:
		return o.given.Keep, nil
	case stable != nil && o.keep == keepStable:
		// At rest too, so that a template that arrives meanwhile is put back.
		return stable.Hash, gitOpsObjection(v)
	case stable == nil || stable.Current:
		return "", nil
	case o.keep == keepCanary && v.Status().Holding() != nil:
		return "", fmt.Errorf("%s, so the template of %s cannot ship; pass --keep stable, or first run 'plimsoll unfreeze %[2]s'", v.Status().Holding().Describe(), v.Name())
	case o.keep == keepCanary && !v.ChangeUnread() && v.Rollout().Revision != "":
		return v.Rollout().Revision, nil
	case o.keep == keepCanary && current != nil:
		return current.Hash, nil
	case o.keep == keepCanary:
		return workload.TemplateDigest(v.Deployment), nil
	}
	state := "has not finished its rollout"
	if aborted {
		state = "was aborted"
	}
	return "", fmt.Errorf("the template of %s %s, and Kubernetes would ship it at once; "+
		"pass --keep stable to go back to %s, or --keep canary to ship it", v.Name(), state, stable.Label())
}

// gitOpsManagers are the field managers of Argo CD and Flux.
var gitOpsManagers = []string{"argocd-controller", "kustomize-controller", "helm-controller"}

// gitOpsObjection refuses to go back to stable when the template would return from Git, and then ship with no gate.
func gitOpsObjection(v steer.View) error {
	if stable := stableOf(v); stable == nil || stable.Current || v.Released() {
		return nil
	}
	for _, entry := range v.Deployment.ManagedFields {
		if slices.Contains(gitOpsManagers, entry.Manager) && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.String(), `"f:template"`) {
			return fmt.Errorf("its template is not promoted, and %s would apply it again once nothing gates it; revert the commit, or let the rollout finish", entry.Manager)
		}
	}
	return nil
}
