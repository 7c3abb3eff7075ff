// Package checker holds a rollout to its promises from outside. It sees only
// pods, ReplicaSets, Services, routes and the set weight, and shares no code with the planner.
//
// It replays writes in etcd's order and dates them with a testbed.Clock, so it
// reports only what certainly happened. A busy machine can hide a broken
// promise from it, but can invent one only by stalling the controller for
// longer than Limits.Reaction.
package checker

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/observe"
)

const defaultReaction = 15 * time.Second

// Options say what to watch.
type Options struct {
	Namespace, Deployment string
	// Paths carry the Deployment's traffic, one for each mesh. There must be one.
	Paths []observe.Path
	// Probes are special requests, such as those of a header route. They must
	// reach pods, but their share says nothing about load.
	Probes []observe.Path
	// Unrouted is for a canary with no mesh, where only the budget applies.
	Unrouted bool
	// Limits.Reaction defaults to 15 s, for overloaded machines.
	Limits Limits
}

// A Violation is the first write to break a rule on a path.
type Violation struct {
	Promise Promise
	Path    observe.Path
	Message string
	At      Entry
}

func (v Violation) String() string {
	return fmt.Sprintf("broken promise (%s) on mesh %s at write #%d: %s [%s]", v.Promise, v.Path.Mesh, v.At.Version, v.Message, v.At.State)
}

// A Checker records one Deployment. Its methods are safe for concurrent use.
type Checker struct {
	opts    Options
	clock   *testbed.Clock
	watcher *observe.Watcher
	start   uint64

	mu      sync.Mutex
	changes []observe.Change
	live    *observe.World
	excuses []*excuse
}

type excuse struct {
	promises []Promise
	from, to uint64
}

// Start records until ctx ends.
func Start(ctx context.Context, cluster *testbed.Cluster, clock *testbed.Clock, opts Options) (c *Checker, err error) {
	opts.Limits.Reaction = cmp.Or(opts.Limits.Reaction, defaultReaction)
	c = &Checker{opts: opts, clock: clock, live: observe.NewWorld(opts.Deployment)}
	if c.watcher, err = observe.Watch(ctx, cluster, opts.Namespace, slices.Concat(opts.Paths, opts.Probes), c.record); err != nil {
		return nil, err
	}
	// The first lists say how things are, not in what order they came to be.
	c.start, err = clock.Read(ctx)
	return c, err
}

func (c *Checker) record(change observe.Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes = append(c.changes, change)
	c.live.Apply(change)
}

// State is the newest state seen on a path. It suits waiting: unlike History's
// states, it may for an instant mix kinds seen at different times.
func (c *Checker) State(path observe.Path) observe.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.live.State(path)
}

// Excuse suspends promises that the test itself is about to break, as by
// deleting a backend, until end is called.
func (c *Checker) Excuse(ctx context.Context, promises ...Promise) (end func() error, err error) {
	from, err := c.clock.Read(ctx)
	if err != nil {
		return nil, err
	}
	e := &excuse{promises: promises, from: from, to: math.MaxUint64}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.excuses = append(c.excuses, e)
	return func() error {
		to, err := c.clock.Read(ctx)
		c.mu.Lock()
		defer c.mu.Unlock()
		e.to = to
		return err
	}, nil
}

func (c *Checker) excused(promise Promise, version uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.excuses, func(e *excuse) bool {
		return e.from <= version && version <= e.to && slices.Contains(e.promises, promise)
	})
}

// History returns all that has happened on a path until now.
func (c *Checker) History(ctx context.Context, path observe.Path) (History, error) {
	now := time.Now()
	end, err := c.clock.Read(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.watcher.CatchUp(ctx, end); err != nil {
		return nil, err
	}
	c.mu.Lock()
	changes := slices.Clone(c.changes)
	c.mu.Unlock()
	slices.SortStableFunc(changes, func(a, b observe.Change) int { return cmp.Compare(a.Version, b.Version) })

	world := observe.NewWorld(c.opts.Deployment)
	history := History{{}}
	var asked setWeights
	for _, change := range changes {
		if change.Version > end {
			break
		}
		if shift, isShift := change.Object.(*v1alpha1.Shift); isShift {
			if shift.Name == c.opts.Deployment && !shift.Status.IsBlank() {
				asked = asked.after(&shift.Status, change.Version)
			}
			continue
		}
		m := Entry{Rerouted: world.Apply(change), Version: max(change.Version, c.start), Seen: change.Seen, asked: asked}
		m.State = world.State(path)
		m.Earliest, m.Latest = c.clock.Bounds(m.Version)
		if change.Version <= c.start {
			history[0] = m
			continue
		}
		if change.Seen.Before(m.Latest) {
			m.Latest = change.Seen
		}
		history = append(history, m)
	}
	return append(history, Entry{State: history.Last().State, Version: end, Earliest: now, Latest: time.Now(), Seen: now, asked: asked}), nil
}

// Check returns the promises broken until now.
func (c *Checker) Check(ctx context.Context) ([]Violation, error) {
	rules := budgetRules
	if !c.opts.Unrouted {
		rules = slices.Concat(lineRules, drainRules, routeRules, budgetRules)
	}
	var violations []Violation
	for i, path := range slices.Concat(c.opts.Paths, c.opts.Probes) {
		if i == len(c.opts.Paths) {
			rules = routeRules
		}
		history, err := c.History(ctx, path)
		if err != nil {
			return nil, err
		}
		for _, v := range judge(history, c.opts.Limits, rules, c.excused) {
			v.Path = path
			violations = append(violations, v)
		}
	}
	return violations, nil
}

func judge(h History, limits Limits, rules []rule, excused func(Promise, uint64) bool) (violations []Violation) {
	for _, rule := range rules {
		for i := 1; i < len(h); i++ {
			if message := rule.judge(limits, h[:i+1]); message != "" && !excused(rule.promise, h[i].Version) {
				violations = append(violations, Violation{Promise: rule.promise, Message: message, At: h[i]})
				break
			}
		}
	}
	return violations
}
