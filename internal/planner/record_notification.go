package planner

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// causes lists the actions that can bring an event about.
var causes = map[v1alpha1.EventReason][]v1alpha1.ActionKind{
	v1alpha1.EventStarted:    {v1alpha1.ActionKind(v1alpha1.OrderRetry), v1alpha1.ActionKind(v1alpha1.OrderUndo)},
	v1alpha1.EventSuperseded: {v1alpha1.ActionKind(v1alpha1.OrderUndo)},
	v1alpha1.EventAborted:    {v1alpha1.ActionKind(v1alpha1.OrderAbort)},
	v1alpha1.EventPromoted:   {v1alpha1.ActionKind(v1alpha1.OrderPromote), v1alpha1.ActionKind(v1alpha1.OrderUndo)},
	v1alpha1.EventFrozen:     {v1alpha1.ActionFreeze},
	v1alpha1.EventUnfrozen:   {v1alpha1.ActionUnfreeze, v1alpha1.ActionLetThrough, v1alpha1.ActionFreezeEnded},
}

// detail adds to a notification what the record knows of its event.
func (r recorder) detail(n v1alpha1.Notification, status *v1alpha1.ShiftStatus) v1alpha1.Notification {
	n.Attempt, n.Images = status.Attempts, r.imagesOf(&status.Rollout)
	recording := status.Recording
	if recording == nil {
		return n
	}
	if n.Event == v1alpha1.EventReleased {
		n.Action = r.standing(v1alpha1.OrderRelease, recording.Seen)
	}
	record := recording.Open
	if i := slices.IndexFunc(recording.Closed, func(c v1alpha1.Record) bool { return c.Attempt == status.Rollout.Attempt && !c.Later }); record == nil && i >= 0 {
		record = &recording.Closed[i]
	}
	if record == nil {
		return n
	}
	n.Attempt, n.Images, n.StableImages, n.ChangeCause = record.Attempt.Attempt, record.Images, record.StableImages, record.ChangeCause
	for _, action := range record.Actions {
		if slices.Contains(causes[n.Event], action.Kind) {
			n.Action = &action
		}
	}
	for _, sample := range record.Samples {
		if n.Event == v1alpha1.EventAborted && sample.Verdict == v1alpha1.VerdictFailed && !sample.DryRun {
			n.Sample = &sample
		}
	}
	return n
}
