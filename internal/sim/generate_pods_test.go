package sim

import (
	"math/rand/v2"
	"slices"

	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// withPodSettings adds restart annotations, ConfigMaps that go missing and the roles' metadata to some stories.
// It has random numbers of its own.
func withPodSettings(seed uint64, s story.Story) story.Story {
	d := dice{rand.New(rand.NewPCG(seed, 160))}
	insert := func(actions ...story.Action) {
		s.Actions = slices.Insert(s.Actions, d.IntN(len(s.Actions)), actions...)
	}
	if d.chance(10) {
		s.Policy += "canaryMetadata: {labels: {role: canary}}\n" + oneOf(d, "", "stableMetadata: {labels: {role: stable}}\n")
	}
	if d.chance(15) {
		for range 1 + d.IntN(3) {
			insert(story.Action{Verb: story.Annotate}, d.wait())
		}
	}
	if d.chance(10) {
		image := oneOf(d, "v1", "v1", "v2")
		for range 1 + d.IntN(2) {
			insert(story.Action{Verb: story.ConfigMap, Image: image, Word: oneOf(d, "deleted", "deleted", "unreadable", "present")})
		}
		// After an abort, only a person can bring it back.
		for i, action := range slices.Backward(slices.Clone(s.Actions)) {
			if action.Verb == story.Finish {
				s.Actions = slices.Insert(s.Actions, i, story.Action{Verb: story.ConfigMap, Image: image, Word: "present"})
			}
		}
	}
	return s
}
