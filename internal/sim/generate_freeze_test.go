package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// setupActions is how many actions of a story only set its delays.
const setupActions = 5

// withFreezes adds freezes to some stories, and --full to some undos. It has random numbers of its own.
func withFreezes(seed uint64, s story.Story) story.Story {
	d := dice{rand.New(rand.NewPCG(seed, 17))}
	for i, action := range s.Actions {
		if action.Verb == story.Undo && d.chance(30) {
			s.Actions[i].Word = "--full"
		}
	}
	if !d.chance(20) {
		return s
	}
	freeze, long := story.Action{Verb: story.Freeze}, story.Action{Verb: story.Wait, Span: time.Hour}
	first := slices.IndexFunc(s.Actions, func(a story.Action) bool { return a.Verb == story.Apply })
	for range 1 + d.IntN(3) {
		added := oneOf(d,
			[]story.Action{freeze},
			[]story.Action{freeze, long, {Verb: story.Unfreeze}},
			[]story.Action{{Verb: story.FreezeFor, Span: oneOf(d, time.Second, 30*time.Second, 20*time.Minute)}, d.wait()},
			[]story.Action{freeze, {Verb: story.Apply, Image: d.image()}, d.wait(), {Verb: story.LetThrough}, d.wait()},
			[]story.Action{{Verb: story.Finish}, freeze, {Verb: story.Undo, Image: "v1", Word: oneOf(d, "", "--full")}, d.wait()},
			[]story.Action{{Verb: story.FreezeReads, Word: "failing"}, d.wait(), {Verb: story.FreezeReads, Word: "working"}})
		at := first + d.IntN(len(s.Actions)-first)
		if added[0].Verb == story.Finish {
			// Only before the first fault is a rollout sure to end.
			if at = first + 1; s.Unmanaged || first > setupActions {
				continue
			}
		}
		s.Actions = slices.Insert(s.Actions, at, added...)
	}
	return s
}
