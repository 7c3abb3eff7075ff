package steer

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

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
