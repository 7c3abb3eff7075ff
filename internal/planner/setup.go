package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Found says what exists under one name. It is read before the snapshot.
type Found struct {
	// Deployment is the UID of one that is not being deleted, if any.
	Deployment types.UID
	// Listed means that it has an entry, TakenOn that it has our annotation, and Marked that it or a ReplicaSet is marked as ours.
	Listed, TakenOn, Marked bool
	// Deleted means that a Deployment which this process managed is gone, or has been replaced.
	Deleted bool
	// Orphans are the ReplicaSets that have outlived a Deployment, and OrphansServe means that one has pods.
	Orphans      []string
	OrphansServe bool
	// MeshesToRestore have a route or a Service that is marked for this name.
	MeshesToRestore []string
	// Shift is nil if there is none. OwnsShift means that the Deployment is its controller.
	Shift     *v1alpha1.Shift
	OwnsShift bool
	// ReplicaSets are read only if TemplateToSave returns a template.
	ReplicaSets []ReplicaSet
	// Shard is this controller's.
	Shard string
}

// Setup is the writes that come before a snapshot can be taken, or that clean up when none can.
type Setup struct {
	Restore []Restore
	// Free lists orphans to make adoptable. No later Deployment would find a borrowed ReplicaSet, whose pods would serve for ever.
	Free                     []string
	CreateShift, DeleteShift bool
	// Stable, when set, is written before the Shift is deleted.
	Stable *Change
	// Status, when set, is saved.
	Status *v1alpha1.ShiftStatus
	Then   Next
}

// Next is what follows a Setup.
type Next int

// What may follow.
const (
	// GoOn takes the snapshot.
	GoOn Next = iota
	// ReadAgain starts the pass over.
	ReadAgain
	// Watch ends the pass, until something that it read changes.
	Watch
	// Forget ends the pass: there is nothing to manage.
	Forget
)

// Prepare gives a Deployment a Shift of its own, or cleans up after one that is gone.
func Prepare(o Found) Setup {
	var restore []Restore
	for _, mesh := range o.MeshesToRestore {
		restore = append(restore, Restore{Mesh: mesh})
	}
	switch shift := o.Shift; {
	case o.Deployment == "" && !o.Deleted && o.OrphansServe:
		// A backup brings ReplicaSets back before their Deployment. Restoring the routes would give the canary its pods' share with no gate.
		return Setup{Then: Watch}
	case o.Deployment == "":
		return Setup{Restore: restore, Free: o.Orphans, Then: Forget}
	case o.Deleted:
		return Setup{Restore: restore, Free: o.Orphans, Then: ReadAgain}
	case shift == nil && !o.Listed && !o.Marked:
		return Setup{Restore: restore, Then: Forget}
	case shift == nil:
		return Setup{CreateShift: true, Status: MoveToShard(&v1alpha1.ShiftStatus{}, o.Shard)}
	case shift.DeletionTimestamp != nil:
		return Setup{Then: Forget}
	case o.shiftIsOwn():
		return Setup{Status: MoveToShard(&shift.Status, o.Shard)}
	}
	return Setup{Stable: saveStable(o.TemplateToSave(), o.ReplicaSets), DeleteShift: true, Then: ReadAgain}
}

// shiftIsOwn is false for a Shift that was left by an earlier Deployment, restored, or made by hand. Its orders are not for this one.
func (o *Found) shiftIsOwn() bool {
	return o.OwnsShift && !IsRestored(&o.Shift.Spec, &o.Shift.Status, o.Deployment)
}

// TemplateToSave returns stable's template from a restored Shift. A backup with no ReplicaSets has it nowhere else.
func (o *Found) TemplateToSave() *v1alpha1.PodTemplate {
	if o.Shift == nil || o.shiftIsOwn() || !o.TakenOn || o.Shift.Status.Ungated {
		return nil
	}
	return o.Shift.Status.StableTemplate
}

// saveStable puts a template into a ReplicaSet that is marked stable, unless there is one.
func saveStable(kept *v1alpha1.PodTemplate, sets []ReplicaSet) *Change {
	if kept == nil || slices.ContainsFunc(sets, func(rs ReplicaSet) bool { return rs.Mark == MarkStable }) {
		return nil
	}
	for _, rs := range sets {
		if rs.Hash == kept.Revision {
			return &Change{Hash: rs.Hash, Mark: MarkStable, Number: rs.Number, Size: rs.Size, Controlled: rs.Controlled, PodsMarked: rs.PodsMarked}
		}
	}
	return &Change{Hash: kept.Revision, Mark: MarkStable, Number: 1, Create: true, Template: kept.JSON}
}
