package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/importer"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [FILE...]",
		Short: "Convert Argo Rollouts' or Flagger's manifests",
		Long: "Convert each Argo Rollout and Flagger Canary into a Deployment and a policy. Give it their analysis or metric templates too, " +
			"and the namespace's ConfigMaps that hold policies. With no file, or -, it reads standard input. It touches no cluster.\n\n" +
			"The manifests go to standard output, and a list of what has no equivalent to standard error. " +
			"A gate that cannot be converted becomes a wait for a person.\n\n" +
			"It exits with 1 if a workload was not converted, or with --strict if any lost a setting or a gate.",
		Example: "  plimsoll import rollout.yaml templates.yaml > plimsoll.yaml\n" +
			"  kubectl get rollouts,analysistemplates -n shop -o yaml | plimsoll import",
	}
	output := addOutputFlag(cmd)
	strict := cmd.Flags().Bool("strict", false, "fail if a setting or a gate has no equivalent")
	options := importer.Options{Parser: a.parser}
	var meshNames []string
	for _, mesh := range a.plugins.Meshes {
		meshNames = append(meshNames, mesh.Name)
	}
	addChoiceFlag(cmd, &options.Mesh, "mesh", "", "mesh for a Canary that names none, and in place of a router that Plimsoll cannot drive",
		append(meshNames, "none")...)
	addChoiceFlag(cmd, &options.Only, "only", "", "write only the Deployments and CronJobs, or only the ConfigMaps", importer.Workloads, importer.Policies)
	var inherited layerFiles
	inherited.addClusterFlag(cmd)
	cmd.RunE = offline(func(args []string) (err error) {
		if options.Defaults, err = a.readInherited(inherited, args); err != nil {
			return err
		}
		options.Namespace = a.kube.overrides.Context.Namespace
		result, err := a.importFiles(args, options)
		if err != nil {
			return err
		}
		var writeErr error
		if err := a.stdout.emit(*output, result, func() {
			_, writeErr = io.WriteString(a.stdout.raw, result.Manifests)
			a.printImport(result)
		}); err != nil {
			return err
		}
		if writeErr == nil && slices.ContainsFunc(result.Workloads, func(w importer.Workload) bool {
			return w.Outcome == importer.Failed || *strict && w.Outcome != importer.Converted
		}) {
			return errReported
		}
		return writeErr
	})
	return cmd
}

func (a *app) importFiles(args []string, options importer.Options) (*importer.Result, error) {
	names, err := a.inputNames(args)
	if err != nil {
		return nil, err
	}
	var inputs []importer.Input
	for _, name := range names {
		input, err := readInput(a, name, importer.Read)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	return importer.Convert(inputs, options)
}

var noteStyles = map[importer.NoteKind]style{importer.Error: red, importer.Held: red, importer.Dropped: yellow, importer.ToDo: cyan}

func (a *app) printImport(result *importer.Result) {
	out := a.stderr
	for _, w := range result.Workloads {
		out.Printf("%s\n", out.paint(bold, w.Title()))
		for _, n := range w.Notes {
			out.Printf("  %s:%d: %s %s\n", n.File, n.Line, out.paint(noteStyles[n.Kind], string(n.Kind)+":"), n.Detail())
		}
	}
	if len(result.Unused) > 0 {
		out.Printf("Not in the output: %s\n", strings.Join(result.Unused, ", "))
	}
}
