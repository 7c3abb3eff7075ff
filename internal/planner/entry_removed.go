package planner

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// removalDelay is how long an entry must stay away before anything comes of it. Uninstalling a chart deletes
// the entry and the Deployment, and an upgrade may move an entry; either change can reach us first.
const removalDelay = 5 * time.Second

// removal is what has become of a Deployment's entry.
type removal struct {
	// since is set while a Deployment that we hold has lost its entry, with no release order to explain that.
	since *metav1.MicroTime
	// confirmed means that the entry is gone, and the Deployment is to be released.
	confirmed bool
}

func trackRemoval(state PolicyState, spec *v1alpha1.ShiftSpec, status *v1alpha1.ShiftStatus, d Deployment, clock *clock) removal {
	unexplained := state.EntryRemoved && spec.Release == nil && (d.TakenOn || status.EntryRemovedAt != nil)
	r := removal{since: clock.keepWhile(unexplained, status.EntryRemovedAt), confirmed: state.EntryRemoved}
	if unexplained && state.InForce != nil && releaseOf(status) == nil {
		r.confirmed = clock.elapsed(r.since, removalDelay)
	}
	return r
}

// warns reports whether people should hear of the removal.
func (r removal) warns() bool { return r.confirmed && r.since != nil }

const entryRemovedMessage = "the Deployment's entry is gone, so it will be released once no rollout is running, " +
	"and its templates will then ship with no gate; put the entry back to prevent that"

// removalEvents announces a removal once, when its condition first appears.
func removalEvents(before, status *v1alpha1.ShiftStatus) []Event {
	if !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionEntryRemoved) || meta.IsStatusConditionTrue(before.Conditions, v1alpha1.ConditionEntryRemoved) {
		return nil
	}
	return []Event{{v1alpha1.EventEntryRemoved, true, entryRemovedMessage}}
}

func releasedEvent(entryRemoved bool, leftPaused string) Event {
	released := "released"
	if entryRemoved {
		released += " because its entry is gone"
	}
	switch {
	case leftPaused != "":
		return Event{v1alpha1.EventReleased, true, released + ", but left paused: " + leftPaused}
	case entryRemoved:
		return Event{v1alpha1.EventReleased, true, released + ": the next template ships with no gate; put the entry back unless that was meant"}
	}
	return Event{Reason: v1alpha1.EventReleased, Message: "Kubernetes runs this Deployment's rollouts again"}
}
