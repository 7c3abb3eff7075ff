package sim

import (
	"math/rand/v2"
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// checkRequired is told of a promotion. It goes by the cluster's layer as it is now, whatever became of the entry.
func (c *checker) checkRequired(rollout *v1alpha1.Rollout) {
	if c.gates.excused {
		return
	}
	for _, check := range c.w.entry.Cluster.Impose(&policy.Policy{}, false).Checks {
		if !c.w.entry.NoService || check.Builtin == "" {
			c.requireSamples(v1alpha1.BackgroundStep, check.Name, check.Count)
		}
	}
	if len(rollout.Required) > 0 && c.demand() == 0 {
		c.w.fail("gates: %s is promoted past its required checks with no pod", rollout.Revision)
	}
}

// withRequiredCheck has the cluster require a check from some point on, and perhaps lift that later.
func withRequiredCheck(seed uint64, s story.Story) story.Story {
	d := dice{rand.New(rand.NewPCG(seed, 11))}
	if !d.chance(15) {
		return s
	}
	check := oneOf(d, "{job: audit, count: 2, interval: 20s}", "{builtin: successRate, flavor: istio, min: 99%, count: 1, window: 20s}")
	at := oneOf(d, 0, 0, d.IntN(len(s.Actions)))
	s.Actions = slices.Insert(s.Actions, at, story.Action{Verb: story.Cluster, Text: "{required: audit, checks: {audit: " + check + "}}"})
	if d.chance(15) {
		s.Actions = slices.Insert(s.Actions, at+1+d.IntN(len(s.Actions)-at-1), story.Action{Verb: story.Cluster, Text: "{}"})
	}
	return s
}
