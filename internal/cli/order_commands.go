package cli

import (
	"crypto/rand"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/weights"
)

func errNotRunning(s rolloutState) error {
	current := s.label(s.rollout().Revision)
	if s.rollout().Outcome == v1alpha1.OutcomeAborted {
		return fmt.Errorf("%s of %s was aborted; start it again with 'plimsoll retry %[2]s', or apply a new template", current, s.name())
	}
	return fmt.Errorf("%s has no rollout running: %s is stable; to go back, run 'plimsoll undo %[1]s'", s.name(), current)
}

func (a *app) abortCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "abort NAME",
		Short: "Return traffic to the stable revision",
		Long: `Stop the rollout and return traffic to the stable revision, as fast as stable
has pods for it. The revision stays aborted until retry or a new template:
applying the same template again changes nothing.`,
		Example: `  plimsoll abort web
  plimsoll abort web --force`,
	}
	force := cmd.Flags().Bool("force", false, "take all traffic from the canary now, even if that overloads stable")
	return a.orderCommand(cmd, unprepared(func(_, s rolloutState) (string, error) { return abort(s, *force) }))
}

// returningToStable reports whether the Deployment has stable's template again, but stable does not yet have all of the traffic.
func returningToStable(status *v1alpha1.ShiftStatus) bool {
	stable := status.Find(status.Stable)
	return status.Rollout.Outcome == v1alpha1.OutcomeStable && stable != nil && stable.Weight != weights.Whole
}

func abort(s rolloutState, force bool) (string, error) {
	r := s.rollout()
	aborted := r.Outcome == v1alpha1.OutcomeAborted
	switch {
	case aborted && !force:
		return s.label(r.Revision) + " is already aborted", nil
	case !aborted && !s.running() && (!force || !returningToStable(s.status())):
		return "", errNotRunning(s)
	case s.status().Stable == "" || s.gatesSkipped() != "":
		return "", fmt.Errorf("%s has no stable revision to return to; apply a template that works", s.name())
	}
	if last := s.shift.Spec.Abort; last != nil && last.Attempt == r.Attempt {
		force = force || last.Force
	}
	s.shift.Spec.Abort = &v1alpha1.AbortOrder{Attempt: r.Attempt, Force: force}
	pace := "as it has pods"
	if force {
		pace = "at once"
	}
	if r.Outcome == v1alpha1.OutcomeStable {
		return "traffic returns to " + s.label(r.Revision) + " " + pace, nil
	}
	return fmt.Sprintf("aborting %s; traffic returns to %s %s", s.label(r.Revision), s.label(s.status().Stable), pace), nil
}

func (a *app) retryCommand() *cobra.Command {
	return a.orderCommand(&cobra.Command{
		Use:   "retry NAME",
		Short: "Start an aborted revision again from its first step",
		Long: `Start an aborted revision again from its first step. Pods that it still has
are reused. Approvals, timers and analysis results are not. If the revision
already serves because the stable one was lost, this accepts it as stable.`,
		Example: "  plimsoll retry web",
	}, unprepared(retryAborted))
}

func retryAborted(_, s rolloutState) (string, error) {
	r := s.rollout()
	abortOrdered := s.running() && s.shift.Spec.Abort != nil && s.shift.Spec.Abort.Attempt == r.Attempt
	if r.Outcome != v1alpha1.OutcomeAborted && !abortOrdered {
		return "", fmt.Errorf("%s of %s is not aborted, so there is nothing to retry", s.label(r.Revision), s.name())
	}
	s.shift.Spec.Retry = &v1alpha1.AttemptOrder{Attempt: r.Attempt}
	if s.gatesSkipped() != "" {
		return "accepting " + s.label(r.Revision) + " as stable, with no step run", nil
	}
	return "retrying " + s.label(r.Revision), nil
}

func (a *app) pauseCommand() *cobra.Command {
	return a.orderCommand(&cobra.Command{
		Use:   "pause NAME",
		Short: "Hold a rollout where it is",
		Long: `Hold the running rollout where it is, until resume. Traffic still moves away
from a revision that loses pods. A new template starts a new, unpaused rollout.`,
		Example: "  plimsoll pause web",
	}, unprepared(pause))
}

func pause(_, s rolloutState) (string, error) {
	if !s.running() {
		return "", errNotRunning(s)
	}
	s.shift.Spec.Pause = &v1alpha1.AttemptOrder{Attempt: s.rollout().Attempt}
	return "paused " + s.label(s.rollout().Revision), nil
}

func (a *app) resumeCommand() *cobra.Command {
	return a.orderCommand(&cobra.Command{
		Use:     "resume NAME",
		Short:   "Let a rollout go on after pause",
		Long:    "Undo 'plimsoll pause'. This does not end a pause step; promote does that.",
		Example: "  plimsoll resume web",
	}, unprepared(resume))
}

func resume(_, s rolloutState) (string, error) {
	switch {
	case s.pausedByOrder():
		s.shift.Spec.Pause = nil
		return "resumed " + s.label(s.rollout().Revision), nil
	case s.step().Pause != nil:
		return "", fmt.Errorf("%s is at a pause step, not paused by order; end it with 'plimsoll promote %[1]s'", s.name())
	}
	return "not paused; nothing to resume", nil
}

func (a *app) restartCommand() *cobra.Command {
	return a.orderCommand(&cobra.Command{
		Use:   "restart NAME",
		Short: "Replace every pod, without a rollout",
		Long: `Replace every running pod by evicting it, within maxUnavailable and any
PodDisruptionBudget. The template does not change, so no step runs.
Use it in place of 'kubectl rollout restart', which refuses a paused Deployment.`,
		Example: "  plimsoll restart web",
	}, unprepared(func(_, s rolloutState) (string, error) {
		s.shift.Spec.Restart = &v1alpha1.RestartOrder{ID: rand.Text()}
		return "restarting its pods", nil
	}))
}
