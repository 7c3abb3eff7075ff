package cli

import (
	"context"
	"errors"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

// reasonFlag is the value of --reason.
type reasonFlag steer.Reason

func (r *reasonFlag) String() string { return string(*r) }
func (r *reasonFlag) Type() string   { return "text" }

func (r *reasonFlag) Set(text string) error {
	reason, err := steer.ParseReason(text)
	*r = reasonFlag(reason)
	return err
}

func addReasonFlag(cmd *cobra.Command) *reasonFlag {
	var reason reasonFlag
	cmd.Flags().Var(&reason, "reason", "why; it is kept with your name")
	return &reason
}

// origin says who gives an order now, and why.
func (a *app) origin(ctx context.Context, kube *cluster, reason reasonFlag) v1alpha1.Origin {
	origin, err := steer.NewOrigin(ctx, kube, steer.Reason(reason))
	// A cluster that cannot be reached fails the order too, and says so then.
	if _, unreachable := errors.AsType[*url.Error](err); err != nil && !unreachable && ctx.Err() == nil {
		a.stderr.Warnf("%s; going on with no name", err)
	}
	return origin
}

// orderCommand completes cmd as a command that gives an order. Its flags fill in the request.
func (a *app) orderCommand(cmd *cobra.Command, request steer.Request) *cobra.Command {
	var meant steer.Ref
	cmd.Flags().Var(&meant, "revision", "refuse unless this is the revision of the Deployment's template")
	reason := addReasonFlag(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		result, err := steer.Give(ctx, kube, kube.key(name), steer.Order{Request: request, Revision: meant, Origin: a.origin(ctx, kube, *reason)})
		return a.printResult(name+": ", result, err)
	})
}

func (a *app) printResult(prefix string, result steer.Result, err error) error {
	if err != nil {
		return err
	}
	a.stdout.Printf("%s%s\n", prefix, result.Done)
	for _, warning := range result.Warnings {
		a.stderr.Warnf("%s", warning)
	}
	return nil
}
