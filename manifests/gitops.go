package manifests

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/plimsoll-dev/plimsoll/meshes"
)

// gitOpsParts returns the meshes' ignore rules for each tool.
func gitOpsParts(all []meshes.Descriptor) []part {
	return []part{
		ignoreRules(all, "argocd/application.yaml", "  ignoreDifferences:\n", "    ", argoRule),
		ignoreRules(all, "flux/helmrelease-ignore.yaml", "    ignore:\n", "      ", fluxRule),
		ignoreRules(all, "flux/kustomization-ignore.yaml", "  ignore:\n", "    ", fluxRule),
	}
}

func ignoreRules(all []meshes.Descriptor, path, after, indent string, rule func(meshes.Written) []string) part {
	var text strings.Builder
	for _, mesh := range all {
		lines := []string{"# " + mesh.Name}
		for _, written := range mesh.Writes {
			lines = append(lines, rule(written)...)
		}
		if len(lines) > 1 {
			text.WriteString(indent + strings.Join(lines, "\n"+indent) + "\n")
		}
	}
	return part{"gitops/" + path, after, indent + "# blueGreen", text.String()}
}

func argoRule(written meshes.Written) []string {
	lines := []string{"- group: " + cmp.Or(written.Group, `""`), "  kind: " + written.Kind, "  name: web"}
	if len(written.Ours) == 0 {
		return append(lines, "  jsonPointers: ["+strings.Join(written.Pointers, ", ")+"]")
	}
	item := func(expression string) string { return "- '" + strings.ReplaceAll(expression, "'", "''") + "'" }
	lines = append(lines, "  jqPathExpressions:")
	for _, expression := range written.Ours {
		lines = append(lines, "    "+item(expression))
	}
	if written.SharedWeights != "" {
		lines = append(lines, "    # Only if a rule divides its traffic between web and something else:", "    # "+item(written.SharedWeights))
	}
	return lines
}

// fluxRule has to name whole lists, which hides the user's changes to them. So there is one only where a correction does harm.
func fluxRule(written meshes.Written) []string {
	if !written.DeletesBackends {
		return nil
	}
	return []string{fmt.Sprintf("- target: {kind: %s, name: web}", written.Kind), "  paths: [" + strings.Join(written.Pointers, ", ") + "]"}
}
