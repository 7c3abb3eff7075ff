package sim

import (
	"reflect"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/record"
)

// ledger is the checker's own list of what the record must hold.
type ledger struct {
	// attempts has each one that a status has shown running, as it was last seen.
	attempts []v1alpha1.Rollout
	// deployment is whose they are.
	deployment int64
	// refused means that records could not always be listed and written, so some may be lost.
	refused bool
}

// readRecords returns what history would show.
func (w *world) readRecords() []v1alpha1.Record {
	var stored []v1alpha1.AttemptRecord
	for _, object := range w.records {
		if object.deployment == w.kube.deployment.uid {
			stored = append(stored, v1alpha1.AttemptRecord{Record: object.record})
		}
	}
	return record.Merge(stored, w.shift.status.Recording)
}

// checkCounting is told of each status. It holds the roles and the numbers to what people are promised.
func (c *checker) checkCounting(next *v1alpha1.ShiftStatus) {
	w, l, rollout := c.w, &c.ledger, next.Rollout
	running := rollout.Revision != "" && rollout.Outcome == ""
	for _, r := range next.Revisions {
		if r.Role == v1alpha1.RoleCanary && (!running || r.Hash != rollout.Revision) {
			w.fail("one canary: %s is marked as the canary, but the attempt is %+v", r.Hash, rollout.Attempt)
		}
	}
	if uid := w.controller.cache.deployment.uid; uid != l.deployment {
		*l = ledger{deployment: uid}
	}
	l.refused = l.refused || w.controller.refusedUntil[records] > 0 || w.controller.failed[records]
	before := w.shift.status
	if onlyTheOpenRecordDiffers(before, next) {
		w.fail("the record: a status was written for it alone")
	}
	known := slices.IndexFunc(l.attempts, func(r v1alpha1.Rollout) bool { return r.Attempt == rollout.Attempt })
	switch {
	case known >= 0 && before.Rollout.Attempt == rollout.Attempt:
		if l.attempts[known].Outcome == "" && before.Rollout.Outcome == "" {
			l.attempts[known] = rollout
		}
	case running && before.Rollout.Attempt != rollout.Attempt:
		if rollout.Attempt.Attempt < 1 || before.Rollout.Attempt.Attempt == 0 && before.Attempts == 0 && len(w.records) == 0 && rollout.Attempt.Attempt != 1 {
			w.fail("the record: the first rollout is attempt %d", rollout.Attempt.Attempt)
		}
		if !l.refused && slices.ContainsFunc(w.records, func(r storedRecord) bool { return r.deployment == l.deployment && r.Attempt >= rollout.Attempt.Attempt }) {
			w.fail("the record: attempt %d is on record already", rollout.Attempt.Attempt)
		}
		l.attempts = append(l.attempts, rollout)
	}
}

func onlyTheOpenRecordDiffers(before, next *v1alpha1.ShiftStatus) bool {
	if before.Recording == nil || next.Recording == nil || reflect.DeepEqual(before.Recording.Open, next.Recording.Open) {
		return false
	}
	rest := *next
	rest.Recording = before.Recording
	return reflect.DeepEqual(before, &rest)
}

// forgetUnstored follows the deletion of a Shift, which takes its own records with it.
func (c *checker) forgetUnstored() {
	c.ledger.attempts = slices.DeleteFunc(c.ledger.attempts, func(r v1alpha1.Rollout) bool {
		return !slices.ContainsFunc(c.w.records, func(stored storedRecord) bool {
			return stored.deployment == c.ledger.deployment && stored.record.Attempt == r.Attempt && !stored.Later
		})
	})
}

// checkRecords runs once nothing moves any more.
func (c *checker) checkRecords() {
	w, status := c.w, c.w.shift.status
	if status.AtRest() && status.Recording != nil && (status.Recording.Open != nil || len(status.Recording.Closed) > 0) {
		w.fail("the record: one stays in the status at rest")
	}
	if c.ledger.refused || c.ledger.deployment != w.kube.deployment.uid {
		return
	}
	all := w.readRecords()
	for i := 1; i < len(all); i++ {
		if all[i].Attempt.Attempt == all[i-1].Attempt.Attempt {
			w.fail("the record: there are two of attempt %d", all[i].Attempt.Attempt)
		}
	}
	for _, seen := range c.ledger.attempts {
		found, over := record.Find(all, seen.Attempt.Attempt), seen.Attempt != status.Rollout.Attempt
		switch {
		case found == nil && w.time().Sub(seen.StartedAt.Time) > 14*24*time.Hour:
		case found == nil || found.Revision != seen.Revision || len(found.Points) == 0:
			w.fail("the record: attempt %+v is missing", seen.Attempt)
		case seen.Outcome == "" && over:
			if found.Outcome != v1alpha1.OutcomeSuperseded && found.Outcome != v1alpha1.OutcomeAborted {
				w.fail("the record: attempt %+v gave way, but its outcome is %q", seen.Attempt, found.Outcome)
			}
		case found.Outcome != seen.Outcome || !found.EndedAt.Equal(seen.EndedAt):
			w.fail("the record: attempt %+v was %q, but is on record as %q", seen.Attempt, seen.Outcome, found.Outcome)
		case len(seen.Steps) > 0 && found.Steps[seen.Step].StartedAt == nil:
			w.fail("the record: step %d of attempt %+v has no time", seen.Step+1, seen.Attempt)
		}
	}
}
