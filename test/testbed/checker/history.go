package checker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/test/testbed/observe"
)

// An Entry is the state after one write.
type Entry struct {
	observe.State
	Version uint64
	// The write happened between Earliest and Latest, and reached us at Seen.
	Earliest, Latest, Seen time.Time
	// Rerouted is set if the write was to a route or a Service.
	Rerouted bool
	asked    setWeights
}

// A History is every state in the order of the writes. It starts with the state
// in which the Checker found the Deployment, and ends with the present.
type History []Entry

// Last returns the newest entry.
func (h History) Last() Entry { return h[len(h)-1] }

// From returns the history from the first entry that matches; nil if none does.
func (h History) From(match func(Entry) bool) History {
	if i := slices.IndexFunc(h, match); i >= 0 {
		return h[i:]
	}
	return nil
}

// Since returns the history from the state that held at a version.
func (h History) Since(version uint64) History {
	for len(h) > 1 && h[1].Version <= version {
		h = h[1:]
	}
	return h
}

// Weights lists the percentages that an image went through.
func (h History) Weights(image string) []float64 {
	return trace(h, func(m Entry) float64 { return m.Of(image).Percent() })
}

// Sizes lists the spec.replicas that an image went through.
func (h History) Sizes(image string) []int {
	return trace(h, func(m Entry) int { return m.Of(image).Desired })
}

// PeakPods is the most pods that existed at once.
func (h History) PeakPods() int {
	return slices.Max(trace(h, func(m Entry) int { return m.Total().Pods }))
}

func trace[T comparable](h History, value func(Entry) T) []T {
	values := make([]T, len(h))
	for i, m := range h {
		values[i] = value(m)
	}
	return slices.Compact(values)
}

// Between returns the shortest and the longest time that can have passed from a to b.
func Between(a, b Entry) (atLeast, atMost time.Duration) {
	return b.Earliest.Sub(a.Latest), b.Latest.Sub(a.Earliest)
}

// certainlyWithin returns the entries that held less than d before the last write.
func (h History) certainlyWithin(d time.Duration) History {
	return h.back(func(next Entry) bool { _, atMost := Between(next, h.Last()); return atMost < d })
}

// possiblyWithin also returns those for which that is in doubt.
func (h History) possiblyWithin(d time.Duration) History {
	return h.back(func(next Entry) bool { atLeast, _ := Between(next, h.Last()); return atLeast < d })
}

// back starts from the last two entries, and goes on while the write that ended
// an entry is recent.
func (h History) back(recent func(next Entry) bool) History {
	i := max(0, len(h)-2)
	for i > 0 && recent(h[i]) {
		i--
	}
	return h[i:]
}

// String prints one line for each change in pods or weights.
func (h History) String() string {
	var out strings.Builder
	previous := "none"
	for _, m := range h {
		line := m.String()
		if m.Pinned() {
			line += " (pinned)"
		}
		if line != previous {
			fmt.Fprintf(&out, "%s  #%d  R=%d  %s\n", m.Seen.Format("15:04:05.000"), m.Version, m.Replicas, line)
		}
		previous = line
	}
	return out.String()
}
