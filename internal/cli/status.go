package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status NAME",
		Short: "Show a rollout's steps, revisions, pods and weights",
		Long: `Show a rollout's steps, its revisions with their pods, and the set weight
beside the actual one. With -o json or -o yaml, print the Shift.

--watch redraws a terminal until Ctrl-C; into a pipe it prints each change.`,
		Example: `  plimsoll status web
  plimsoll status web --watch`,
	}
	output := addOutputFlag(cmd)
	watch := cmd.Flags().BoolP("watch", "w", false, "keep the view up to date")
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		if *watch {
			return a.watchStatus(ctx, kube, name, *output)
		}
		view, err := kube.view(ctx, name)
		if err != nil {
			return err
		}
		return a.stdout.emit(*output, view.Shift, func() { printStatus(a.stdout, view, time.Now()) })
	})
}

func (a *app) watchStatus(ctx context.Context, kube *cluster, name string, output format) error {
	// Views are compared as drawn at one fixed time, so that a growing age is no change.
	fixed := time.Now()
	var last []byte
	read := func() (steer.View, error) { return kube.view(ctx, name) }
	return poll(ctx, a.stderr, read, func(v steer.View) (bool, error) {
		if output == formatText && a.stdout.terminal {
			a.stdout.redraw(func(p *printer) { printStatus(p, v, time.Now()) })
			return false, nil
		}
		var frame bytes.Buffer
		trial := &printer{raw: &frame}
		if err := trial.emit(output, v.Shift, func() { printStatus(trial, v, fixed) }); err != nil || bytes.Equal(frame.Bytes(), last) {
			return false, err
		}
		if last != nil && output != formatJSON {
			a.stdout.Printf("---\n")
		}
		last = frame.Bytes()
		return false, a.stdout.emit(output, v.Shift, func() { printStatus(a.stdout, v, time.Now()) })
	})
}

func printStatus(p *printer, v steer.View, now time.Time) {
	status := v.Status()
	rows := [][]safe{
		cells("Name:", v.Shift.Namespace+"/"+v.Name()),
		{"Phase:", p.paint(phaseStyle(status.Phase), string(status.Phase))},
		cells("Replicas:", fmt.Sprint(*v.Deployment.Spec.Replicas)),
	}
	if v.Running() {
		weight := fmt.Sprintf("set %s, actual %s", status.Summary.SetWeight, status.Summary.ActualWeight)
		if limit := v.Rollout().Cap; limit != nil {
			weight += " (" + cmp.Or(steer.CapDescriptions[limit.Reason], "capped: "+string(limit.Reason)) + ")"
		}
		rows = append(rows, cells("Step:", status.Summary.Step), cells("Weight:", weight))
	}
	if v.Rollout().Outcome == v1alpha1.OutcomeAborted {
		rows = append(rows, cells("Aborted:", v.Rollout().Message))
	}
	if wait := status.Wait; wait != nil {
		rows = append(rows, cells("Waiting:", fmt.Sprintf("%s (for %s)", wait.Message, steer.Span(now.Sub(wait.Since.Time)))))
	}
	for _, freeze := range status.Freezes {
		rows = append(rows, []safe{p.paint(yellow, "Freeze:"), oneLine(describeFreeze(freeze))})
	}
	for _, mesh := range status.Route.Meshes {
		if mesh.Note != "" {
			rows = append(rows, cells("Mesh:", mesh.Name+": "+mesh.Note))
		}
	}
	for _, warning := range v.Warnings() {
		rows = append(rows, []safe{p.paint(yellow, "Warning:"), oneLine(warning)})
	}
	p.table(rows)
	for _, section := range [][][]safe{revisionRows(p, v), stepRows(p, v.State), checkRows(p, v.State)} {
		if len(section) > 1 {
			p.Printf("\n")
			p.table(section)
		}
	}
}

func revisionRows(p *printer, v steer.View) [][]safe {
	rows := [][]safe{cells("REVISION", "HASH", "ROLE", "PODS", "WEIGHT", "IMAGES")}
	for _, r := range v.Status().Revisions {
		role := string(r.Role)
		if r.Leaving != "" {
			role += " (" + string(r.Leaving) + ")"
		}
		pods := plain
		if r.Available < r.Desired {
			pods = yellow
		}
		row := append(cells(fmt.Sprint(r.Number), r.Hash, role), p.paint(pods, fmt.Sprintf("%d/%d", r.Available, r.Desired)))
		weight := r.Weight.String()
		if r.Wanted != nil {
			weight += " (going to " + r.Wanted.String() + ")"
		}
		rows = append(rows, append(row, cells(weight, v.History.ImagesOf(r.Hash))...))
	}
	return rows
}

func stepRows(p *printer, s steer.State) [][]safe {
	rows := [][]safe{cells("STEP", "STATE", "ACTION")}
	r := s.Rollout()
	aborted := r.Outcome == v1alpha1.OutcomeAborted
	if !s.Running() && !aborted {
		return rows
	}
	for i, step := range r.Steps {
		state, look := "", plain
		switch current := int(r.Step); {
		case i < current && r.Full:
			// The status does not say which steps ran before the rest were skipped.
			state, look = "past", faint
		case i < current:
			state, look = "done", faint
		case i == current && aborted:
			state, look = "aborted", red
		case i == current:
			state, look = "now", bold
		}
		rows = append(rows, []safe{p.paint(look, fmt.Sprint(i+1)), p.paint(look, state), p.paint(look, step.String())})
	}
	return rows
}

func checkRows(p *printer, s steer.State) [][]safe {
	rows := [][]safe{cells("CHECK", "STEP", "VERDICT", "PASSED", "FAILED", "LAST SAMPLE")}
	for _, run := range s.Rollout().Checks {
		name, step, last := run.Name, fmt.Sprint(run.Step+1), ""
		if run.DryRun {
			name += " (dry run)"
		}
		if run.Step == v1alpha1.BackgroundStep {
			step = "background"
		}
		if run.Last != nil {
			last = fmt.Sprintf("%s: %s", run.Last.Result, run.Last.Message)
		}
		look := map[v1alpha1.Verdict]style{v1alpha1.VerdictPassed: green, v1alpha1.VerdictFailed: red, v1alpha1.VerdictUnjudged: yellow}[run.Verdict]
		row := append(cells(name, step), p.paint(look, string(run.Verdict)))
		rows = append(rows, append(row, cells(fmt.Sprint(run.Passed), fmt.Sprint(run.Failed), last)...))
	}
	return rows
}
