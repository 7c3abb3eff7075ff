package planner

import (
	"reflect"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// mostDrains bounds a backend's list of draining claims.
const mostDrains = 8

func drainEverything() []v1alpha1.Drain { return []v1alpha1.Drain{{Claim: weights.Whole}} }

// runDrains starts the clocks that a confirmation starts, and drops the claims that have drained.
func runDrains(drains []v1alpha1.Drain, confirmed bool, period time.Duration, clock *clock) (left []v1alpha1.Drain) {
	for _, drain := range drains {
		if confirmed {
			drain.Since = clock.keepOrStart(drain.Since)
		}
		if !clock.elapsed(drain.Since, period) {
			left = append(left, drain)
		}
	}
	return left
}

// withClaim returns the backend with a new claim, keeping the old one as a drain if it was higher.
func withClaim(backend v1alpha1.Backend, claim weights.Fraction) v1alpha1.Backend {
	if claim == backend.Claim {
		return backend
	}
	var drains []v1alpha1.Drain
	for _, drain := range backend.Draining {
		if claim.Less(drain.Claim) {
			drains = append(drains, drain)
		}
	}
	switch {
	case backend.Claim.Less(claim):
	case len(drains) < mostDrains:
		drains = append(drains, v1alpha1.Drain{Claim: backend.Claim})
	default:
		// The next higher claim stands in for it, and drains afresh.
		drains[len(drains)-1].Since = nil
	}
	return v1alpha1.Backend{ListedAt: backend.ListedAt, Claim: claim, Draining: drains}
}

// peak returns the highest claim that may still be in effect.
func peak(backend *v1alpha1.Backend) (highest weights.Fraction) {
	if backend == nil {
		return highest
	}
	highest = backend.Claim
	for _, drain := range backend.Draining {
		highest = highest.Max(drain.Claim)
	}
	return highest
}

// onlyEarlyDrainsEnded reports whether next is not worth a write.
//
// A weight that falls in several moves leaves a drain for each, and whoever reads
// the status drops those that have ended. So while a later drain still runs, whose
// end will be written, the end of an earlier one is no news.
func onlyEarlyDrainsEnded(stored, next *v1alpha1.ShiftStatus, drain time.Duration, clock *clock) bool {
	if stored.Wait == nil || next.Wait == nil || stored.Wait.Message != next.Wait.Message {
		return false
	}
	running := false
	age := func(backend v1alpha1.Backend) *v1alpha1.Backend {
		backend.Draining = runDrains(backend.Draining, false, drain, clock)
		running = running || slices.ContainsFunc(backend.Draining, func(d v1alpha1.Drain) bool { return d.Since != nil })
		return &backend
	}
	aged := *stored
	aged.Route.AllPods, aged.Revisions = *age(stored.Route.AllPods), slices.Clone(stored.Revisions)
	for i, revision := range aged.Revisions {
		if revision.Backend != nil {
			aged.Revisions[i].Backend = age(*revision.Backend)
		}
	}
	return running && reflect.DeepEqual(&aged, next)
}
