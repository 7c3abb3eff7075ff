package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

// formatWide is a table with more columns.
const formatWide format = "wide"

// listQuery is what list was asked for.
type listQuery struct {
	output                *format
	everywhere, stuckOnly *bool
	// selector is nil without -l. It is for the Deployments' labels, since a Shift has none.
	selector labels.Selector
}

func (q listQuery) needsDeployments() bool {
	return q.selector != nil || *q.output == formatWide || *q.stuckOnly
}

// listed is the objects that list has read. It has Deployments only if the query needs them.
type listed struct {
	shifts      []*v1alpha1.Shift
	deployments []*appsv1.Deployment
}

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the managed Deployments",
		Long: `List the managed Deployments. -o wide adds the images of the template and of
stable. With -o json or -o yaml, print a ShiftList.

--watch redraws a terminal until Ctrl-C. Into a pipe it prints each row that
changes, or with -o json or -o yaml the whole list again.

A rollout is stuck if it is degraded or aborted, has been capped below its set
weight for five minutes, or is over a minute past a deadline. It is not stuck
while it waits at a pause, or while setCanaryScale, a pause order or a freeze
caps it. --stuck also lists a Deployment that is left paused with no Shift, as
when its entry went while its template was aborted. Its wait is LeftPaused.`,
		Example: `  plimsoll list
  plimsoll list -A --stuck
  plimsoll list -l team=shop -o wide --watch`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	q := listQuery{
		output: addOutputFlag(cmd, formatWide), everywhere: addAllNamespacesFlag(cmd),
		stuckOnly: cmd.Flags().Bool("stuck", false, "list only the rollouts that need attention"),
	}
	selector := cmd.Flags().StringP("selector", "l", "", "list only the Deployments with these labels, as in kubectl")
	watch := cmd.Flags().BoolP("watch", "w", false, "keep the list up to date")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *selector != "" {
			if q.selector, err = labels.Parse(*selector); err != nil {
				return usageErrorf("-l: %w; write it as in kubectl, such as team=shop,tier!=web", err)
			}
		}
		kube, err := a.connect()
		if err != nil {
			return err
		}
		if *watch {
			return a.watchList(cmd.Context(), kube, q)
		}
		found, err := kube.list(cmd.Context(), q)
		if apierrors.IsForbidden(err) && len(found.shifts) > 0 && q.selector == nil && *q.output != formatWide {
			a.stderr.Warnf("cannot look for Deployments that are left paused: %s", err)
		} else if err != nil {
			return err
		}
		now := time.Now()
		rollouts := q.choose(found, now)
		return a.stdout.emit(*q.output, shiftList(rollouts), func() {
			if len(rollouts) == 0 {
				a.stderr.Printf("%s\n", q.nothingFound(kube))
				return
			}
			a.stdout.table(q.rows(a.stdout, rollouts, now))
			printFreezes(a.stderr, rollouts)
		})
	}
	return cmd
}

func (c *cluster) list(ctx context.Context, q listQuery) (found listed, err error) {
	var shifts v1alpha1.ShiftList
	var deployments appsv1.DeploymentList
	if err = c.List(ctx, &shifts, c.scope(*q.everywhere)); err == nil && q.needsDeployments() {
		err = c.List(ctx, &deployments, q.deploymentOptions(c)...)
	}
	return listedOf(shifts, deployments), err
}

func listedOf(shifts v1alpha1.ShiftList, deployments appsv1.DeploymentList) (found listed) {
	for i := range shifts.Items {
		found.shifts = append(found.shifts, &shifts.Items[i])
	}
	for i := range deployments.Items {
		found.deployments = append(found.deployments, &deployments.Items[i])
	}
	return found
}

func (q listQuery) deploymentOptions(kube *cluster) []client.ListOption {
	return []client.ListOption{kube.scope(*q.everywhere), &client.ListOptions{LabelSelector: q.selector}}
}

// choose returns the rollouts to show, in order. One has no Deployment if that was not read.
func (q listQuery) choose(found listed, now time.Time) (rollouts []steer.State) {
	deployments := map[client.ObjectKey]*appsv1.Deployment{}
	for _, deployment := range found.deployments {
		deployments[client.ObjectKeyFromObject(deployment)] = deployment
	}
	for _, shift := range found.shifts {
		s := steer.State{Shift: shift, Deployment: deployments[client.ObjectKeyFromObject(shift)]}
		if (q.selector == nil || s.Deployment != nil) && (!*q.stuckOnly || steer.Stuck(s.Status(), now)) {
			rollouts = append(rollouts, s)
		}
	}
	if *q.stuckOnly {
		rollouts = append(rollouts, found.leftPaused()...)
	}
	slices.SortFunc(rollouts, func(a, b steer.State) int {
		return cmp.Or(cmp.Compare(a.Shift.Namespace, b.Shift.Namespace), cmp.Compare(a.Name(), b.Name()))
	})
	return rollouts
}

func shiftList(rollouts []steer.State) *v1alpha1.ShiftList {
	list := &v1alpha1.ShiftList{Items: make([]v1alpha1.Shift, len(rollouts))}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ShiftList"))
	for i, s := range rollouts {
		list.Items[i] = *s.Shift
		list.Items[i].ManagedFields = nil
		list.Items[i].SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Shift"))
	}
	return list
}

func (q listQuery) nothingFound(kube *cluster) string {
	where := kube.scopeName(*q.everywhere)
	if q.selector != nil {
		where += " with the labels " + q.selector.String()
	}
	if *q.stuckOnly {
		return "Nothing is stuck in " + where + "."
	}
	return "No Deployment is managed in " + where + "."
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
