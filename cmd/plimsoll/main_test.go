package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/manifests"
)

//go:generate go test -run Current . -update

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	const root = "../.."
	if *update {
		require.NoError(t, manifests.Write(root, plugins))
	}
	files, err := manifests.Files(plugins)
	require.NoError(t, err)
	for path, want := range files {
		saved, err := os.ReadFile(filepath.Join(root, path))
		require.NoError(t, err)
		assert.Equal(t, string(want), string(saved), "%s is stale; run make generate", path)
	}
}

// The table in docs/gitops.md has a row for each kind of object that a mesh writes.
func TestTheGitOpsTableIsCurrent(t *testing.T) {
	const path = "../../docs/gitops.md"
	var rows strings.Builder
	asPath := strings.NewReplacer("/", ".", "~1", "/").Replace
	for _, mesh := range plugins.Meshes {
		for _, written := range mesh.Writes {
			var fields []string
			for _, pointer := range written.Pointers {
				fields = append(fields, "`"+asPath(pointer[1:])+"`")
			}
			when := "during a rollout"
			if written.AtRest {
				when = "always, if it is your own"
			}
			fmt.Fprintf(&rows, "| %s | %s | %s |\n", written.Kind, strings.Join(fields, ", "), when)
		}
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	parts := regexp.MustCompile(`(?s)^(.*?\n\| Deployment \| [^\n]*\n)(.*?)(\| Service \| .*)$`).FindStringSubmatch(string(page))
	require.NotNil(t, parts, "the meshes' rows lie between the Deployment's and the first Service's")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(parts[1]+rows.String()+parts[3]), 0o644))
		return
	}
	assert.Equal(t, rows.String(), parts[2], "docs/gitops.md is stale; run make generate")
}
