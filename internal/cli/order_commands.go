package cli

import (
	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func (a *app) abortCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "abort NAME",
		Short: "Return traffic to the stable revision",
		Long: `Stop the rollout and return traffic to the stable revision, as fast as stable
has pods for it. The revision stays aborted until retry or a new template:
applying the same template again changes nothing.`,
		Example: `  plimsoll abort web --reason "checkout errors"
  plimsoll abort web --force`,
	}
	var abort steer.Abort
	cmd.Flags().BoolVar(&abort.Force, "force", false, "take all traffic from the canary without waiting for pods, even if that overloads stable")
	return a.orderCommand(cmd, &abort)
}

func (a *app) retryCommand() *cobra.Command {
	return a.orderCommand(&cobra.Command{
		Use:   "retry NAME",
		Short: "Start an aborted revision again from its first step",
		Long: `Start an aborted revision again from its first step. Pods that it still has
are reused. Approvals, timers and analysis results are not. If the revision
already serves because the stable one was lost, this accepts it as stable.`,
		Example: "  plimsoll retry web",
	}, steer.Retry{})
}

func (a *app) pauseCommand() *cobra.Command {
	return a.orderCommand(&cobra.Command{
		Use:   "pause NAME",
		Short: "Hold a rollout where it is",
		Long: `Hold the running rollout where it is, until resume. Traffic still moves away
from a revision that loses pods. A new template starts a new, unpaused rollout.`,
		Example: "  plimsoll pause web",
	}, steer.Pause{})
}

func (a *app) resumeCommand() *cobra.Command {
	return a.orderCommand(&cobra.Command{
		Use:     "resume NAME",
		Short:   "Let a rollout go on after pause",
		Long:    "Undo 'plimsoll pause'. This does not end a pause step; promote does that.",
		Example: "  plimsoll resume web",
	}, steer.Resume{})
}

func (a *app) restartCommand() *cobra.Command {
	return a.orderCommand(&cobra.Command{
		Use:   "restart NAME",
		Short: "Replace every pod, without a rollout",
		Long: `Replace every running pod by evicting it, within maxUnavailable and any
PodDisruptionBudget. The template does not change, so no step runs.
Use it in place of 'kubectl rollout restart', which refuses a paused Deployment.`,
		Example: "  plimsoll restart web",
	}, steer.Restart{})
}
