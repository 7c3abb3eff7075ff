package metrics

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

func TestARemovedEntryIsReportedPastTheRelease(t *testing.T) {
	now := start.Time
	removed := cappedStatus()
	removed.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionEntryRemoved, Status: metav1.ConditionTrue}}
	for name, end := range map[string]func(*Collector){
		"the entry returns":         func(c *Collector) { c.Observe(web, cappedStatus(), nil) },
		"the Deployment is deleted": func(c *Collector) { c.Deleted(web) },
		"an hour passes":            func(*Collector) { now = now.Add(time.Hour) },
	} {
		c := NewCollector()
		c.now = func() time.Time { return now }
		c.Observe(web, removed, nil)
		assert.Equal(t, 1.0, scrape(t, c)["entry_removed"], name)
		c.ReleasedWithNoEntry(web)
		c.Forget(web)
		assert.Equal(t, 1.0, scrape(t, c)["entry_removed"], name)
		end(c)
		assert.NotContains(t, scrape(t, c), "entry_removed", name)
	}
}
