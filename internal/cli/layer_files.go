package cli

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// layerFiles names the files that a command's other input inherits from.
type layerFiles struct{ cluster, defaults string }

func addLayerFlags(cmd *cobra.Command) *layerFiles {
	files := &layerFiles{}
	files.addClusterFlag(cmd)
	cmd.Flags().StringVar(&files.defaults, "defaults", "", "`file` with a namespace's defaults, for bare policies and wherever the plimsoll ConfigMap is not given")
	return files
}

func (l *layerFiles) addClusterFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&l.cluster, "cluster-policy", "", "`file` with the cluster's layer: its ConfigMap, or the text of its defaults")
}

// readInherited reads the files of the flags. Its error is a policy.Problems if one of them is at fault.
func (a *app) readInherited(files layerFiles, args []string) (d policy.Defaults, err error) {
	if len(args) == 0 {
		args = []string{stdinName}
	}
	if _, err := a.inputNames(slices.Concat(args, []string{files.cluster, files.defaults})); err != nil {
		return d, err
	}
	if files.defaults != "" {
		if d, err = readInput(a, files.defaults, a.parser.ReadDefaults); err != nil {
			return d, problemsOf(files.defaults, err)
		}
	}
	if files.cluster != "" {
		read := func(name string, r io.Reader) (policy.Defaults, error) { return a.parser.ReadCluster(name, r, d) }
		if d, err = readInput(a, files.cluster, read); err != nil {
			return d, problemsOf(files.cluster, err)
		}
	}
	return d, nil
}

// readPolicies reads a command's files as layers of the same policies. A file that cannot be read is among them, with its problem.
func (a *app) readPolicies(args []string, inherited layerFiles) ([]*policy.File, error) {
	names, err := a.inputNames(args)
	if err != nil {
		return nil, err
	}
	defaults, err := a.readInherited(inherited, names)
	if problems, ok := errors.AsType[policy.Problems](err); ok {
		return []*policy.File{{Problems: problems, Refused: true}}, nil
	} else if err != nil {
		return nil, err
	}
	var files []*policy.File
	for _, name := range names {
		file, err := readInput(a, name, func(name string, r io.Reader) (*policy.File, error) { return a.parser.ScanFile(name, r), nil })
		if err != nil {
			file = &policy.File{Name: name, Problems: problemsOf(name, err), Refused: true}
		}
		files = append(files, file)
	}
	a.parser.ResolveFiles(files, defaults, a.kube.overrides.Context.Namespace)
	return files, nil
}

func problemsOf(file string, err error) policy.Problems {
	if problems, ok := errors.AsType[policy.Problems](err); ok {
		return problems
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return policy.Problems{{File: file, Message: err.Error()}}
}
