package sim

import (
	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// An observer is told of each change before it is made. Tests give the world one that checks the promises.
type observer interface {
	saving(status *v1alpha1.ShiftStatus)
	shiftDeleted()
	// dismissing is for a Shift that the controller itself deletes.
	dismissing()
	changing(set *replicaSet, change planner.Change)
	scaledByDeployment(set *replicaSet)
	evicting(set *replicaSet)
	handingBack()
	routing(m *mesh, written version)
	retiring(m *mesh)
	deletingRestBackend(m *mesh)
	sampled(probe providers.Probe, result providers.ProbeResult)
	// passed follows a pass that made all of its writes.
	passed(plan *planner.Plan)
	// syncing begins each round of Kubernetes's controllers, and setsSynced follows the ReplicaSet controller's part.
	syncing()
	setsSynced() (deploymentControllerIsLate bool)
	// These stand for the adapter of a Service whose selector a test edits.
	observeService()
	fitService() error
	restoreService() error
	serviceReaches(image string) bool
}

type noObserver struct{}

func (noObserver) saving(*v1alpha1.ShiftStatus)                   {}
func (noObserver) dismissing()                                    {}
func (noObserver) shiftDeleted()                                  {}
func (noObserver) changing(*replicaSet, planner.Change)           {}
func (noObserver) scaledByDeployment(*replicaSet)                 {}
func (noObserver) evicting(*replicaSet)                           {}
func (noObserver) handingBack()                                   {}
func (noObserver) routing(*mesh, version)                         {}
func (noObserver) retiring(*mesh)                                 {}
func (noObserver) deletingRestBackend(*mesh)                      {}
func (noObserver) sampled(providers.Probe, providers.ProbeResult) {}
func (noObserver) passed(*planner.Plan)                           {}
func (noObserver) syncing()                                       {}
func (noObserver) setsSynced() bool                               { return false }
func (noObserver) observeService()                                {}
func (noObserver) fitService() error                              { return nil }
func (noObserver) restoreService() error                          { return nil }
func (noObserver) serviceReaches(string) bool                     { return true }
