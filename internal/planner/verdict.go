package planner

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// An abort is stored on three objects, so that it outlives any two: the Shift, the
// ReplicaSet and the Deployment. This file alone reads and writes those records.

// verdictOf returns a ReplicaSet's mark, unless another record knows of a later abort. entry is its own in the status, if any.
func verdictOf(rs *replicaSet, entry *v1alpha1.Revision, d Deployment, orders orders) Mark {
	aborted := entry != nil && leavesAborted(entry.Leaving) || orders.abortedLast(rs.Hash) || (rs.Current || rs.restartsOnly) && d.Aborted
	if rs.Mark == MarkPromoted && aborted {
		return MarkRejected
	}
	return rs.Mark
}

func leavesAborted(why v1alpha1.Leaving) bool {
	return why == v1alpha1.LeavingAborted || why == v1alpha1.LeavingForced
}

// abortedTemplate returns the ReplicaSet of the Deployment's template if that was aborted, or nil.
func (h *history) abortedTemplate() *replicaSet {
	if i := slices.IndexFunc(h.sets, func(rs replicaSet) bool { return rs.Current && rs.verdict == MarkAborted }); i >= 0 {
		return &h.sets[i]
	}
	return nil
}

// abortedEarlier reports whether the Deployment or its ReplicaSet remembers an abort that a lost Shift knew of.
func (h *history) abortedEarlier(hash string) bool {
	rs := h.find(hash)
	return h.deployment.Aborted || rs != nil && rs.verdict == MarkAborted
}

// whyLeaving gives an outgoing revision its verdict. wasUngated means that the last status's stable passed no gates.
func whyLeaving(r *revision, attempt *v1alpha1.Rollout, wasUngated bool, orders orders) v1alpha1.Leaving {
	// An unpaused Deployment may have made a second ReplicaSet of the aborted template.
	aborted, named := attempt.Outcome == v1alpha1.OutcomeAborted && (r.Hash == attempt.Revision || r.rs != nil && r.rs.Current), attempt.Attempt
	if r.Hash != attempt.Revision && orders.abortedLast(r.Hash) {
		aborted, named = true, orders.last
	}
	switch {
	case (aborted || attempt.Outcome == v1alpha1.OutcomeStable) && orders.aborts(named) && orders.Abort.Force:
		// Stable's template may have been put back first, and the traffic be slow to follow.
		return v1alpha1.LeavingForced
	case aborted && r.was.Leaving != v1alpha1.LeavingForced:
		return v1alpha1.LeavingAborted
	case r.was.Leaving != "":
		return r.was.Leaving
	case r.was.Role == v1alpha1.RoleStable && !wasUngated:
		return v1alpha1.LeavingReplaced
	case r.was.Role != "" && r.was.Role != v1alpha1.RoleOutgoing || r.rs == nil || r.rs.verdict == Unmarked || r.rs.verdict == MarkUngated:
		return v1alpha1.LeavingSuperseded
	case r.rs.verdict == MarkAborted || r.rs.verdict == MarkRejected:
		return v1alpha1.LeavingAborted
	}
	return v1alpha1.LeavingReplaced
}

// nextMark returns the mark to store on a ReplicaSet. r is nil if it has no pods and no traffic.
func nextMark(hash string, stored Mark, r *revision, p *progress) Mark {
	current := hash == p.attempt.Revision
	switch {
	case hash == p.stable && p.ungated:
		return MarkUngated
	case hash == p.stable:
		return MarkStable
	case current && p.attempt.Outcome == v1alpha1.OutcomeAborted:
		return MarkAborted
	case current && (stored == MarkAborted || stored == MarkRejected):
		return Unmarked
	case current && stored == MarkPromoted && !p.attempt.Full:
		// It runs its steps under a new number, so it has to earn the mark again.
		return Unmarked
	case stored == MarkAborted || r != nil && r.aborted():
		return MarkRejected
	case stored == MarkUngated:
		return Unmarked
	case stored == MarkStable || r != nil && r.Leaving == v1alpha1.LeavingReplaced:
		return MarkPromoted
	}
	return stored
}

// abortNote keeps an abort on the Deployment too, where it outlives both the Shift and the ReplicaSet.
func abortNote(d Deployment, attempt *v1alpha1.Rollout) AbortNote {
	switch aborted := attempt.Outcome == v1alpha1.OutcomeAborted; {
	case aborted && !d.Aborted:
		return WriteAbortNote
	case !aborted && d.AbortNoted:
		return RemoveAbortNote
	}
	return LeaveAbortNote
}
