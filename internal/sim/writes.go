package sim

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// writeFault strikes the controller's countdown-th next write.
type writeFault struct {
	countdown int32
	// commits lets the write through, though the controller never hears of it.
	commits bool
	kills   bool
	outage  time.Duration
}

var errFault = errors.New("simulated fault")

// kind is what a write changes.
type kind int

const (
	routes kind = iota
	replicaSets
	deployments
	shifts
	records
	kinds
)

var kindNamed = map[string]kind{"routes": routes, "replicasets": replicaSets, "deployments": deployments, "records": records}

// write is one API call. commit runs only if the object is as it was read.
func (c *controller) write(what kind, asRead bool, commit func()) error {
	if c.dead {
		return errFault
	}
	if c.w.now < c.refusedUntil[what] {
		return apply.Refused{Err: errors.New("an admission policy denies the write")}
	}
	c.writes++
	c.fault.countdown--
	struck := c.fault.countdown == 0
	c.failed[what] = c.failed[what] || struck
	if asRead && (!struck || c.fault.commits) {
		commit()
	}
	switch {
	case struck && c.fault.kills:
		c.dead = true
		c.forget()
		c.downUntil = c.w.now + max(c.fault.outage, passLag)
		c.passAt = c.downUntil
		return errFault
	case struck:
		return errFault
	case !asRead:
		return apply.ErrStale
	}
	return nil
}

func (c *controller) CreateShift() error {
	w := c.w
	w.changed()
	return c.write(shifts, w.shift.uid == 0, func() {
		w.shift = shift{uid: w.kube.nextVersion(), version: w.kube.nextVersion(), generation: 1, status: &v1alpha1.ShiftStatus{}}
		c.cache.shift = w.shift
	})
}

func (c *controller) SaveStatus(status *v1alpha1.ShiftStatus) error {
	w := c.w
	return c.write(shifts, w.shift.version == c.cache.shift.version, func() {
		saved := new(*status)
		w.observer.saving(saved)
		w.shift.status, w.shift.version = saved, w.kube.nextVersion()
		// The snapshot goes on pointing at the spec, which has not changed.
		c.cache.shift = w.shift
		w.changed()
	})
}

func (c *controller) DeleteShift() error {
	return c.write(shifts, c.w.shift.version == c.cache.shift.version, func() {
		c.w.observer.dismissing()
		c.w.deleteShift()
		c.cache.shift = c.w.shift
	})
}

func (w *world) deleteShift() {
	w.shift = shift{status: &v1alpha1.ShiftStatus{}}
	w.observer.shiftDeleted()
	w.changed()
}

func (c *controller) editDeployment(edit func(*deployment)) error {
	k := &c.w.kube
	return c.write(deployments, k.deployment.version == c.cache.deployment.version, func() {
		edit(&k.deployment)
		k.edit()
		c.cache.deployment = k.deployment
	})
}

func (c *controller) Hold() error {
	return c.editDeployment(func(d *deployment) { d.paused, d.held = true, true })
}

func (c *controller) NoteAbort(aborted bool) error {
	k := &c.w.kube
	return c.write(deployments, k.deployment.uid == c.cache.deployment.uid, func() {
		if k.deployment.aborted = ""; aborted {
			k.deployment.aborted = c.cache.deployment.image
		}
		k.edit()
		// The next pass waits until its cache shows the write.
		c.staleUntil = min(c.staleUntil, c.w.now+passLag)
	})
}

func (c *controller) RestoreTemplate(hash string) error {
	return c.editDeployment(func(d *deployment) { d.image, d.stamp = c.cache.set(hash).image, c.cache.set(hash).stamp })
}

func (c *controller) RestoreReplicas(replicas int32) error {
	return c.editDeployment(func(d *deployment) { d.replicas = replicas })
}

func (c *controller) editSet(hash string, edit func(*replicaSet)) error {
	k := &c.w.kube
	set, cached := k.set(hash), c.cache.set(hash)
	return c.write(replicaSets, set != nil && set.version == cached.version, func() {
		edit(set)
		k.touch(set)
		cached.ReplicaSet, cached.version, cached.stamp = set.ReplicaSet, set.version, set.stamp
	})
}

func (c *controller) WriteReplicaSet(change planner.Change) error {
	k := &c.w.kube
	edit := func(set *replicaSet) {
		c.w.observer.changing(set, change)
		set.Number, set.Mark, set.Controlled, set.Labelled = change.Number, change.Mark, change.Controlled, true
		set.ownerless, set.borrowed, set.Inherited = false, !change.Controlled, false
		c.changeTemplate(set, change)
		k.resize(set, change.Size)
	}
	if !change.Create {
		return c.editSet(change.Hash, edit)
	}
	asRead := change.Template != "" || k.deployment.image == c.cache.deployment.image && k.deployment.stamp == c.cache.deployment.stamp
	return c.write(replicaSets, k.set(change.Hash) == nil && asRead, func() {
		set := k.addSet(change.Hash, cmp.Or(change.Template, c.cache.deployment.image), change.Number)
		edit(set)
		c.cache.sets = append(c.cache.sets, cachedSet{set.ReplicaSet, set.version, set.image.name, set.stamp, set.readyBy(c.w.now)})
	})
}

func (c *controller) DeleteReplicaSet(hash string) error {
	return c.editSet(hash, func(set *replicaSet) {
		if len(set.pods) > 0 {
			c.w.fail("drain before shrink: %s was pruned with pods", hash)
		}
		c.w.kube.removeSet(set)
		// The next pass waits until its cache shows the deletion.
		c.staleUntil = 0
	})
}

func (c *controller) EvictStalePod(hash string) error {
	w := c.w
	set, before := w.kube.set(hash), c.snapshot.Status.Restart.Before.Sub(epoch)
	return c.write(replicaSets, set != nil, func() {
		victim := slices.IndexFunc(set.pods, func(p pod) bool { return p.created < before && p.readyAt > w.now })
		if victim < 0 {
			victim = slices.IndexFunc(set.pods, func(p pod) bool { return p.created < before })
			w.observer.evicting(set)
		}
		set.pods = slices.Delete(set.pods, victim, victim+1)
		w.kube.stir()
	})
}

func (c *controller) SetCondition(condition planner.Condition) error {
	k := &c.w.kube
	return c.write(deployments, k.deployment.uid == c.cache.deployment.uid, func() {
		asRead := k.deployment.generation == c.cache.deployment.generation
		k.deployment.condition, k.deployment.version = condition, k.nextVersion()
		if c.cache.deployment.condition = condition; asRead {
			c.cache.deployment = k.deployment
		}
	})
}

func (c *controller) HandBackReplicaSet(hash string) error {
	if c.w.observer.handingBack(); c.cache.set(hash).Controlled && c.cache.set(hash).Metadata == "" {
		return nil
	}
	return c.editSet(hash, func(set *replicaSet) {
		set.Controlled, set.ownerless, set.borrowed, set.Metadata = true, false, false, ""
	})
}

func (c *controller) ReleaseDeployment(release planner.Release) error {
	if c.w.observer.handingBack(); !c.cache.deployment.held {
		return nil
	}
	return c.editDeployment(func(d *deployment) { d.paused, d.held, d.aborted = release.LeavePaused != "", false, "" })
}

func (c *controller) UnmarkReplicaSet(hash string) error {
	return c.editSet(hash, func(set *replicaSet) {
		set.PodsMarked, set.RestartBefore = false, time.Time{}
		if set.Labelled, set.Inherited = false, false; set.Mark != planner.MarkAborted {
			set.Mark = planner.Unmarked
		}
	})
}

// FreeOrphan is part of a deletion, which the model makes in one step.
func (c *controller) FreeOrphan(hash string) error {
	set := c.w.kube.set(hash)
	set.borrowed, set.Inherited, set.Metadata = false, false, ""
	return nil
}
