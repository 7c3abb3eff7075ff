package sim

import (
	"math/rand/v2"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// reapplied is the checker's ledger of the routes that a deploying tool has applied again.
type reapplied struct {
	// unpinned is set from our first write over such a route until we pin it, which was last at pinnedAt.
	unpinned bool
	pinnedAt time.Duration
}

// checkRelisting is told of each write of a route.
func (c *checker) checkRelisting(m *mesh, next route.Route) {
	r := &c.reapplied
	if len(c.w.meshes) == 0 || m != c.w.meshes[0] {
		return
	}
	// Before the first pin, the user's route sends requests where ours did.
	recorded := c.w.shift.status.Route
	r.unpinned = (r.unpinned || m.written().foreign && (recorded.Pinned || recorded.Relisting)) && !next.AtRest()
	if r.unpinned && next.Backends[0].Weight.IsZero() {
		r.unpinned, r.pinnedAt = false, c.w.now
	}
}

// checkSampleIsUndisturbed lets no sample look back to when the route was as its user wrote it.
func (c *checker) checkSampleIsUndisturbed(probe providers.Probe, result providers.ProbeResult) {
	from := c.w.time().Add(-probe.Check.Window)
	if result.Counted != nil {
		from = result.Counted.From
	} else if probe.Check.Counts() {
		return
	}
	// A lost Shift knows of no overwrite.
	if r := c.reapplied; !c.gates.shiftLost && (c.w.shift.status.Route.Relisting || r.pinnedAt > 0 && from.Sub(epoch) < r.pinnedAt) {
		c.w.fail("gates: check %s counts requests from when the route had been applied again", probe.Key.Check)
	}
}

// withDrift has some stories apply the route with each template, as Helm does, and others correct
// drift on a timer. It has random numbers of its own, so a seed's other actions stay the same.
func withDrift(seed uint64, actions []story.Action) (drifting []story.Action) {
	d := dice{rand.New(rand.NewPCG(seed, 16))}
	helm, timer, period := d.chance(10), d.chance(10), oneOf(d, 3*time.Second, 40*time.Second, time.Minute, 2*time.Minute)
	overwrite := story.Action{Verb: story.Overwrite}
	for _, action := range actions {
		switch {
		case helm && action.Verb == story.Apply:
			drifting = append(drifting, action, story.Action{Verb: story.Wait, Span: oneOf(d, 10*time.Millisecond, time.Second)}, overwrite)
		case timer && action.Verb == story.Wait:
			for range 1 + d.IntN(5) {
				drifting = append(drifting, story.Action{Verb: story.Wait, Span: period}, overwrite)
			}
			drifting = append(drifting, action)
		default:
			drifting = append(drifting, action)
		}
	}
	return drifting
}
