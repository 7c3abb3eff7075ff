package policy

import (
	"fmt"
	"strings"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Summary says in one line what a rollout under p does.
func (p *Policy) Summary() string {
	summary := p.summariseStages()
	if required := p.RequiredChecks(); len(required) > 0 {
		summary += "; required: " + summariseChecks(required)
	}
	if p.Worker != nil {
		summary += "; " + p.Worker.String()
	}
	return summary
}

func (p *Policy) summariseStages() string {
	through := "with no mesh"
	for i, mesh := range p.Meshes {
		if i == 0 {
			through = "through " + string(mesh)
		} else {
			through += " and " + string(mesh)
		}
	}
	if p.Strategy == BlueGreen {
		return fmt.Sprintf("blue-green %s: %s", through, strings.Join(p.blueGreenStages(), ", "))
	}
	var stages []string
	for _, s := range p.Steps {
		stages = append(stages, summarise(s))
	}
	if len(stages) == 0 || stages[len(stages)-1] != "100%" {
		stages = append(stages, "100%")
	}
	summary := fmt.Sprintf("canary %s: %s", through, strings.Join(stages, ", "))
	if len(p.Background) > 0 {
		summary += "; meanwhile " + summariseChecks(p.Background)
		if p.BackgroundFrom > 0 {
			summary += fmt.Sprint(" from step ", min(int(p.BackgroundFrom)+1, len(stages)))
		}
	}
	return summary
}

func (p *Policy) blueGreenStages() []string {
	stages := []string{"preview"}
	if len(p.PrePromotion) > 0 {
		stages = append(stages, summariseChecks(p.PrePromotion))
	}
	if p.ManualPromotion {
		stages = append(stages, untilPromoted)
	} else if p.AutoPromotionDelay > 0 {
		stages = append(stages, "wait "+FormatDuration(p.AutoPromotionDelay))
	}
	stages = append(stages, "switch")
	if len(p.PostPromotion) > 0 {
		stages = append(stages, summariseChecks(p.PostPromotion))
	}
	return stages
}

const untilPromoted = "wait for promote"

func summariseChecks(names []string) string { return "check " + strings.Join(names, " and ") }

func summarise(s v1alpha1.Step) string {
	switch {
	case s.SetWeight != nil:
		return s.SetWeight.String()
	case s.Pause != nil && s.Pause.Duration != nil:
		return "wait " + FormatDuration(s.Pause.Duration.Duration)
	case s.Pause != nil:
		return untilPromoted
	case s.Analysis != nil:
		return summariseChecks(s.Analysis.Checks)
	case s.SetHeaderRoute != nil:
		return "header route " + s.SetHeaderRoute.Name
	case s.SetMirrorRoute != nil:
		return "mirror " + s.SetMirrorRoute.Name
	case s.SetCanaryScale.Replicas != nil:
		return fmt.Sprintf("scale to %d", *s.SetCanaryScale.Replicas)
	case s.SetCanaryScale.Weight != nil:
		return "scale to " + s.SetCanaryScale.Weight.String()
	}
	return "scale by weight"
}
