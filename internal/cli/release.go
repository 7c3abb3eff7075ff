package cli

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/controller"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

const (
	// askAgainAfter is how often a release checks that the controller is still there.
	askAgainAfter = 15 * time.Second
	// parallelReleases bounds the load of --all. Each release mostly waits for drains.
	parallelReleases = 16
)

type keepChoice string

const (
	keepStable keepChoice = "stable"
	keepCanary keepChoice = "canary"
)

func (a *app) releaseCommand() *cobra.Command {
	var keep keepChoice
	cmd := &cobra.Command{
		Use:   "release {NAME | --all}",
		Short: "Hand a Deployment back to Kubernetes",
		Long: `Restore the routes, the ReplicaSets and the Deployment, and unpause it. No pod
of the revision that is kept restarts. If no controller answers within 5
seconds, this command does the controller's work, with your own rights.

Kubernetes would roll the Deployment's template straight out, so if that is
aborted or half finished, say which revision to keep. --keep stable puts the
stable template back; --keep canary promotes the template fully.

The Shift stays, and keeps a controller from taking the Deployment on again.
Remove the Deployment's entry to be rid of it, or delete it to start again.`,
		Example: `  plimsoll release web
  plimsoll release web --keep stable
  plimsoll release --all -A`,
	}
	addChoiceFlag(cmd, &keep, "keep", "", "the revision to end on, if a rollout is running or aborted", keepStable, keepCanary)
	all := cmd.Flags().Bool("all", false, "release every managed Deployment in the namespace, or with -A in the cluster")
	everywhere := addAllNamespacesFlag(cmd)
	reason := addReasonFlag(cmd)
	limit := addTimeoutFlag(cmd)
	a.plugins.BindMeshFlags(cmd.Flags())
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if *all && len(args) == 0 || !*all && !*everywhere && len(args) == 1 {
			return nil
		}
		return errors.New("name one Deployment, or pass --all; -A needs --all")
	}
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) (err error) {
		ctx, cancel := limit.bound(ctx)
		defer cancel()
		order := releaseOrder{keep: keep, origin: a.origin(ctx, kube, *reason)}
		if *all {
			err = a.releaseAll(ctx, kube, *everywhere, order)
		} else {
			err = a.release(ctx, kube, name, &order)
		}
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return withExit(exitTimedOut, errors.New("timed out; the order stands, and running this command again carries on"))
		}
		return err
	})
}

func (a *app) releaseAll(ctx context.Context, kube *cluster, everywhere bool, order releaseOrder) error {
	keys, err := kube.managed(ctx, everywhere)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		a.stderr.Printf("No Deployment is managed in %s.\n", kube.scopeName(everywhere))
	}
	return a.eachDeployment(ctx, keys, "not released", func(key client.ObjectKey) error {
		return a.release(ctx, kube.in(key.Namespace), key.Name, new(order))
	})
}

// eachDeployment works on several at once, and prints each failure. failure describes those that failed, as in "not released".
func (a *app) eachDeployment(ctx context.Context, keys []client.ObjectKey, failure string, work func(client.ObjectKey) error) error {
	var failed atomic.Int64
	var releases errgroup.Group
	releases.SetLimit(parallelReleases)
	for _, key := range keys {
		releases.Go(func() error {
			if err := work(key); err != nil {
				failed.Add(1)
				if !errors.Is(ctx.Err(), context.Canceled) {
					a.stderr.Printf("%s: %s\n", key, explain(err))
				}
			}
			return nil
		})
	}
	_ = releases.Wait() // Each failure has been printed.
	if failed.Load() > 0 {
		if errors.Is(ctx.Err(), context.Canceled) {
			return ctx.Err()
		}
		return fmt.Errorf("%d of %s %s", failed.Load(), steer.Count(len(keys), "Deployment"), failure)
	}
	return nil
}

// managed lists the Deployments that are held or have a Shift. Either can be so without the other.
func (c *cluster) managed(ctx context.Context, everywhere bool) ([]client.ObjectKey, error) {
	var shifts v1alpha1.ShiftList
	var deployments appsv1.DeploymentList
	if err := errors.Join(c.List(ctx, &shifts, c.scope(everywhere)), c.List(ctx, &deployments, c.scope(everywhere))); err != nil {
		return nil, err
	}
	hasShift := map[client.ObjectKey]bool{}
	for _, shift := range shifts.Items {
		hasShift[client.ObjectKeyFromObject(&shift)] = true
	}
	var keys []client.ObjectKey
	for _, deployment := range deployments.Items {
		if key := client.ObjectKeyFromObject(&deployment); hasShift[key] || workload.IsHeld(&deployment) {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (a *app) release(ctx context.Context, kube *cluster, name string, order *releaseOrder) error {
	key := kube.key(name)
	var last string
	report := func(status *v1alpha1.ShiftStatus) {
		if status.Wait != nil && status.Wait.Message != last {
			last = status.Wait.Message
			a.stderr.Printf("%s: %s\n", key, last)
		}
	}
	for released := false; !released; {
		err := order.give(ctx, kube, name)
		if err == nil {
			released, err = a.followRelease(ctx, kube, name, report)
		}
		if errors.Is(err, errNoController) {
			a.stderr.Printf("%s: no controller answers, so this command is doing its work\n", key)
			released, err = true, controller.Drive(ctx, kube, a.adapters(), key, report)
		}
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && last != "" {
			return fmt.Errorf("it was still waiting: %s", last)
		}
		if err != nil {
			return err
		}
	}
	deployment, err := kube.deployment(ctx, name)
	if err != nil {
		return err
	}
	if why := deployment.Annotations[workload.LeftPausedAnnotation]; why != "" && deployment.Spec.Paused {
		return fmt.Errorf("%s is released, but left paused: %s", key, why)
	}
	if !order.uninstalling {
		// An uninstall that was killed may have left it paused.
		if err := kube.resumeAfterUninstall(ctx, name); err != nil {
			return err
		}
	}
	if !order.uninstalling || order.given != nil {
		a.stdout.Printf("%s: released\n", key)
	}
	return nil
}

func isWriteConflict(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

var errNoController = errors.New("no controller answers")

// followRelease watches a controller at work, until it is done or it is time to ask again.
func (a *app) followRelease(ctx context.Context, kube *cluster, name string, report func(*v1alpha1.ShiftStatus)) (released bool, err error) {
	asked := time.Now()
	read := func() (steer.State, error) {
		s, err := kube.readState(ctx, name)
		if _, gone := errors.AsType[steer.NotManagedError](err); gone {
			return s, nil
		}
		return s, err
	}
	err = poll(ctx, a.stderr, read, func(s steer.State) (bool, error) {
		if s.Shift == nil || s.Released() {
			// With no entry, the Shift goes as the release ends.
			released = !workload.IsHeld(s.Deployment)
			if released || s.Shift == nil {
				return true, nil
			}
		}
		if s.OrderUnread() && time.Since(asked) > steer.ControllerTimeout {
			return true, errNoController
		}
		if !s.OrderUnread() {
			report(s.Status())
		}
		return time.Since(asked) > askAgainAfter, nil
	})
	return released, err
}
