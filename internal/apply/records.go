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
	written []string
	// failures counts those in a row, and until retryAt none is written.
	failures int
	retryAt  time.Time
	// listAt is when a list that failed may be tried again.
	listAt time.Time
}

func (r *records) failed(now time.Time) {
	r.retryAt = now.Add(10 * time.Second << min(r.failures, 8))
	r.failures++
}

// ListRecords reads the AttemptRecords with list, if the status calls for that. A failure leaves them unknown.
func (w *Writes) ListRecords(s *planner.Snapshot, list func() ([]planner.StoredRecord, error)) {
	if s.Idle || !planner.NeedsRecordList(s.Status) || s.Now.Before(w.records.listAt) {
		return
	}
	all, err := list()
	if s.Records.All, s.Records.Listed = all, err == nil; err != nil {
		w.records.listAt = s.Now.Add(time.Minute)
	}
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
	var written []string
	for i := range closed {
		switch id := closed[i].ID(); {
		case slices.Contains(r.written, id):
			written = append(written, id)
		case now.Before(r.retryAt):
			wake(r.retryAt)
		default:
			if err := cluster.WriteRecord(&closed[i]); err != nil {
				r.failed(now)
				wake(r.retryAt)
				plan.Events = append(plan.Events, planner.Event{Reason: v1alpha1.EventRecordFailed, Warning: true, Message: err.Error()})
				break
			}
			// The next pass drops it from the status.
			written, r.failures = append(written, id), 0
			wake(now)
		}
	}
	r.written = written
	// What is left is found again by the next list.
	if err := each(plan.ExpiredRecords, cluster.DeleteRecord); err != nil {
		plan.Events = append(plan.Events, planner.Event{Reason: v1alpha1.EventRecordFailed, Warning: true, Message: err.Error()})
	}
}
