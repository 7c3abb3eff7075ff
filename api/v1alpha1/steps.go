package v1alpha1

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/plimsoll-dev/plimsoll/weights"
)

// Step is one step of a rollout. Exactly one field is set.
type Step struct {
	SetWeight      *weights.Fraction `json:"setWeight,omitempty"`
	Pause          *Pause            `json:"pause,omitempty"`
	SetCanaryScale *CanaryScale      `json:"setCanaryScale,omitempty"`
	SetHeaderRoute *HeaderRoute      `json:"setHeaderRoute,omitempty"`
	SetMirrorRoute *MirrorRoute      `json:"setMirrorRoute,omitempty"`
	Analysis       *Analysis         `json:"analysis,omitempty"`
}

// String writes the step much as the policy does.
func (s Step) String() string {
	route := func(kind, name string, matches int) string {
		if matches == 0 {
			return kind + " " + name + " removed"
		}
		return kind + " " + name
	}
	switch scale := s.SetCanaryScale; {
	case s.SetWeight != nil:
		return "setWeight " + s.SetWeight.String()
	case s.Pause != nil && s.Pause.Duration != nil:
		return "pause " + duration.HumanDuration(max(s.Pause.Duration.Duration, 0))
	case s.Pause != nil:
		return "pause until promoted"
	case scale != nil && scale.Replicas != nil && *scale.Replicas == 1:
		return "setCanaryScale 1 pod"
	case scale != nil && scale.Replicas != nil:
		return fmt.Sprintf("setCanaryScale %d pods", *scale.Replicas)
	case scale != nil && scale.Weight != nil:
		return "setCanaryScale " + scale.Weight.String()
	case scale != nil:
		return "setCanaryScale to match the weight"
	case s.SetHeaderRoute != nil:
		return route("setHeaderRoute", s.SetHeaderRoute.Name, len(s.SetHeaderRoute.Match))
	case s.SetMirrorRoute != nil:
		return route("setMirrorRoute", s.SetMirrorRoute.Name, len(s.SetMirrorRoute.Match))
	case s.Analysis != nil:
		return "analysis " + strings.Join(s.Analysis.Checks, ", ")
	}
	return "finishing"
}

// Pause waits for Duration, or without one for a person.
type Pause struct {
	Duration *metav1.Duration `json:"duration,omitempty"`
}

// CanaryScale sizes the canary apart from its weight. With neither field set
// the canary follows its weight again.
type CanaryScale struct {
	Replicas *int32 `json:"replicas,omitempty"`
	// Weight is a share of the Deployment's replicas.
	Weight *weights.Fraction `json:"weight,omitempty"`
}

// HeaderRoute sends requests that have all of Match to the canary. An empty
// Match removes the route of that name.
type HeaderRoute struct {
	Name  string        `json:"name"`
	Match []HeaderMatch `json:"match,omitempty"`
}

// MirrorRoute copies requests that fit any of Match to the canary. An empty
// Match removes the route of that name.
type MirrorRoute struct {
	Name string `json:"name"`
	// Share is the part of the matching requests that is copied.
	Share weights.Fraction `json:"share"`
	Match []RequestMatch   `json:"match,omitempty"`
}

// HeaderMatch tests one header.
type HeaderMatch struct {
	Name  string      `json:"name"`
	Value StringMatch `json:"value"`
}

// RequestMatch fits a request that passes all of its tests; with none, every request.
type RequestMatch struct {
	Method  *StringMatch  `json:"method,omitempty"`
	Path    *StringMatch  `json:"path,omitempty"`
	Headers []HeaderMatch `json:"headers,omitempty"`
}

// MatchKind says how a StringMatch compares.
//
// +kubebuilder:validation:Enum=exact;prefix;regex
type MatchKind string

// The ways to compare.
const (
	MatchExact  MatchKind = "exact"
	MatchPrefix MatchKind = "prefix"
	MatchRegex  MatchKind = "regex"
)

// StringMatch tests a string.
type StringMatch struct {
	Kind  MatchKind `json:"kind"`
	Value string    `json:"value"`
}

// Analysis waits until every check named has passed.
type Analysis struct {
	Checks []string `json:"checks"`
}
