package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile("../../" + path)
	require.NoError(t, err)
	return string(text)
}

func TestDashboardIsUpToDate(t *testing.T) {
	text, err := render()
	require.NoError(t, err)
	require.Equal(t, string(text), read(t, "manifests/monitoring/dashboard.json"), "run make generate")
}

func TestQueriesNameOnlyMetricsThatExist(t *testing.T) {
	reference := read(t, "docs/metrics.md")
	queries := read(t, "manifests/monitoring/dashboard.json") + read(t, "manifests/monitoring/alerts.yaml") + read(t, "manifests/monitoring/deployment-alerts.yaml")
	names := regexp.MustCompile(`plimsoll_\w+`).FindAllString(queries, -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		require.Contains(t, reference, "`"+name+"`")
	}
}

// ruleFiles are in manifests/monitoring, and each has its tests in testdata.
var ruleFiles = []string{"alerts", "deployment-alerts"}

func TestEveryAlertHasARunbookAndATest(t *testing.T) {
	for _, file := range ruleFiles {
		rules := read(t, "manifests/monitoring/"+file+".yaml")
		alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1)
		require.NotEmpty(t, alerts)
		for _, alert := range alerts {
			require.Contains(t, read(t, "docs/runbooks.md"), "\n## "+alert[1]+"\n")
			require.Contains(t, rules, "docs/runbooks.md#"+strings.ToLower(alert[1])+"\n")
			require.Contains(t, read(t, "hack/dashboard/testdata/"+file+"_test.yaml"), `alertname="`+alert[1]+`"`)
		}
	}
}

func TestPromtoolPassesTheAlerts(t *testing.T) {
	promtool := tools.Require(t, "promtool")
	for _, file := range ruleFiles {
		for _, args := range [][]string{
			{"check", "rules", "../../manifests/monitoring/" + file + ".yaml"},
			{"test", "rules", "testdata/" + file + "_test.yaml"},
		} {
			out, err := exec.CommandContext(t.Context(), promtool, args...).CombinedOutput()
			require.NoError(t, err, "%s", out)
		}
	}
}
