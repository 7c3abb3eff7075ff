package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

type severity string

const (
	severityOK      severity = "ok"
	severityWarning severity = "warning"
	severityError   severity = "error"
	// severitySkipped is a check that could not be made, usually for lack of rights.
	severitySkipped severity = "skipped"
)

// A finding is one line of doctor's report.
type finding struct {
	Severity severity `json:"severity"`
	Check    string   `json:"check"`
	// Deployment is NAMESPACE/NAME, or empty for the installation as a whole.
	Deployment string `json:"deployment,omitempty"`
	Message    string `json:"message"`
}

func findingf(level severity, check, format string, args ...any) finding {
	return finding{Severity: level, Check: check, Message: fmt.Sprintf(format, args...)}
}

func skipped(check string, err error) finding {
	return findingf(severitySkipped, check, "cannot check: %v", err)
}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Check the installation and the managed Deployments",
		Long: `Check the CRD, the controller and its rights, the cluster's layer, and for
each entry of any kind: the policy, the Services, the routes, whether the mesh can
run each step, whether the controller would refuse a check or notification, and
pods, autoscalers and PodDisruptionBudgets that would work against a rollout.
It also finds entries that are ignored, and Deployments that are left paused
with none. It changes nothing.

It exits with 1 if it finds an error. A check that your own rights do not
allow is reported as skipped.`,
		Example: `  plimsoll doctor
  plimsoll doctor web -n shop`,
		Args: cobra.MaximumNArgs(1),
	}
	output := addOutputFlag(cmd)
	everywhere := addAllNamespacesFlag(cmd)
	a.plugins.BindMeshFlags(cmd.Flags())
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		findings, err := a.examine(ctx, kube, name, *everywhere)
		if err != nil {
			return err
		}
		report := struct {
			Findings []finding `json:"findings"`
		}{findings}
		if err := a.stdout.emit(*output, report, func() { printFindings(a.stdout, findings) }); err != nil {
			return err
		}
		if slices.ContainsFunc(findings, func(f finding) bool { return f.Severity == severityError }) {
			return errReported
		}
		return nil
	})
}

func printFindings(p *printer, findings []finding) {
	looks := map[severity]style{severityOK: green, severityWarning: yellow, severityError: red, severitySkipped: faint}
	var rows [][]safe
	for _, f := range findings {
		about := f.Check
		if f.Deployment != "" {
			about = f.Deployment + " " + f.Check
		}
		rows = append(rows, append([]safe{p.paint(looks[f.Severity], string(f.Severity))}, cells(about, f.Message)...))
	}
	p.table(rows)
}
