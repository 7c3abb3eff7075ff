package planner

import "github.com/plimsoll-dev/plimsoll/api/v1alpha1"

// Condition is what a held Deployment's own status says of its rollout, for kubectl describe, and
// for Argo CD and Flux, which judge an object by its own fields alone. The zero value is none.
type Condition struct {
	Phase v1alpha1.Phase
	// Failed is the Deployment's generation that is aborted or degraded, or 0. It keeps
	// an old abort from failing the commit that fixes it.
	Failed int64
}

// deploymentCondition returns the condition to write, or nil if the Deployment has the right one.
// Each change is a write, so a timed pause makes none, and nor does scaling between rollouts.
func (r *report) deploymentCondition(status *v1alpha1.ShiftStatus) *Condition {
	shown, want := r.deployment.Condition, Condition{Phase: status.Phase}
	switch phase := status.Phase; {
	case !r.deployment.TakenOn, phase == v1alpha1.PhaseReleasing, phase == v1alpha1.PhaseReleased:
		want = Condition{}
	case phase == v1alpha1.PhaseAborted, phase == v1alpha1.PhaseDegraded:
		want.Failed = r.deployment.Generation
	case phase == v1alpha1.PhasePaused && !waitsForPerson(status):
		want.Phase = v1alpha1.PhaseProgressing
	case phase == v1alpha1.PhaseProgressing && status.Rollout.Outcome != "" && (shown.Phase == "" || shown.Phase == v1alpha1.PhaseHealthy):
		want = shown
	}
	if want == shown {
		return nil
	}
	return &want
}

func waitsForPerson(status *v1alpha1.ShiftStatus) bool {
	return status.Wait != nil && status.Wait.Deadline == nil
}

// EndsOldFailure reports whether the plan takes an earlier generation's failure off the
// Deployment. That cannot wait: Flux looks at the Deployment as soon as it has applied it.
func (p *Plan) EndsOldFailure(s *Snapshot) bool {
	failed := s.Deployment.Condition.Failed
	return p.Condition != nil && p.Condition.Failed == 0 && failed != 0 && failed < s.Deployment.Generation
}
