package steer

import (
	"fmt"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// Undo puts an earlier revision's template back.
type Undo struct {
	// To is empty for stable, or for the revision promoted before it if the Deployment has stable's template.
	To Ref
	// Full goes there with no steps.
	Full bool
}

// Kind implements Request.
func (Undo) Kind() v1alpha1.OrderKind { return v1alpha1.OrderUndo }

func (u Undo) decide(s situation) (string, error) {
	if s.ChangeUnread() {
		return "", fmt.Errorf("the Deployment %s has changed and no controller has read the change; "+
			"apply the earlier template yourself, or run 'plimsoll doctor'", s.Name())
	}
	target, err := undoTarget(s.State, s.History, u.To)
	if err != nil {
		return "", err
	}
	if u.To == "" && (u.Full || len(s.Status().Freezes) > 0) && s.Rollout().Undo && s.Rollout().Outcome != v1alpha1.OutcomeAborted {
		// Two people may run the same command. The second would ship the bad revision again, with no gate or freeze to stop it.
		return "", errUndoneAlready(s.State, target)
	}
	switch current := target.Hash == s.Rollout().Revision; {
	case current && u.Full && s.Running() && !s.Rollout().Full:
		return "", fmt.Errorf("%s is already rolling out %s; skip its steps with 'plimsoll promote %[1]s --full'", s.Name(), target.Label())
	case current:
		return "already at " + target.Label(), nil
	case s.isOnlyARestartAgo(target):
		return fmt.Sprintf("already at %s, which differs from %s only in restartAnnotations", s.Label(s.Rollout().Revision), target.Label()), nil
	}
	s.Shift.Spec.Undo = &v1alpha1.UndoOrder{Attempt: s.Rollout().Attempt, To: target.Hash, Full: u.Full}
	done := "going back to " + target.Label()
	if u.Full {
		done += " with no steps"
	}
	passes := target.Hash == s.Status().Stable || planner.GoesBack(workload.MarkOf(target.ReplicaSet))
	return done + freezeNote(len(s.Status().Freezes) > 0 && !passes), nil
}

func errUndoneAlready(s State, removed *Revision) error {
	state, hurry := "has gone back", ""
	if s.Running() {
		state = "is going back"
	}
	if s.Running() && !s.Rollout().Full {
		hurry = fmt.Sprintf("; skip the steps with 'plimsoll promote %s --full'", s.Name())
	}
	return fmt.Errorf("%s %s to %s already, so nothing was ordered%s; another undo would bring back %s, and if you mean that, pass --to-revision %d",
		s.Name(), state, s.Label(s.Rollout().Revision), hurry, removed.Label(), removed.Number)
}

func undoTarget(s State, revisions History, to Ref) (*Revision, error) {
	if stable := s.Status().Stable; to == "" && stable != "" && stable != s.Rollout().Revision {
		to = Ref(stable)
	}
	if to != "" {
		if target := revisions.Find(to); target != nil {
			return target, nil
		}
		return nil, fmt.Errorf("%s has no revision %s; 'plimsoll history %[1]s' lists those it has", s.Name(), to)
	}
	if previous := revisions.Newest(func(r *Revision) bool { return r.State == StatePromoted && !s.isOnlyARestartAgo(r) }); previous != nil {
		return previous, nil
	}
	return nil, fmt.Errorf("%s has no earlier promoted revision; choose one from 'plimsoll history %[1]s' with --to-revision", s.Name())
}

// isOnlyARestartAgo reports whether going back to a revision would change nothing that the controller takes for a new template.
func (s State) isOnlyARestartAgo(r *Revision) bool {
	return r.Hash != s.Status().Stable && s.SameRevision(&r.ReplicaSet.Spec.Template, &s.Deployment.Spec.Template)
}
