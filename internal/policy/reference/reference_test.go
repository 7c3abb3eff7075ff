package reference

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

func validator(t *testing.T) func(entry string) error {
	t.Helper()
	data, err := Schema(pluginstest.Parser)
	require.NoError(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("policy.json", document))
	compiled, err := compiler.Compile("policy.json")
	require.NoError(t, err)
	return func(entry string) error {
		var instance any
		require.NoError(t, yaml.Unmarshal([]byte(entry), &instance))
		return compiled.Validate(instance)
	}
}

func TestTheSchemaAcceptsWhatTheParserDoes(t *testing.T) {
	validate := validator(t)
	entries := []string{"", "steps: null", "steps:\n- pause:\n- pause: 5m\n- setWeight: 10%"}
	files, err := filepath.Glob("../testdata/valid/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		entries = append(entries, string(data))
	}
	for _, entry := range entries {
		_, _, err := pluginstest.Parser.Parse("web", "", entry)
		require.NoError(t, err)
		assert.NoError(t, validate(entry), entry)
	}
}

func TestTheSchemaRefusesWhatTheParserDoes(t *testing.T) {
	validate := validator(t)
	for _, entry := range []string{
		"stpes: []", "mesh: nginx", "steps: [{setWeight: 101}]", "steps: [{}]", "steps: [{setWeight: 1, pause: {}}]",
		"drainSeconds: soon", "rollbackWindow: {}", "checks: {a: {qurey: up}}", "maxLoad: 50", "service: Web",
	} {
		_, _, err := pluginstest.Parser.Parse("web", "", entry)
		require.Error(t, err, entry)
		assert.Error(t, validate(entry), entry)
	}
}

// requireValidLayers is for the cluster's ConfigMap, followed by a labelled one.
func requireValidLayers(t *testing.T, manifests string, validate func(string) error) {
	var cluster, labelled corev1.ConfigMap
	first, second, _ := strings.Cut(manifests, "\n---\n")
	require.NoError(t, yaml.Unmarshal([]byte(first), &cluster))
	require.NoError(t, yaml.Unmarshal([]byte(second), &labelled))
	resolved, err := pluginstest.Parser.Resolve(policy.LayersOf("web", nil, &cluster, []corev1.ConfigMap{labelled}))
	require.NoError(t, err)
	assert.Empty(t, resolved.Warnings)
	assert.Len(t, resolved.Policy.Checks, 2)
	assert.NoError(t, validate(cluster.Data[policy.DefaultsKey]))
	assert.NoError(t, validate(labelled.Data["web"]))
	assert.Error(t, validate("profiles: {careful: {stpes: []}}"))
}

func TestThePagesExamplesAreValid(t *testing.T) {
	validate := validator(t)
	page, err := Page(pluginstest.Parser)
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		if strings.Contains(example[1], "name: cluster-policy") {
			requireValidLayers(t, example[1], validate)
			continue
		}
		file, err := pluginstest.Parser.ReadFile("policy.md", strings.NewReader(example[1]), policy.Defaults{})
		require.NoError(t, err)
		assert.Empty(t, file.Problems)
		assert.Empty(t, file.Warnings)

		var configMap struct{ Data map[string]string }
		require.NoError(t, yaml.Unmarshal([]byte(example[1]), &configMap))
		if configMap.Data == nil {
			assert.NoError(t, validate(example[1]))
		}
		for _, entry := range configMap.Data {
			assert.NoError(t, validate(entry))
		}
	}
}
