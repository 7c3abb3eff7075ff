package planner

import (
	"fmt"
	"math"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Autoscaler is a HorizontalPodAutoscaler that takes extra pods for demand.
//
// It asks for usage over target, times the pods. Usage that follows traffic
// falls as pods are added, and the product stays put. Memory does not: at 80% of
// the target, blue-green's second set of pods takes 10 replicas to 16, then 26.
type Autoscaler struct {
	Name string
	// Min is its minReplicas, and Desired its last answer.
	Min, Desired int32
	// PerPodUsage is the highest usage over target among the metrics that do not fall
	// as pods are added, and TrafficUsage the highest among those that do.
	PerPodUsage, TrafficUsage float64
	// Tolerance is how far usage may pass the target before it scales up.
	Tolerance float64
	// Stabilization is how long it keeps an answer that has become too high.
	Stabilization time.Duration
}

const (
	// metricsLag is how long a change of pods takes to show in the autoscaler's metrics.
	metricsLag = time.Minute
	// statusLag is how long after it scales an autoscaler may take to say why.
	statusLag = 5 * time.Second
)

// demand is the number of replicas that the traffic needs.
type demand struct {
	replicas int32
	// autoscaling is what the next pass must remember. It is nil unless spec.replicas may be too high.
	autoscaling *v1alpha1.Autoscaling
	// recorded and recordedProven are the stored status's, and first means that it has none.
	recorded, recordedProven int32
	first                    bool
}

func readDemand(a *Autoscaler, status *v1alpha1.ShiftStatus, h *history, p progress, orders orders, clock *clock) demand {
	asked := h.deployment.Replicas
	d := demand{replicas: asked, recorded: status.Replicas, recordedProven: status.ProvenReplicas, first: status.Stable == ""}
	if a == nil {
		return d
	}
	pods, started := countPods(h)
	extra := mayHaveExtraPods(h, p, orders.Restart, status)
	if status.Autoscaling == nil {
		if extra {
			d.autoscaling = &v1alpha1.Autoscaling{MostPods: started, MeasuredPods: min(pods, asked), MeasuredReplicas: asked}
		}
		return d
	}
	kept := *status.Autoscaling
	kept.MostPods = max(kept.MostPods, started)
	followPods(&kept, pods, status.Replicas, clock)
	needed := min(asked, max(neededByMetrics(a, &kept, status.Replicas), a.Min))
	if raisedByDemand(a, &kept, asked, status.Replicas, clock) {
		needed = asked
	}
	kept.SettlingSince = clock.keepWhile(!extra, kept.SettlingSince)
	settled := !extra && (max(asked, a.Desired) == needed || asked == 0 || asked == needed && orders.releasing || clock.reached(settledAt(a, &kept)))
	if !settled {
		d.replicas, d.autoscaling = needed, &kept
	}
	return d
}

// proven follows the demand down at once, and up when stable has all the pods planned for it.
func (d demand) proven(stable *revision) int32 {
	caughtUp := d.recorded == d.replicas && stable.Available >= stable.was.Desired
	if d.first || caughtUp || stable.Available >= d.replicas {
		return d.replicas
	}
	return min(d.recordedProven, d.replicas)
}

// toRestore returns the spec.replicas to write once the extra pods have gone, or nil.
//
// The autoscaler would not take its answer back: with 14 pods at their CPU target
// it keeps whatever it finds, be that 23. One with no `behavior` repeats its highest
// recent answer at each sync, so this is written until its stabilization window has passed.
func (d demand) toRestore(asked int32) *int32 {
	if kept := d.autoscaling; kept == nil || kept.SettlingSince == nil || kept.ChangedAt != nil || asked <= d.replicas {
		return nil
	}
	return new(d.replicas)
}

// countPods counts the started pods too, because for memory the autoscaler does not wait until one is ready.
func countPods(h *history) (available, started int32) {
	for _, rs := range h.sets {
		available, started = available+min(rs.Available, rs.Size), started+max(rs.Size, rs.Pods)
	}
	return available, started
}

func mayHaveExtraPods(h *history, p progress, order *v1alpha1.RestartOrder, status *v1alpha1.ShiftStatus) bool {
	restart := status.Restart
	return p.attempt.Outcome == "" || h.restartAsked || isRestarting(restart) || order != nil && (restart == nil || restart.ID != order.ID) ||
		h.has(func(rs replicaSet) bool {
			return rs.Hash != p.stable && rs.Size+rs.Pods > 0 || status.Autoscaling != nil && max(rs.Size, rs.Pods) > status.Replicas
		})
}

// followPods follows the ready pods down at once, and up after metricsLag. A
// reading of 10 pods' CPU, times 20 pods, would look like twice the demand.
func followPods(kept *v1alpha1.Autoscaling, pods, replicas int32, clock *clock) {
	kept.MeasuredReplicas = min(kept.MeasuredReplicas, replicas)
	if kept.NewPods = min(kept.NewPods, pods); clock.elapsed(kept.NewPodsSince, metricsLag) {
		kept.MeasuredPods, kept.MeasuredReplicas, kept.NewPodsSince = kept.NewPods, replicas, nil
	}
	switch {
	case pods <= kept.MeasuredPods:
		kept.MeasuredPods, kept.NewPods, kept.NewPodsSince = pods, 0, nil
	case kept.NewPodsSince == nil:
		kept.NewPods, kept.NewPodsSince = pods, clock.stamp()
		clock.elapsed(kept.NewPodsSince, metricsLag)
	}
}

// neededByMetrics returns what the autoscaler would ask for with no extra pods, or replicas if that is more.
func neededByMetrics(a *Autoscaler, kept *v1alpha1.Autoscaling, replicas int32) int32 {
	need := max(a.TrafficUsage*float64(kept.MeasuredPods), a.PerPodUsage*float64(min(kept.MeasuredPods, kept.MeasuredReplicas)))
	if need <= float64(replicas)*(1+a.Tolerance) {
		return replicas
	}
	return int32(min(math.Ceil(need), math.MaxInt32))
}

// raisedByDemand reports whether the extra pods fail to explain why more than
// replicas is asked: a person has scaled the Deployment, or another metric has risen.
func raisedByDemand(a *Autoscaler, kept *v1alpha1.Autoscaling, asked, replicas int32, clock *clock) bool {
	switch {
	case asked <= replicas:
		kept.ChangedAt = nil
		return false
	case asked != a.Desired:
		kept.ChangedAt = clock.keepOrStart(kept.ChangedAt)
		return clock.elapsed(kept.ChangedAt, statusLag)
	}
	highest := kept.MostAsked
	kept.MostAsked, kept.ChangedAt = max(highest, asked), nil
	return asked > highest && float64(asked) > math.Ceil(a.PerPodUsage*float64(kept.MostPods))
}

// settledAt is when an answer that is still too high can no longer be due to the extra pods.
func settledAt(a *Autoscaler, kept *v1alpha1.Autoscaling) time.Time {
	return kept.SettlingSince.Add(a.Stabilization + metricsLag)
}

// autoscalerFeedback says by how much spec.replicas is too high, or returns "".
func autoscalerFeedback(a *Autoscaler, status *v1alpha1.ShiftStatus) string {
	if a == nil || status.Autoscaling == nil || status.Replicas >= status.Autoscaling.MostAsked {
		return ""
	}
	return fmt.Sprintf("HorizontalPodAutoscaler %s has asked for %d replicas because it counts the rollout's extra pods; the revisions are sized for %d",
		a.Name, status.Autoscaling.MostAsked, status.Replicas)
}

func autoscalerWait(a *Autoscaler, kept *v1alpha1.Autoscaling) *wait {
	if kept == nil || kept.SettlingSince == nil {
		return nil
	}
	return waitFor(v1alpha1.WaitAutoscaler, "HorizontalPodAutoscaler "+a.Name+" still counts the rollout's extra pods, until its stabilization window has passed").
		until(settledAt(a, kept))
}
