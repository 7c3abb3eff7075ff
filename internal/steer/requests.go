package steer

import (
	"crypto/rand"
	"fmt"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/weights"
)

func errNotRunning(s State) error {
	current := s.Label(s.Rollout().Revision)
	if s.Rollout().Outcome == v1alpha1.OutcomeAborted {
		return fmt.Errorf("%s of %s was aborted; start it again with 'plimsoll retry %[2]s', or apply a new template", current, s.Name())
	}
	return fmt.Errorf("%s has no rollout running: %s is stable; to go back, run 'plimsoll undo %[1]s'", s.Name(), current)
}

// Abort returns traffic to the stable revision.
type Abort struct {
	// Force does so at once, even if that overloads stable.
	Force bool
}

// Kind implements Request.
func (Abort) Kind() v1alpha1.OrderKind { return v1alpha1.OrderAbort }

func (a Abort) decide(s situation) (string, error) {
	r, force := s.Rollout(), a.Force
	aborted := r.Outcome == v1alpha1.OutcomeAborted
	switch {
	case aborted && !force:
		return s.Label(r.Revision) + " is already aborted", nil
	case !aborted && !s.Running() && (!force || !returningToStable(s.Status())):
		return "", errNotRunning(s.State)
	case s.Status().Stable == "" || s.GatesSkipped() != "":
		return "", fmt.Errorf("%s has no stable revision to return to; apply a template that works", s.Name())
	}
	if last := s.Shift.Spec.Abort; last != nil && last.Attempt == r.Attempt {
		force = force || last.Force
	}
	s.Shift.Spec.Abort = &v1alpha1.AbortOrder{Attempt: r.Attempt, Force: force}
	pace := "as it has pods"
	if force {
		pace = "at once"
	}
	if r.Outcome == v1alpha1.OutcomeStable {
		return "traffic returns to " + s.Label(r.Revision) + " " + pace, nil
	}
	return fmt.Sprintf("aborting %s; traffic returns to %s %s", s.Label(r.Revision), s.Label(s.Status().Stable), pace), nil
}

// returningToStable reports whether the Deployment has stable's template again, but stable does not yet have all of the traffic.
func returningToStable(status *v1alpha1.ShiftStatus) bool {
	stable := status.Find(status.Stable)
	return status.Rollout.Outcome == v1alpha1.OutcomeStable && stable != nil && stable.Weight != weights.Whole
}

// Retry starts an aborted revision again from its first step.
type Retry struct{}

// Kind implements Request.
func (Retry) Kind() v1alpha1.OrderKind { return v1alpha1.OrderRetry }

func (Retry) decide(s situation) (string, error) {
	r := s.Rollout()
	abortOrdered := s.Running() && s.Shift.Spec.Abort != nil && s.Shift.Spec.Abort.Attempt == r.Attempt
	if r.Outcome != v1alpha1.OutcomeAborted && !abortOrdered {
		return "", fmt.Errorf("%s of %s is not aborted, so there is nothing to retry", s.Label(r.Revision), s.Name())
	}
	s.Shift.Spec.Retry = &v1alpha1.AttemptOrder{Attempt: r.Attempt}
	if s.GatesSkipped() != "" {
		return "accepting " + s.Label(r.Revision) + " as stable, with no step run", nil
	}
	return "retrying " + s.Label(r.Revision) + freezeNote(s.Status().Holding() != nil), nil
}

// Pause holds a rollout where it is.
type Pause struct{}

// Kind implements Request.
func (Pause) Kind() v1alpha1.OrderKind { return v1alpha1.OrderPause }

func (Pause) decide(s situation) (string, error) {
	if !s.Running() {
		return "", errNotRunning(s.State)
	}
	s.Shift.Spec.Pause, s.Shift.Spec.Resume = &v1alpha1.AttemptOrder{Attempt: s.Rollout().Attempt}, nil
	return "paused " + s.Label(s.Rollout().Revision), nil
}

// Resume withdraws a Pause.
type Resume struct{}

// Kind implements Request.
func (Resume) Kind() v1alpha1.OrderKind { return v1alpha1.OrderResume }

func (Resume) decide(s situation) (string, error) {
	switch {
	case s.PausedByOrder():
		s.Shift.Spec.Pause, s.Shift.Spec.Resume = nil, &v1alpha1.AttemptOrder{Attempt: s.Rollout().Attempt}
		return "resumed " + s.Label(s.Rollout().Revision) + freezeNote(s.Rollout().Frozen()), nil
	case s.Rollout().Frozen():
		return "", errFrozen(s.State)
	case s.Step().Pause != nil:
		return "", fmt.Errorf("%s is at a pause step, not paused by order; end it with 'plimsoll promote %[1]s'", s.Name())
	}
	return "not paused; nothing to resume", nil
}

// Restart replaces every pod, without a rollout.
type Restart struct{}

// Kind implements Request.
func (Restart) Kind() v1alpha1.OrderKind { return v1alpha1.OrderRestart }

func (Restart) decide(s situation) (string, error) {
	s.Shift.Spec.Restart = &v1alpha1.RestartOrder{ID: rand.Text()}
	return "restarting its pods", nil
}

// Check runs the policy's checks once, against the stable revision.
type Check v1alpha1.CheckOrder

// Kind implements Request.
func (Check) Kind() v1alpha1.OrderKind { return v1alpha1.OrderCheck }

func (c Check) decide(s situation) (string, error) {
	if s.Shift.Spec.Release != nil {
		return "", fmt.Errorf("%s is being released, so its checks will not run again", s.Name())
	}
	s.Shift.Spec.Check = new(v1alpha1.CheckOrder(c))
	return "running its checks", nil
}

// freezeNote ends the answer to an order that a freeze keeps from having its effect.
func freezeNote(held bool) string {
	if held {
		return "; it waits until the freeze ends or lets it through"
	}
	return ""
}

func errFrozen(s State) error {
	if freeze := s.Status().Holding(); freeze != nil {
		return fmt.Errorf("%s; nothing was ordered; to let this revision through, run 'plimsoll unfreeze %s'", freeze.Describe(), s.Name())
	}
	return fmt.Errorf("%s is held, since the controller cannot tell whether there is a freeze; nothing was ordered; run 'plimsoll why %[1]s'", s.Name())
}
