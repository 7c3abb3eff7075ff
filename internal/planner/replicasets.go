package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// podSettings is what the ReplicaSets are told beside their sizes.
type podSettings struct {
	// minReady is how long a canary's pods must be ready before they count.
	minReady time.Duration
	restart  *v1alpha1.Restart
	metadata roleMetadata
}

// planWorkload returns the writes to the Deployment, its ReplicaSets and their pods, and numbers the revisions.
func planWorkload(h *history, p progress, all revisions, demand demand, orders orders, pods podSettings, clock *clock) Plan {
	d := h.deployment
	plan := Plan{Hold: !d.Paused || !d.Held || d.OwnsUsersFields, AbortNote: abortNote(d, &p.attempt)}
	if !h.pauseObserved {
		return plan
	}
	plan.ReplicaSets, plan.Prune, plan.Replicas = changes(h, &p, all, pods, demand.autoscaling != nil), prunable(h, all), demand.toRestore(d.Replicas)
	for i := range plan.ReplicaSets {
		if canary := all.canary(); canary != nil && canary.Hash == plan.ReplicaSets[i].Hash {
			plan.ReplicaSets[i].MinReady = pods.minReady
		}
	}
	plan.Pods = pods.metadata.podChanges(h, all, clock)
	// Going back to the same revision with older restart annotations would end no attempt, so the order would undo every later restart.
	if rs := h.find(orders.goesBackTo(&p)); rs != nil && !rs.Current && (!rs.restartsOnly || rs.Hash == p.stable) {
		plan.Template = rs.Hash
	}
	return plan
}

// changes returns the writes that bring the ReplicaSets to the plan.
//
// A paused Deployment still scales the ReplicaSets that it controls, and when
// none of those has pods it scales one up. So it controls only stable, only
// while stable should have every replica, and stable is borrowed last.
func changes(h *history, p *progress, all revisions, pods podSettings, autoscalerMisled bool) (list []Change) {
	wanted := func(c Change) Change {
		r, stored := all.find(c.Hash), c.Mark
		c.Size, c.Controlled, c.Mark = 0, false, nextMark(c.Hash, stored, r, p)
		c.Number = nextNumber(c, stored, h.sets, p.attempt.Revision)
		if r != nil {
			c.Size, r.Number = r.Desired, c.Number
			// The Deployment would pass an autoscaler's inflated answer on to stable before we could stop it.
			c.Controlled = r.Role == v1alpha1.RoleStable && r.Desired == h.deployment.Replicas && !autoscalerMisled
		}
		rs := h.find(c.Hash)
		noteRestart(&c, rs, r, pods.restart)
		pods.metadata.addTo(&c, rs, r)
		return c
	}
	for _, rs := range h.sets {
		have := Change{Hash: rs.Hash, Number: rs.Number, Mark: rs.Mark, Size: rs.Size, Controlled: rs.Controlled, Metadata: rs.Metadata, PodsMarked: rs.PodsMarked}
		want := wanted(have)
		if want.Controlled && rs.Controlled {
			// The Deployment controller follows spec.replicas itself; a write of ours would only race it.
			want.Size = rs.Size
		}
		if want.Mark == MarkAborted && rs.Mark != MarkAborted && !rs.Controlled {
			have.Mark = MarkAborted
			early := have
			early.Early = true
			list = append(list, early)
		}
		if want != have || !rs.Labelled {
			list = append(list, want)
		}
	}
	if h.find(p.attempt.Revision) == nil {
		// Created even with no pods, so that there is somewhere to mark an abort.
		list = append(list, wanted(Change{Hash: p.attempt.Revision, Create: true}))
	}
	if kept := templateToRecord(h.stableTemplate, p); kept != nil && h.find(kept.Revision) == nil {
		list = append(list, wanted(Change{Hash: kept.Revision, Create: true, Template: kept.JSON, Number: max(1, all.stable().Number)}))
	}
	slices.SortStableFunc(list, func(a, b Change) int {
		return cmp.Compare(writeOrder(a, h.find(a.Hash), p.stable), writeOrder(b, h.find(b.Hash), p.stable))
	})
	return list
}

// nextNumber returns a ReplicaSet's place in the history, by which rollbackWindow counts.
//
// The current template comes last, but a promoted one that returns keeps its place until it
// is stable again. Stable comes after every promoted revision, even if it had to be made again.
func nextNumber(c Change, stored Mark, sets []replicaSet, current string) int64 {
	last := c.Hash == current && c.Mark != MarkPromoted || stored == MarkPromoted && c.Mark == MarkStable
	number := c.Number
	if last {
		number = max(number, 1)
	}
	for _, other := range sets {
		if last && other.Hash != current || c.Mark == MarkStable && other.Mark == MarkPromoted && other.Hash != c.Hash {
			number = max(number, other.Number+1)
		}
	}
	return number
}

func writeOrder(c Change, rs *replicaSet, stable string) int {
	switch {
	case c.Early:
		return 0
	case c.Hash == stable:
		return 3
	case rs != nil && rs.Controlled && rs.Size == 0:
		return 1
	case rs != nil && rs.Controlled:
		return 2
	}
	return 4
}

// prunable returns the history past revisionHistoryLimit, oldest first.
func prunable(h *history, all revisions) (hashes []string) {
	limit := int(h.deployment.HistoryLimit)
	if len(h.sets) <= limit+1 {
		return nil
	}
	unused := slices.DeleteFunc(slices.Clone(h.sets), func(rs replicaSet) bool {
		return all.find(rs.Hash) != nil || !rs.Labelled || rs.Controlled || !rs.Observed || rs.Current && rs.Mark != Unmarked
	})
	slices.SortFunc(unused, func(a, b replicaSet) int { return cmp.Compare(a.Number, b.Number) })
	for _, rs := range unused[:max(0, len(unused)-limit)] {
		hashes = append(hashes, rs.Hash)
	}
	return hashes
}
