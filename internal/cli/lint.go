package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

type lintReport struct {
	// Valid is false when the command fails, which with --strict a warning makes it do.
	Valid    bool             `json:"valid"`
	Entries  []lintedEntry    `json:"entries"`
	Errors   []policy.Problem `json:"errors"`
	Warnings []policy.Warning `json:"warnings"`
}

// lintedEntry is a usable entry. Policy is the complete form that a Shift stores.
type lintedEntry struct {
	File      string         `json:"file"`
	Namespace string         `json:"namespace,omitempty"`
	Name      string         `json:"name,omitempty"`
	Summary   string         `json:"summary"`
	Policy    *policy.Policy `json:"policy"`
}

func (a *app) lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [FILE...]",
		Short: "Check policies, with no cluster",
		Long: "Check policies as the controller would, and say what each will do. A file holds one bare policy, or manifests such as " +
			"helm template prints: the plimsoll ConfigMap, labelled ConfigMaps, annotated Deployments and the chart's ConfigMap for the cluster. " +
			"Files given together are layers of the same policies. With no file, or -, it reads standard input.\n\n" +
			"It exits with 1 if it finds an error, or with --strict a warning.",
		Example: "  plimsoll lint plimsoll.yaml\n  helm template . | plimsoll lint --strict --cluster-policy platform.yaml\n  plimsoll lint --defaults defaults.yaml web.yaml",
	}
	output := addOutputFlag(cmd)
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	inherited := addLayerFlags(cmd)
	cmd.RunE = offline(func(args []string) error {
		files, err := a.readPolicies(args, *inherited)
		if err != nil {
			return err
		}
		report := lintReportOf(files)
		report.Valid = len(report.Errors) == 0 && (!*strict || len(report.Warnings) == 0)
		if err := a.stdout.emit(*output, report, func() { a.printLint(report) }); err != nil || report.Valid {
			return err
		}
		return errReported
	})
	return cmd
}

func lintReportOf(files []*policy.File) lintReport {
	report := lintReport{Entries: []lintedEntry{}, Errors: []policy.Problem{}, Warnings: []policy.Warning{}}
	for _, file := range files {
		report.Errors, report.Warnings = append(report.Errors, file.Problems...), append(report.Warnings, file.Warnings...)
		for _, entry := range file.Entries {
			if entry.Policy != nil {
				report.Entries = append(report.Entries, lintedEntry{file.Name, entry.Namespace, entry.Name, entry.Policy.Summary(), entry.Policy})
			}
		}
	}
	return report
}

func (a *app) printLint(report lintReport) {
	out := a.stdout
	for _, problem := range report.Errors {
		out.Printf("%s: %s %s\n", problem.Place(), out.paint(red, "error:"), problem.Detail())
	}
	for _, warning := range report.Warnings {
		out.Printf("%s: %s %s\n", warning.Place(), out.paint(yellow, "warning:"), warning.Detail())
	}
	for _, entry := range report.Entries {
		name := strings.TrimPrefix(entry.Namespace+"/"+entry.Name, "/")
		out.Printf("%s %s: %s\n", out.paint(green, "ok"), cmp.Or(name, entry.File), entry.Summary)
	}
	if len(report.Entries)+len(report.Errors) == 0 {
		out.Printf("%s the ConfigMap names no Deployment, so it manages none\n", out.paint(green, "ok"))
	}
}
