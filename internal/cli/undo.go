package cli

import (
	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func (a *app) undoCommand() *cobra.Command {
	var undo steer.Undo
	cmd := &cobra.Command{
		Use:   "undo NAME",
		Short: "Put an earlier revision's template back",
		Long: `Put an earlier template back on the Deployment. During a rollout or after an
abort, that is the stable one. Otherwise it is the one promoted before stable.

Going back to stable runs no steps. Any other revision runs them, except for a
promoted one that still has its pods or is within rollbackWindow. With --full
none does. The Deployment gets that revision's change-cause back too.

A second undo takes back the first. With --full or in a freeze, that is refused
unless you name the revision.

Use it in place of 'kubectl rollout undo', which refuses a paused Deployment.
If the Deployment comes from Git, revert there too, or the next sync applies
the newer template again.`,
		Example: `  plimsoll undo web
  plimsoll undo web --full --reason "checkout fails"
  plimsoll undo web --to-revision 4`,
	}
	cmd.Flags().Var(&undo.To, "to-revision", "the revision to go back to, from 'plimsoll history'")
	cmd.Flags().BoolVar(&undo.Full, "full", false, "go back with no steps, as fast as that revision has pods")
	return a.orderCommand(cmd, &undo)
}
