package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func (a *app) whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why NAME",
		Short: "Say what a rollout is waiting for",
		Long: `Say what a rollout is waiting for, since when, and what would end the wait.
If pods are missing, it gives the reason from their status: an image that
cannot be pulled, a quota, a crash, no node with room, or a probe that fails.`,
		Example: "  plimsoll why web",
	}
	output := addOutputFlag(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		view, err := kube.view(ctx, name)
		if err != nil {
			return err
		}
		why := view.Explain(time.Now())
		if why.Causes, err = steer.PodCauses(ctx, kube, view); err != nil {
			why.Warnings = append(why.Warnings, "cannot read the pods: "+err.Error())
		}
		return a.stdout.emit(*output, why, func() { printWhy(a.stdout, why) })
	})
}

func printWhy(p *printer, e steer.Explanation) {
	p.Printf("%s\n", e.Summary)
	for _, cause := range e.Causes {
		p.Printf("  %s\n", cause)
	}
	if e.Next != "" {
		p.Printf("%s\n", e.Next)
	}
	for _, freeze := range e.Freezes {
		// The summary of a held rollout has named its freeze.
		if !strings.Contains(e.Summary, strings.TrimRight(freeze.Describe(), ". ")) {
			p.Printf("%s %s\n", p.paint(yellow, "Freeze:"), describeFreeze(freeze))
		}
	}
	for _, warning := range e.Warnings {
		p.Printf("%s %s\n", p.paint(yellow, "Warning:"), warning)
	}
}
