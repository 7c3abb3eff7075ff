// Package metrics exposes rollouts to Prometheus. No label names a revision,
// so the number of series does not grow with history.
package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

//go:generate go test . -run TestDocs -update

// ReadBack is the split that one mesh's objects hold.
type ReadBack struct {
	Mesh     string
	Backends []route.Backend
}

// Collector is a prometheus.Collector for every managed Deployment. It is safe for concurrent use.
type Collector struct {
	durations *prometheus.HistogramVec
	now       func() time.Time

	mu      sync.Mutex
	records map[types.NamespacedName]record
	// released has when each Deployment that lost its entry was released.
	released map[types.NamespacedName]time.Time
}

var (
	endings      = [...]v1alpha1.EventReason{v1alpha1.EventPromoted, v1alpha1.EventAborted, v1alpha1.EventSuperseded}
	endingLabels = [...]string{"promoted", "aborted", "superseded"}
	results      = [...]v1alpha1.SampleResult{v1alpha1.SamplePass, v1alpha1.SampleFail, v1alpha1.SampleNoData, v1alpha1.SampleError, v1alpha1.SampleUndecided}
	resultLabels = [...]string{"pass", "fail", "no_data", "error", "undecided"}
)

// record is one Deployment's numbers.
type record struct {
	// latest is replaced, never changed, so a scrape reads it without the lock.
	latest                  *reading
	lastDuration            time.Duration
	endings                 [len(endings)]uint32
	samples                 [len(results)]uint32
	policyErrors, holdsLost uint32
	analysed                bool
}

// NewCollector returns a Collector with no Deployments.
func NewCollector() *Collector {
	c := &Collector{
		durations: prometheus.NewHistogramVec(durations, []string{"outcome"}),
		now:       time.Now,
		records:   map[types.NamespacedName]record{},
		released:  map[types.NamespacedName]time.Time{},
	}
	// A counter that first appears at 1 hides that step from increase().
	c.durations.WithLabelValues("promoted")
	c.durations.WithLabelValues("aborted")
	return c
}

func (c *Collector) change(key types.NamespacedName, edit func(*record)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.records[key]
	edit(&r)
	c.records[key] = r
}

// Observe replaces a Deployment's gauges. It keeps no reference to its arguments.
func (c *Collector) Observe(key types.NamespacedName, status *v1alpha1.ShiftStatus, readBack []ReadBack) {
	latest := read(status, readBack)
	c.change(key, func(r *record) {
		delete(c.released, key)
		r.latest = latest
		r.analysed = r.analysed || len(status.Rollout.Checks) > 0
		if took, ended := duration(status); ended {
			r.lastDuration = took
		}
	})
}

// Event counts an event, given the status that caused it.
func (c *Collector) Event(key types.NamespacedName, reason v1alpha1.EventReason, status *v1alpha1.ShiftStatus) {
	switch ending := slices.Index(endings[:], reason); {
	case ending >= 0:
		c.change(key, func(r *record) { r.endings[ending]++ })
		if took, ended := duration(status); ended && reason != v1alpha1.EventSuperseded {
			c.durations.WithLabelValues(endingLabels[ending]).Observe(took.Seconds())
		}
	case reason == v1alpha1.EventInvalidPolicy:
		c.change(key, func(r *record) { r.policyErrors++ })
	case reason == v1alpha1.EventHoldLost:
		c.change(key, func(r *record) { r.holdsLost++ })
	}
}

func duration(status *v1alpha1.ShiftStatus) (took time.Duration, ended bool) {
	rollout := &status.Rollout
	if rollout.StartedAt == nil || rollout.EndedAt == nil || rollout.Outcome == v1alpha1.OutcomeStable {
		return 0, false
	}
	return rollout.EndedAt.Sub(rollout.StartedAt.Time), true
}

// Sample counts one analysis sample.
func (c *Collector) Sample(key types.NamespacedName, result v1alpha1.SampleResult) {
	if i := slices.Index(results[:], result); i >= 0 {
		c.change(key, func(r *record) { r.samples[i]++; r.analysed = true })
	}
}

// Forget removes all of a Deployment's series.
func (c *Collector) Forget(key types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.records, key)
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, s := range catalog {
		out <- s.desc
	}
	c.durations.Describe(out)
}

// Collect implements prometheus.Collector. It works on a copy, so a slow scrape delays no rollout.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	now := c.now()
	c.mu.Lock()
	records, released := maps.Clone(c.records), c.recentlyReleased(now)
	c.mu.Unlock()
	for _, key := range released {
		writer{key, out}.put(entryRemoved, 1)
	}
	for key, r := range records {
		w := writer{key, out}
		w.counts(r)
		if r.latest != nil {
			w.traffic(r.latest)
			w.progress(r.latest, now)
		}
	}
	c.durations.Collect(out)
}
