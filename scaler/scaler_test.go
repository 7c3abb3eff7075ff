package scaler

import (
	"errors"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/plimsoll-dev/plimsoll/weights"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "3000")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// serving is a revision whose weight has drained to what it is now.
func serving(role weights.Role, available, size int32, percent int64) Revision {
	return Revision{Role: role, Size: size, Pods: size, Available: available, Weight: weights.Percent(percent), Peak: weights.Percent(percent)}
}

func sizes(decisions []Decision) (list []int32) {
	for _, d := range decisions {
		list = append(list, d.Size)
	}
	return list
}

func TestRouted(t *testing.T) {
	const stable, canary, outgoing = weights.Stable, weights.Canary, weights.Outgoing
	draining := serving(stable, 8, 8, 50)
	draining.Peak = weights.Percent(75)
	warm := serving(outgoing, 10, 10, 0)
	warm.Keep = true
	half := weights.Percent(50)
	for name, c := range map[string]struct {
		rules Routed
		want  []int32
	}{
		"stable keeps its pods until the old weight has drained": {
			Routed{Demand: 10, SetWeight: half, CanaryPods: 5, DynamicStable: true, Revisions: []Revision{draining, serving(canary, 5, 5, 50)}}, []int32{8, 5},
		},
		"stable regrows when the canary loses pods": {
			Routed{Demand: 10, SetWeight: half, CanaryPods: 5, DynamicStable: true, Revisions: []Revision{serving(stable, 5, 5, 83), serving(canary, 1, 5, 17)}}, []int32{9, 5},
		},
		"stable grows first when the weight is lowered": {
			Routed{Demand: 10, SetWeight: weights.Percent(20), CanaryPods: 2, DynamicStable: true, Revisions: []Revision{serving(stable, 5, 5, 50), serving(canary, 5, 5, 50)}}, []int32{8, 5},
		},
		"the canary grows while stable is dead": {
			Routed{Demand: 10, SetWeight: weights.Percent(1), CanaryPods: 1, Revisions: []Revision{serving(stable, 0, 10, 0), serving(canary, 1, 1, 100)}}, []int32{10, 10},
		},
		"warm pods yield to maxSurge": {
			Routed{Demand: 10, SetWeight: half, CanaryPods: 5, DynamicStable: true, Surge: 3, Revisions: []Revision{serving(stable, 10, 10, 100), serving(canary, 0, 0, 0), warm}}, []int32{10, 0, 0},
		},
		"rounding may cost one more pod": {
			Routed{Demand: 3, SetWeight: weights.Percent(5), CanaryPods: 1, DynamicStable: true, Surge: 1, Revisions: []Revision{serving(stable, 2, 2, 66), serving(canary, 1, 1, 5), serving(outgoing, 1, 1, 29)}}, []int32{3, 1, 1},
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, sizes(c.rules.Decide())) })
	}
}

func anyRevisions(t *rapid.T, demand int32) (revisions []Revision) {
	for _, role := range []weights.Role{weights.Stable, weights.Canary, weights.Outgoing, weights.Outgoing}[:rapid.IntRange(1, 4).Draw(t, "revisions")] {
		size := rapid.Int32Range(0, demand+2).Draw(t, "size")
		r := serving(role, rapid.Int32Range(0, size).Draw(t, "available"), size, rapid.Int64Range(0, 100).Draw(t, "weight"))
		r.Peak = r.Weight.Max(weights.Percent(rapid.Int64Range(0, 100).Draw(t, "peak")))
		r.Keep, r.Frozen = rapid.Bool().Draw(t, "keep"), rapid.Bool().Draw(t, "frozen")
		revisions = append(revisions, r)
	}
	return revisions
}

func TestRoutedKeepsTheFloorAndTheBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Routed{
			Demand: rapid.Int32Range(0, 10_000).Draw(t, "demand"), SetWeight: weights.Percent(rapid.Int64Range(0, 100).Draw(t, "set")),
			DynamicStable: rapid.Bool().Draw(t, "dynamic"), MinPods: rapid.Int32Range(0, 3).Draw(t, "minPods"), Moving: rapid.Bool().Draw(t, "moving"),
		}
		if s.DynamicStable {
			s.Surge = rapid.Int32Range(0, s.Demand).Draw(t, "surge")
		}
		s.CanaryPods, s.Revisions = s.CanaryFor(PodsFor(s.Demand, s.SetWeight)), anyRevisions(t, s.Demand)
		var total int32
		grew := false
		for i, size := range sizes(s.Decide()) {
			r := s.Revisions[i]
			require.GreaterOrEqual(t, int64(size), min(int64(r.Size), r.Peak.Ceil(int64(s.Demand))), "below the floor")
			if r.Frozen || r.Role == weights.Outgoing || s.Demand == 0 {
				require.LessOrEqual(t, size, min(r.Size, s.Demand*r.Size))
			} else if r.Role == weights.Stable && !s.DynamicStable {
				require.Equal(t, s.Demand, size)
			}
			total, grew = total+max(size, r.Size), grew || size > r.Size
		}
		if rounding := int32(len(s.Revisions)) - 1; s.Surge > 0 && grew {
			require.LessOrEqual(t, total, s.Demand+s.Surge+rounding)
		}
	})
}

// Whatever state it starts in, and even if old pods never start, moving with no mesh reaches the step within its budget.
func TestRollingReachesTheStepWithinTheBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Rolling{Demand: rapid.Int32Range(0, 10_000).Draw(t, "demand"), SetWeight: weights.Percent(rapid.Int64Range(0, 100).Draw(t, "set"))}
		// A budget in proportion keeps the number of moves small.
		budget := s.Demand/20 + rapid.Int32Range(1, 3).Draw(t, "budget")
		s.Surge = rapid.Int32Range(0, budget).Draw(t, "surge")
		s.Unavailable, s.CanaryPods = budget-s.Surge, s.CanaryFor()
		if s.Revisions = anyRevisions(t, s.Demand); len(s.Revisions) == 1 {
			s.Revisions = append(s.Revisions, Revision{Role: weights.Canary})
		}
		stableStarts := rapid.Bool().Draw(t, "stableStarts")
		for range 100 {
			moveOnce(t, &s, stableStarts)
		}
		require.GreaterOrEqual(t, s.Revisions[1].Available, s.CanaryPods)
		if stableStarts || s.SetWeight == weights.Whole {
			for _, r := range s.Revisions[2:] {
				require.Zero(t, r.Size)
			}
		}
		if s.SetWeight == weights.Whole {
			require.Equal(t, []int32{0, s.Demand}, []int32{s.Revisions[0].Size, s.Revisions[1].Size})
		}
	})
}

func moveOnce(t *rapid.T, s *Rolling, stableStarts bool) {
	var total, before, after int32
	grew := false
	for i, d := range s.Decide() {
		r := &s.Revisions[i]
		total, grew = total+max(d.Size, r.Size), grew || d.Size > r.Size
		before, after = before+r.Available, after+min(r.Available, d.Size)
		r.Size, r.Pods, r.Available, r.Frozen = d.Size, d.Size, min(r.Available, d.Size), false
		if r.Role == weights.Canary || r.Role == weights.Stable && stableStarts {
			r.Available = r.Size
		}
	}
	if grew && total > s.Demand+s.Surge || after < min(before, s.Demand-s.Unavailable) {
		t.Fatalf("%d pods, %d available: out of budget", total, after)
	}
}

func TestRollingLeavesStableAPodUntilTheEnd(t *testing.T) {
	assert.EqualValues(t, 1, Rolling{Demand: 2, SetWeight: weights.Percent(99), Surge: 1}.CanaryFor())
	assert.EqualValues(t, 1, Rolling{Demand: 1, SetWeight: weights.Percent(10), Surge: 1}.CanaryFor())
	assert.EqualValues(t, 0, Rolling{Demand: 1, SetWeight: weights.Percent(10), Unavailable: 1}.CanaryFor())
}

func TestPodsBeside(t *testing.T) {
	for _, c := range []struct {
		stable, demand, wanted, want int32
		percent                      int64
	}{
		{stable: 10, demand: 10, percent: 10, wanted: 1, want: 1},
		{stable: 9, demand: 9, percent: 10, wanted: 1, want: 1},
		{stable: 8, demand: 8, percent: 10, wanted: 1, want: 0},
		{stable: 8, demand: 10, percent: 10, wanted: 1, want: 0},
		{stable: 10, demand: 10, percent: 20, wanted: 10, want: 2},
		{stable: 10, demand: 10, percent: 0, wanted: 1, want: 0},
		{stable: 10, demand: 10, percent: 100, wanted: 10, want: 10},
		{stable: 0, demand: 10, percent: 90, wanted: 9, want: 0},
	} {
		assert.Equal(t, c.want, PodsBeside(c.stable, c.demand, weights.Percent(c.percent), c.wanted), "%+v", c)
	}
}
