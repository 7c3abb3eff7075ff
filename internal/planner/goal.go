package planner

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// goal is what the current step and the orders ask of the route and the replicas.
type goal struct {
	asked
	// replicas is the demand. Overflow is measured against provenReplicas, which trails it after a scale-up.
	replicas, provenReplicas int32
	canaryPods               int32
	// paused, approved and releasing are by order.
	paused, approved, releasing bool
	// frozen holds the canary at frozenWeight.
	frozen       bool
	frozenWeight weights.Fraction
	// endedAt is nil while the attempt runs.
	startedAt, endedAt *metav1.MicroTime
}

func goalOf(attempt *v1alpha1.Rollout, demand demand, stable *revision, orders orders, p *policy.Policy) goal {
	g := goal{
		asked: askedBy(attempt), replicas: demand.replicas, provenReplicas: demand.proven(stable), startedAt: attempt.StartedAt, endedAt: attempt.EndedAt,
		paused: attempt.Outcome == "" && orders.pauses(attempt.Attempt), approved: orders.approves(attempt), releasing: orders.releasing,
	}
	g.frozen, g.frozenWeight = attempt.Frozen(), attempt.FrozenWeight
	g.canaryPods = canarySize(p, g.replicas, g.asked)
	return g
}

// asked is what the steps so far ask for the canary.
type asked struct {
	weight  weights.Fraction
	scale   v1alpha1.CanaryScale
	headers []v1alpha1.HeaderRoute
	mirrors []v1alpha1.MirrorRoute
}

func askedBy(attempt *v1alpha1.Rollout) asked {
	if attempt.Outcome != "" {
		return asked{}
	}
	if attempt.Step >= lastStep(attempt) {
		return asked{weight: weights.Whole}
	}
	return askedAfter(attempt.Steps[:attempt.Step+1])
}

// RulesAfter returns the canary's weight, header routes and mirrors once steps have run.
func RulesAfter(steps []v1alpha1.Step) (weights.Fraction, []v1alpha1.HeaderRoute, []v1alpha1.MirrorRoute) {
	a := askedAfter(steps)
	return a.weight, a.headers, a.mirrors
}

func askedAfter(steps []v1alpha1.Step) (a asked) {
	for _, step := range steps {
		switch {
		case step.SetWeight != nil:
			a.weight = *step.SetWeight
		case step.SetCanaryScale != nil:
			a.scale = *step.SetCanaryScale
		case step.SetHeaderRoute != nil:
			a.headers = slices.DeleteFunc(a.headers, func(r v1alpha1.HeaderRoute) bool { return r.Name == step.SetHeaderRoute.Name })
			if len(step.SetHeaderRoute.Match) > 0 {
				a.headers = append(a.headers, *step.SetHeaderRoute)
			}
		case step.SetMirrorRoute != nil:
			a.mirrors = slices.DeleteFunc(a.mirrors, func(r v1alpha1.MirrorRoute) bool { return r.Name == step.SetMirrorRoute.Name })
			if len(step.SetMirrorRoute.Match) > 0 {
				a.mirrors = append(a.mirrors, *step.SetMirrorRoute)
			}
		}
	}
	return a
}

// matches reports whether requests reach the canary other than by weight.
func (a asked) matches() bool { return len(a.headers) > 0 || len(a.mirrors) > 0 }
