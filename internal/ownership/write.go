package ownership

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Strictly has the API server refuse a field that its CRD lacks. It would
// otherwise drop the field, and a mirror without its percentage copies every request.
const Strictly = client.FieldValidation(metav1.FieldValidationStrict)

// kubectl is the field manager of kubectl apply --server-side, which the API server treats specially.
const kubectl = "kubectl"

var lastAppliedPath = pathTo("metadata", "annotations", corev1.LastAppliedConfigAnnotation)

// Write makes the change of a JSON merge patch, on condition that object is as it was read, and
// returns the result. object must have its managedFields, and is not modified. If somebody else writes
// meanwhile, the result is from before that, so a later write that starts from it conflicts.
//
// It may take several writes. What is our own is added first and removed last, so it is safe to cut off after any.
func Write(ctx context.Context, c client.Client, object client.Object, patch []byte, terms Terms) (client.Object, error) {
	kind, errKind := c.GroupVersionKindFor(object)
	before, errBefore := asTree(object)
	users, errUsers := asTree(terms.Users)
	if err := cmp.Or(errKind, errBefore, errUsers); err != nil {
		return nil, err
	}
	after, err := merged(before, patch)
	if err != nil {
		return nil, err
	}
	w := &writer{plan: newPlan(before, after, users, object.GetManagedFields(), terms), ctx: ctx, client: c, kind: kind, latest: object, written: before}
	if err := w.run(); err != nil {
		return nil, err
	}
	return w.latest, nil
}

// ReadWhole asks the API server for object, with the fields that a cache or our Go types drop.
// It fails with a conflict if object has changed since it was read.
func ReadWhole(ctx context.Context, c client.Client, object client.Object) (*unstructured.Unstructured, error) {
	whole, err := readLive(ctx, c, object)
	if err == nil && whole.GetResourceVersion() != object.GetResourceVersion() {
		return nil, apierrors.NewConflict(schema.GroupResource{Resource: whole.GetKind()}, whole.GetName(), errors.New("it has changed since it was read"))
	}
	return whole, err
}

func readLive(ctx context.Context, c client.Client, object client.Object) (*unstructured.Unstructured, error) {
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return nil, err
	}
	whole := &unstructured.Unstructured{}
	whole.SetGroupVersionKind(kind)
	return whole, c.Get(ctx, client.ObjectKeyFromObject(object), whole, Live{})
}

// writer carries out a plan.
type writer struct {
	*plan
	ctx    context.Context
	client client.Client
	kind   schema.GroupVersionKind
	// latest is the API server's last reply, and written what we have asked for so far.
	latest  client.Object
	written tree
}

func (w *writer) run() error {
	if len(w.current.others())+len(w.previous) == 0 {
		// Nobody tracks this object's fields.
		copyField(w.after, nil, recordPath)
		return w.patch(w.after, nil)
	}
	if w.keep || !w.changesUsersFields() {
		return w.finish(w.current)
	}
	if applier, found := w.applier(); found {
		return w.applyAs(applier)
	}
	next := runtime.DeepCopyJSON(w.after)
	if w.wasRecorded {
		// If we are cut off, the marks lead the next pass to the record.
		where(w.ownChanges(), func(field path) bool { return isMark(keyAt(field)) && w.removed(field) }).Iterate(func(field path) { copyField(next, w.before, field) })
	}
	if err := w.patch(next, nil); err != nil {
		return err
	}
	return w.finish(w.owners())
}

func (w *writer) owners() owners { return parseOwners(w.latest.GetManagedFields()) }

// applyAs applies all that an owner owns, with our change, under its name. At no time would its own apply conflict.
func (w *writer) applyAs(applier owner) error {
	whole, err := w.wholeFor(applier)
	if err != nil {
		return err
	}
	own := w.ownChanges()
	kept := where(own, func(field path) bool { return !w.removed(field) })
	// A mark says how to undo the lists, so one that changes goes in the same write, and finish takes it back.
	// Nothing else of ours does, since the owner's next apply would remove it if we were cut off.
	marks := where(kept, func(field path) bool { return isMark(keyAt(field)) && has(w.before, field) })
	first := kept.Difference(marks)
	applier.fields = applier.fields.Difference(first).Union(marks)
	if err := w.patch(w.partly(first), nil); err != nil {
		return err
	}
	next := runtime.DeepCopyJSON(w.after)
	where(own, w.removed).Iterate(func(field path) { copyField(next, w.before, field) })
	change, err := difference(w.before, next)
	if err != nil {
		return err
	}
	if whole, err = merged(whole, change); err != nil {
		return err
	}
	applied := &unstructured.Unstructured{Object: extract(whole, applier.fields, w.owners().union()).(tree)}
	applied.SetGroupVersionKind(w.kind)
	applied.SetNamespace(w.latest.GetNamespace())
	applied.SetName(w.latest.GetName())
	applied.SetUID(w.latest.GetUID())
	applied.SetResourceVersion(w.latest.GetResourceVersion())
	if err := w.send(types.ApplyPatchType, applied.Object, client.FieldOwner(applier.Manager), client.ForceOwnership); err != nil {
		if strings.Contains(err.Error(), "failed to create typed patch object") {
			// The API server reports a field that the CRD lacks as a fault of its own.
			return apierrors.NewBadRequest(err.Error())
		}
		return err
	}
	w.written = next
	if was, existed := lookUp(whole, lastAppliedPath); existed && applier.Manager == kubectl {
		if err := w.restoreLastApplied(was.(string)); err != nil {
			return err
		}
	}
	// The owner may have had fields that cannot be read back, such as a false that Kubernetes leaves out.
	return w.finish(w.owners().minus(owners{{applier.ManagedFieldsEntry, w.owners().of(applier).Difference(applier.fields)}}).plus(applier))
}

// wholeFor returns the object with every field of an applier's, since its apply removes any that is left out.
func (w *writer) wholeFor(applier owner) (tree, error) {
	_, generic := w.latest.(*unstructured.Unstructured)
	lastApplied, hasLastApplied := lookUp(w.before, lastAppliedPath)
	hidden := hasLastApplied && lastApplied == "" && (applier.Manager == kubectl || applier.fields.Has(lastAppliedPath))
	lacking := where(applier.fields, func(field path) bool { return !has(w.before, field) })
	if generic && !hidden && (w.Deployment || lacking.Empty()) {
		return w.before, nil
	}
	whole, err := ReadWhole(w.ctx, w.client, w.latest)
	if err != nil {
		return nil, err
	}
	return normalized(whole.Object), nil
}

// restoreLastApplied undoes what the API server does after an apply by kubectl: it copies the request into
// the last-applied annotation. With our resourceVersion in there, the next client-side apply would be refused.
func (w *writer) restoreLastApplied(was string) error {
	const key = corev1.LastAppliedConfigAnnotation
	copied := w.latest.GetAnnotations()[key]
	restore := func(object client.Object) error {
		if object.GetAnnotations()[key] != copied {
			return nil // Its user has applied it since.
		}
		// kubectl takes over every field of whoever owns this annotation, so that must not be us.
		return w.send(types.MergePatchType, tree{"metadata": tree{"resourceVersion": object.GetResourceVersion(), "annotations": tree{key: was}}},
			client.FieldOwner("kubectl-client-side-apply"))
	}
	if err := restore(w.latest); !apierrors.IsConflict(err) {
		return err
	}
	return w.again(restore)
}

// again repeats a write that met a conflict and that no later pass could make. It keeps latest,
// so that nothing that was planned before the other's write can be written over it.
func (w *writer) again(write func(live client.Object) error) error {
	latest := w.latest
	defer func() { w.latest = latest }()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := readLive(w.ctx, w.client, latest)
		if err != nil || live.GetUID() != latest.GetUID() {
			return err
		}
		return write(live)
	})
}

// finish writes what is left of the change, with the owners that follow from those given.
func (w *writer) finish(given owners) error {
	have, want := w.owners(), w.wanted(given, w.kind.GroupVersion().String())
	if want.equal(have) {
		return w.patch(w.after, nil)
	}
	first := w.patch(w.after, want)
	if !apierrors.IsConflict(first) || reflect.DeepEqual(w.written, w.before) {
		return first
	}
	// Controllers answer our last write with a status. Only this pass knows the owners, so it tries again; the values can wait.
	err := w.again(func(live client.Object) error {
		corrected := parseOwners(live.GetManagedFields()).minus(have.minus(want)).plus(want.minus(have)...)
		return w.send(types.MergePatchType, tree{"metadata": tree{"resourceVersion": live.GetResourceVersion(), "managedFields": corrected.entries()}}, client.FieldOwner(Manager))
	})
	if err == nil && !reflect.DeepEqual(w.written, w.after) {
		return first
	}
	return err
}

// patch gives the object the values of next and, unless they are nil, other owners.
func (w *writer) patch(next tree, want owners) error {
	if want == nil && reflect.DeepEqual(w.written, next) {
		return nil
	}
	var body tree
	change, err := difference(w.written, next)
	if err := cmp.Or(err, utiljson.Unmarshal(change, &body)); err != nil {
		return err
	}
	metadata, _ := body["metadata"].(tree)
	if metadata == nil {
		metadata = tree{}
	}
	if metadata["resourceVersion"], body["metadata"] = w.latest.GetResourceVersion(), metadata; want != nil {
		metadata["managedFields"] = want.entries()
	}
	if err := w.send(types.MergePatchType, body, client.FieldOwner(Manager)); err != nil {
		return err
	}
	w.written = next
	return nil
}

func (w *writer) send(kind types.PatchType, body tree, options ...client.PatchOption) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	// A reply that is decoded into a used object keeps the keys that were removed.
	reply := reflect.New(reflect.TypeOf(w.latest).Elem()).Interface().(client.Object)
	reply.GetObjectKind().SetGroupVersionKind(w.kind)
	reply.SetNamespace(w.latest.GetNamespace())
	reply.SetName(w.latest.GetName())
	if err := w.client.Patch(w.ctx, reply, client.RawPatch(kind, data), append(options, Strictly)...); err != nil {
		return err
	}
	w.latest = reply
	return nil
}

func difference(from, to tree) ([]byte, error) {
	a, errA := json.Marshal(from)
	b, errB := json.Marshal(to)
	if err := cmp.Or(errA, errB); err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(a, b)
}

func merged(object tree, patch []byte) (result tree, err error) {
	text, err := json.Marshal(object)
	if err == nil {
		text, err = jsonpatch.MergePatch(text, patch)
	}
	if err == nil {
		err = utiljson.Unmarshal(text, &result)
	}
	if err != nil {
		return nil, err
	}
	return normalized(result), nil
}
