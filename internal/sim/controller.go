package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// controller stands in for the real one's observing; the plans, the order of writes and the answer to a failed one are the real code.
type controller struct {
	w      *world
	passAt time.Duration
	// downUntil and staleUntil end a death and a standstill of the cache.
	downUntil, staleUntil time.Duration
	// samples is what analysis shows, and results what the runner holds.
	samples samples
	results []providers.ProbeResult

	cache    cache
	snapshot planner.Snapshot
	demand   int32
	// memory, lastGood and sent are lost when it is killed.
	memory   apply.Writes
	lastGood planner.LastGood
	sent     []string
	fault    writeFault
	// refusedUntil is when the API server takes each kind of write again.
	refusedUntil [kinds]time.Duration
	// failed has the kinds of write that a fault has struck.
	failed [kinds]bool
	// podsListedAt is when the watch of the pods has its first list, or 0 before it has started.
	podsListedAt time.Duration
	// dead means that it was killed in this pass.
	dead   bool
	writes int
}

// cache is the objects as the controller last read or wrote them.
type cache struct {
	deployment deployment
	shift      shift
	sets       []cachedSet
	autoscaler *planner.Autoscaler
	freezes    planner.Freezes
}

type cachedSet struct {
	planner.ReplicaSet
	version int64
	image   string
	stamp   int64
	// ready is what the watch of its pods shows.
	ready int32
}

func (c *cache) set(hash string) *cachedSet {
	for i := range c.sets {
		if c.sets[i].Hash == hash {
			return &c.sets[i]
		}
	}
	return nil
}

func (c *cache) isMarked() bool {
	return c.deployment.held || slices.ContainsFunc(c.sets, func(set cachedSet) bool { return set.Labelled })
}

func (c *controller) wake(at time.Duration) { c.passAt = min(c.passAt, max(at, c.downUntil)) }

// forget empties the controller's memory, and has it read everything afresh.
func (c *controller) forget() {
	c.podsListedAt = 0
	c.memory, c.lastGood, c.sent, c.results, c.staleUntil = apply.Writes{}, planner.LastGood{}, nil, nil, 0
}

func (c *controller) stale() bool { return c.w.now < c.staleUntil }

func (c *controller) pass() {
	w := c.w
	c.passAt, c.dead = never, false
	if c.stale() {
		c.wake(c.staleUntil)
	} else {
		c.refresh()
	}
	plan, err := c.planAndApply()
	if c.dead {
		c.forget()
		return
	}
	if plan != nil {
		c.takeSamples(plan.Probes)
		c.send(plan.Status.Unsent)
		if !plan.WakeAt.IsZero() {
			c.wake(plan.WakeAt.Sub(epoch))
		}
		if c.snapshot.Refusal != "" {
			c.wake(w.now + retryLag)
		}
	}
	switch retry := c.memory.EndPass(err); {
	case err == nil && plan != nil:
		w.observer.passed(plan)
	case err != nil && (!c.stale() || !errors.Is(err, apply.ErrStale)):
		c.wake(w.now + max(retry, retryLag))
	}
}

func (c *controller) planAndApply() (*planner.Plan, error) {
	d, read := &c.cache.deployment, &c.cache.shift
	found := planner.Found{Deployment: d.typedUID(), Listed: c.w.entry.Listed, TakenOn: d.held, Marked: c.cache.isMarked()}
	if read.uid != 0 {
		found.Shift, found.OwnsShift = &v1alpha1.Shift{Spec: read.spec, Status: *read.status}, !read.ownerless
	}
	if found.TemplateToSave() != nil {
		for _, set := range c.cache.sets {
			found.ReplicaSets = append(found.ReplicaSets, set.ReplicaSet)
		}
	}
	setup := planner.Prepare(found)
	if err := apply.Setup(setup, c); err != nil || setup.Then != planner.GoOn {
		return nil, err
	}
	c.observe()
	if err := c.observeMeshes(); err != nil {
		return c.memory.Halt(&c.snapshot, err, c)
	}
	c.w.observer.observeService()
	c.memory.Inform(&c.snapshot)
	c.memory.ListRecords(&c.snapshot, c.listRecords)
	plan := planner.Make(&c.snapshot)
	if plan.ReadConfigMaps != "" {
		c.observeConfigMaps(plan.ReadConfigMaps)
		plan = planner.Make(&c.snapshot)
	}
	if c.demand = c.snapshot.Deployment.Replicas; plan.Status.Autoscaling != nil {
		c.demand = plan.Status.Replicas
	}
	return c.memory.Run(&c.snapshot, &plan, c)
}

// refresh reads the cluster. Like the real cache it misses a new ReplicaSet
// with no label of ours until it lists them all.
func (c *controller) refresh() {
	k := &c.w.kube
	c.cache.deployment, c.cache.shift, c.cache.sets = k.deployment, c.w.shift, c.cache.sets[:0]
	c.cache.freezes = c.w.freezes
	if k.autoscaler != nil {
		c.cache.autoscaler = new(*k.autoscaler)
	}
	status := c.cache.shift.status
	all := planner.NeedsFullList(c.describeDeployment(), status) || k.set(status.Stable) == nil
	for _, set := range k.sets {
		if (set.Labelled || set.Inherited || all) && set.ownership().Belongs() {
			c.cache.sets = append(c.cache.sets, cachedSet{set.ReplicaSet, set.version, set.image.name, set.stamp, set.readyBy(c.w.now)})
		}
	}
}

func (c *controller) describeDeployment() planner.Deployment {
	d := &c.cache.deployment
	return planner.Deployment{
		Generation: d.generation, Observed: d.observed >= d.generation, Replicas: d.replicas,
		Template: d.digest(), BaseTemplate: d.baseIfStamped(), HistoryLimit: historyLimit, Paused: d.paused, TakenOn: d.held, Held: d.held, Condition: d.condition,
		UID: d.typedUID(), Created: epoch.Add(d.created), AbortNoted: d.aborted != "", Aborted: d.aborted == d.image,
	}
}

func (c *controller) observe() {
	w, s := c.w, &c.snapshot
	*s = planner.Snapshot{
		Now: w.time(), Deployment: c.describeDeployment(), ReplicaSets: s.ReplicaSets[:0], Meshes: s.Meshes[:0],
		ShiftGeneration: c.cache.shift.generation, Orders: &c.cache.shift.spec, Status: c.cache.shift.status,
		Samples: c.results, Sent: c.sent, Policy: c.choosePolicy(),
	}
	s.Idle = planner.IsIdle(s.Orders, s.Status, w.entry, c.lastGood, c.cache.isMarked())
	s.Autoscaler, s.Freezes = c.cache.autoscaler, c.cache.freezes
	s.PodsCounted = planner.NeedsPodCount(s.Status, s.Now)
	for _, set := range c.cache.sets {
		c.describePods(&set)
		if live := w.kube.set(set.Hash); s.PodsCounted && live != nil {
			set.Available = min(set.Available, live.readyBy(w.now))
			set.Stale, set.StaleUnready = live.countStale(s.Status.Restart.Before.Sub(epoch), w.now)
		}
		s.ReplicaSets = append(s.ReplicaSets, set.ReplicaSet)
	}
	s.Pods = c.observePods()
	// The image's name stands for the template.
	if live := w.kube.set(planner.TemplateToKeep(s.Status, s.ReplicaSets)); live != nil {
		s.StableTemplate = &v1alpha1.PodTemplate{Revision: live.Hash, JSON: live.image.name}
	}
}

// takeSamples answers each new probe at once, and forgets the results that are no longer asked for.
func (c *controller) takeSamples(probes []providers.Probe) {
	c.results = nil
	if c.samples == samplesLost {
		return
	}
	for _, probe := range probes {
		result := c.w.answer(probe)
		result.Key, result.Sample.At.Time = probe.Key, c.w.time()
		c.results = append(c.results, result)
		c.w.observer.sampled(probe, result)
		c.w.changed()
	}
}

// send delivers each notification at once.
func (c *controller) send(unsent []v1alpha1.Notification) {
	c.sent = nil
	for _, n := range unsent {
		c.sent = append(c.sent, n.ID)
		c.w.changed()
	}
}
