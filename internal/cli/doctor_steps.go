package cli

import (
	"cmp"
	"fmt"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// These stand for revisions that do not exist yet, and are spelt as hashes are.
const trialStable, trialCanary = "bbbbbbbbbb", "cccccccccc"

// A trialRoute is one that a rollout would ask for.
type trialRoute struct {
	route.Route
	// refusal goes before a mesh's reason for refusing it.
	refusal string
}

// trialRoutes returns the route that opens a rollout, and the route at each step that adds a header route or a mirror.
func trialRoutes(p *policy.Policy, stable string) []trialRoute {
	after := func(steps []v1alpha1.Step, refusal string) trialRoute {
		weight, headers, mirrors := planner.RulesAfter(steps)
		share := weight.Floor(weights.FineScale)
		return trialRoute{refusal: refusal, Route: route.Route{
			Canary: trialCanary, Headers: headers, Mirrors: mirrors,
			Backends: []route.Backend{
				{Revision: route.AllPods},
				{Revision: cmp.Or(stable, trialStable), Weight: weights.Ratio(weights.FineScale-share, weights.FineScale)},
				{Revision: trialCanary, Weight: weight},
			},
		}}
	}
	trials := []trialRoute{after(nil, "a rollout could not start: ")}
	for i, step := range p.Steps {
		if header, mirror := step.SetHeaderRoute, step.SetMirrorRoute; header != nil && len(header.Match) > 0 || mirror != nil && len(mirror.Match) > 0 {
			trials = append(trials, after(p.Steps[:i+1], fmt.Sprintf("step %d could not run: ", i+1)))
		}
	}
	return trials
}
