// Package gateway splits traffic with Gateway API's HTTPRoute and GRPCRoute,
// whose parent may be a Gateway or, as on Linkerd, a Service.
package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/internal/rules"
	"github.com/plimsoll-dev/plimsoll/meshes/internal/tree"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

const (
	httpRoute = "HTTPRoute"
	grpcRoute = "GRPCRoute"
	ruleList  = "rules"
)

var (
	version    = schema.GroupVersion(gatewayv1.GroupVersion)
	routeKinds = []string{httpRoute, grpcRoute}
	inherit    = kit.Inherit{Prefixes: []string{
		"config.linkerd.io/", "balancer.linkerd.io/", "networking.istio.io/", "cloud.google.com/app-protocols",
	}}
)

// New returns the adapter.
func New() meshes.Adapter { return kit.Adapt(meshName, driver{}) }

type driver struct{}

func (driver) Capabilities() route.Capabilities {
	return route.Capabilities{MaxBackends: maxBackends, Headers: true, Mirrors: true}
}

func (driver) Plan(ctx context.Context, pass *kit.Pass, want route.Route) error {
	routes, installed, err := read(ctx, pass)
	if err != nil {
		return err
	}
	if !installed {
		return kit.Problem("the cluster does not serve HTTPRoute " + version.String() + "; install the Gateway API CRDs")
	}
	err = choose(pass, routes)
	pass.Report.Written, pass.Report.Joining = rules.Written(want, routes), rules.Joining(routes)
	if err != nil {
		return err
	}
	var names []string
	for _, editor := range routes {
		_, field := named(kit.OptionsOf[Options](pass), editor.Object().GetKind())
		editor.ReportUncontrolled(field)
		if editor.Shifted() {
			names = append(names, kit.Describe(editor.Object()))
		}
	}
	pass.AskToIgnore("ignore /spec/rules of " + strings.Join(names, ", "))
	pass.Report.SharesByPods = kit.SharesByPods(pass.Service)
	for _, editor := range rules.Shifted(routes) {
		if slices.ContainsFunc(parents(editor.Object()), parent.isCloudLoadBalancer) {
			pass.Report.SharesByPods = false
		}
		isParent := func(p parent) bool { return p.isService() && p.ObjectKey == client.ObjectKeyFromObject(pass.Service) }
		if kit.Headless(pass.Service) && slices.ContainsFunc(parents(editor.Object()), isParent) {
			return kit.Problemf("Service %s is headless, so it cannot be the parent of %s; give it a cluster IP", pass.Service.Name, kit.Describe(editor.Object()))
		}
		reportEffect(ctx, pass, editor, want)
	}
	if !want.AtRest() {
		rules.ReportBypasses(ctx, pass)
		reportElsewhere(ctx, pass)
		if err := divide(ctx, pass, routes, want); err != nil {
			return err
		}
	}
	if err := planBackends(ctx, pass, kit.Revisions(want)); err != nil {
		return err
	}
	return rules.Save(routes)
}

// reportElsewhere names the routes of other namespaces that are served and lead to the Service.
func reportElsewhere(ctx context.Context, pass *kit.Pass) {
	leads := func(rule tree.Node) bool {
		return slices.ContainsFunc(tree.List(rule, "backendRefs"), func(ref tree.Node) bool {
			return ref["namespace"] != nil && syntax{pass}.Service(ref) == pass.Service.Name
		})
	}
	for _, kind := range routeKinds {
		found, _ := pass.FindElsewhere(ctx, version.WithKind(kind)) // The weights do not depend on it.
		for _, object := range found {
			if _, fault := readStatus(object); fault == "" && slices.ContainsFunc(tree.List(tree.Spec(object), ruleList), leads) {
				rules.ReportElsewhere(pass, object)
			}
		}
	}
}

// reportEffect says what keeps a route from being in effect.
func reportEffect(ctx context.Context, pass *kit.Pass, editor *rules.Editor, want route.Route) {
	wait, fault := readStatus(editor.Object())
	if wait != "" {
		fault = "" // It is about an older form of the route.
	}
	if fault = cmp.Or(ignoredByLinkerd(ctx, pass, editor), fault); fault != "" {
		pass.Report.Advice = append(pass.Report.Advice, fault)
	}
	// Between rollouts the route is as the user wrote it, so we don't wait for its faults to be fixed.
	if !want.AtRest() {
		wait = cmp.Or(fault, wait)
	}
	if wait != "" {
		pass.Report.State, pass.Report.Detail = route.Pending, wait
	}
}

func (driver) Restore(ctx context.Context, pass *kit.Pass) error {
	routes, _, err := read(ctx, pass)
	if err != nil {
		return err
	}
	if err := rules.Save(routes); err != nil {
		return err
	}
	return planBackends(ctx, pass, nil)
}

func named(options Options, kind string) (names []string, field string) {
	if kind == grpcRoute {
		return options.GRPCRoutes, "gateway.grpcRoutes"
	}
	return options.HTTPRoutes, "gateway.httpRoutes"
}

func read(ctx context.Context, pass *kit.Pass) (routes []*rules.Editor, installed bool, err error) {
	for _, kind := range routeKinds {
		names, _ := named(kit.OptionsOf[Options](pass), kind)
		found, served, err := pass.Find(ctx, version.WithKind(kind), names...)
		if err != nil {
			return nil, false, err
		}
		installed = installed || served
		for _, object := range found {
			routes = append(routes, rules.Edit(pass, syntax{pass}, object, ruleList))
		}
	}
	return routes, installed, nil
}

// choose shifts the routes that the policy names or, if it names none, all that lead to the Service.
func choose(pass *kit.Pass, routes []*rules.Editor) error {
	if pass.KeepToDivided {
		return rules.ShiftDivided(routes)
	}
	for _, kind := range routeKinds {
		names, field := named(kit.OptionsOf[Options](pass), kind)
		for _, name := range names {
			i := slices.IndexFunc(routes, func(e *rules.Editor) bool { return e.Object().GetKind() == kind && e.Object().GetName() == name })
			switch {
			case i < 0:
				return kit.Problemf("%s %s does not exist; create it or correct %s", kind, name, field)
			case !routes[i].Leads():
				return kit.Problemf("%s %s sends no traffic to Service %s; add it to a rule's backendRefs or correct %s", kind, name, pass.Service.Name, field)
			}
			routes[i].Shift(rules.Every)
		}
	}
	if slices.ContainsFunc(routes, (*rules.Editor).Shifted) {
		return nil
	}
	if !slices.ContainsFunc(routes, (*rules.Editor).Leads) {
		return kit.Problemf("no HTTPRoute or GRPCRoute in namespace %s sends traffic to Service %s; create one with that Service in a rule's backendRefs", pass.Service.Namespace, pass.Service.Name)
	}
	for _, editor := range routes {
		editor.Shift(rules.Every)
	}
	return nil
}
