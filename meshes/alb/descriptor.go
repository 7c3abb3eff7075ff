package alb

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/internal/ingresses"
)

const meshName = "alb"

// Descriptor describes the mesh.
func Descriptor() meshes.Descriptor {
	var options Options
	return meshes.Descriptor{
		Name:         meshName,
		New:          func() meshes.Adapter { return New(options) },
		Flags:        options.BindFlags,
		Capabilities: driver{}.Capabilities(),
		Options:      meshes.DefineOptions(optionsForm, "Chooses the Ingresses.", meshes.FoundFromService),
		Steps:        meshes.StepLimits{Doc: "5 headers in a match, 40 characters in a header's name and 128 in its value.", CheckMatch: checkMatch},
		NeedsRoute:   true,
		Rules: []rbacv1.PolicyRule{
			meshes.MayEdit(networkingv1.GroupName, "ingresses"),
			meshes.MayRead("elbv2.k8s.aws", "targetgroupbindings"),
			meshes.MayRead("eks.amazonaws.com", "targetgroupbindings"),
		},
		Writes:    writes(),
		IndexKeys: actionKeys,
	}
}

// PolicyOptions is a policy's field alb. Shifts store it, so its JSON form never changes.
type PolicyOptions struct {
	Ingresses []string `json:"ingresses,omitempty"`
	// StickinessSeconds keeps a client on one target group. 0 leaves the user's setting.
	StickinessSeconds int32 `json:"stickinessSeconds,omitempty"`
}

var stickinessForm = form.Convert(form.Duration, func(v form.Value, d time.Duration) int32 {
	if d%time.Second != 0 || d > maxStickinessSeconds*time.Second {
		v.Want("whole seconds, up to ALB's limit of 604800 (7 days)")
	}
	return int32(d / time.Second)
})

var optionsForm = form.Object("ALB options", "", form.Table[PolicyOptions]{
	form.Define("ingresses", form.ObjectNames, func(o *PolicyOptions) *[]string { return &o.Ingresses },
		"The Ingresses to write.").Unset(meshes.FoundFromService),
	form.Define("stickinessSeconds", stickinessForm, func(o *PolicyOptions) *int32 { return &o.StickinessSeconds },
		"How long a client stays with one revision.").Unset("the Ingress's own setting"),
})

func checkMatch(match v1alpha1.RequestMatch) error {
	if len(match.Headers) > maxComparisons {
		return fmt.Errorf("makes up to %d comparisons in a rule, its host and path included, and this has %d headers; test fewer", maxComparisons, len(match.Headers))
	}
	for _, header := range match.Headers {
		if len(header.Name) > maxHeaderName || strings.Contains(header.Name, "*") || strings.EqualFold(header.Name, "host") {
			return fmt.Errorf("cannot test the header %s; choose one other than Host, of up to %d characters and without *", header.Name, maxHeaderName)
		}
		if written := utf8.RuneCountInString(headerConfigOf(header).value()); written > maxHeaderValue {
			return fmt.Errorf("takes a value of up to %d characters, and that for %s has %d once it is escaped and anchored; shorten it", maxHeaderValue, header.Name, written)
		}
	}
	return nil
}

// serviceInAction parses no JSON, so that a broken action is still found and reported.
var serviceInAction = regexp.MustCompile(`(?i)serviceName\W+([\w-]+)`)

// actionKeys returns the Services in an Ingress's actions. An action of ours also gives its name as
// far as ownInfix, which is all that leads to the Deployment once the annotations have been overwritten.
func actionKeys(object client.Object) (keys []string) {
	ingress, is := object.(*networkingv1.Ingress)
	if !is {
		return nil
	}
	for _, backend := range ingresses.Backends(ingress) {
		for i := range backend.Name {
			if strings.HasPrefix(backend.Name[i:], ownInfix) {
				keys = append(keys, backend.Name[:i+len(ownInfix)])
			}
		}
		for _, match := range serviceInAction.FindAllStringSubmatch(ingress.Annotations[actionPrefix+backend.Name], -1) {
			keys = append(keys, match[1])
		}
	}
	return keys
}
