package planner

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

const (
	// keepRecordsFor covers "last week" whatever today's day is.
	keepRecordsFor = 14 * 24 * time.Hour
	// The newest leastRecords are kept however old, and no more than mostRecords however new.
	// Those that only add later orders are counted apart, so that they push out no attempt.
	leastRecords, mostRecords = 10, 200
	// listEvery is how many records are closed between two looks for old ones.
	listEvery = 10
	// mostExpired bounds one pass's deletes. It is above listEvery, so they catch up.
	mostExpired = 2 * listEvery
	// mostClosed bounds the status while records cannot be stored.
	mostClosed = 3
)

// StoredRecords is what a pass knows of the Deployment's AttemptRecords.
type StoredRecords struct {
	// Listed means that All was read in this pass.
	Listed bool
	All    []StoredRecord
	// Written holds the IDs of the status's closed records that this process has stored.
	Written []string
}

// StoredRecord is one AttemptRecord.
type StoredRecord struct {
	Name    string
	Attempt int64
	Later   bool
	Created time.Time
}

// NeedsRecordList reports whether a pass should list the AttemptRecords: for
// a new Shift to count on from the last attempt, or to find the old ones.
func NeedsRecordList(status *v1alpha1.ShiftStatus) bool {
	return status.Recording == nil || status.Recording.Unlisted >= listEvery
}

func closeRecord(recording *v1alpha1.Recording, record *v1alpha1.Record) {
	if record == nil {
		return
	}
	closed := slices.Concat(recording.Closed, []v1alpha1.Record{*record})
	if len(closed) > mostClosed {
		drop := max(0, slices.IndexFunc(closed, func(r v1alpha1.Record) bool { return r.Later }))
		closed = slices.Delete(closed, drop, drop+1)
	}
	recording.Closed, recording.Unlisted = closed, min(recording.Unlisted+1, listEvery)
}

// unstored returns the recording with only those closed records that have yet to be stored.
func unstored(recording *v1alpha1.Recording, written []string) *v1alpha1.Recording {
	left := *recording
	left.Closed = nil
	for _, record := range recording.Closed {
		if !slices.Contains(written, record.ID()) {
			left.Closed = append(left.Closed, record)
		}
	}
	return &left
}

// keepStoredUntilAWrite leaves the stored status as it is, if all that is new is that
// a record has been stored, and a wait promises a later write that can drop the record.
func (r recorder) keepStoredUntilAWrite(status *v1alpha1.ShiftStatus) {
	if len(r.stored.Written) == 0 || status.Wait == nil || r.before.Recording == nil {
		return
	}
	same := *r.before
	if same.Recording = unstored(same.Recording, r.stored.Written); reflect.DeepEqual(&same, status) {
		*status = *r.before
	}
}

// expiredRecords names the records to delete, oldest first.
func expiredRecords(all []StoredRecord, now time.Time) (names []string) {
	all = slices.Clone(all)
	slices.SortFunc(all, func(a, b StoredRecord) int {
		return cmp.Or(cmp.Compare(b.Attempt, a.Attempt), b.Created.Compare(a.Created), cmp.Compare(a.Name, b.Name))
	})
	newer := map[bool]int{}
	for _, record := range all {
		if n := newer[record.Later]; n >= mostRecords || n >= leastRecords && now.Sub(record.Created) > keepRecordsFor {
			names = append(names, record.Name)
		}
		newer[record.Later]++
	}
	slices.Reverse(names)
	return names[:min(len(names), mostExpired)]
}
