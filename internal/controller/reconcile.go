package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/controller/view"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

const (
	// passTimeout keeps a stuck call from holding a worker.
	passTimeout = 30 * time.Second
	// problemPoll looks again at what no watch reports: a missing CRD, another Deployment, a PodDisruptionBudget.
	problemPoll = 3 * time.Second
	// cachePoll backs up the event that shows our own write.
	cachePoll = 500 * time.Millisecond
	// repairPause spaces out repairs of a route that something keeps overwriting.
	repairPause = time.Second
)

// reconciler runs the passes of every Deployment.
type reconciler struct {
	runner   passRunner
	view     *view.View
	queue    *queue
	shards   *shards
	reporter reporter

	mu      sync.Mutex
	tracked map[types.NamespacedName]*tracked
}

// tracked is what this process keeps for one Deployment.
type tracked struct {
	client *view.Client
	memory memory
	// quietUntil holds passes back while something keeps overwriting the route.
	quietUntil time.Time
}

func (r *reconciler) track(key types.NamespacedName) *tracked {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.tracked[key]
	if t == nil {
		t = &tracked{client: r.view.ClientFor(key), memory: memory{wake: func() { r.queue.add(key, urgent) }}}
		r.tracked[key] = t
	}
	return t
}

func (r *reconciler) forget(key types.NamespacedName, t *tracked) {
	t.client.Close()
	r.runner.pods.Leave(key)
	r.reporter.forget(key)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.tracked, key)
}

// Reconcile implements reconcile.Reconciler. It returns no error, because a
// retry by the queue's own backoff would forget the plan's timers.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	t := r.track(request.NamespacedName)
	again, err := r.reconcile(ctx, request.NamespacedName, t)
	if delay, putOff := errors.AsType[postponed](err); putOff {
		// An unset priority keeps the one that this request had.
		return reconcile.Result{RequeueAfter: time.Duration(delay)}, nil
	}
	r.queue.limiter.leave(request.NamespacedName, time.Now())
	result := reconcile.Result{RequeueAfter: sooner(again, t.memory.writes.EndPass(err))}
	switch {
	case err == nil:
		result.Priority = new(int(routine))
	case !errors.Is(err, apply.ErrStale) && !errors.Is(err, context.Canceled) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		log.FromContext(ctx).Error(err, "pass failed")
	}
	return result, nil
}

// postponed puts a pass off, for at most that long, without counting it as a failure.
type postponed time.Duration

func (p postponed) Error() string { return "put off for " + time.Duration(p).String() }

// reconcile returns how long until it should run again, or 0 to wait for an event.
func (r *reconciler) reconcile(ctx context.Context, key types.NamespacedName, t *tracked) (time.Duration, error) {
	if quiet := time.Until(t.quietUntil); quiet > 0 {
		return 0, postponed(quiet)
	}
	if caughtUp, err := t.client.CaughtUp(ctx); err != nil {
		return 0, err
	} else if !caughtUp {
		return 0, postponed(cachePoll)
	}
	mine, recheck, err := r.shards.settle(ctx, t.client, key)
	if err != nil || !mine {
		r.reporter.forget(key)
		if err == nil && recheck == 0 {
			r.forget(key, t)
		}
		return recheck, err
	}
	o, next, err := r.runner.prepare(ctx, t.client, key, &t.memory)
	if next == planner.Forget {
		r.forget(key, t)
		if o.deployment.UID == "" {
			r.reporter.metrics.Deleted(key)
		}
	}
	if next != planner.GoOn {
		return 0, err
	}
	o.snapshot.Samples, o.snapshot.Sent = r.reporter.samples.Results(key), r.reporter.notifier.Sent(key)
	plan, err := r.runner.run(ctx, o, &t.memory)
	if plan == nil {
		return 0, err
	}
	t.client.EndPass()
	r.reporter.report(ctx, o, plan)
	if plan.Route != nil && plan.Status.Route.Repairs > max(2, o.snapshot.Status.Route.Repairs) {
		t.quietUntil = time.Now().Add(repairPause)
	}
	return sooner(recheck, nextPass(&o.snapshot, plan)), err
}

func nextPass(s *planner.Snapshot, plan *planner.Plan) (again time.Duration) {
	if !plan.WakeAt.IsZero() {
		again = max(time.Until(plan.WakeAt), time.Millisecond)
	}
	if s.HasMeshProblem() || plan.Evict != "" || s.Refusal != "" {
		again = sooner(again, problemPoll)
	}
	for _, mesh := range s.Meshes {
		again = sooner(again, mesh.Recheck)
	}
	return again
}

// sooner returns the shorter of two delays, of which 0 is never.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
