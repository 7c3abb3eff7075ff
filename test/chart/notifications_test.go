package chart_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

func TestTheLinksPlaceholdersReachTheController(t *testing.T) {
	render := exec.CommandContext(t.Context(), tools.Require(t, "helm"), "template", "plimsoll", "../../manifests/chart", "--kube-version=1.34.0", "--values=-", "--show-only=templates/controller.yaml")
	render.Stdin = strings.NewReader("notifications:\n  clusterName: eu 1\n  link: https://example.com/{{namespace}}?attempt={{attempt}}\n")
	output, err := render.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), `- "--cluster-name=eu 1"`)
	require.Contains(t, string(output), `- "--notification-link=https://example.com/{{namespace}}?attempt={{attempt}}"`)
}
