package sim

import (
	"math"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

const (
	autoscalerPeriod        = 15 * time.Second
	autoscalerStabilization = 5 * time.Minute
)

// autoscaler models a HorizontalPodAutoscaler on memory and CPU, with no `behavior`.
type autoscaler struct {
	// reading is what its status shows.
	reading planner.Autoscaler
	max     int32
	// memory is each pod's usage over the target. load is the CPU that all pods share, in pods.
	memory, load float64
	answers      []answer
	syncAt       time.Duration
	// pods were ready at the last sync. Neither they nor anything else has changed since steadySince.
	pods        int32
	steadySince time.Duration
}

type answer struct {
	replicas int32
	// until is when it is forgotten.
	until time.Duration
}

func (w *world) driveAutoscaler(a story.Action) bool {
	k := &w.kube
	switch a.Verb {
	case story.Autoscale:
		if k.w.test().autoscaler == nil {
			replicas := max(1, k.deployment.replicas)
			k.w.test().autoscaler = &autoscaler{max: 3*replicas + 2, syncAt: never, reading: planner.Autoscaler{
				Name: "web", Min: replicas, Tolerance: 0.1, Stabilization: autoscalerStabilization,
			}}
			k.autoscaler = &w.test().autoscaler.reading
			w.test().demandIsReal(replicas)
		}
		if k.w.test().autoscaler.memory = float64(a.Count) / 100; k.w.test().autoscaler.memory > 1.1 {
			w.test().demandIsReal(math.MaxInt32)
		}
	case story.Load:
		if k.w.test().autoscaler == nil {
			return true
		}
		k.w.test().autoscaler.load = float64(a.Count)
		w.test().demandIsReal(a.Count)
	default:
		return false
	}
	k.w.test().autoscaler.steadySince = w.now
	k.stir()
	w.changed()
	return true
}

// autoscale runs on each round of Kubernetes's controllers, and syncs a period after one that changed anything.
func (k *kube) autoscale() {
	a, now := k.w.test().autoscaler, k.w.now
	if a == nil {
		return
	}
	switch {
	case a.syncAt == never:
		a.syncAt = now + autoscalerPeriod
	case a.syncAt <= now:
		if a.syncAt = never; !k.syncAutoscaler() {
			a.syncAt = now + autoscalerPeriod
		}
	}
	k.syncAt = min(k.syncAt, a.syncAt)
}

// syncAutoscaler reports whether another sync would change nothing.
func (k *kube) syncAutoscaler() (settled bool) {
	a, d, now := k.w.test().autoscaler, &k.deployment, k.w.now
	var pods, running int32
	for _, set := range k.sets {
		pods, running = pods+set.readyBy(now), running+int32(len(set.pods))
	}
	if pods != a.pods {
		a.pods, a.steadySince = pods, now
	}
	if pods == 0 || d.replicas == 0 {
		return true
	}
	before := a.reading
	a.reading.PerPodUsage, a.reading.TrafficUsage = a.memory, math.Floor(100*a.load/float64(pods))/100
	var proposed int32
	// Only for CPU does it leave out the pods that are not ready.
	for _, metric := range []struct {
		usage float64
		pods  int32
	}{{a.reading.PerPodUsage, running}, {a.reading.TrafficUsage, pods}} {
		if math.Abs(metric.usage-1) <= a.reading.Tolerance {
			proposed = max(proposed, d.replicas)
		} else {
			proposed = max(proposed, int32(math.Ceil(metric.usage*float64(metric.pods))))
		}
	}
	a.answers = slices.DeleteFunc(a.answers, func(old answer) bool { return old.until <= now || old.replicas <= proposed })
	a.answers = append(a.answers, answer{proposed, now + autoscalerStabilization})
	a.reading.Desired = max(a.reading.Min, min(a.highestAnswer(), a.max, max(4, 2*d.replicas)))
	if c := &k.w.controller; now <= max(c.downUntil, c.staleUntil, c.refusedUntil[deployments]) || a.highestAnswer() > max(4, 2*d.replicas) {
		// An answer that nobody takes back is repeated, and one that the rate limit hides cannot be taken back.
		k.w.test().demandIsReal(a.highestAnswer())
	}
	if a.reading != before {
		k.w.changed()
	}
	if a.reading.Desired != d.replicas {
		d.replicas, a.steadySince = a.reading.Desired, now
		k.edit()
		return false
	}
	return len(a.answers) == 1
}

func (a *autoscaler) highestAnswer() int32 {
	if len(a.answers) == 0 {
		return 0
	}
	return a.answers[0].replicas
}
