package planner

import (
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Pods is what a watch of the pods shows, often sooner than their ReplicaSets. The zero value is no watch.
type Pods struct {
	// Sets has an entry for each of the snapshot's ReplicaSets, while the watch is current.
	Sets []ReadyPods
	// UnknownUntil is for how long to wait for that. After it the ReplicaSets alone count.
	UnknownUntil time.Time
}

// ReadyPods is one ReplicaSet's.
type ReadyPods struct {
	// Since has the time at which each became ready.
	Since    []time.Time
	MinReady time.Duration
}

// NeedsPodWatch reports whether a lost pod could change a weight, or what an autoscaler's metrics mean.
func NeedsPodWatch(status *v1alpha1.ShiftStatus) bool {
	return len(status.Revisions) > 1 || status.Autoscaling != nil
}

// withPods lowers each ReplicaSet's available pods to what the watch shows.
//
// While that is unknown, no count that a weight follows may rise. A new leader would otherwise
// take a canary that has 4 pods left back to the 5 that its ReplicaSet still reports.
func withPods(sets []ReplicaSet, pods Pods, status *v1alpha1.ShiftStatus, clock *clock) []ReplicaSet {
	sets = slices.Clone(sets)
	for i := range sets {
		rs := &sets[i]
		if pods.Sets != nil {
			rs.Available = min(rs.Available, pods.Sets[i].available(clock))
		} else if was := status.Find(rs.Hash); was != nil && status.Route.Pinned && was.Available < rs.Available && !clock.reached(pods.UnknownUntil) {
			rs.Available = was.Available
		}
	}
	return sets
}

func (r ReadyPods) available(clock *clock) (count int32) {
	for _, since := range r.Since {
		// With no minReadySeconds, a node's clock that runs ahead must not matter.
		if r.MinReady == 0 || clock.reached(since.Add(r.MinReady)) {
			count++
		}
	}
	return count
}
