package chart_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

func TestTheImageIsNamedAsTheValuesWriteIt(t *testing.T) {
	helm := tools.Require(t, "helm")
	for image, want := range map[string]string{
		"{tag: 20260131}":               "plimsoll:20260131",
		"{tag: v1.2.3}":                 "plimsoll:v1.2.3",
		"{tag: v1, digest: sha256:abc}": "plimsoll@sha256:abc",
	} {
		render := exec.CommandContext(t.Context(), helm, "template", "plimsoll", "../../manifests/chart", "--kube-version=1.34.0", "--values=-", "--show-only=templates/controller.yaml")
		render.Stdin = strings.NewReader("image: " + image)
		output, err := render.CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Contains(t, string(output), `image: "`+want+`"`)
	}
}

// kustomize's helmCharts and `helm template | kubectl apply` would run the hook at once.
func TestPlainRenderingHasNoUninstallHook(t *testing.T) {
	render := func(args ...string) string {
		args = append([]string{"template", "plimsoll", "../../manifests/chart", "--kube-version=1.34.0"}, args...)
		output, err := exec.CommandContext(t.Context(), tools.Require(t, "helm"), args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	require.NotContains(t, render(), "helm.sh/hook")

	hook := render("--api-versions=batch/v1/Job", "--show-only=templates/uninstall.yaml",
		"--set=extraArgs={--workers=2,--alb-skip-verification},nodeSelector.pool=ops")
	require.Contains(t, hook, "--alb-skip-verification")
	require.NotContains(t, hook, "--workers")
	require.Contains(t, hook, "\n      nodeSelector:\n        pool: ops")
}

func TestJobChecksAreGrantedUnlessTurnedOff(t *testing.T) {
	for value, granted := range map[string]bool{"true": true, "false": false} {
		output, err := exec.CommandContext(t.Context(), tools.Require(t, "helm"), "template", "plimsoll", "../../manifests/chart",
			"--kube-version=1.34.0", "--show-only=templates/rbac.yaml", "--set=analysis.jobs="+value).CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Equal(t, granted, strings.Contains(string(output), "- cronjobs"), value)
	}
}

func TestTheDeploymentAlertsAreOffered(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), tools.Require(t, "helm"), "template", "plimsoll", "../../manifests/chart", "--kube-version=1.34.0",
		"--show-only=templates/deployment-alerts.yaml", "--set=monitoring.deploymentAlerts=true,monitoring.labels.release=stack").CombinedOutput()
	require.NoError(t, err, "%s", output)
	for _, text := range []string{"kind: PrometheusRule", "release: stack", "alert: KubeDeploymentReplicasMismatch", "alert: KubeDeploymentRolloutStuck"} {
		require.Contains(t, string(output), text)
	}
}
