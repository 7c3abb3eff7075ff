package istio

import (
	"context"
	"slices"

	networking "istio.io/api/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/plimsoll-dev/plimsoll/meshes/internal/rules"
	"github.com/plimsoll-dev/plimsoll/meshes/internal/tree"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// virtualServices are those of the namespace that may concern the Deployment.
type virtualServices struct {
	syntax
	// ours are those that we generated in an earlier pass.
	users, ours []*rules.Editor
	// generated is the one that we need now, or nil.
	generated *rules.Editor
}

func readVirtualServices(ctx context.Context, pass *kit.Pass) (v *virtualServices, installed bool, err error) {
	names := []string{generatedName(pass)}
	for _, named := range kit.OptionsOf[Options](pass).VirtualServices {
		names = append(names, named.Name)
	}
	objects, installed, err := pass.Find(ctx, virtualServiceKind, names...)
	v = &virtualServices{syntax: syntax{pass: pass}}
	for _, object := range objects {
		if pass.Owns(object) {
			v.ours = append(v.ours, v.edit(object))
		} else {
			v.users = append(v.users, v.edit(object))
		}
	}
	return v, installed, err
}

func (v *virtualServices) edit(object *unstructured.Unstructured) *rules.Editor {
	return rules.Edit(v.pass, &v.syntax, object, httpList, "tcp", "tls")
}

func (v *virtualServices) all() []*rules.Editor { return slices.Concat(v.users, v.ours) }

// chosen returns those to divide.
func (v *virtualServices) chosen() []*rules.Editor {
	if v.generated == nil {
		return rules.Shifted(v.users)
	}
	return append(rules.Shifted(v.users), v.generated)
}

// coverSidecars generates a VirtualService if the user's bind only gateways. Callers in the mesh would otherwise reach every revision.
func (v *virtualServices) coverSidecars(ctx context.Context) error {
	elsewhere, err := v.pass.FindElsewhere(ctx, virtualServiceKind)
	if err != nil {
		return err
	}
	rules.ReportBypasses(ctx, v.pass)
	covered := slices.ContainsFunc(v.users, func(e *rules.Editor) bool { return takesHost(v.pass, virtualServiceOf(e.Object())) })
	for _, object := range elsewhere {
		other := virtualServiceOf(object)
		covered = covered || takesHost(v.pass, other) && routeExport(other) == nil
		if slices.ContainsFunc(destinationsOf(&other.Spec), func(to *networking.Destination) bool { return namesService(v.pass, other.Namespace, to.GetHost()) }) {
			rules.ReportElsewhere(v.pass, object)
		}
	}
	if v.pass.KeepToDivided && len(v.ours) == 0 || !v.pass.KeepToDivided && covered && len(v.chosen()) > 0 {
		return nil
	}
	return v.generate()
}

// generate makes a VirtualService that routes as Istio does with none. Each
// port gets an HTTP and a TCP route, and Istio picks by the port's protocol.
func (v *virtualServices) generate() error {
	service := v.pass.Service
	spec := &networking.VirtualService{Hosts: []string{service.Name}}
	for _, port := range service.Spec.Ports {
		if number := uint32(port.Port); port.Protocol == corev1.ProtocolTCP || port.Protocol == "" {
			to := &networking.Destination{Host: service.Name, Port: &networking.PortSelector{Number: number}}
			spec.Http = append(spec.Http, &networking.HTTPRoute{Match: []*requestMatch{{Port: number}}, Route: []*networking.HTTPRouteDestination{{Destination: to}}})
			spec.Tcp = append(spec.Tcp, &networking.TCPRoute{Match: []*networking.L4MatchAttributes{{Port: number}}, Route: []*networking.RouteDestination{{Destination: to}}})
		}
	}
	if len(spec.Http) == 0 {
		return kit.Problemf("Service %s has no TCP port, and Istio routes nothing else; add one or use mesh: none", service.Name)
	}
	object := tree.New(virtualServiceKind, generatedName(v.pass), encode(spec))
	object.SetNamespace(service.Namespace)
	v.generated = v.edit(object)
	v.generated.Shift(rules.Every)
	return nil
}

// keepWithin keeps subsets out of the routes of proxies that are not given them, and would fail every request.
// A route that is divided already stays so, since its weights must be free to move.
func (v *virtualServices) keepWithin(subsets namespaces) {
	v.users = slices.DeleteFunc(v.users, func(e *rules.Editor) bool {
		return e.Shifted() && !e.WasDivided() && exportedBeyond(v.pass, e, subsets)
	})
	if v.generated != nil && exportedBeyond(v.pass, v.generated, subsets) {
		v.generated.Spec["exportTo"] = encode(&networking.VirtualService{ExportTo: subsets})["exportTo"]
	}
}

// divide divides the chosen routes and adds the steps' routes. It returns the
// user's subsets that those routes lead to, with "" for none.
func (v *virtualServices) divide(ctx context.Context, want route.Route) (subsets []string, err error) {
	headers, mirrors := rules.Steps(want)
	anySteps, anyHTTP := len(headers)+len(mirrors) > 0, false
	for _, editor := range v.chosen() {
		var httpRoutes []tree.Node
		for _, rule := range editor.Rules {
			if rule.Shifted {
				divided, err := editor.Divide(rule, want)
				if err != nil {
					return nil, err
				}
				subsets = append(subsets, destinationOf(divided.Original).Subset)
				if rule.List == httpList && anySteps {
					added, err := stepRoutes(ctx, v.pass, editor, rule, divided, want)
					if err != nil { // A failed read is a Problem too, so that the weights are still written.
						return nil, kit.Problemf("cannot add header or mirror routes to %s: %v", kit.Describe(editor.Object()), err)
					}
					httpRoutes, anyHTTP = append(httpRoutes, added...), true
				}
			}
			if rule.List == httpList {
				httpRoutes = append(httpRoutes, rule.Node)
			}
		}
		if len(httpRoutes) > 0 {
			tree.SetList(editor.Spec, httpList, httpRoutes)
		}
	}
	if anySteps && !anyHTTP {
		return nil, kit.Problem("header and mirror steps need an HTTP route, and only TCP or TLS routes lead to the Service; remove those steps")
	}
	slices.Sort(subsets)
	return slices.Compact(subsets), nil
}

// save queues the writes to the user's VirtualServices, and creates, updates or deletes ours.
func (v *virtualServices) save() error {
	for _, editor := range v.users {
		if !v.byService {
			// An apply would remove the subsets too, and proxies may hear of that first.
			v.pass.Exclusive(editor.Object())
		}
	}
	if err := rules.Save(v.users); err != nil {
		return err
	}
	if v.generated == nil {
		for _, editor := range v.ours {
			v.pass.DeleteRoute(editor.Object())
		}
		return nil
	}
	var current *unstructured.Unstructured
	if editor := rules.Named(v.all(), v.generated.GetName()); editor != nil {
		current = editor.Object()
	}
	wanted, err := v.generated.Finish()
	if err == nil {
		_, err = rules.Ensure(v.pass, kit.Switch, current, wanted)
	}
	return err
}

func destinationsOf(spec *networking.VirtualService) []*networking.Destination {
	return slices.Concat(destinationsIn(spec.Http), destinationsIn(spec.Tcp), destinationsIn(spec.Tls))
}

func destinationsIn[R interface{ GetRoute() []W }, W interface {
	GetDestination() *networking.Destination
}](routes []R) (all []*networking.Destination) {
	for _, route := range routes {
		for _, weighted := range route.GetRoute() {
			all = append(all, weighted.GetDestination())
		}
	}
	return all
}
