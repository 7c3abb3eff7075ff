package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func (c *cluster) freezeScope(everywhere bool) steer.Scope {
	if everywhere {
		return steer.WholeCluster
	}
	return steer.InNamespace(c.namespace)
}

func (a *app) freezeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze --reason TEXT",
		Short: "Hold every rollout in a namespace or the cluster",
		Long: `Hold every rollout in the namespace, or with -A in the cluster. New templates
wait and get no pod, also those that arrive later. Weights still follow lost
pods, checks still run, abort and undo still work, and no deadline runs out.

Freezing again replaces the reason and the end. 'plimsoll unfreeze NAME' lets
one rollout through. It needs the plimsoll-freezer role. It exits with 1 if no
controller shows the freeze within five seconds; the freeze then stays written.`,
		Example: `  plimsoll freeze --reason "checkout is down, INC-4211"
  plimsoll freeze -A --reason "database failover" --for 2h`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("freeze takes no name: choose the namespace with -n, put the reason in quotes, or hold one rollout with 'plimsoll pause'")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "freeze the whole cluster, namespaces made later included")
	reason := addReasonFlag(cmd)
	var length timeout
	cmd.Flags().Var(&length, "for", "end the freeze after this long (default: at unfreeze)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case *reason == "":
			return usageErrorf("say why with --reason; everybody whose rollout waits will read it")
		case length == 0 && cmd.Flags().Changed("for"):
			return usageErrorf("--for must be more than 0; leave it out to freeze until 'plimsoll unfreeze'")
		}
		kube, err := a.connect()
		if err != nil {
			return err
		}
		result, err := steer.Freeze(cmd.Context(), kube, kube.freezeScope(*everywhere), time.Duration(length), a.origin(cmd.Context(), kube, *reason))
		return a.printResult("", result, err)
	}
	return cmd
}

func (a *app) unfreezeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unfreeze [NAME]",
		Short: "Lift a freeze, or let one rollout through it",
		Long: `Lift the namespace's freeze, or with -A the cluster's. Neither lifts the other.
Rollouts go on from where they were, and their deadlines start again. A Freeze
or ClusterFreeze that you applied under a name of your own stays.

With NAME the freeze stays, and only the revision that this Deployment's template
has now is let through, to run its steps. So apply the fix first. You need the
right to lift every freeze that holds it.`,
		Example: `  plimsoll unfreeze --reason "checkout is back"
  plimsoll unfreeze -A
  plimsoll unfreeze web --reason "the fix for INC-4211"`,
	}
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "lift the cluster's freeze")
	var meant steer.Ref
	cmd.Flags().Var(&meant, "revision", "with NAME, refuse unless this is the revision of the Deployment's template")
	reason := addReasonFlag(cmd)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > 1:
			return fmt.Errorf("name at most one Deployment; got %d arguments", len(args))
		case len(args) == 1 && *everywhere:
			return errors.New("-A lifts the cluster's freeze; to let one rollout through it, leave -A out and give the namespace with -n")
		case len(args) == 0 && meant != "":
			return errors.New("--revision needs the name of the Deployment to let through")
		}
		return nil
	}
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		origin := a.origin(ctx, kube, *reason)
		if name == "" {
			result, err := steer.Unfreeze(ctx, kube, kube.freezeScope(*everywhere), origin)
			return a.printResult("", result, err)
		}
		result, err := steer.LetThrough(ctx, kube, kube.key(name), meant, origin)
		return a.printResult(name+": ", result, err)
	})
}

func describeFreeze(freeze v1alpha1.FreezeStatus) string {
	if freeze.LetThrough != nil {
		return fmt.Sprintf("%s; this revision is let through by %s", freeze.Describe(), freeze.LetThrough)
	}
	return freeze.Describe()
}
