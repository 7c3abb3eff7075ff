package chart_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

func renderWithValues(t *testing.T, values string) string {
	t.Helper()
	render := exec.CommandContext(t.Context(), tools.Require(t, "helm"), "template", "plimsoll", "../../manifests/chart", "-n", "ops", "--kube-version=1.34.0", "--values=-")
	render.Stdin = strings.NewReader(values)
	output, err := render.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

type renderedObject struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Data     map[string]string
	Rules    []rbacv1.PolicyRule
}

func objectsIn(t *testing.T, rendered string) (objects []renderedObject) {
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var object renderedObject
		require.NoError(t, yaml.Unmarshal([]byte(document), &object))
		objects = append(objects, object)
	}
	return objects
}

func TestTheClustersLayerIsAsTheValuesWriteIt(t *testing.T) {
	const layer = `{steps: [{pause: {}}, {setWeight: 0.5}], progressDeadlineSeconds: 2000000,
  profiles: {fast: {analysis: null, steps: []}}, checks: {a: {query: 'up{namespace="{{namespace}}"}', max: 0}}}`
	want, err := yaml.YAMLToJSON([]byte(layer))
	require.NoError(t, err)
	for _, values := range []string{"policy:\n defaults: " + layer, "policy:\n defaults: |\n  " + layer} {
		objects := objectsIn(t, renderWithValues(t, values))
		i := slices.IndexFunc(objects, func(o renderedObject) bool {
			return o.Kind == "ConfigMap" && o.Metadata.Name == "plimsoll-cluster-policy"
		})
		require.GreaterOrEqual(t, i, 0)
		got, err := yaml.YAMLToJSON([]byte(objects[i].Data["defaults"]))
		require.NoError(t, err)
		assert.JSONEq(t, string(want), string(got))
		assert.Contains(t, objects[i].Data["defaults"], "2000000")
	}
}

func TestTheLayersGetOnlyTheRightsThatTheyNeed(t *testing.T) {
	const everywhere = ""
	for values, want := range map[string]struct {
		controllers, labelled int
		// listsAll and secrets are the namespaces of the roles that may list any ConfigMap, and get Secrets.
		listsAll, secrets []string
	}{
		"{}": {1, 0, nil, []string{everywhere}},
		"{policy: {labelledConfigMaps: true}, shards: [east]}":                              {2, 2, []string{everywhere}, []string{everywhere}},
		"{policy: {labelledConfigMaps: true}, namespaces: [shop]}":                          {1, 1, []string{"shop"}, []string{"shop"}},
		"{policy: {defaults: {mesh: smi}}, namespaces: [shop]}":                             {1, 0, nil, []string{"ops", "shop"}},
		"{policy: {defaults: {mesh: smi}}, namespaces: [shop], analysis: {secrets: false}}": {1, 0, nil, nil},
	} {
		rendered := renderWithValues(t, values)
		assert.Equal(t, want.controllers, strings.Count(rendered, "--cluster-policy=ops/plimsoll-cluster-policy\n"), values)
		assert.Equal(t, want.labelled, strings.Count(rendered, "--labelled-policies\n"), values)
		var listsAll, secrets []string
		for _, role := range objectsIn(t, rendered) {
			for _, rule := range role.Rules {
				if slices.Contains(rule.Resources, "configmaps") && slices.Contains(rule.Verbs, "list") && len(rule.ResourceNames) == 0 {
					listsAll = append(listsAll, role.Metadata.Namespace)
				}
				if slices.Contains(rule.Resources, "secrets") {
					secrets = append(secrets, role.Metadata.Namespace)
				}
			}
		}
		assert.ElementsMatch(t, want.listsAll, listsAll, values)
		assert.ElementsMatch(t, want.secrets, secrets, values)
	}
}
