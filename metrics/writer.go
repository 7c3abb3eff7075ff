package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
)

// writer turns one Deployment's record into samples.
type writer struct {
	key types.NamespacedName
	out chan<- prometheus.Metric
}

func (w writer) put(s *series, value float64, labels ...string) {
	w.out <- prometheus.MustNewConstMetric(s.desc, s.kind, value, append([]string{w.key.Namespace, w.key.Name}, labels...)...)
}

// state writes 1 under a label's current value, or nothing when it has none.
func (w writer) state(s *series, value string) {
	if value != "" {
		w.put(s, 1, value)
	}
}

func (w writer) flag(s *series, on bool) {
	value := 0.0
	if on {
		value = 1
	}
	w.put(s, value)
}

func (w writer) traffic(r *reading) {
	for i, role := range roles {
		w.put(setWeight, r.set[i], string(role))
		w.put(actualWeight, r.actual[i], string(role))
		w.put(desiredReplicas, r.desired[i], string(role))
		w.put(availableReplicas, r.available[i], string(role))
		w.put(load, r.load[i], string(role))
		for _, mesh := range r.meshes {
			w.put(meshWeight, mesh.weights[i], mesh.name, string(role))
		}
	}
	w.state(capped, string(r.capped))
}

func (w writer) progress(r *reading, now time.Time) {
	w.state(phase, string(r.phase))
	w.state(waiting, string(r.waiting))
	w.state(frozen, string(r.frozen))
	w.put(step, float64(r.step))
	w.put(steps, float64(r.steps))
	var elapsed time.Duration
	if !r.stepStarted.IsZero() {
		elapsed = max(0, now.Sub(r.stepStarted))
	}
	w.put(stepElapsed, elapsed.Seconds())
	w.flag(stalled, r.stalled)
	w.flag(policyValid, r.policyValid)
	if r.entryRemoved {
		w.put(entryRemoved, 1)
	}
	if r.gatesSkipped {
		w.put(gatesSkipped, 1)
	}
}

func (w writer) counts(r record) {
	for i, outcome := range endingLabels {
		w.put(rollouts, float64(r.endings[i]), outcome)
	}
	if r.analysed {
		for i, result := range resultLabels {
			w.put(samples, float64(r.samples[i]), result)
		}
	}
	if r.lastDuration > 0 {
		w.put(lastDuration, r.lastDuration.Seconds())
	}
	w.put(policyErrors, float64(r.policyErrors))
	w.put(holdsLost, float64(r.holdsLost))
}
