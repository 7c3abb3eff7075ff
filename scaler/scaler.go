// Package scaler decides how many pods each revision should have. It does no I/O.
//
// Sizes follow the goal, weights follow pods, and shrinking follows confirmed
// weights. There is no cycle, so there is no deadlock.
package scaler

import (
	"math"
	"sort"

	"github.com/plimsoll-dev/plimsoll/weights"
)

// Revision is one ReplicaSet as the scaler sees it.
type Revision struct {
	Role weights.Role
	// Size is the ReplicaSet's spec.replicas.
	Size int32
	// Pods counts the pods that exist, which trails Size.
	Pods int32
	// Uncounted means that Pods predates the last change of Size, and so may be too low.
	Uncounted bool
	// Available counts the pods that can take traffic, at most Size.
	Available int32
	// Weight is the actual weight.
	Weight weights.Fraction
	// Peak is the highest weight that may still be in effect.
	Peak weights.Fraction
	// Keep holds an outgoing revision at its size while a delay runs.
	Keep bool
	// Frozen forbids growth for now.
	Frozen bool
	// Spare asks for pods beyond the goal, so that as many can be evicted.
	Spare int32
}

// Decision is what one revision should do.
type Decision struct {
	Size int32
	// Evictable counts the available pods that it could lose without harm.
	Evictable int32
}

// PodsFor returns the pods that carry a share of the demand. It rounds up,
// because a spare pod is cheaper than dropped requests.
func PodsFor(demand int32, share weights.Fraction) int32 {
	return int32(min(share.Ceil(int64(max(demand, 0))), math.MaxInt32))
}

// PodsBeside returns how many of the canary pods wanted may join stable's, when every
// pod gets the same share of the requests and the canary must get at most its weight.
//
// With 10 replicas, 1 pod is 1 of 11 and so within 10%. Only the 9 pods that stable
// needs for its own share are counted on, because it may lose the others unnoticed.
func PodsBeside(stable, demand int32, weight weights.Fraction, wanted int32) int32 {
	beside := int64(min(stable, PodsFor(demand, weight.Rest())))
	tooMany := func(i int) bool { return weight.Less(weights.Ratio(int64(i)+1, beside+int64(i)+1)) }
	return int32(sort.Search(int(wanted), tooMany)) //nolint:gosec // It is at most wanted.
}

// Floor returns the fewest pods that r may keep.
//
// A mesh accepts a weight before its proxies obey it. With 10 replicas and
// stable going from 75% to 50%, shrinking to 5 at once would load each pod 1.5
// times, so stable keeps 8 until the 75% has drained. The floor never makes
// anything grow.
func Floor(demand int32, r Revision) int32 { return min(r.Size, PodsFor(demand, r.Peak)) }

// occupied counts pods against maxSurge: a shrink frees room only once it has
// happened, and an unknown number leaves none.
func occupied(revisions []Revision) (pods int64) {
	for _, r := range revisions {
		if r.Uncounted {
			return math.MaxInt64 / 2
		}
		pods += int64(max(r.Size, r.Pods))
	}
	return pods
}

// find returns the index of the revision with that role, or -1.
func find(revisions []Revision, role weights.Role) int {
	for i, r := range revisions {
		if r.Role == role {
			return i
		}
	}
	return -1
}

// take returns as much of wanted as the pool holds, and removes it from the pool.
func take(pool *int64, wanted int32) int32 {
	taken := max(0, min(*pool, int64(wanted)))
	*pool -= taken
	return int32(taken)
}

func add(a, b int32) int32 { return int32(min(int64(a)+int64(b), math.MaxInt32)) }
