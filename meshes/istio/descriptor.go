package istio

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

const (
	meshName = "istio"
	apiGroup = "networking.istio.io"
	// maxRegexBytes is what istiod's webhook accepts.
	maxRegexBytes = 1024
)

// Descriptor describes the mesh.
func Descriptor() meshes.Descriptor {
	return meshes.Descriptor{
		Name:         meshName,
		New:          New,
		Capabilities: driver{}.Capabilities(),
		Options:      meshes.DefineOptions(optionsForm, "Chooses the VirtualServices and the DestinationRule.", meshes.FoundFromService),
		Steps:        meshes.StepLimits{Doc: "1,024 bytes in a regex.", CheckMatch: checkMatch},
		Subsets: func(stored route.Options) bool {
			options, err := route.OptionsOf[Options](stored, meshName)
			return err == nil && !options.Hosts
		},
		Rules: []rbacv1.PolicyRule{
			meshes.MayOwn(apiGroup, "virtualservices"),
			meshes.MayOwn(apiGroup, "destinationrules"),
			meshes.MayRead("networking.k8s.io", "ingresses"),
		},
		// To see what else a gateway serves.
		StepRules: []rbacv1.PolicyRule{meshes.MayRead(apiGroup, "virtualservices")},
		Writes:    writes(),
	}
}

// Options is a policy's field istio. Shifts store it, so its JSON form never changes.
type Options struct {
	VirtualServices []VirtualService `json:"virtualServices,omitempty"`
	DestinationRule string           `json:"destinationRule,omitempty"`
	// Hosts gives each revision a Service instead of a subset.
	Hosts bool `json:"hosts,omitempty"`
}

// VirtualService names one, and optionally which of its HTTP routes to shift.
type VirtualService struct {
	Name   string   `json:"name"`
	Routes []string `json:"routes,omitempty"`
}

var virtualServiceForm = form.Either(
	form.Convert(form.ObjectName, func(_ form.Value, name string) VirtualService { return VirtualService{Name: name} }),
	form.Object("virtual service", "", form.Table[VirtualService]{
		form.Define("name", form.ObjectName, func(s *VirtualService) *string { return &s.Name }, "A VirtualService in this namespace.").Require(),
		form.Define("routes", form.Set(form.Line, form.MaxListed), func(s *VirtualService) *[]string { return &s.Routes },
			"The names of the HTTP routes to shift.").Unset("all that lead to the Service"),
	}))

var optionsForm = form.Checked(form.Object("Istio options", "", form.Table[Options]{
	form.Define("virtualServices", form.List(virtualServiceForm, form.MaxListed), func(o *Options) *[]VirtualService { return &o.VirtualServices },
		"The VirtualServices to write.").Unset(meshes.FoundFromService),
	form.Define("destinationRule", form.ObjectName, func(o *Options) *string { return &o.DestinationRule },
		"The DestinationRule that gets a subset for each revision.").Unset(meshes.FoundFromService),
	form.Define("hosts", form.Boolean, func(o *Options) *bool { return &o.Hosts },
		"Give each revision a Service of its own instead of a subset.").Unset("`false`"),
}), func(v form.Value, o Options) {
	if o.Hosts && o.DestinationRule != "" {
		v.Field("destinationRule").Fail("holds subsets, which hosts: true does not use; remove one of the two")
	}
	seen := map[string]bool{}
	for _, service := range o.VirtualServices {
		if seen[service.Name] {
			v.Field("virtualServices").Fail("lists %s twice; give all of its routes in one item", service.Name)
		}
		seen[service.Name] = true
	}
})

func checkMatch(match v1alpha1.RequestMatch) error {
	tests := slices.Clone(match.Headers)
	if match.Method != nil {
		tests = append(tests, v1alpha1.HeaderMatch{Name: "the method", Value: *match.Method})
	}
	if match.Path != nil {
		tests = append(tests, v1alpha1.HeaderMatch{Name: "the path", Value: *match.Path})
	}
	for _, test := range tests {
		if length := len(test.Value.Value); test.Value.Kind == v1alpha1.MatchRegex && length > maxRegexBytes {
			return fmt.Errorf("takes a regex of up to %d bytes, and that for %s has %d; shorten it, or divide it among several routes", maxRegexBytes, test.Name, length)
		}
	}
	return nil
}
