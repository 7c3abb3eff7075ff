// Package apply carries out a plan, in an order that is safe to cut off after
// any write. The controller and the simulator both run it.
package apply

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// ErrStale marks a write that was turned down because the object has changed
// since it was read. The next pass will see the change.
var ErrStale = errors.New("changed since it was read")

// Refused marks an error that trying again will not mend.
type Refused struct{ Err error }

func (r Refused) Error() string { return r.Err.Error() }
func (r Refused) Unwrap() error { return r.Err }

// Cluster takes a plan's writes, each conditional on the version that was read.
// A write that would change nothing makes no call.
type Cluster interface {
	CreateShift() error
	SaveStatus(status *v1alpha1.ShiftStatus) error
	DeleteShift() error

	Hold() error
	// NoteAbort records on the Deployment that its template was aborted, or removes that record.
	NoteAbort(aborted bool) error
	SetCondition(condition planner.Condition) error
	RestoreTemplate(hash string) error
	RestoreReplicas(replicas int32) error
	ReleaseDeployment(release planner.Release) error

	WriteRoute(want route.Route) error
	RestoreRoute(restore planner.Restore) error
	// DeleteOldBackends deletes the backends that were kept for a mesh that the policy has left.
	DeleteOldBackends() error

	WriteReplicaSet(change planner.Change) error
	HandBackReplicaSet(hash string) error
	UnmarkReplicaSet(hash string) error
	FreeOrphan(name string) error
	DeleteReplicaSet(hash string) error
	EvictStalePod(hash string) error
	WritePodMetadata(change planner.PodChange) error

	// WriteRecord does no harm if the record is stored already.
	WriteRecord(record *v1alpha1.Record) error
	DeleteRecord(name string) error
}

// Result is how far a plan got.
type Result struct {
	// Recorded means that the plan's status is the stored one.
	Recorded bool
	// Blocked means that a write failed which has to come before the status.
	Blocked bool
	// RouteWritten means that every mesh took the plan's route.
	RouteWritten bool
	Err          error
}

// Run makes the plan's writes, except for the Deployment's condition.
func Run(s *planner.Snapshot, plan *planner.Plan, cluster Cluster) (result Result) {
	var unrestored error
	for _, restore := range plan.Restore {
		err := cluster.RestoreRoute(restore)
		if unrestored = errors.Join(unrestored, err); err != nil && restore.Required {
			return Result{Blocked: true, Err: unrestored}
		}
	}
	if plan.Release != nil || plan.DeleteShift {
		result.Err = release(plan, cluster)
		result.Recorded, result.Blocked = result.Err == nil, result.Err != nil
	} else {
		result = roll(s, plan, cluster)
	}
	result.Err = errors.Join(result.Err, unrestored)
	return result
}

// roll saves the status before the route and the ReplicaSets, so that no weight is
// ever in effect without being on record. After it, a failed write holds up
// only what depends on it: stable must regrow even while a route is refused.
func roll(s *planner.Snapshot, plan *planner.Plan, cluster Cluster) (result Result) {
	failed := func(err error) bool {
		result.Err = errors.Join(result.Err, err)
		return err != nil
	}
	changes := plan.ReplicaSets
	for ; len(changes) > 0 && changes[0].Early; changes = changes[1:] {
		// A refusal must not keep an abort from moving traffic; a stale read is worth one more pass.
		if err := cluster.WriteReplicaSet(changes[0]); failed(err) && errors.Is(err, ErrStale) {
			return result
		}
	}
	if !reflect.DeepEqual(s.Status, &plan.Status) && failed(cluster.SaveStatus(&plan.Status)) {
		return result
	}
	result.Recorded = true
	if plan.Hold {
		failed(cluster.Hold())
	}
	if plan.Route != nil {
		result.RouteWritten = !failed(cluster.WriteRoute(*plan.Route))
	}
	for _, change := range changes {
		// The Deployment would scale whatever it still controls, so nothing goes past a failed borrowing.
		if failed(cluster.WriteReplicaSet(change)) && borrows(s, change) {
			return result
		}
	}
	if plan.AbortNote != planner.LeaveAbortNote {
		failed(cluster.NoteAbort(plan.AbortNote == planner.WriteAbortNote))
	}
	if result.Err != nil {
		return result
	}
	if plan.Evict != "" {
		failed(cluster.EvictStalePod(plan.Evict))
	}
	for _, change := range plan.Pods {
		failed(cluster.WritePodMetadata(change))
	}
	if plan.Template != "" {
		failed(cluster.RestoreTemplate(plan.Template))
		return result
	}
	if plan.Replicas != nil {
		failed(cluster.RestoreReplicas(*plan.Replicas))
	}
	for _, hash := range plan.Prune {
		failed(cluster.DeleteReplicaSet(hash))
	}
	return result
}

func borrows(s *planner.Snapshot, change planner.Change) bool {
	for _, rs := range s.ReplicaSets {
		if rs.Hash == change.Hash {
			return rs.Controlled && !change.Controlled
		}
	}
	return false
}

var errReleaseUnobserved = fmt.Errorf("the Deployment controller has yet to see the release: %w", ErrStale)

// release records the end last, so that a cut-off release is taken up again.
func release(plan *planner.Plan, cluster Cluster) error {
	if plan.Release != nil {
		if err := handBack(*plan.Release, plan.Condition, cluster); err != nil {
			return err
		}
	}
	if plan.DeleteShift {
		return cluster.DeleteShift()
	}
	return cluster.SaveStatus(&plan.Status)
}

func handBack(release planner.Release, condition *planner.Condition, cluster Cluster) error {
	if err := setCondition(condition, cluster); err != nil {
		return err
	}
	if err := cluster.DeleteOldBackends(); err != nil {
		return err
	}
	if err := each(release.ReplicaSets, cluster.HandBackReplicaSet); err != nil {
		return err
	}
	if err := each(release.Pods, func(hash string) error { return cluster.WritePodMetadata(planner.PodChange{Hash: hash}) }); err != nil {
		return err
	}
	if err := cluster.ReleaseDeployment(release); err != nil {
		return err
	}
	if !release.Observed {
		return errReleaseUnobserved
	}
	return each(release.ReplicaSets, cluster.UnmarkReplicaSet)
}

func setCondition(condition *planner.Condition, cluster Cluster) error {
	if condition == nil {
		return nil
	}
	return cluster.SetCondition(*condition)
}

// each stops at the first write that fails.
func each(names []string, write func(string) error) error {
	for _, name := range names {
		if err := write(name); err != nil {
			return err
		}
	}
	return nil
}
