package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/controller"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

// A failed uninstall has this long to pause the Deployments again, and then to start
// the controllers. Together the two fit in the 30 seconds that a deleted pod has left.
const (
	pauseAgainTimeout = 8 * time.Second
	cancelTimeout     = 20 * time.Second
)

func (a *app) uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Release every Deployment and stop the controllers",
		Long: `Release each Deployment that the controllers in this namespace manage, on its
stable revision, then scale the controllers to 0. Their manifests can then be
deleted. helm uninstall runs this command by itself.

Every Deployment stays paused until the last step, so a template that is applied
meanwhile does not ship. If the command fails or is interrupted, the controllers
manage the Deployments again. It does not restart the rollouts that it ended.`,
		Example: "  plimsoll uninstall -n plimsoll-system",
		Args:    cobra.NoArgs,
	}
	instance := cmd.Flags().String("instance", "", "the Helm release, if the namespace has several")
	cancel := cmd.Flags().Bool("cancel", false, "undo an unfinished uninstall: start the controllers, and have them manage the Deployments again")
	limit := addTimeoutFlag(cmd)
	a.plugins.BindMeshFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		kube, err := a.connect()
		if err != nil {
			return err
		}
		ctx, stop := limit.bound(cmd.Context())
		defer stop()
		installed, err := kube.installation(ctx, *instance)
		if err != nil {
			return err
		}
		if *cancel {
			return a.cancelUninstall(ctx, installed)
		}
		if err = a.uninstall(ctx, installed); err == nil {
			a.stdout.Printf("Every Deployment is released and the controllers are stopped; Plimsoll's manifests can be deleted.\n")
			return nil
		}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = withExit(exitTimedOut, fmt.Errorf("timed out: %w; for no time limit, run '%s uninstall -n %s'", err, a.name, kube.namespace))
		}
		// Otherwise the released Deployments would stay paused, with nothing to roll them out.
		ctx, stop = context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer stop()
		if failure := a.cancelUninstall(ctx, installed); failure != nil {
			a.stderr.Printf("The uninstall is half done: %s; run it again, or with --cancel\n", failure)
		}
		return err
	}
	return cmd
}

// uninstall does everything that is slow or likely to fail while the Deployments are still paused.
func (a *app) uninstall(ctx context.Context, installed *installation) error {
	// The controllers run meanwhile, so that weights go on following pods.
	if err := a.releaseOnStable(ctx, installed); err != nil {
		return err
	}
	if err := installed.stop(ctx, a.stderr); err != nil {
		return err
	}
	// Until they stopped, they could take on a new entry.
	if err := a.releaseOnStable(ctx, installed); err != nil {
		return err
	}
	if err := controller.RestoreMarked(ctx, installed.kube, a.adapters(), installed.namespaces); err != nil {
		return err
	}
	return a.finishUninstall(ctx, installed)
}

// finishUninstall resumes the released Deployments, or else leaves them all paused.
func (a *app) finishUninstall(ctx context.Context, installed *installation) error {
	paused, err := installed.pausedForUninstall(ctx)
	if err != nil {
		return err
	}
	// A dry run finds a changed template, a missing right or a webhook that refuses.
	if err := a.resumeAll(ctx, installed.kube, paused, client.DryRunAll); err != nil {
		return err
	}
	// These orders would keep a later installation from taking the Deployments on.
	if err := a.eachUninstallOrder(ctx, installed, func(shift *v1alpha1.Shift) error { return installed.kube.Delete(ctx, shift) }); err != nil {
		return err
	}
	if err := a.resumeAll(ctx, installed.kube, paused); err != nil {
		return errors.Join(err, a.pauseAgain(ctx, installed.kube, paused))
	}
	return nil
}

func (a *app) cancelUninstall(ctx context.Context, installed *installation) error {
	withdraw := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"release":null}}`))
	err := errors.Join(
		installed.start(ctx),
		a.eachUninstallOrder(ctx, installed, func(shift *v1alpha1.Shift) error { return installed.kube.Patch(ctx, shift, withdraw) }))
	if err == nil {
		a.stderr.Printf("The uninstall is called off, and Plimsoll manages the Deployments as before.\n")
	}
	return err
}

func (a *app) eachUninstallOrder(ctx context.Context, installed *installation, do func(*v1alpha1.Shift) error) error {
	var keys []client.ObjectKey
	shifts := map[client.ObjectKey]*v1alpha1.Shift{}
	for _, namespace := range installed.namespaces {
		var list v1alpha1.ShiftList
		if err := installed.kube.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return err
		}
		for _, shift := range list.Items {
			if key := client.ObjectKeyFromObject(&shift); shift.Spec.Release != nil && shift.Spec.Release.Uninstall {
				keys, shifts[key] = append(keys, key), &shift
			}
		}
	}
	return a.eachDeployment(ctx, keys, "left with a release order", func(key client.ObjectKey) error { return client.IgnoreNotFound(do(shifts[key])) })
}

func (a *app) releaseOnStable(ctx context.Context, installed *installation) error {
	var keys []client.ObjectKey
	origin := a.origin(ctx, installed.kube, "uninstalling Plimsoll")
	orders := map[client.ObjectKey]*releaseOrder{}
	for _, namespace := range installed.namespaces {
		found, err := installed.kube.in(namespace).managed(ctx, false)
		if err != nil {
			return err
		}
		for _, key := range found {
			keys, orders[key] = append(keys, key), &releaseOrder{keep: keepStable, origin: origin, uninstalling: true}
		}
	}
	// Each stage ends for every Deployment before the next begins. So nothing changes
	// until all have been checked, and they all drain at the same time.
	for _, step := range []func(*cluster, client.ObjectKey) error{
		func(kube *cluster, key client.ObjectKey) error { return kube.checkStaysOnStable(ctx, key.Name) },
		func(kube *cluster, key client.ObjectKey) error { return orders[key].give(ctx, kube, key.Name) },
		func(kube *cluster, key client.ObjectKey) error { return a.release(ctx, kube, key.Name, orders[key]) },
	} {
		err := a.eachDeployment(ctx, keys, "not released", func(key client.ObjectKey) error {
			// A Deployment that has been deleted meanwhile needs no release.
			return client.IgnoreNotFound(step(installed.kube.in(key.Namespace), key))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) checkStaysOnStable(ctx context.Context, name string) error {
	v, err := c.view(ctx, name)
	if _, noShift := errors.AsType[steer.NotManagedError](err); noShift {
		v.Shift = &v1alpha1.Shift{}
		v.History, err = steer.ReadHistory(ctx, c, v.Deployment)
	}
	if err != nil {
		return err
	}
	return gitOpsObjection(v)
}
