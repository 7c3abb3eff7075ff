package apply

import (
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// records remembers how the calls for one Deployment's AttemptRecords have gone.
// They come after every other write, and their failure is never the pass's.
type records struct {
	// written holds the IDs of the status's closed records that are stored.
	written          []string
	writing, listing backoff
}

// backoff spaces out the tries of a call that keeps failing, from ten seconds to 43 minutes.
type backoff struct {
	failures int
	until    time.Time
}

func (b *backoff) note(err error, now time.Time) {
	if err == nil {
		*b = backoff{}
		return
	}
	*b = backoff{b.failures + 1, now.Add(10 * time.Second << min(b.failures, 8))}
}

// ListRecords reads the AttemptRecords with list, if the status calls for that. A failure leaves them unknown.
func (w *Writes) ListRecords(s *planner.Snapshot, list func() ([]planner.StoredRecord, error)) {
	if s.Idle || !planner.NeedsRecordList(s.Status) || s.Now.Before(w.records.listing.until) {
		return
	}
	all, err := list()
	s.Records.All, s.Records.Listed = all, err == nil
	w.records.listing.note(err, s.Now)
}

// store writes the closed records of a stored status, deletes the expired ones, and tells the plan when to come back.
func (r *records) store(now time.Time, plan *planner.Plan, cluster Cluster) {
	var closed []v1alpha1.Record
	if recording := plan.Status.Recording; recording != nil {
		closed = recording.Closed
	}
	wake := func(at time.Time) {
		if plan.WakeAt.IsZero() || at.Before(plan.WakeAt) {
			plan.WakeAt = at
		}
	}
	if now.Before(r.listing.until) {
		wake(r.listing.until)
	}
	var written []string
	for i := range closed {
		switch id := closed[i].ID(); {
		case slices.Contains(r.written, id):
			written = append(written, id)
		case now.Before(r.writing.until):
			wake(r.writing.until)
		default:
			err := cluster.WriteRecord(&closed[i])
			if r.writing.note(err, now); err != nil {
				wake(r.writing.until)
				plan.Events = append(plan.Events, planner.Event{Reason: v1alpha1.EventRecordFailed, Warning: true, Message: err.Error()})
				break
			}
			// The next pass drops it from the status.
			written = append(written, id)
			wake(now)
		}
	}
	r.written = written
	// What is left is found again by the next list.
	if err := each(plan.ExpiredRecords, cluster.DeleteRecord); err != nil {
		plan.Events = append(plan.Events, planner.Event{Reason: v1alpha1.EventRecordFailed, Warning: true, Message: err.Error()})
	}
}
