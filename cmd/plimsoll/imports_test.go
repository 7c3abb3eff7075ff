package main

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/plimsoll-dev/plimsoll/"

// layers is the table of docs/architecture.md, from the bottom. A package is in the layer of its nearest listed parent.
var layers = [][]string{
	{"weights", "scaler"},
	{"api", "form", "internal/watched", "internal/podmeta", "internal/policy/yamltree"},
	{"meshes", "providers", "internal/serviceinfo", "internal/ownership"},
	{"internal/policy", "internal/analysis", "internal/plugins", "internal/rbac", "metrics"},
	{"internal/planner"},
	{"internal/apply", "internal/workload", "internal/notify", "internal/record"},
	{"internal/controller", "internal/sim", "internal/importer", "internal/steer"},
	{"internal/web"},
	{"internal/cli"},
	{"app", "cmd"},
}

func layerOf(t *testing.T, pkg string) int {
	for dir := pkg; dir != "."; dir = path.Dir(dir) {
		if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, dir) }); i >= 0 {
			return i
		}
	}
	require.Fail(t, "give this package a layer", pkg)
	return 0
}

func TestImportsPointDown(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	require.NoError(t, err)
	checked := 0
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		pkg, ours := strings.CutPrefix(paths[0], module)
		for _, imported := range paths[1:] {
			if imported, alsoOurs := strings.CutPrefix(imported, module); ours && alsoOurs {
				checked++
				assert.GreaterOrEqual(t, layerOf(t, pkg), layerOf(t, imported), "%s imports %s", pkg, imported)
				assert.False(t, strings.HasPrefix(pkg, "internal/analysis") && imported == "internal/policy", "%s imports %s", pkg, imported)
			}
		}
	}
	assert.Greater(t, checked, len(layers))
}
