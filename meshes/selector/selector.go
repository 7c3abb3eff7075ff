// Package selector writes the selectors of users' Services. For blue-green it adds
// pod-template-hash: [New] switches the user's Service, and [NewPreview] keeps one
// more on the revision under test. [NewServices] looks after all the rest.
package selector

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/plimsoll-dev/plimsoll/internal/serviceinfo"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/weights"
)

const activeName = "selector"

// New returns the adapter that sends all of a Service's traffic to one revision.
func New() meshes.Adapter { return kit.Adapt(activeName, active{}) }

type active struct{}

func (active) Capabilities() route.Capabilities {
	return route.Capabilities{AllOrNothing: true, NoBackends: true}
}

func (active) Plan(ctx context.Context, pass *kit.Pass, want route.Route) error {
	pinned := pass.Service.Spec.Selector[kit.LabelRevision]
	if mark, _ := kit.ReadMark[original](pass, pass.Service); mark.Leftover(pass) || narrowedTo(pass, pass.Service) != "" {
		pinned = route.AllPods
	}
	pass.Report.Written = kit.Written([]kit.Share{{Revision: pinned, Weight: 1}})

	revision, err := serving(want)
	if err != nil {
		return err
	}
	if revision != route.AllPods && !wasPinned(pass, pass.Service) {
		if err := pass.RequireAlone(ctx); err != nil {
			return err
		}
	}
	if want.Canary != route.AllPods && revision == want.Canary && revision != pinned {
		if err := pass.RequireSelected(); err != nil {
			return err
		}
	}
	if err := pin(ctx, pass, pass.Service, revision); err != nil {
		return err
	}
	return restoreAllBut(ctx, pass, pass.Service.Name)
}

func (active) Restore(ctx context.Context, pass *kit.Pass) error { return restoreAllBut(ctx, pass) }

func serving(want route.Route) (revision string, err error) {
	for _, backend := range want.Backends {
		if backend.Weight == weights.Whole {
			return backend.Revision, nil
		}
	}
	return "", kit.Problem("a Service's selector cannot divide traffic between revisions; set mesh, or use weights of 0 and 100 only")
}

// pin narrows a user's Service to one revision, or widens it again for AllPods.
func pin(ctx context.Context, pass *kit.Pass, current *corev1.Service, revision string) error {
	if other := pass.OtherMarker(current); other != "" {
		return kit.Problemf("Service %s is pinned to a revision of Deployment %s; give each Deployment a Service of its own", current.Name, other)
	}
	w, err := newWidener(ctx, pass)
	if err != nil {
		return err
	}
	pass.AskToIgnore("ignore /spec/selector of Service " + current.Name)
	if revision == route.AllPods {
		_, err := w.widen(ctx, pass, current)
		return err
	}
	if len(current.Spec.Selector) == 0 {
		return kit.Problemf("Service %s has no selector; give it one that selects the pods of Deployment %s", current.Name, pass.Deployment.Name)
	}
	written := asWritten(pass, current)
	service := fitOne(written, revision, pass.Deployment, w.templates)
	changed := difference(written, service)
	service.Spec.Selector[kit.LabelRevision] = revision
	if err := kit.SetMark(pass, service, changed); err != nil {
		return err
	}
	if len(changed.Ports) > 0 {
		pass.AskToIgnore("ignore /spec/ports of Service " + current.Name)
	}
	if wasPinned(pass, current) || current.Name == pass.Service.Name {
		pass.Patch(kit.Switch, current, service)
	} else {
		// A Service that joins in mid-rollout has overwritten nothing.
		pass.Adjust(kit.Switch, current, service)
	}
	return nil
}

// wasPinned reports whether this adapter has pinned service, even if that has since been overwritten.
func wasPinned(pass *kit.Pass, service *corev1.Service) bool {
	mark, _ := kit.ReadMark[original](pass, service)
	return pass.Marked(service) && !mark.Original.Unpinned
}

// restoreAllBut gives back the marked Services that are not chosen. One that
// is written for an aborted template is left as stable's pods need it.
func restoreAllBut(ctx context.Context, pass *kit.Pass, chosen ...string) error {
	marked, err := pass.MarkedServices(ctx)
	marked = slices.DeleteFunc(marked, func(service *corev1.Service) bool { return slices.Contains(chosen, service.Name) })
	if len(marked) == 0 {
		return err
	}
	templates, err := serviceinfo.ReadTemplates(ctx, pass.Target)
	if err != nil {
		return err
	}
	for _, current := range marked {
		service := asWritten(pass, current)
		if stable := templates.Stable(); stable != "" && !deleted(pass.Deployment) && !serviceinfo.OptsOut(current) {
			service = fitOne(service, stable, pass.Deployment, templates)
		}
		pass.Patch(kit.Switch, current, service)
	}
	return nil
}
