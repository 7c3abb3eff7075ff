package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the managed Deployments",
		Long: `List the managed Deployments. With -o json or -o yaml, print a ShiftList.

A rollout is stuck if it is degraded or aborted, has been capped below its set
weight for five minutes, or is over a minute past a deadline. It is not stuck
while it waits at a pause, or while setCanaryScale or a pause order caps it.`,
		Example: `  plimsoll list
  plimsoll list -A --stuck`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	output := addOutputFlag(cmd)
	everywhere := addAllNamespacesFlag(cmd)
	stuckOnly := cmd.Flags().Bool("stuck", false, "list only the rollouts that need attention")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		kube, err := a.connect()
		if err != nil {
			return err
		}
		shifts := &v1alpha1.ShiftList{}
		if err := kube.List(cmd.Context(), shifts, kube.scope(*everywhere)); err != nil {
			return err
		}
		now := time.Now()
		shifts.Items = slices.DeleteFunc(shifts.Items, func(s v1alpha1.Shift) bool { return *stuckOnly && !steer.Stuck(&s.Status, now) })
		shifts.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ShiftList"))
		for i := range shifts.Items {
			shifts.Items[i].ManagedFields = nil
		}
		return a.stdout.emit(*output, shifts, func() {
			if len(shifts.Items) > 0 {
				a.stdout.table(listRows(a.stdout, shifts.Items, *everywhere, now))
			} else if *stuckOnly {
				a.stderr.Printf("Nothing is stuck in %s.\n", kube.scopeName(*everywhere))
			} else {
				a.stderr.Printf("No Deployment is managed in %s.\n", kube.scopeName(*everywhere))
			}
		})
	}
	return cmd
}

func addAllNamespacesFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("all-namespaces", "A", false, "look in every namespace")
}

func (c *cluster) scope(everywhere bool) client.InNamespace {
	if everywhere {
		return ""
	}
	return client.InNamespace(c.namespace)
}

func (c *cluster) scopeName(everywhere bool) string {
	if everywhere {
		return "any namespace"
	}
	return fmt.Sprintf("namespace %q", c.namespace)
}

func listRows(p *printer, shifts []v1alpha1.Shift, withNamespace bool, now time.Time) [][]safe {
	rows := [][]safe{cells("NAMESPACE", "NAME", "PHASE", "STEP", "SET", "ACTUAL", "WAITING")}
	for _, shift := range shifts {
		status, waiting := shift.Status, "-"
		if status.Wait != nil {
			waiting = fmt.Sprintf("%s for %s", status.Wait.Reason, steer.Span(now.Sub(status.Wait.Since.Time)))
		}
		row := append(cells(shift.Namespace, shift.Name), p.paint(phaseStyle(status.Phase), cmp.Or(string(status.Phase), "-")))
		rows = append(rows, append(row, cells(
			cmp.Or(status.Summary.Step, "-"), cmp.Or(status.Summary.SetWeight, "-"), cmp.Or(status.Summary.ActualWeight, "-"), waiting)...))
	}
	if !withNamespace {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return rows
}
