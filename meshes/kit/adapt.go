// Package kit holds what every mesh adapter needs: a Service for each revision,
// marks on users' objects, and conditional writes made in a safe order.
//
// An adapter reads the cluster and queues, on a [Pass], the writes that would
// make it say the wanted route. Observing is looking at that queue and applying
// is running it, so the two cannot disagree.
package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// Problem is an error that only a person can fix. It names the cause and the fix.
type Problem string

func (p Problem) Error() string { return string(p) }

// Problemf formats a [Problem].
func Problemf(format string, args ...any) error { return Problem(fmt.Sprintf(format, args...)) }

// Driver is the part of an adapter that knows its mesh.
type Driver interface {
	// Plan queues the writes that lead to want, and fills in pass.Report.
	// pass.Service is nil only with ServiceOptional.
	Plan(ctx context.Context, pass *Pass, want route.Route) error
	// Restore queues the writes that undo everything. pass.Service may be nil,
	// and the Deployment may have only a namespace and a name.
	Restore(ctx context.Context, pass *Pass) error
	// Capabilities says what the mesh can do.
	Capabilities() route.Capabilities
}

// Adapt makes an adapter of driver. mesh is a DNS label of at most 20
// characters that goes into names and marks, so it must never change.
func Adapt(mesh string, driver Driver) meshes.Adapter { return adapter{mesh, driver} }

type adapter struct {
	mesh   string
	driver Driver
}

func (a adapter) Capabilities() route.Capabilities { return a.driver.Capabilities() }

func (a adapter) Observe(ctx context.Context, target meshes.Target, want route.Route) (route.Report, error) {
	pass := NewPass(a.mesh, target)
	err := a.plan(ctx, pass, want)
	report := pass.Report
	if problem, ok := errors.AsType[Problem](err); ok {
		report.State, report.Problem, report.Detail = route.Differs, string(problem), ""
	} else if err != nil {
		return route.Report{}, err
	} else if writes := pass.queued(); len(writes) > 0 {
		report.State, report.Detail = route.Differs, writes[0].subject()+" "+writes[0].reason
		report.Adjusting = !slices.ContainsFunc(writes, func(w write) bool { return !w.adjusts })
	}
	return report, nil
}

func (a adapter) Release(ctx context.Context, target meshes.Target) error {
	pass := NewPass(a.mesh, target)
	if err := a.driver.Restore(ctx, pass); err != nil {
		return err
	}
	return pass.apply(ctx, Make, Switch, Break)
}

func (a adapter) plan(ctx context.Context, pass *Pass, want route.Route) error {
	if pass.Service == nil && !a.Capabilities().ServiceOptional {
		return Problemf("Deployment %s has no Service; create one that selects its pods", pass.Deployment.Name)
	}
	if !slices.ContainsFunc(want.Backends, func(backend route.Backend) bool { return !backend.Weight.IsZero() }) {
		return errors.New("the route gives every backend a weight of 0")
	}
	pass.listed, pass.pinned = !want.AtRest(), want.Backends[0].Weight.IsZero()
	err := a.driver.Plan(ctx, pass, want)
	return cmp.Or(pass.badOptions, err)
}

// Apply writes want or, if a part of it is refused, the weights without that
// part: nothing may keep traffic on lost pods. It returns the first error either way.
func (a adapter) Apply(ctx context.Context, target meshes.Target, want route.Route) error {
	whole := NewPass(a.mesh, target)
	err := a.plan(ctx, whole, want)
	planned := err == nil
	if planned {
		err = whole.apply(ctx, Make, Switch, Break)
	}
	if err == nil || apierrors.IsConflict(err) {
		return err
	}
	known := withoutNewBackends(want, whole.Report.Written)
	var reduced []route.Route
	if len(known.Backends) < len(want.Backends) {
		reduced = append(reduced, known)
	}
	// A fault that may pass must not take away a header route that is in effect.
	if !planned || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		reduced = append(reduced, withFewerRules(known)...)
	}
	writes := func(part route.Route, keepToDivided bool) bool {
		pass := NewPass(a.mesh, target)
		pass.KeepToDivided = keepToDivided
		if a.plan(ctx, pass, part) != nil {
			return false
		}
		if planned {
			// A route that took the whole of want would otherwise lose and regain its rules on every pass.
			pass.keepWritesLeftBy(whole)
		}
		return pass.apply(ctx, Make, Switch) == nil
	}
	for _, part := range reduced {
		if writes(part, false) {
			return err
		}
	}
	if _, problem := errors.AsType[Problem](err); problem {
		for _, part := range slices.Insert(reduced, 0, want) {
			if writes(part, true) {
				break
			}
		}
	}
	return err
}

// withoutNewBackends drops, from a pinned route, the idle backends that the mesh does not list yet.
func withoutNewBackends(want route.Route, written []route.Backend) route.Route {
	if len(want.Backends) == 0 || !want.Backends[0].Weight.IsZero() {
		return want
	}
	isNew := func(backend route.Backend) bool {
		return backend.Revision != route.AllPods && backend.Weight.IsZero() &&
			!slices.ContainsFunc(written, func(listed route.Backend) bool { return listed.Revision == backend.Revision })
	}
	if slices.ContainsFunc(want.Backends, func(backend route.Backend) bool { return backend.Revision == want.Canary && isNew(backend) }) {
		want.Canary, want.Headers, want.Mirrors = route.AllPods, nil, nil
	}
	want.Backends = slices.DeleteFunc(slices.Clone(want.Backends), isNew)
	return want
}

// withFewerRules returns want without its last mirror, without its last header
// route, and with none of either. Steps add one at a time, so the refused one is usually the last.
func withFewerRules(want route.Route) (reduced []route.Route) {
	with := func(headers, mirrors int) {
		part := want
		part.Headers, part.Mirrors = want.Headers[:headers], want.Mirrors[:mirrors]
		reduced = append(reduced, part)
	}
	headers, mirrors := len(want.Headers), len(want.Mirrors)
	if mirrors > 0 {
		with(headers, mirrors-1)
	}
	if headers > 0 {
		with(headers-1, mirrors)
	}
	if headers+mirrors > 1 {
		with(0, 0)
	}
	return reduced
}
