package controller

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// writer is the apply.Cluster of one pass.
type writer struct {
	*objects
	ctx context.Context
}

// asStale marks the errors that a fresher read would have avoided.
func asStale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return fmt.Errorf("%w: %w", apply.ErrStale, err)
	}
	return err
}

// asRefused marks the errors that need a person.
func asRefused(err error) error {
	if _, problem := errors.AsType[kit.Problem](err); problem || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return apply.Refused{Err: err}
	}
	return err
}

// failureOf says what was being done, and marks the error as stale or refused.
func failureOf(err error, doing string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, asRefused(asStale(err)))
}

// patch writes what edit changes in a copy of *object, if anything, on
// condition that nobody else has changed it, and then makes *object the result.
func patch[T any, P interface {
	*T
	client.Object
}](w writer, object P, edit func(P)) error {
	edited := object.DeepCopyObject().(P)
	if edit(edited); reflect.DeepEqual(object, edited) {
		return nil
	}
	if err := w.cached.Patch(w.ctx, edited, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	*object = *edited
	return nil
}

func (w writer) deleteAsRead(object client.Object) error {
	return client.IgnoreNotFound(w.cached.Delete(w.ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}))
}

func (w writer) CreateShift() error {
	owner := metav1.NewControllerRef(w.deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))
	w.shift = &v1alpha1.Shift{ObjectMeta: metav1.ObjectMeta{Namespace: w.key.Namespace, Name: w.key.Name, OwnerReferences: []metav1.OwnerReference{*owner}}}
	return failureOf(w.cached.Create(w.ctx, w.shift), "creating the Shift")
}

func (w writer) SaveStatus(status *v1alpha1.ShiftStatus) error {
	// The reply is decoded into what is sent, which must share nothing with the cache or the plan.
	saved := (&v1alpha1.Shift{ObjectMeta: w.shift.ObjectMeta, Status: *status}).DeepCopy()
	if err := w.cached.Status().Update(w.ctx, saved); err != nil {
		return failureOf(err, "saving the Shift's status")
	}
	w.shift = saved
	return nil
}

func (w writer) DeleteShift() error { return failureOf(w.deleteAsRead(w.shift), "deleting the Shift") }

func (w writer) Hold() error {
	return failureOf(workload.Edit(w.ctx, w.cached, w.deployment, workload.Hold), "pausing the Deployment")
}

func (w writer) ReleaseDeployment(release planner.Release) error {
	return failureOf(workload.Edit(w.ctx, w.cached, w.deployment, func(d *appsv1.Deployment) { workload.Release(d, release) }), "resuming the Deployment")
}

func (w writer) SetCondition(condition planner.Condition) error {
	patched := w.blankDeployment()
	if err := w.cached.Status().Patch(w.ctx, patched, workload.ConditionPatch(w.deployment, condition)); err != nil {
		return failureOf(err, "noting the phase on the Deployment")
	}
	if patched.Generation == w.deployment.Generation {
		// A release's next write is conditional on this version.
		w.deployment = patched
	}
	return nil
}

// NoteAbort needs no precondition on the version, because the note names its template.
func (w writer) NoteAbort(aborted bool) error {
	note := "null"
	if aborted {
		note = strconv.Quote(workload.AbortNote(w.deployment, w.snapshot.Policy.InForce.RestartKeys()...))
	}
	body := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%s}}}`, w.deployment.UID, workload.AbortedAnnotation, note)
	return failureOf(w.cached.Patch(w.ctx, w.blankDeployment(), client.RawPatch(types.MergePatchType, body)), "noting the abort on the Deployment")
}

// blankDeployment is for a patch's reply, which must not be decoded into what the cache shares.
func (w writer) blankDeployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: w.deployment.Namespace, Name: w.deployment.Name}}
}

func (w writer) RestoreTemplate(hash string) error {
	template, err := workload.ReadTemplate(w.ctx, w.live, "ReplicaSet", client.ObjectKeyFromObject(w.replicaSet(hash)))
	if err == nil {
		err = workload.SetTemplate(w.ctx, w.cached, w.deployment, template, workload.ChangeCause(w.replicaSet(hash)))
	}
	return failureOf(err, "putting revision "+hash+"'s template back")
}

func (w writer) RestoreReplicas(replicas int32) error {
	return failureOf(workload.Edit(w.ctx, w.cached, w.deployment, func(d *appsv1.Deployment) { d.Spec.Replicas = &replicas }), "taking back the replicas that the autoscaler added")
}

func (w writer) WriteReplicaSet(change planner.Change) error {
	if !change.Create {
		err := patch(w, w.replicaSet(change.Hash), func(rs *appsv1.ReplicaSet) {
			if change.CopyRestartAnnotations {
				workload.CopyAnnotations(w.deployment, rs, w.snapshot.Policy.InForce.RestartKeys())
			}
			workload.Change(w.deployment, rs, change)
		})
		return failureOf(err, "changing the ReplicaSet of revision "+change.Hash)
	}
	return failureOf(w.createReplicaSet(change), "creating the ReplicaSet of revision "+change.Hash)
}

func (w writer) createReplicaSet(change planner.Change) (err error) {
	template := workload.Template(change.Template)
	if template == "" {
		if template, err = workload.ReadTemplate(w.ctx, w.live, "Deployment", client.ObjectKeyFromObject(w.deployment)); err != nil {
			return err
		}
		if !template.Is(w.deployment) {
			return apply.ErrStale
		}
	}
	rs, err := workload.NewReplicaSet(w.deployment, template, change)
	if err != nil {
		return err
	}
	err = w.cached.Create(w.ctx, rs)
	if other := (&appsv1.ReplicaSet{}); apierrors.IsAlreadyExists(err) &&
		w.live.Get(w.ctx, client.ObjectKeyFromObject(rs), other) == nil && other.DeletionTimestamp == nil && !workload.Belongs(w.deployment, other) {
		return kit.Taken(other)
	}
	return err
}

func (w writer) DeleteReplicaSet(hash string) error {
	return failureOf(w.deleteAsRead(w.replicaSet(hash)), "deleting the ReplicaSet of revision "+hash)
}

func (w writer) HandBackReplicaSet(hash string) error {
	rs := w.replicaSet(hash)
	return failureOf(patch(w, rs, func(rs *appsv1.ReplicaSet) { workload.HandBack(w.deployment, rs) }), "handing back ReplicaSet "+rs.Name)
}

func (w writer) UnmarkReplicaSet(hash string) error {
	rs := w.replicaSet(hash)
	return failureOf(patch(w, rs, workload.Unmark), "handing back ReplicaSet "+rs.Name)
}

func (w writer) FreeOrphan(name string) error {
	i := slices.IndexFunc(w.orphans, func(rs appsv1.ReplicaSet) bool { return rs.Name == name })
	return failureOf(patch(w, &w.orphans[i], workload.Disown), "freeing ReplicaSet "+name)
}
