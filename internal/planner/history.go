package planner

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// history is what the Deployment, its ReplicaSets and the status remember of the revisions.
type history struct {
	deployment Deployment
	// pauseObserved means that the Deployment controller knows of the pause.
	// Until it does, borrowing a ReplicaSet would make it create another.
	pauseObserved bool
	sets          []replicaSet
	// last is the progress in the stored status.
	last progress
	// attempts is the highest number that an attempt has had.
	attempts int64
	// stableTemplate lets a deleted stable ReplicaSet be made again.
	stableTemplate *v1alpha1.PodTemplate
	// restartAsked means that the template has just changed in nothing but the policy's restartAnnotations.
	restartAsked bool
}

type replicaSet struct {
	ReplicaSet
	// verdict is the mark that it has earned. Decisions read this, because the stored Mark may be a pass behind.
	verdict Mark
	// restartsOnly means that its template differs from the Deployment's in nothing but restartAnnotations.
	restartsOnly bool
}

func readHistory(d Deployment, sets []ReplicaSet, template *v1alpha1.PodTemplate, status *v1alpha1.ShiftStatus, orders orders, restartKeys []string) *history {
	h := &history{
		deployment: d, pauseObserved: d.Paused && (d.Observed || !mayHaveBeenUnpaused(d, status)), sets: make([]replicaSet, len(sets)),
		last: progress{stable: status.Stable, ungated: status.Ungated, attempt: status.Rollout}, stableTemplate: status.StableTemplate,
	}
	if template != nil && template.Revision == status.Stable {
		h.stableTemplate = template
	}
	for i, rs := range sets {
		h.sets[i] = replicaSet{ReplicaSet: rs, restartsOnly: rs.differsOnlyIn(restartKeys)}
		h.sets[i].verdict = verdictOf(&h.sets[i], status.Find(rs.Hash), d, orders)
	}
	h.recogniseRestart()
	return h
}

func (h *history) find(hash string) *replicaSet {
	for i := range h.sets {
		if h.sets[i].Hash == hash {
			return &h.sets[i]
		}
	}
	return nil
}

func (h *history) has(test func(replicaSet) bool) bool { return slices.ContainsFunc(h.sets, test) }
