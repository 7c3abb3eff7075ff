package cli

import (
	"cmp"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

var phaseStyles = map[v1alpha1.Phase]style{
	v1alpha1.PhaseHealthy:  green,
	v1alpha1.PhasePaused:   yellow,
	v1alpha1.PhaseAborted:  red,
	v1alpha1.PhaseDegraded: red,
	v1alpha1.PhaseReleased: faint,
}

func phaseStyle(phase v1alpha1.Phase) style { return cmp.Or(phaseStyles[phase], cyan) }
