package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// Drive carries out a Shift's release order with no controller running, by
// making the same passes through a client with no cache. It returns once the
// Deployment is released. progress hears of the status after each pass.
func Drive(ctx context.Context, direct client.Client, adapters Adapters, key types.NamespacedName, progress func(*v1alpha1.ShiftStatus)) error {
	runner, err := newDirectRunner(ctx, direct, adapters, []string{key.Namespace})
	if err != nil {
		return err
	}
	m := &memory{wake: func() {}}
	err = wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		released, err := driveOnce(ctx, runner, direct, key, m, progress)
		if !released && errors.Is(err, apply.ErrStale) {
			return false, nil
		}
		return released, err
	})
	if wait.Interrupted(err) {
		return cmp.Or(context.Cause(ctx), err)
	}
	return err
}

func driveOnce(ctx context.Context, runner passRunner, direct client.Client, key types.NamespacedName, m *memory, progress func(*v1alpha1.ShiftStatus)) (released bool, err error) {
	o, next, err := runner.prepare(ctx, direct, key, m)
	switch {
	case err != nil || next == planner.Forget:
		return err == nil, err
	case next == planner.Watch:
		return false, fmt.Errorf("the pods of Deployment %s have outlived it; create it again, or delete its ReplicaSets", key.Name)
	case o.shift.Spec.Release == nil:
		return false, fmt.Errorf("the release order on Shift %s was withdrawn", key.Name)
	}
	plan, err := runner.run(ctx, o, m)
	if plan == nil {
		return false, err
	}
	progress(&plan.Status)
	return plan.Status.Phase == v1alpha1.PhaseReleased, err
}

// newDirectRunner returns a runner with no cache, which knows the marks of some namespaces.
func newDirectRunner(ctx context.Context, direct client.Client, adapters Adapters, namespaces []string) (passRunner, error) {
	r := passRunner{adapters: adapters, live: direct, freezes: listFreezes(direct), marks: newMarks()}
	_, err := r.marks.search(ctx, direct, namespaces, routeResources(adapters))
	return r, err
}

// RestoreMarked restores, with no controller running, the routes and Services
// that are marked for a Deployment that is gone or not held.
func RestoreMarked(ctx context.Context, direct client.Client, adapters Adapters, namespaces []string) error {
	runner, err := newDirectRunner(ctx, direct, adapters, namespaces)
	if err != nil {
		return err
	}
	for _, key := range runner.marks.deployments() {
		o := runner.newObjects(direct, key, func() {})
		failure := client.IgnoreNotFound(direct.Get(ctx, key, o.deployment))
		if failure == nil && (!workload.IsHeld(o.deployment) || o.deployment.DeletionTimestamp != nil) {
			failure = apply.Setup(planner.Prepare(planner.Found{MeshesToRestore: o.findMarked()}), writer{o, ctx})
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", key, failure))
		}
	}
	return err
}
