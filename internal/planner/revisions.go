package planner

import (
	"cmp"
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// revision is a pod template that has pods or traffic, or is about to.
type revision struct {
	// Revision is its entry in the next status. planRoute fills in its backend and weight, and planReplicas its size.
	v1alpha1.Revision
	// rs is nil before its ReplicaSet is created, and after one is deleted.
	rs *replicaSet
	// was is its recorded entry, if any.
	was v1alpha1.Revision
	// settled means that proxies have had time to learn of its backend.
	settled bool
	// routable counts the available pods that the route could reach now.
	routable int32
	// config is known only of stable. keptPods means that it would have given up a pod but for that.
	config   stableConfig
	keptPods bool
}

func (r *revision) size() int32 {
	if r.rs == nil {
		return 0
	}
	return r.rs.Size
}

func (r *revision) hasPods() bool { return r.rs != nil && (r.rs.Size > 0 || r.rs.Pods > 0) }

// inUse is false for an outgoing revision whose last pod has gone.
func (r *revision) inUse() bool { return r.Role != v1alpha1.RoleOutgoing || r.hasPods() }

func (r *revision) aborted() bool { return leavesAborted(r.Leaving) }

func (r *revision) lineRole() weights.Role {
	switch r.Role {
	case v1alpha1.RoleStable:
		return weights.Stable
	case v1alpha1.RoleCanary:
		return weights.Canary
	}
	return weights.Outgoing
}

// revisions is stable, then the canary if there is one, then the outgoing, best first.
type revisions []*revision

func (all revisions) stable() *revision { return all[0] }

func (all revisions) canary() *revision {
	if len(all) > 1 && all[1].Role == v1alpha1.RoleCanary {
		return all[1]
	}
	return nil
}

func (all revisions) outgoing() revisions {
	if all.canary() != nil {
		return all[2:]
	}
	return all[1:]
}

func (all revisions) find(hash string) *revision {
	if i := slices.IndexFunc(all, func(r *revision) bool { return r.Hash == hash }); i >= 0 {
		return all[i]
	}
	return nil
}

// several reports whether the route has more than stable to tell apart.
func (all revisions) several() bool { return slices.ContainsFunc(all[1:], (*revision).inUse) }

// entries returns those worth a place in the status.
func (all revisions) entries() []v1alpha1.Revision {
	entries := make([]v1alpha1.Revision, 0, len(all))
	for _, r := range all {
		// Until an abort is marked on its ReplicaSet, only this entry keeps the revision out of rollbackWindow.
		// Until a shrink is observed, only this entry counts the pods that it may have against maxSurge.
		if r.inUse() || r.Backend != nil || r.rs != nil && (r.aborted() && r.rs.Mark == MarkPromoted || !r.rs.Observed) {
			entry := r.Revision
			if r.Role == v1alpha1.RoleOutgoing && r.Desired == 0 {
				// The next pass would find that, and it would cost a write of its own.
				entry.Available = 0
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// listRevisions gives every revision with pods or traffic its role, and the outgoing their verdicts.
func listRevisions(h *history, p progress, recorded []v1alpha1.Revision, orders orders) (all revisions) {
	add := func(hash string, role v1alpha1.Role) {
		if all.find(hash) != nil {
			return
		}
		r := &revision{Revision: v1alpha1.Revision{Hash: hash, Role: role}, rs: h.find(hash)}
		if i := slices.IndexFunc(recorded, func(entry v1alpha1.Revision) bool { return entry.Hash == hash }); i >= 0 {
			r.was = recorded[i]
		}
		r.Number, r.Backend, r.Weight = r.was.Number, r.was.Backend, r.was.Weight
		if r.rs != nil {
			r.Number, r.Available = r.rs.Number, min(r.rs.Available, r.rs.Size)
		}
		if role == v1alpha1.RoleOutgoing {
			r.Leaving = whyLeaving(r, &p.attempt, h.last.ungated, orders)
		}
		all = append(all, r)
	}
	add(p.stable, v1alpha1.RoleStable)
	if p.attempt.Outcome == "" && !p.deferred() {
		add(p.attempt.Revision, v1alpha1.RoleCanary)
	}
	for _, entry := range recorded {
		add(entry.Hash, v1alpha1.RoleOutgoing)
	}
	for _, rs := range h.sets {
		if rs.Size > 0 || rs.Pods > 0 || rs.Mark == MarkPromoted && orders.abortedLast(rs.Hash) {
			add(rs.Hash, v1alpha1.RoleOutgoing)
		}
	}
	slices.SortFunc(all.outgoing(), func(a, b *revision) int {
		return cmp.Or(cmp.Compare(trafficRank(a), trafficRank(b)), cmp.Compare(b.Number, a.Number), cmp.Compare(a.Hash, b.Hash))
	})
	return all
}

// trafficRank orders the outgoing for traffic: once promoted, then untried, then aborted.
func trafficRank(r *revision) int {
	switch {
	case r.aborted():
		return 2
	case r.Leaving == v1alpha1.LeavingReplaced:
		return 0
	}
	return 1
}
