// Package cli is the plimsoll command line.
package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/controller"
	"github.com/plimsoll-dev/plimsoll/internal/plugins"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// app is what the commands share.
type app struct {
	plugins plugins.Set
	parser  *policy.Parser
	// adapters may be called only once the flags have been read.
	adapters func() controller.Adapters
	// name is how the user calls us: "plimsoll" or "kubectl plimsoll".
	name   string
	stdin  io.Reader
	stdout *printer
	stderr *printer
	kube   connection
	// collectors is for doctor.
	collectors collectorSearch
}

func newApp(set plugins.Set) *app {
	return &app{
		plugins: set, parser: set.Parser(), adapters: sync.OnceValue(func() controller.Adapters { return controller.NewAdapters(set) }),
		name: "plimsoll", stdin: os.Stdin, stdout: newPrinter(os.Stdout), stderr: newPrinter(os.Stderr),
	}
}

// Main runs the command named in os.Args and returns its exit code.
func Main(set plugins.Set) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second Ctrl-C ends a command that is slow to stop.
	context.AfterFunc(ctx, stop)

	a := newApp(set)
	args := os.Args[1:]
	switch program := filepath.Base(os.Args[0]); {
	case strings.HasPrefix(program, "kubectl_complete-"):
		// kubectl completes a plugin's arguments by running a program of this name.
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	case strings.HasPrefix(program, "kubectl-"):
		a.name = "kubectl plimsoll"
	}

	root := a.rootCommand()
	root.SetArgs(args)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Cobra checks these only after this hook.
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = withExit(exitUsage, err)
	}
	return a.report(ctx, cmd, err)
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "plimsoll",
		Short:         "Roll out Deployments without sending a revision more traffic than its pods can carry",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: a.name},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout.raw)
	root.SetErr(a.stderr.raw)
	a.kube.addFlags(root)
	for _, group := range a.commandGroups() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}
