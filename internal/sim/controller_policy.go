package sim

import (
	"cmp"
	"slices"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

func (c *controller) choosePolicy() planner.PolicyState {
	entry, status := c.w.entry, c.cache.shift.status
	c.lastGood = planner.Recall(c.lastGood, entry, status, c.cache.isMarked())
	if status.Policy != "" && c.lastGood.Policy == nil {
		c.w.fail("safe to kill: the stored policy cannot be read")
	}
	var service string
	if meant := cmp.Or(entry.Policy, c.lastGood.Policy); meant != nil && !entry.NoService {
		service = cmp.Or(meant.Service, c.lastGood.Service, "web")
	}
	return planner.ChoosePolicy(entry, service, c.lastGood, status)
}

// observeMeshes takes up the policy in force. It fails if a route that the plan needs cannot be read.
func (c *controller) observeMeshes() error {
	w, s := c.w, &c.snapshot
	inForce := s.Policy.InForce
	if s.Idle {
		return nil
	}
	if inForce == nil {
		for _, m := range w.installed {
			s.Meshes = append(s.Meshes, m.unread())
		}
		return nil
	}
	w.enforce(inForce)
	if w.meshes = w.meshesFor(inForce); s.Policy.Rerouted {
		for _, m := range w.meshesFor(c.lastGood.Policy) {
			s.OldMeshes = append(s.OldMeshes, m.unread())
		}
	}
	for _, m := range w.installed {
		marked := !m.written().AtRest() || m.written().viaRestBackend
		switch {
		case !marked || s.Policy.Rerouted || slices.Contains(w.meshes, m):
		case planner.MayDrive(m.unread(), inForce, s.Status) && planner.MustDrive(m.observe(w, s.AskedRoute()), s.Status):
			w.meshes = append(w.meshes, m)
		default:
			s.OldMeshes = append(s.OldMeshes, m.unread())
		}
	}
	for _, m := range w.meshes {
		if s.Meshes = append(s.Meshes, m.observe(w, s.AskedRoute())); m.unreadable && planner.NeedsRoute(s.Deployment, s.Status) {
			return errFault
		}
	}
	return nil
}

// enforce makes p the policy in force.
func (w *world) enforce(p *policy.Policy) {
	if p == w.policy {
		return
	}
	w.policy = p
	for _, m := range w.installed {
		m.aims = p.Strategy == policy.BlueGreen
		m.keepUpWith(p, w.now)
	}
}

func (w *world) meshesFor(p *policy.Policy) (driven []*mesh) {
	for _, m := range w.installed {
		if slices.Contains(p.Meshes, m.name) || m.name == selector && len(p.Meshes) == 0 && p.Routed() {
			driven = append(driven, m)
		}
	}
	return driven
}
