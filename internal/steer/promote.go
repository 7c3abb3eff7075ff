package steer

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

const (
	// repeatWindow is the time after a promotion in which a second one counts
	// as an accidental repeat. With a small Deployment the next gate can be reached in
	// milliseconds, before anybody has seen it.
	repeatWindow = 5 * time.Second
	// PromotedAtAnnotation, on the Shift, holds the time of the last promotion.
	PromotedAtAnnotation = "plimsoll.dev/promoted-at"
)

// Promote ends the pause that a rollout is at.
type Promote struct {
	// Full skips every remaining step.
	Full bool
	// Step counts from 1; 0 means whichever pause the rollout is at.
	Step int32
}

// Kind implements Request.
func (Promote) Kind() v1alpha1.OrderKind { return v1alpha1.OrderPromote }

func (p Promote) decide(s situation) (string, error) {
	r := s.Rollout()
	switch {
	case s.ChangeUnread():
		return "", fmt.Errorf("the Deployment %s has changed and no controller has read the change, "+
			"so it is not known which revision would be promoted; run 'plimsoll doctor'", s.Name())
	case !s.named && s.seen.Rollout().Attempt != r.Attempt:
		return "", errNewAttempt(s.State)
	case !s.Running():
		return "", errNotRunning(s.State)
	case r.Frozen():
		// The order would wait, and then open a gate when nobody is looking.
		return "", errFrozen(s.State)
	case p.Full:
		s.Shift.Spec.Promote = &v1alpha1.PromoteOrder{Attempt: r.Attempt, Full: true}
		s.Shift.Spec.Pause = nil
		return fmt.Sprintf("promoting %s fully; traffic follows its pods", s.Label(r.Revision)), nil
	}

	last := s.Shift.Spec.Promote
	if last != nil && last.Attempt == r.Attempt {
		if last.Full {
			return fmt.Sprintf("%s is already being promoted fully", s.Label(r.Revision)), nil
		}
		if last.Step != nil && *last.Step == r.Step && (p.Step == 0 || p.Step == r.Step+1) {
			return fmt.Sprintf("step %d of %s is already open", r.Step+1, s.Label(r.Revision)), nil
		}
	}
	if err := p.checkGate(s); err != nil {
		return "", err
	}
	s.Shift.Spec.Promote = &v1alpha1.PromoteOrder{Attempt: r.Attempt, Step: new(r.Step)}
	metav1.SetMetaDataAnnotation(&s.Shift.ObjectMeta, PromotedAtAnnotation, s.now.UTC().Format(time.RFC3339Nano))
	return fmt.Sprintf("opened step %d of %s", r.Step+1, s.Label(r.Revision)), nil
}

func (p Promote) checkGate(s situation) error {
	step, number := s.Step(), s.Rollout().Step+1
	at := fmt.Sprintf("%s is at step %d (%s)", s.Name(), number, step)
	switch {
	case p.Step != 0 && p.Step != number:
		return fmt.Errorf("%s, not step %d; nothing was ordered", at, p.Step)
	case s.PausedByOrder():
		return fmt.Errorf("%s was paused by order; run 'plimsoll resume %[1]s' first, or promote with --full", s.Name())
	case step.Pause == nil && step.Analysis == nil:
		return fmt.Errorf("%s, which is not a pause; wait for one, or skip all remaining steps with --full", at)
	case p.Step != 0:
		return nil
	case step.Analysis != nil:
		return fmt.Errorf("%s; to skip that analysis pass --step %d, or skip all remaining steps with --full", at, number)
	case s.JustPromoted(s.now) || s.seen.Rollout().Step != s.Rollout().Step:
		return fmt.Errorf("%s, which it reached only a moment ago; to open that gate as well, pass --step %d", at, number)
	}
	return nil
}

// JustPromoted reports that a gate of this attempt was opened within repeatWindow.
func (s State) JustPromoted(now time.Time) bool {
	last := s.Shift.Spec.Promote
	at, err := time.Parse(time.RFC3339Nano, s.Shift.Annotations[PromotedAtAnnotation])
	return err == nil && last != nil && last.Attempt == s.Rollout().Attempt && now.Sub(at).Abs() < repeatWindow
}
