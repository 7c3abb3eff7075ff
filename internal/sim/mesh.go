package sim

import (
	"reflect"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/providers/job"
	"github.com/plimsoll-dev/plimsoll/providers/prometheus"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// mesh models a route object and the proxies that follow it late.
type mesh struct {
	name policy.Mesh
	// balancer makes it an ALB: it confirms, counts healthy targets and has few backends.
	balancer bool
	// aims means that the route leads to Route.Canary even with no header route.
	aims bool
	// restBackend is SMI's own backend for all pods, while it exists.
	restBackend *listing
	// refusing means that it can make no new backend.
	refusing bool
	// refusingRoutes means that it takes no write at all, and refusingRules none with a header route or mirror.
	refusingRoutes, refusingRules bool
	unreadable                    bool

	confirmLag, proxyLag, registerLag time.Duration

	// versions holds every route that some proxy may still follow, oldest first. The last is the object.
	versions []version
	// listed is when each backend was first written.
	listed []listing
	// targets is what the balancer last reported.
	targets []route.Targets
}

type version struct {
	route.Route
	foreign bool
	// viaRestBackend means that it reaches all pods through SMI's backend, not the user's Service.
	viaRestBackend bool
	// From obeyedAt on, no proxy follows an earlier version.
	confirmedAt, obeyedAt time.Duration
}

type listing struct {
	revision      string
	at, settledAt time.Duration
}

const balancerBackends = 5

// selector stands for the Service's own selector, which switches blue-green with no mesh.
const selector policy.Mesh = "selector"

// parser reads stories, whose meshes are the model's.
var parser = policy.NewParser(policy.Plugins{Meshes: []meshes.Descriptor{
	{Name: "smi"},
	{Name: "istio", Capabilities: route.Capabilities{Headers: true, Mirrors: true}},
	{Name: "alb", Capabilities: route.Capabilities{Headers: true}},
	{Name: "gateway", Capabilities: route.Capabilities{Headers: true, Mirrors: true}},
}, Providers: []providers.Descriptor{prometheus.Descriptor(), job.Descriptor()}})

// installMeshes returns the model's meshes, and a plain one for any other that p names.
func installMeshes(p *policy.Policy) (meshes []*mesh) {
	for _, name := range append([]policy.Mesh{"alb", "smi", "istio", "gateway", selector}, p.Meshes...) {
		if !slices.ContainsFunc(meshes, func(m *mesh) bool { return m.name == name }) {
			meshes = append(meshes, &mesh{name: name, balancer: name == "alb", versions: []version{{Route: route.Rest()}}})
		}
	}
	return meshes
}

func (m *mesh) needsRestBackend() bool { return m.name == "smi" }

func (m *mesh) written() *version { return &m.versions[len(m.versions)-1] }

func (m *mesh) says(want route.Route) bool {
	have := m.written()
	switch {
	case !m.needsRestBackend():
	case m.restBackend == nil || want.Preparing:
		return m.restBackend != nil
	case !have.viaRestBackend:
		return false
	}
	if len(want.Headers)+len(want.Mirrors)+len(have.Headers)+len(have.Mirrors) > 0 {
		return reflect.DeepEqual(have.Route, want)
	}
	return slices.Equal(have.Backends, want.Backends) && (!m.aims || have.Canary == want.Canary)
}

func (m *mesh) write(w *world, v version) {
	v.confirmedAt = max(w.now+m.confirmLag, m.written().confirmedAt)
	v.obeyedAt = max(v.confirmedAt+min(m.proxyLag, w.policy.Drain), m.written().obeyedAt)
	m.versions = append(m.versions, v)
	if !v.foreign {
		m.listed = slices.DeleteFunc(m.listed, func(l listing) bool { return !lists(v.Route, l.revision) })
		for _, backend := range v.Backends[1:] {
			if m.listing(backend.Revision).at == never {
				m.listed = append(m.listed, listing{backend.Revision, w.now, w.now + w.policy.Settle})
			}
		}
	} else if m.name != selector {
		// Proxies forget the backends that no route names.
		m.listed = nil
	}
	m.advance(w)
	w.changed()
}

// possible returns want without the backends and rules that cannot be made.
func (m *mesh) possible(want route.Route) route.Route {
	if m.refusing {
		want.Backends = slices.DeleteFunc(slices.Clone(want.Backends), func(b route.Backend) bool { return !lists(m.written().Route, b.Revision) })
	}
	if m.refusingRules {
		want.Headers, want.Mirrors = nil, nil
	}
	return want
}

func (m *mesh) listing(revision string) listing {
	for _, l := range m.listed {
		if l.revision == revision {
			return l
		}
	}
	return listing{revision, never, never}
}

func lists(r route.Route, revision string) bool {
	return slices.ContainsFunc(r.Backends, func(b route.Backend) bool { return b.Revision == revision })
}

func weightOf(r route.Route, revision string) weights.Fraction {
	for _, backend := range r.Backends {
		if backend.Revision == revision {
			return backend.Weight
		}
	}
	return weights.Fraction{}
}

// nextChange returns when proxies, confirmations or targets next move by themselves.
func (m *mesh) nextChange(w *world) time.Duration {
	next := never
	soonest := func(t time.Duration) {
		if t > w.now {
			next = min(next, t)
		}
	}
	soonest(m.written().confirmedAt)
	if len(m.versions) > 1 {
		soonest(m.versions[1].obeyedAt)
	}
	if !m.balancer || m.registerLag == 0 {
		return next
	}
	for _, l := range m.listed {
		soonest(l.at + m.registerLag)
	}
	for _, set := range w.kube.sets {
		for _, p := range set.pods {
			if p.readyAt != never {
				soonest(p.readyAt + m.registerLag)
			}
		}
	}
	return next
}

// keepUpWith takes a policy at its word: proxies are no slower than its drainSeconds and settleSeconds.
func (m *mesh) keepUpWith(p *policy.Policy, now time.Duration) {
	hasten := func(l *listing) { l.settledAt = min(l.settledAt, l.at+p.Settle) }
	for i := range m.listed {
		hasten(&m.listed[i])
	}
	if m.restBackend != nil {
		hasten(m.restBackend)
	}
	for i := range m.versions {
		v := &m.versions[i]
		v.obeyedAt = min(v.obeyedAt, v.confirmedAt+p.Drain)
	}
	m.dropUnfollowed(now)
}

func (m *mesh) dropUnfollowed(now time.Duration) {
	for len(m.versions) > 1 && m.versions[1].obeyedAt <= now {
		m.versions = m.versions[1:]
	}
}

func (m *mesh) advance(w *world) {
	m.dropUnfollowed(w.now)
	if m.written().confirmedAt == w.now && m.confirmLag > 0 {
		w.changed()
	}
	if m.balancer && m.registerLag > 0 {
		if targets := m.healthyTargets(w); !slices.Equal(targets, m.targets) {
			m.targets = targets
			w.changed()
		}
	}
}

func (m *mesh) healthyTargets(w *world) []route.Targets {
	targets := []route.Targets{{Revision: route.AllPods}}
	for _, set := range w.kube.sets {
		healthy := set.readyBy(w.now - m.registerLag)
		targets[0].Count += healthy
		if m.listing(set.Hash).at <= w.now-m.registerLag {
			targets = append(targets, route.Targets{Revision: set.Hash, Count: healthy})
		}
	}
	return targets
}

func (m *mesh) unread() planner.Mesh {
	seen := planner.Mesh{Name: string(m.name), Report: route.Report{State: route.Unknown}}
	seen.BackendAtRest, seen.AllOrNothing, seen.NoBackends = m.needsRestBackend(), m.name == selector, m.name == selector
	if m.balancer {
		seen.MaxBackends = balancerBackends
	}
	return seen
}

// observe is the adapter's report.
func (m *mesh) observe(w *world, want route.Route) planner.Mesh {
	seen := m.unread()
	seen.Written, seen.SharesByPods = m.written().Backends, !m.balancer
	switch {
	case m.unreadable:
		seen.Report = route.Report{State: route.Unknown, Problem: "the route cannot be read"}
		return seen
	case len(m.possible(want).Backends) < len(want.Backends):
		seen.State, seen.Problem = route.Differs, "a new backend cannot be made"
	case m.refusingRules && len(want.Headers)+len(want.Mirrors) > 0 && !m.says(want):
		seen.State, seen.Problem = route.Differs, "the rule is refused"
	case !m.says(want):
		seen.State = route.Differs
	case m.written().confirmedAt > w.now:
		seen.State = route.Pending
	default:
		seen.State = route.InEffect
	}
	if m.balancer && m.registerLag > 0 {
		m.targets = m.healthyTargets(w)
		seen.Healthy = m.targets
	}
	return seen
}
