package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/form"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice[T]) Set(word string) error {
	word = strings.ToLower(strings.TrimSpace(word))
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("choose one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = T(word)
	return nil
}

// addChoiceFlag adds a flag that takes, and completes, one of allowed.
func addChoiceFlag[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, allowed ...T) {
	flag := choice[T]{value: value}
	for _, word := range allowed {
		flag.allowed = append(flag.allowed, string(word))
	}
	cmd.Flags().VarP(flag, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.allowed, cobra.ShellCompDirectiveNoFileComp)))
}

// timeout is a flag that takes 10m, or 600 for seconds.
type timeout time.Duration

func (t *timeout) Type() string { return "duration" }

func (t *timeout) String() string {
	if *t == 0 {
		return "0"
	}
	return time.Duration(*t).String()
}

func (t *timeout) Set(text string) error {
	d, ok := form.ParseDuration(text)
	if !ok {
		return errors.New("write a duration of up to a year, such as 90s or 10m")
	}
	*t = timeout(d)
	return nil
}

// bound ends ctx after the timeout, if there is one.
func (t timeout) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if t == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(t))
}

func addTimeoutFlag(cmd *cobra.Command) *timeout {
	var limit timeout
	cmd.Flags().Var(&limit, "timeout", "give up after this long (default: never)")
	return &limit
}

// deploymentName also takes the forms that kubectl prints, such as deployment.apps/web.
func deploymentName(arg string) (string, error) {
	kind, name, found := strings.Cut(strings.TrimSpace(arg), "/")
	if !found {
		kind, name = "deployment", kind
	}
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	switch strings.TrimSuffix(kind, "s") {
	case "deployment", "deploy", "shift":
		if name != "" && !strings.Contains(name, "/") {
			return name, nil
		}
	}
	return "", usageErrorf("%q does not name a Deployment; write NAME or deployment/NAME, and the namespace after -n", arg)
}

// onDeployment completes cmd as a command whose one argument names a managed Deployment.
func (a *app) onDeployment(cmd *cobra.Command, run func(ctx context.Context, kube *cluster, name string) error) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one Deployment; got %d arguments", len(args))
			}
			return nil
		}
	}
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = a.kube.completeNames(&v1alpha1.ShiftList{})
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		name := ""
		if len(args) > 0 {
			if name, err = deploymentName(args[0]); err != nil {
				return err
			}
		}
		kube, err := a.connect()
		if err != nil {
			return err
		}
		return run(cmd.Context(), kube, name)
	}
	return cmd
}
