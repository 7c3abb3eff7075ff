package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/internal/tree"
)

const meshName, apiGroup = "gateway", "gateway.networking.k8s.io"

// Descriptor describes the mesh.
func Descriptor() meshes.Descriptor {
	return meshes.Descriptor{
		Name:         meshName,
		New:          New,
		Capabilities: driver{}.Capabilities(),
		Options:      meshes.DefineOptions(optionsForm, "Chooses the HTTPRoutes and GRPCRoutes.", meshes.FoundFromService),
		Steps: meshes.StepLimits{
			Doc: "16 headers in a match, 4,096 characters in a header's value and 1,024 in a path, and 15 routes at once. " +
				"No regex for a path, and only exact methods.",
			CheckMatch: checkMatch,
			MaxOpen:    maxRules - 1, // One rule is the user's own.
		},
		NeedsRoute: true,
		Rules: []rbacv1.PolicyRule{
			meshes.MayEdit(apiGroup, "httproutes"),
			meshes.MayEdit(apiGroup, "grpcroutes"),
			meshes.MayRead(apiGroup, "gateways"),
			meshes.MayOwn(apiGroup, "backendtlspolicies"),
			meshes.MayRead("networking.k8s.io", "ingresses"),
			meshes.MayRead("linkerd.io", "serviceprofiles"),
		},
		// To see what a gateway supports, and what else it serves.
		StepRules: []rbacv1.PolicyRule{
			meshes.MayRead(apiGroup, "gatewayclasses"),
			meshes.MayRead(apiGroup, "gateways"),
			meshes.MayRead(apiGroup, "httproutes"),
			meshes.MayRead(apiGroup, "grpcroutes"),
		},
		Writes: []meshes.Written{writesTo("HTTPRoute"), writesTo("GRPCRoute")},
	}
}

// Options is a policy's field gateway. Shifts store it, so its JSON form never changes.
type Options struct {
	HTTPRoutes []string `json:"httpRoutes,omitempty"`
	GRPCRoutes []string `json:"grpcRoutes,omitempty"`
}

var optionsForm = form.Object("Gateway API options", "", form.Table[Options]{
	form.Define("httpRoutes", form.ObjectNames, func(o *Options) *[]string { return &o.HTTPRoutes },
		"The HTTPRoutes to write.").Unset(meshes.FoundFromService),
	form.Define("grpcRoutes", form.ObjectNames, func(o *Options) *[]string { return &o.GRPCRoutes },
		"The GRPCRoutes to write.").Unset(meshes.FoundFromService),
})

func checkMatch(match v1alpha1.RequestMatch) error {
	names := map[string]bool{}
	for _, tested := range match.Headers {
		names[strings.ToLower(tested.Name)] = true
		if written := utf8.RuneCountInString(tree.Text(headerNode(tested.Name, anchored(tested.Value)), "value")); written > maxHeaderValue {
			return fmt.Errorf("takes a value of up to %d characters, and that for %s has %d once it is escaped and anchored; shorten it", maxHeaderValue, tested.Name, written)
		}
	}
	switch method, path := match.Method, match.Path; {
	case len(names) > maxHeaders:
		return fmt.Errorf("tests up to %d headers in one match, and this has %d; test fewer", maxHeaders, len(names))
	case method != nil && (method.Kind != v1alpha1.MatchExact || !slices.Contains(methods, strings.ToUpper(method.Value))):
		return errors.New("matches a method only exactly; give each match one of " + form.Alternatives(methods))
	case path == nil:
	case path.Kind == v1alpha1.MatchRegex:
		return errors.New("cannot rank a regex for the path against the route's own rules; use exact or prefix")
	case len(path.Value) > maxPath:
		return fmt.Errorf("takes a path of up to %d characters, and this has %d; use a shorter prefix", maxPath, len(path.Value))
	case !plainPath.MatchString(path.Value) || unclearPath.MatchString(path.Value):
		return fmt.Errorf("cannot match the path %.60q; start it with /, escape it as in a URL, and leave out any query, //, . or .. segment and %%2F", path.Value)
	}
	return nil
}
