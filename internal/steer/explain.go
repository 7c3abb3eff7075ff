package steer

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Explanation is the output of why.
type Explanation struct {
	Phase  v1alpha1.Phase      `json:"phase"`
	Reason v1alpha1.WaitReason `json:"reason,omitempty"`
	// Summary says what the rollout waits for.
	Summary  string     `json:"summary"`
	Since    *time.Time `json:"since,omitempty"`
	Deadline *time.Time `json:"deadline,omitempty"`
	// Next says what would end the wait.
	Next     string     `json:"next,omitempty"`
	Causes   []PodCause `json:"causes,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
	// Freezes are those that cover the Deployment, whether or not a rollout waits for them.
	Freezes []v1alpha1.FreezeStatus `json:"freezes,omitempty"`
}

// Explain says what the rollout waits for, and what would end the wait.
func (s State) Explain(now time.Time) Explanation {
	status, r := s.Status(), s.Rollout()
	e := Explanation{Phase: status.Phase, Warnings: s.Warnings(), Freezes: status.Freezes}
	switch wait := status.Wait; {
	case s.Released():
		e.Summary = s.Name() + " has been released: Kubernetes runs its rollouts."
		e.Next = fmt.Sprintf("To take it on again, run 'kubectl delete shift %s'.", s.Name())
	case s.Refusal() != "" && status.Phase == v1alpha1.PhaseReleasing:
		e.Reason, e.Summary = v1alpha1.WaitRefused, s.Name()+" cannot be released: "+sentence(s.Refusal())
		e.Next = s.whatEndsWait(&v1alpha1.Wait{Reason: e.Reason}, now)
	case wait != nil:
		e.Reason, e.Since = wait.Reason, &wait.Since.Time
		if wait.Deadline != nil {
			e.Deadline = &wait.Deadline.Time
		}
		e.Summary = fmt.Sprintf("%s has waited %s: %s", s.Name(), Span(now.Sub(wait.Since.Time)), sentence(wait.Message))
		e.Next = s.whatEndsWait(wait, now)
	case s.ChangeUnread() || s.OrderUnread():
		e.Summary = s.Name() + " is waiting for the controller."
		e.Next = "If that lasts, run 'plimsoll doctor'."
	case r.Outcome != v1alpha1.OutcomeAborted:
		e.Summary = fmt.Sprintf("%s is waiting for nothing: %s is stable.", s.Name(), s.Label(status.Stable))
	}
	if r.Outcome == v1alpha1.OutcomeAborted && !s.Released() {
		// The clean-up may still be running, but what the rollout needs is a person.
		e.Summary = fmt.Sprintf("%s's %s was aborted: %s", s.Name(), s.Label(r.Revision), sentence(r.Message))
		if status.Wait != nil {
			e.Summary += " Meanwhile " + sentence(status.Wait.Message)
		}
		e.Next = s.whatEndsWait(&v1alpha1.Wait{Reason: v1alpha1.WaitNewTemplate}, now)
	}
	if skipped := s.GatesSkipped(); skipped != "" && r.Outcome == v1alpha1.OutcomeAborted {
		e.Summary = s.Name() + "'s " + sentence(skipped)
		e.Next = fmt.Sprintf("Apply a good template, or accept this one with 'plimsoll retry %s'.", s.Name())
	}
	return e
}

func sentence(text string) string { return strings.TrimRight(text, ". ") + "." }

func (s State) whatEndsWait(wait *v1alpha1.Wait, now time.Time) string {
	left := "a moment"
	if wait.Deadline != nil {
		left = Span(wait.Deadline.Sub(now))
	}
	switch wait.Reason {
	case v1alpha1.WaitPromotion:
		return fmt.Sprintf("'plimsoll promote %s' ends the wait; 'plimsoll abort %[1]s' goes back.", s.Name())
	case v1alpha1.WaitResume:
		return fmt.Sprintf("'plimsoll resume %s' ends the wait.", s.Name())
	case v1alpha1.WaitFrozen:
		return s.whatEndsFreeze(wait, now)
	case v1alpha1.WaitFreezeUnknown:
		return "It goes on when the controller can list and watch freezes and clusterfreezes; 'plimsoll doctor' checks its rights."
	case v1alpha1.WaitReplicas:
		return "It goes on when the Deployment is scaled up."
	case v1alpha1.WaitPolicy:
		return "It goes on when the layer that is named is fixed; 'plimsoll lint' checks it first."
	case v1alpha1.WaitNewTemplate:
		return fmt.Sprintf("Apply a new template, or run 'plimsoll retry %s' or 'plimsoll undo %[1]s'.", s.Name())
	case v1alpha1.WaitPause, v1alpha1.WaitSettle, v1alpha1.WaitDrain, v1alpha1.WaitScaleDownDelay, v1alpha1.WaitRestore, v1alpha1.WaitAutoscaler, v1alpha1.WaitService:
		if overdue(wait, now) {
			return fmt.Sprintf("Its timer ran out %s ago, so the controller may be down; run 'plimsoll doctor'.", Span(now.Sub(wait.Deadline.Time)))
		}
		if wait.Reason == v1alpha1.WaitPause {
			return fmt.Sprintf("It goes on by itself in %s, or now with 'plimsoll promote %s'.", left, s.Name())
		}
		return fmt.Sprintf("It goes on by itself in %s.", left)
	case v1alpha1.WaitAnalysis:
		return fmt.Sprintf("It goes on when every check has passed; 'plimsoll status %s' shows their samples.", s.Name())
	}
	next := "It goes on when " + cmp.Or(waitEndsWhen[wait.Reason], "the cluster catches up") + "."
	switch {
	case wait.Deadline == nil:
		return next
	case now.Before(wait.Deadline.Time):
		return fmt.Sprintf("%s Its deadline is in %s.", next, left)
	}
	return fmt.Sprintf("%s Its deadline passed %s ago.", next, Span(now.Sub(wait.Deadline.Time)))
}

func (s State) whatEndsFreeze(wait *v1alpha1.Wait, now time.Time) string {
	var commands []string
	for _, freeze := range s.Status().Freezes {
		if freeze.LetThrough == nil {
			commands = append(commands, "'"+liftCommand(freeze, s.Shift.Namespace)+"'")
		}
	}
	when := "after " + strings.Join(commands, " and ")
	if wait.Deadline != nil {
		when = fmt.Sprintf("by itself in %s, or %s", Span(wait.Deadline.Sub(now)), when)
	}
	return fmt.Sprintf("It goes on %s. 'plimsoll unfreeze %s' lets only this revision through.", when, s.Name())
}

// waitEndsWhen completes "It goes on when", for the waits that depend on the cluster.
var waitEndsWhen = map[v1alpha1.WaitReason]string{
	v1alpha1.WaitCanaryPods:   "those pods are available",
	v1alpha1.WaitStablePods:   "those pods are available",
	v1alpha1.WaitOutgoingPods: "those pods have gone",
	v1alpha1.WaitHold:         "Kubernetes has seen that the Deployment is paused",
	v1alpha1.WaitMesh:         "the mesh reports the route",
	v1alpha1.WaitContested:    "the other writer leaves the route alone",
	v1alpha1.WaitSlot:         "an older revision has drained and freed its backend",
	v1alpha1.WaitTargets:      "the load balancer reports the targets healthy",
	v1alpha1.WaitNoData:       "the checks get data",
	v1alpha1.WaitRefused:      "the API server accepts the call",
	v1alpha1.WaitRestart:      "every older pod has been replaced",
}
