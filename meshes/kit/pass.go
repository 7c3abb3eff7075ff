package kit

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/ownership"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// Stage orders writes so that no route ever names a backend that is missing.
type Stage int

// The stages, in the order in which they are written.
const (
	// Make is for what routes are about to name.
	Make Stage = iota
	// Switch is for routes.
	Switch
	// Break is for what routes no longer name.
	Break
)

// Pass is one reading of a target, with the writes that it calls for.
type Pass struct {
	meshes.Target
	// Report starts as InEffect. Observing lowers it if a write is queued.
	Report route.Report
	// KeepToDivided asks for a plan that writes only the rules that are divided already.
	// It follows a Problem, so that a route added or deleted mid-rollout freezes no other.
	KeepToDivided bool

	mesh       string
	writes     [Break + 1][]write
	badOptions error
	// listed and pinned say that the wanted route has revisions' backends, and that they have the traffic.
	listed, pinned bool
	// exclusive holds what [Pass.Exclusive] was given, by its description.
	exclusive map[string]client.Object
	// replies holds what the API server made of each after that was written.
	replies map[client.Object]client.Object
}

// write creates when before is nil and deletes when after is.
type write struct {
	before, after client.Object
	// verb and reason say what the write does and why, for messages.
	verb, reason string
	done         bool
	// adjusts marks a write of [Pass.Adjust].
	adjusts bool
}

// NewPass starts a pass for the adapter named mesh. See [Adapt] for that name.
func NewPass(mesh string, target meshes.Target) *Pass {
	return &Pass{Target: target, mesh: mesh, Report: route.Report{State: route.InEffect}}
}

// OptionsOf returns the options that the policy gives the pass's mesh, or the zero T.
// If the stored ones are no T, the pass ends with a Problem and writes nothing.
func OptionsOf[T any](p *Pass) T {
	options, err := route.OptionsOf[T](p.Options, p.mesh)
	if err != nil {
		p.badOptions = Problemf("the stored options of mesh %s cannot be read (%v); correct the entry, so that it replaces them", p.mesh, err)
	}
	return options
}

// Create queues the creation of object. Call [Pass.Own] on it first.
func (p *Pass) Create(stage Stage, object client.Object) {
	p.writes[stage] = append(p.writes[stage], write{after: object, verb: "create", reason: "is missing"})
}

// Patch queues the change from before to after, if there is one. It will fail
// if the object has changed since before was read. before is never modified;
// it may be the after of an earlier Patch of this pass.
//
// The fields of a user's object stay with the tool that deploys it. For that, before must keep the
// managedFields that it was read with. Call Patch even with no change, so that it can correct them.
func (p *Pass) Patch(stage Stage, before, after client.Object) { p.patch(stage, before, after, false) }

// Adjust is [Pass.Patch] for a change that follows from the user's own edit or
// from the pods. It is no sign that something has overwritten the route.
func (p *Pass) Adjust(stage Stage, before, after client.Object) { p.patch(stage, before, after, true) }

func (p *Pass) patch(stage Stage, before, after client.Object, adjusts bool) {
	if !equality.Semantic.DeepEqual(before, after) {
		p.writes[stage] = append(p.writes[stage], write{before: before, after: after, verb: "update", reason: "differs", adjusts: adjusts})
	} else if Creator(before) == "" && ownership.Due(before, p.terms(before, after)) {
		p.writes[stage] = append(p.writes[stage], write{before: before, after: after, verb: "update", reason: "has fields whose owner must change", adjusts: true})
	}
}

// Delete queues the deletion of object, as it was read, in the Break stage.
func (p *Pass) Delete(object client.Object) { p.delete(Break, object) }

// DeleteRoute is [Pass.Delete] for a route, which must go before its backends.
func (p *Pass) DeleteRoute(object client.Object) { p.delete(Switch, object) }

func (p *Pass) delete(stage Stage, object client.Object) {
	if object.GetDeletionTimestamp() == nil {
		p.writes[stage] = append(p.writes[stage], write{before: object, verb: "delete", reason: "is no longer needed"})
	}
}

// AskToIgnore adds rule to Report.IgnoreRule, once.
func (p *Pass) AskToIgnore(rule string) {
	if !slices.Contains(strings.Split(p.Report.IgnoreRule, "; "), rule) {
		p.Report.IgnoreRule = strings.TrimPrefix(p.Report.IgnoreRule+"; "+rule, "; ")
	}
}

// Uncontrolledf adds to Report.Uncontrolled.
func (p *Pass) Uncontrolledf(format string, args ...any) {
	p.Report.Uncontrolled = append(p.Report.Uncontrolled, fmt.Sprintf(format, args...))
}

// HasWrites reports whether any write is queued.
func (p *Pass) HasWrites() bool { return len(p.queued()) > 0 }

func (p *Pass) queued() []write { return slices.Concat(p.writes[:]...) }

// apply makes the queued writes of stages, and returns the first error. It goes
// past a failed write only to those that cannot depend on it.
func (p *Pass) apply(ctx context.Context, stages ...Stage) (first error) {
	routeFailed := false
	for _, stage := range stages {
		for i := range p.writes[stage] {
			w := &p.writes[stage][i]
			if first != nil && stage == Break || routeFailed && !w.isPatch() {
				continue
			}
			err := p.run(ctx, *w)
			if w.done = err == nil; w.done {
				continue
			}
			first = cmp.Or(first, fmt.Errorf("cannot %s %s: %w", w.verb, w.subject(), err))
			// A Service that keeps its old form is still there for routes to name.
			_, service := w.before.(*corev1.Service)
			if stage != Switch && (!service || !w.isPatch()) || apierrors.IsConflict(err) {
				return first
			}
			routeFailed = routeFailed || stage == Switch
		}
	}
	return first
}

// keepWritesLeftBy drops the writes to the objects that an earlier pass has finished with.
func (p *Pass) keepWritesLeftBy(earlier *Pass) {
	for stage := range p.writes {
		p.writes[stage] = slices.DeleteFunc(p.writes[stage], func(w write) bool {
			return !slices.ContainsFunc(earlier.queued(), func(left write) bool { return !left.done && left.subject() == w.subject() })
		})
	}
}

func (w write) isPatch() bool { return w.before != nil && w.after != nil }

func (w write) subject() string { return Describe(cmp.Or(w.before, w.after)) }

func (p *Pass) run(ctx context.Context, w write) error {
	c, asUs := p.Client, client.FieldOwner(ownership.Manager)
	switch {
	case w.before == nil:
		return c.Create(ctx, w.after, asUs, ownership.Strictly)
	case w.after == nil:
		uid, version := w.before.GetUID(), w.before.GetResourceVersion()
		return client.IgnoreNotFound(c.Delete(ctx, w.before.DeepCopyObject().(client.Object), client.Preconditions{UID: &uid, ResourceVersion: &version}))
	case Creator(w.before) == "":
		return p.patchUsers(ctx, w)
	}
	patch, err := mergePatch(w.before, w.after)
	if err != nil {
		return err
	}
	// A later write may start from after, so it takes nothing from the reply but the version.
	reply := w.after.DeepCopyObject().(client.Object)
	err = c.Patch(ctx, reply, client.RawPatch(types.MergePatchType, patch), asUs, ownership.Strictly)
	w.after.SetResourceVersion(reply.GetResourceVersion())
	return err
}

// Describe names an object for people: "Service web".
func Describe(object client.Object) string {
	kind := object.GetObjectKind().GroupVersionKind().Kind
	if kind == "" {
		kind = reflect.TypeOf(object).Elem().Name()
	}
	return kind + " " + object.GetName()
}
