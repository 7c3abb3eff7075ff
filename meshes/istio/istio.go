// Package istio splits traffic with VirtualServices. It tells revisions apart by
// subsets of a DestinationRule or, where those would fail a client, by a Service each.
package istio

import (
	"context"
	"errors"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"

	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/internal/rules"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

const httpList = "http"

var (
	virtualServiceKind  = istiov1.SchemeGroupVersion.WithKind("VirtualService")
	destinationRuleKind = istiov1.SchemeGroupVersion.WithKind("DestinationRule")

	inherit = kit.Inherit{Prefixes: []string{"networking.istio.io/", "istio.io/use-waypoint"}}
)

// New returns the adapter.
func New() meshes.Adapter { return kit.Adapt(meshName, driver{}) }

type driver struct{}

func (driver) Capabilities() route.Capabilities {
	return route.Capabilities{Headers: true, Mirrors: true}
}

func (driver) Plan(ctx context.Context, pass *kit.Pass, want route.Route) error {
	routes, installed, err := readVirtualServices(ctx, pass)
	if err != nil {
		return err
	}
	if !installed {
		return kit.Problem("the cluster does not serve VirtualService " + istiov1.SchemeGroupVersion.String() + "; install Istio 1.22 or later")
	}
	err = routes.choose()
	pass.Report.Written, pass.Report.Joining = rules.Written(want, routes.all()), rules.Joining(routes.all())
	if kit.Headless(pass.Service) {
		return kit.Problemf("Service %s is headless, so its clients choose a pod before Istio can; give it a cluster IP", pass.Service.Name)
	}
	if err != nil {
		return err
	}
	for _, editor := range routes.users {
		editor.ReportUncontrolled(namesField)
		for _, rule := range editor.Rules {
			if rule.Shifted {
				pass.AskToIgnore("ignore /spec/" + rule.List + " of " + kit.Describe(editor.Object()))
			}
		}
	}
	backends, err := readBackends(ctx, pass, kit.Revisions(want))
	if err != nil {
		return err
	}
	if !want.AtRest() {
		return planRollout(ctx, routes, backends, want)
	}
	backends.all.release(pass)
	return errors.Join(routes.save(), pass.Backends(ctx, nil, inherit))
}

// planRollout divides the chosen routes, and gives each revision a subset or a Service.
func planRollout(ctx context.Context, routes *virtualServices, backends *backends, want route.Route) error {
	pass := routes.pass
	if err := routes.coverSidecars(ctx); err != nil {
		return err
	}
	needed, wait, err := backends.needServices(ctx, routes)
	if err != nil {
		return err
	}
	add := backends.addSubsets
	if wait > 0 {
		routes.keepWithin(ruleExport(backends.general))
	} else if needed {
		routes.byService, add = true, backends.addServices
	}
	if backends.usersSubsets, err = routes.divide(ctx, want); err != nil {
		return err
	}
	pass.Report.SharesByPods = backends.sharesByPods()
	if err := add(ctx); err != nil {
		return err
	}
	if err := routes.save(); err != nil {
		return err
	}
	if wait == 0 {
		backends.releaseUnused(needed)
		return nil
	}
	// The Services wait for a pass that has nothing else to write. If they are refused, the weights can then still move.
	if pass.HasWrites() {
		return nil
	}
	pass.Report.State, pass.Report.Recheck = route.Pending, wait
	pass.Report.Detail = "the proxies are learning of the revisions' Services, which will replace the subsets"
	return backends.addServices(ctx)
}

func (driver) Restore(ctx context.Context, pass *kit.Pass) error {
	routes, _, err := readVirtualServices(ctx, pass)
	if err != nil {
		return err
	}
	if err := routes.save(); err != nil || pass.KeepBackends {
		return err
	}
	all, err := readDestinationRules(ctx, pass)
	if err != nil {
		return err
	}
	all.release(pass)
	return pass.Backends(ctx, nil, inherit)
}
