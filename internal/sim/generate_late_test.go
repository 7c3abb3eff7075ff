package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// withLateReplicaSets has some stories lose pods while the ReplicaSet controller is behind. It has random numbers of its own.
func withLateReplicaSets(seed uint64, actions []story.Action) []story.Action {
	d := dice{rand.New(rand.NewPCG(seed, 18))}
	if !d.chance(15) {
		return actions
	}
	late := []story.Action{{Verb: story.SetsLate, Span: oneOf(d, time.Second, 10*time.Second, time.Minute)}}
	if image := d.image(); d.chance(60) {
		late = append(late, story.Action{Verb: story.Break, Image: image, Count: oneOf[int32](d, 1, 2, 9)},
			oneOf(d, d.wait(), d.controllerFault()), d.wait(), story.Action{Verb: story.Recover, Image: image})
	}
	return slices.Insert(actions, d.IntN(len(actions)), late...)
}
