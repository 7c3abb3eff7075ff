package controller

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

func (w writer) WriteRoute(want route.Route) (err error) {
	for i, adapter := range w.driven {
		if want.Backends[0].Weight.IsZero() && w.reappliedMeanwhile(adapter, w.snapshot.Meshes[i]) {
			err = errors.Join(err, fmt.Errorf("the %s route: %w", adapter.Name, apply.ErrStale))
			continue
		}
		// One mesh's trouble must not keep the others from moving traffic off dead pods.
		failure := adapter.Apply(w.ctx, w.target, want)
		// The status already names a problem.
		if w.snapshot.Meshes[i].Problem == "" {
			err = errors.Join(err, failureOf(failure, "writing the "+adapter.Name+" route"))
		}
	}
	return err
}

// reappliedMeanwhile reports whether a route has lost its backends since the snapshot.
// Apply reads the cache afresh, and would pin such a route without anybody having seen that.
func (w writer) reappliedMeanwhile(adapter NamedAdapter, mesh planner.Mesh) bool {
	if len(mesh.Written) <= 1 {
		return false
	}
	report, err := adapter.Observe(w.ctx, w.target, w.snapshot.AskedRoute())
	mesh.Report = report
	return err == nil && mesh.LostItsBackends()
}

func (w writer) RestoreRoute(restore planner.Restore) error {
	adapters, target := slices.Concat(w.driven, w.old), w.target
	i := slices.IndexFunc(adapters, func(adapter NamedAdapter) bool { return adapter.Name == restore.Mesh })
	target.KeepBackends = restore.KeepBackends
	if err := adapters[i].Release(w.ctx, target); err != nil && !w.neverDriven(restore.Mesh, err) {
		return failureOf(err, "restoring the "+restore.Mesh+" route")
	}
	if i >= len(w.driven) {
		w.marks.restored(w.key, restore.Mesh)
	}
	return nil
}

// neverDriven reports whether a mesh that could not be restored may be passed over: the
// controller may not read it, and has made no Service that a route of it could lead to.
func (w writer) neverDriven(mesh string, failure error) bool {
	if !errors.Is(failure, kit.ErrNoRights) {
		return false
	}
	backends, err := kit.NewPass(mesh, w.target).OwnedServices(w.ctx)
	return err == nil && len(backends) == 0
}

func (w writer) DeleteOldBackends() error {
	var list corev1.ServiceList
	if err := w.cached.List(w.ctx, &list, client.InNamespace(w.deployment.Namespace), client.MatchingLabels{workload.OwnerLabel: string(w.deployment.UID)}); err != nil {
		return fmt.Errorf("listing the Deployment's backends: %w", err)
	}
	for i := range list.Items {
		service := &list.Items[i]
		if !slices.ContainsFunc(w.driven, func(adapter NamedAdapter) bool { return adapter.Name == service.Labels[kit.LabelMesh] }) {
			if err := w.deleteAsRead(service); err != nil {
				return failureOf(err, "deleting Service "+service.Name)
			}
		}
	}
	return nil
}
