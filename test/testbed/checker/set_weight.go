package checker

import (
	"maps"
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/observe"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// setWeights is all that the checker takes from the Shift: what the steps have asked for since the route was last at rest.
type setWeights struct {
	// stable is the revision that the route led to then.
	stable string
	// highest has each later revision's highest set weight.
	highest map[string]float64
	// since is the write that started the first of their attempts.
	since uint64
}

func (s setWeights) after(status *v1alpha1.ShiftStatus, version uint64) setWeights {
	rollout := &status.Rollout
	switch {
	case len(status.Revisions) <= 1:
		return setWeights{}
	case rollout.Outcome != "":
		return s
	case s.highest == nil:
		s = setWeights{stable: status.Stable, highest: map[string]float64{}, since: version}
	}
	s.highest = maps.Clone(s.highest)
	s.highest[rollout.Revision] = max(s.highest[rollout.Revision], rollout.SetWeight.Float())
	return s
}

// withinSetWeights reports whether the route from before a rollout gives no new revision more than its set weight.
// Pods that stable has lost still count, since the promise does not hold for a stable revision that cannot carry its share.
func withinSetWeights(h History, destination routes.Destination, serving []observe.Revision) bool {
	asked, backend := h.Last().asked, observe.BackendOf(destination)
	pinned := h.Since(asked.since).From(Entry.Pinned)
	if slices.ContainsFunc(pinned, func(m Entry) bool { return len(m.Route.Destinations) > 0 && !m.Pinned() }) {
		return false
	}
	var pods int
	for _, r := range serving {
		pods += max(r.Ready, r.Desired)
	}
	return !slices.ContainsFunc(serving, func(r observe.Revision) bool {
		return strings.Contains(backend, r.Hash) || r.Hash != asked.stable && float64(r.Ready)/float64(pods) > asked.highest[r.Hash]+rounding
	})
}
