package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/controller/podwatch"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// memory is what one Deployment's passes hand on. Losing it costs time, never safety.
type memory struct {
	wake     func()
	policy   policyMemo
	lastGood planner.LastGood
	writes   apply.Writes
	// deployment is the one that the last pass managed, by which the next can tell that it was deleted.
	deployment types.UID
	// stableTemplate saves reading it again on its way into the status.
	stableTemplate *v1alpha1.PodTemplate
	configMaps     configMapMemo
	patched        patchedPods
}

// passRunner observes, plans and applies, for any Deployment.
type passRunner struct {
	adapters Adapters
	live     client.Client
	marks    *marks
	freezes  freezeReader
	// names, policies, shard, limiter and pods are nil outside a controller.
	names    nameCheck
	policies *policyCaches
	shard    *string
	limiter  *resizeLimiter
	pods     *podwatch.Watches
}

// prepare reads a Deployment and its Shift, and makes the writes that must come before a snapshot.
func (r passRunner) prepare(ctx context.Context, cached client.Client, key types.NamespacedName, m *memory) (*objects, planner.Next, error) {
	o := r.newObjects(cached, key, m.wake)
	found, err := o.find(ctx, m)
	if err != nil {
		return nil, planner.ReadAgain, err
	}
	found.Shard = ptr.Deref(r.shard, o.shift.Status.Shard)
	setup := planner.Prepare(found)
	if err := apply.Setup(setup, writer{o, ctx}); err != nil {
		return nil, planner.ReadAgain, err
	}
	if found.Deleted {
		*m = memory{wake: m.wake, policy: m.policy}
	}
	if setup.Then == planner.ReadAgain {
		err = apply.ErrStale
	}
	return o, setup.Then, err
}

// run observes, plans and applies. The plan is nil unless its status is the stored one.
func (r passRunner) run(ctx context.Context, o *objects, m *memory) (*planner.Plan, error) {
	s, w := &o.snapshot, writer{o, ctx}
	err := o.observe(ctx, m)
	s.Freezes, s.NamesVerified = r.freezes(ctx, o.key), r.names != nil && hasNewNames(o.shift) && r.names(ctx, o.key.Namespace)
	r.observePods(o)
	s.Now = time.Now().Truncate(time.Microsecond)
	if _, halts := errors.AsType[routeNeeded](err); halts {
		return m.writes.Halt(s, err, w)
	} else if err != nil {
		return nil, err
	}
	m.deployment = o.deployment.UID
	m.writes.Inform(s)
	m.writes.ListRecords(s, w.listRecords)
	plan := planner.Make(s)
	if plan.ReadConfigMaps != "" {
		o.observeConfigMaps(ctx, plan.ReadConfigMaps, &m.configMaps)
		plan = planner.Make(s)
	}
	if r.limiter == nil || !plan.OnlyResizes(s) {
		return m.writes.Run(s, &plan, w)
	}
	if wait := r.limiter.admit(o.key, time.Now()); wait > 0 {
		return nil, postponed(wait)
	}
	stored, err := m.writes.Run(s, &plan, w)
	if err != nil {
		// A refused resize gets no answer, and would keep its place from the others at every retry.
		r.limiter.answered(o.key, time.Now())
	}
	return stored, err
}

func (r passRunner) observePods(o *objects) {
	switch {
	case r.pods == nil:
	case planner.NeedsPodWatch(&o.shift.Status):
		o.snapshot.Pods = r.pods.Follow(o.key, o.replicaSets)
	default:
		r.pods.Leave(o.key)
	}
}
