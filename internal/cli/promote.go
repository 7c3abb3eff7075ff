package cli

import (
	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func (a *app) promoteCommand() *cobra.Command {
	var p steer.Promote
	cmd := &cobra.Command{
		Use:   "promote NAME",
		Short: "End the current pause, or skip every remaining step",
		Long: `End the pause that the rollout is at. With --full, skip every remaining step.
Either way, traffic moves only as the new revision's pods become available.

The order applies only to the revision and step that the command finds.
A second promote within 5 seconds counts as a repeat and does nothing, unless
it names the next step with --step. To skip an analysis, name it with --step.`,
		Example: `  plimsoll promote web
  plimsoll promote web --revision 7 --step 4
  plimsoll promote web --full`,
	}
	cmd.Flags().BoolVar(&p.Full, "full", false, "skip all remaining pauses and analyses")
	cmd.Flags().Int32Var(&p.Step, "step", 0, "refuse unless the rollout is at this step, counted from 1")
	cmd.MarkFlagsMutuallyExclusive("full", "step")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("step") && p.Step < 1 {
			return usageErrorf("--step counts from 1, as 'plimsoll status' does")
		}
		return nil
	}
	return a.orderCommand(cmd, &p)
}
