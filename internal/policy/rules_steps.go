package policy

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// keepRunnableSteps refuses the entry's own steps that its meshes cannot run,
// and skips such steps if they are inherited. That is safe, since none of them is a gate.
func (d *draft) keepRunnableSteps() {
	if int(d.background.from) > len(d.steps) {
		if start := d.written["analysis"].Field("startingStep"); start.Inherited() && !d.written["steps"].Or(start).Inherited() {
			start.Warn("is past this entry's last step, so the analysis starts with its first")
			d.background.from = 0
		} else {
			start.Fail("is past the last step, so the analysis would never run; it says how many steps run first, and there are only %d", len(d.steps))
		}
	}
	d.Background = d.background.checks
	var kept []writtenStep
	for i, s := range d.steps {
		switch objection := d.report.parser.StepObjection(s.Step, d.Meshes); {
		case objection == "":
			kept, d.Steps = append(kept, s), append(d.Steps, s.Step)
			if i < int(d.background.from) {
				d.BackgroundFrom++
			}
		case s.at.Inherited():
			s.at.Warn("is skipped: %s", objection)
		default:
			s.at.Fail("%s", objection)
		}
	}
	d.steps = kept
}

// stepState is what the steps so far have set.
type stepState struct {
	policy  *Policy
	weight  weights.Fraction
	scale   v1alpha1.CanaryScale
	headers []string
	mirrors []string
}

// checkStepOrder follows the steps as a rollout would, to find those that will not do what they seem to.
func (d *draft) checkStepOrder() {
	r := stepState{policy: &d.Policy}
	for _, s := range d.steps {
		switch {
		case s.SetWeight != nil:
			r.weight = *s.SetWeight
			r.warnIfTooSmall(s.at)
		case s.SetCanaryScale != nil:
			r.scale = *s.SetCanaryScale
			r.warnIfTooSmall(s.at)
		case s.SetHeaderRoute != nil:
			r.headers = r.route(s.at, r.headers, s.SetHeaderRoute.Name, len(s.SetHeaderRoute.Match) > 0)
		case s.SetMirrorRoute != nil:
			r.mirrors = r.route(s.at, r.mirrors, s.SetMirrorRoute.Name, len(s.SetMirrorRoute.Match) > 0)
			if len(s.SetMirrorRoute.Match) > 0 && r.weightTakesEveryPod() {
				s.at.Warn("the weight of %s leaves the canary no spare capacity for copies, so few or none are sent; "+
					"mirror before the first setWeight, or give it more pods with setCanaryScale", r.weight)
			}
		case s.Analysis != nil && r.weight.IsZero() && len(r.headers)+len(r.mirrors) == 0:
			warnOfNoTraffic(s.at, r.policy, s.Analysis.Checks, "put a setWeight before it")
		}
		for _, mesh := range d.report.parser.descriptorsOf(d.Meshes) {
			if most := mesh.Steps.MaxOpen; most > 0 && len(r.headers)+len(r.mirrors) > most {
				s.at.Fail("mesh %s has rules for up to %d header routes and mirrors at once; remove an earlier one first", mesh.Name, most)
				return
			}
		}
	}
}

// usualReplicas is a size that few Deployments exceed. A fixed canary that is large enough for it gets no warning.
const usualReplicas = 50

func (r *stepState) warnIfTooSmall(at form.Value) {
	const fix = "raise setCanaryScale, or put setCanaryScale: {matchTrafficWeight: true} first"
	switch pods, share := r.scale.Replicas, r.scale.Weight; {
	case share != nil && share.Less(r.weight):
		at.Warn("setCanaryScale holds the canary at %s of the pods, so it will get about that much traffic, not %s; %s", share, r.weight, fix)
	case pods != nil && r.weight.Ceil(usualReplicas) > int64(*pods):
		most := int64(*pods) * 10_000 / r.weight.Floor(10_000)
		at.Warn("setCanaryScale holds the canary at replicas: %d, so it will get less than %s of the traffic if the Deployment has more than %d; %s", *pods, r.weight, most, fix)
	}
}

func (r *stepState) hasPods() bool {
	switch {
	case r.scale.Replicas != nil:
		return *r.scale.Replicas > 0
	case r.scale.Weight != nil:
		return !r.scale.Weight.IsZero()
	}
	// A header route or a mirror brings one pod, even at a weight of 0.
	return true
}

// weightTakesEveryPod reports whether the canary is sized for no more than its weight, whatever the replicas.
func (r *stepState) weightTakesEveryPod() bool {
	switch {
	case r.weight == weights.Whole:
		return true
	case r.weight.IsZero() || r.scale.Replicas != nil || r.policy.MinPodsPerReplicaSet > 1:
		return false
	}
	return r.scale.Weight == nil || !r.weight.Less(*r.scale.Weight)
}

func (r *stepState) route(at form.Value, open []string, name string, opens bool) []string {
	if opens && !r.hasPods() {
		at.Warn("the canary has no pods at this step, so no request reaches it until it has; put setCanaryScale: {replicas: 1} first")
	}
	if !opens && !slices.Contains(open, name) {
		at.Warn("has no match, so it removes the route %s, which no earlier step set; add match or check the name", name)
	}
	open = slices.DeleteFunc(open, func(other string) bool { return other == name })
	if opens {
		open = append(open, name)
	}
	return open
}

func warnOfNoTraffic(at form.Value, p *Policy, names []string, fix string) {
	for _, name := range names {
		if c := p.Check(name); c != nil && c.Counts() {
			at.Warn("%s measures requests, but the new revision gets none here unless you send them, so the rollout may wait for data; %s", name, fix)
			return
		}
	}
}
