package chart_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

func examplesOf(t *testing.T, page string) (text string, examples []string) {
	data, err := os.ReadFile("../../" + page)
	require.NoError(t, err)
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(data), -1) {
		examples = append(examples, example[1])
	}
	require.NotEmpty(t, examples, page)
	return string(data), examples
}

// summariesOver checks examples as lint --strict would, over the chart as rendered with some values.
func summariesOver(t *testing.T, values string, examples ...string) (summaries []string) {
	defaults, err := pluginstest.Parser.ReadCluster("platform.yaml", strings.NewReader(renderWithValues(t, values)), policy.Defaults{})
	require.NoError(t, err)
	for _, example := range examples {
		file, err := pluginstest.Parser.ReadFile("example", strings.NewReader(example), defaults)
		require.NoError(t, err)
		require.Empty(t, file.Problems)
		require.Empty(t, file.Warnings)
		require.Len(t, file.Entries, 1)
		summaries = append(summaries, file.Entries[0].Policy.Summary())
	}
	return summaries
}

func TestTheGuidesExamplesWorkTogether(t *testing.T) {
	page, platform := examplesOf(t, "docs/platform.md")
	summaries := summariesOver(t, platform[0], platform[1:]...)
	assert.Contains(t, page, "\nshop/web: "+summaries[1]+"\n")

	_, workers := examplesOf(t, "docs/workers.md")
	worker, err := yaml.Marshal(map[string]string{"mailer": workers[0]})
	require.NoError(t, err)
	chart := "kind: Deployment\nmetadata: {name: mailer}\nspec: {template: {metadata: {labels: {app: mailer}}}}\n---\n" +
		"kind: ConfigMap\nmetadata: {name: plimsoll}\ndata:\n  " + strings.ReplaceAll(string(worker), "\n", "\n  ")
	assert.Contains(t, summariesOver(t, platform[0], chart)[0], "canary with no mesh: 25%, wait 10m, 100%; meanwhile check jobs")

	_, autoscalers := examplesOf(t, "docs/autoscalers.md")
	assert.NoError(t, yaml.UnmarshalStrict([]byte(autoscalers[0]), &autoscalingv2.HorizontalPodAutoscaler{}))
}

func TestTheReadmesAnnotationIsEnough(t *testing.T) {
	page, examples := examplesOf(t, "README.md")
	annotation := regexp.MustCompile(`annotate deployment web (\S+)=(\S+)`).FindStringSubmatch(page)
	require.NotNil(t, annotation)
	deployment := "{kind: Deployment, metadata: {name: web, annotations: {" + annotation[1] + ": " + annotation[2] + "}}}"
	assert.Equal(t, []string{"canary through istio: 10%, wait 5m, 50%, wait for promote, 100%; meanwhile check successRate"}, summariesOver(t, examples[0], deployment))
}
