package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/plimsoll-dev/plimsoll/meshes/internal/rules"
	"github.com/plimsoll-dev/plimsoll/meshes/internal/tree"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// The starts of controller names.
const (
	traefik = "traefik.io/"
	istio   = "istio.io/"
	linkerd = "linkerd.io/"
)

const (
	accepted     = string(gatewayv1.RouteConditionAccepted)
	resolvedRefs = string(gatewayv1.RouteConditionResolvedRefs)
)

// parentID names what a route is attached to.
type parentID struct {
	kind gatewayv1.Kind
	client.ObjectKey
}

func (p parentID) String() string  { return string(p.kind) + " " + p.ObjectKey.String() }
func (p parentID) isService() bool { return p.kind == "Service" }
func (p parentID) isGateway() bool { return p.kind == "Gateway" }

// parent is one of a route's parentRefs, with what the route's status says of it.
type parent struct {
	parentID
	section gatewayv1.SectionName
	port    gatewayv1.PortNumber
	// statuses has one entry for each controller that serves it.
	statuses []gatewayv1.RouteParentStatus
}

func readParent(ref gatewayv1.ParentReference, namespace string) parent {
	key := client.ObjectKey{Namespace: string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(namespace))), Name: string(ref.Name)}
	return parent{parentID: parentID{ptr.Deref(ref.Kind, "Gateway"), key}, section: ptr.Deref(ref.SectionName, ""), port: ptr.Deref(ref.Port, 0)}
}

// parents leaves out the statuses of parents that the route no longer has, since nobody updates those.
func parents(route *unstructured.Unstructured) (all []parent) {
	statuses := tree.As[gatewayv1.RouteStatus](tree.Child(route.Object, "status")).Parents
	for _, ref := range tree.As[gatewayv1.CommonRouteSpec](tree.Spec(route)).ParentRefs {
		p := readParent(ref, route.GetNamespace())
		for _, status := range statuses {
			// Not every controller repeats the section.
			about := readParent(status.ParentRef, route.GetNamespace())
			if about.parentID == p.parentID && (about.section == "" || p.section == "" || about.section == p.section) {
				p.statuses = append(p.statuses, status)
			}
		}
		all = append(all, p)
	}
	return all
}

func (p parent) servedBy(controller gatewayv1.GatewayController) bool {
	return slices.ContainsFunc(p.statuses, func(s gatewayv1.RouteParentStatus) bool {
		return strings.HasPrefix(string(s.ControllerName), string(controller))
	})
}

// isCloudLoadBalancer reports whether AWS or Google serves the parent. They balance by zone,
// and give a pod its readiness gates only if they know its backend when it is created.
func (p parent) isCloudLoadBalancer() bool {
	return slices.ContainsFunc([]gatewayv1.GatewayController{"gateway.k8s.aws/", "application-networking.k8s.aws/", "networking.gke.io/"}, p.servedBy)
}

// acceptedIs reports whether some controller's Accepted condition has this status.
func (p parent) acceptedIs(status metav1.ConditionStatus) bool {
	return slices.ContainsFunc(p.statuses, func(s gatewayv1.RouteParentStatus) bool {
		return meta.IsStatusConditionPresentAndEqual(s.Conditions, accepted, status)
	})
}

// readStatus says which controller has yet to see the route as it is now, and why some parent does not serve it. Either may be "".
func readStatus(route *unstructured.Unstructured) (behind, fault string) {
	all, name := parents(route), kit.Describe(route)
	if len(all) == 0 {
		return "", name + " has no parentRefs, so it carries no traffic; attach it to a Gateway or a Service"
	}
	for _, p := range all {
		for _, status := range p.statuses {
			for _, c := range status.Conditions {
				if c.Type != accepted && c.Type != resolvedRefs {
					continue
				}
				// Linkerd never sets observedGeneration, so a missing one does not count.
				if behind == "" && c.ObservedGeneration > 0 && c.ObservedGeneration < route.GetGeneration() {
					behind = fmt.Sprintf("%s has not yet seen the latest change to %s", status.ControllerName, name)
				}
				if fault == "" && c.Status == metav1.ConditionFalse {
					fault = strings.TrimSpace(fmt.Sprintf("%s reports %s=False on %s: %s %s", status.ControllerName, c.Type, name, c.Reason, c.Message))
				}
			}
		}
		if fault == "" && !p.acceptedIs(metav1.ConditionTrue) {
			fault = fmt.Sprintf("no controller has accepted %s for %s; if this lasts, check that the parent exists and that its gateway or mesh is running", name, p.parentID)
		}
	}
	return behind, fault
}

var linkerdFilters = []string{"RequestHeaderModifier", "ResponseHeaderModifier", "RequestRedirect"}

// ignoredByLinkerd says why Linkerd does not obey a route that it has accepted, or "".
func ignoredByLinkerd(ctx context.Context, pass *kit.Pass, editor *rules.Editor) string {
	name := kit.Describe(editor.Object())
	for _, p := range parents(editor.Object()) {
		if !p.isService() || !p.servedBy(linkerd) {
			continue
		}
		for i, rule := range tree.List(editor.Spec, ruleList) {
			for _, filter := range tree.List(rule, "filters") {
				if kind := tree.Text(filter, "type"); !slices.Contains(linkerdFilters, kind) {
					return fmt.Sprintf("Linkerd ignores all of %s, because spec.rules[%d] has a filter of type %s; remove that filter", name, i, kind)
				}
			}
		}
		if p.Namespace != pass.Deployment.Namespace {
			continue
		}
		// Not an error, which would keep the weights from being written.
		switch profile, err := rules.ServiceProfile(ctx, pass, p.Name); {
		case err != nil:
			return fmt.Sprintf("cannot tell whether a ServiceProfile overrides %s: %v", name, err)
		case profile != nil && overridesRoutes(profile):
			return fmt.Sprintf("Linkerd ignores %s while %s has routes or dstOverrides; move them to the route and delete the profile", name, kit.Describe(profile))
		}
	}
	return ""
}

func overridesRoutes(profile *unstructured.Unstructured) bool {
	spec := tree.Spec(profile)
	return len(tree.List(spec, "routes")) > 0 || slices.ContainsFunc(tree.List(spec, "dstOverrides"), func(override tree.Node) bool {
		weight, err := resource.ParseQuantity(fmt.Sprint(override["weight"]))
		return err == nil && !weight.IsZero()
	})
}
