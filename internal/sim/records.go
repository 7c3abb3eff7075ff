package sim

import (
	"errors"
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// storedRecord is an AttemptRecord. The garbage collector takes it once its Deployment is gone.
type storedRecord struct {
	planner.StoredRecord
	deployment int64
	record     v1alpha1.Record
}

func (c *controller) listRecords() (all []planner.StoredRecord, err error) {
	if c.w.now < c.refusedUntil[records] {
		return nil, errors.New("listing AttemptRecords is forbidden")
	}
	for _, stored := range c.w.records {
		if stored.deployment == c.cache.deployment.uid {
			all = append(all, stored.StoredRecord)
		}
	}
	return all, nil
}

func (c *controller) WriteRecord(record *v1alpha1.Record) error {
	w := c.w
	return c.write(records, true, func() {
		if id := record.ID(); !slices.ContainsFunc(w.records, func(stored storedRecord) bool { return stored.Name == id }) {
			listed := planner.StoredRecord{Name: id, Attempt: record.Attempt.Attempt, Later: record.Later, Created: w.time()}
			w.records = append(w.records, storedRecord{listed, c.cache.deployment.uid, *record})
		}
	})
}

func (c *controller) DeleteRecord(name string) error {
	return c.write(records, true, func() {
		c.w.records = slices.DeleteFunc(c.w.records, func(stored storedRecord) bool { return stored.Name == name })
	})
}
