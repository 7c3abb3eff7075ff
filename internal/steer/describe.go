package steer

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// DescribeStep writes a step much as the policy does.
func DescribeStep(step v1alpha1.Step) string {
	switch scale := step.SetCanaryScale; {
	case step.SetWeight != nil:
		return "setWeight " + step.SetWeight.String()
	case step.Pause != nil && step.Pause.Duration != nil:
		return "pause " + Span(step.Pause.Duration.Duration)
	case step.Pause != nil:
		return "pause until promoted"
	case scale != nil && scale.Replicas != nil:
		return "setCanaryScale " + Count(int(*scale.Replicas), "pod")
	case scale != nil && scale.Weight != nil:
		return "setCanaryScale " + scale.Weight.String()
	case scale != nil:
		return "setCanaryScale to match the weight"
	case step.SetHeaderRoute != nil:
		return describeRoute("setHeaderRoute", step.SetHeaderRoute.Name, len(step.SetHeaderRoute.Match))
	case step.SetMirrorRoute != nil:
		return describeRoute("setMirrorRoute", step.SetMirrorRoute.Name, len(step.SetMirrorRoute.Match))
	case step.Analysis != nil:
		return "analysis " + strings.Join(step.Analysis.Checks, ", ")
	}
	return "finishing"
}

func describeRoute(kind, name string, matches int) string {
	if matches == 0 {
		return kind + " " + name + " removed"
	}
	return kind + " " + name
}

// Span writes a duration as kubectl writes ages.
func Span(d time.Duration) string { return duration.HumanDuration(max(d, 0)) }

// Count writes "1 pod" or "2 pods".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// CapDescriptions explain an actual weight below the set weight.
var CapDescriptions = map[v1alpha1.CapReason]string{
	v1alpha1.CapPods:        "capped by available pods",
	v1alpha1.CapTargets:     "capped by healthy targets",
	v1alpha1.CapCanaryScale: "capped by setCanaryScale",
	v1alpha1.CapRoute:       "the route is not ready for more",
	v1alpha1.CapFrozen:      "held by a freeze",
	v1alpha1.CapPaused:      "held by a pause order",
}

// Progress says in a line how far the rollout has come, and what it waits for.
func (s State) Progress() string {
	status := s.Status()
	text := string(status.Phase)
	if status.Wait != nil {
		text = status.Wait.Message
	}
	if !s.Running() {
		return text
	}
	return fmt.Sprintf("step %s, set %s, actual %s: %s", status.Summary.Step, status.Summary.SetWeight, status.Summary.ActualWeight, text)
}
