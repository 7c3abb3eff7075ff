package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

func TestTheDeploymentsCondition(t *testing.T) {
	const generation = 7
	var (
		healthy     = Condition{Phase: v1alpha1.PhaseHealthy}
		progressing = Condition{Phase: v1alpha1.PhaseProgressing}
		aborted     = Condition{v1alpha1.PhaseAborted, generation}
		oldAbort    = Condition{v1alpha1.PhaseAborted, generation - 1}
		promoted    = v1alpha1.Rollout{Outcome: v1alpha1.OutcomePromoted}
	)
	type status = v1alpha1.ShiftStatus
	for name, c := range map[string]struct {
		shown  Condition
		status status
		want   *Condition
		first  bool
	}{
		"a rollout starts":         {healthy, status{Phase: v1alpha1.PhaseProgressing}, &progressing, false},
		"a timed pause":            {progressing, status{Phase: v1alpha1.PhasePaused, Wait: &v1alpha1.Wait{Deadline: &metav1.MicroTime{}}}, nil, false},
		"a pause for a person":     {progressing, status{Phase: v1alpha1.PhasePaused, Wait: &v1alpha1.Wait{}}, &Condition{Phase: v1alpha1.PhasePaused}, false},
		"the end":                  {progressing, status{Phase: v1alpha1.PhaseHealthy, Rollout: promoted}, &healthy, false},
		"scaling between rollouts": {healthy, status{Phase: v1alpha1.PhaseProgressing, Rollout: promoted}, nil, false},
		"an abort":                 {progressing, status{Phase: v1alpha1.PhaseAborted}, &aborted, false},
		"a missed deadline":        {progressing, status{Phase: v1alpha1.PhaseDegraded}, &Condition{v1alpha1.PhaseDegraded, generation}, false},
		"scaling after an abort":   {oldAbort, status{Phase: v1alpha1.PhaseAborted}, &aborted, false},
		"a retry":                  {aborted, status{Phase: v1alpha1.PhaseProgressing}, &progressing, false},
		"a fix":                    {oldAbort, status{Phase: v1alpha1.PhaseProgressing}, &progressing, true},
		"a revert":                 {oldAbort, status{Phase: v1alpha1.PhaseProgressing, Rollout: promoted}, &progressing, true},
		"a release":                {healthy, status{Phase: v1alpha1.PhaseReleasing}, &Condition{}, false},
	} {
		s := &Snapshot{Deployment: Deployment{TakenOn: true, Generation: generation, Condition: c.shown}}
		plan := Plan{Condition: (&report{deployment: s.Deployment}).deploymentCondition(&c.status)}
		assert.Equal(t, c.want, plan.Condition, name)
		assert.Equal(t, c.first, plan.EndsOldFailure(s), name)
	}
}
