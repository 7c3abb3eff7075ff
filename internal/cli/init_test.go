package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

func namespaceDefaults(text string) policy.Layers {
	return policy.Layers{Deployment: "web", Defaults: policy.Text{ConfigMap: types.NamespacedName{Name: policy.ConfigMapName}, Text: text}}
}

func TestAProposalIsValidOverTheDefaults(t *testing.T) {
	for _, defaults := range []string{"", "mesh: istio", "strategy: blueGreen", "{strategy: blueGreen, mesh: smi}"} {
		for _, meshes := range [][]policy.Mesh{nil, {"gateway", "smi"}} {
			p := newApp(pluginstest.Set()).proposalFromDefaults(namespaceDefaults(defaults), 4)
			p.service, p.meshes = "web", meshes
			_, warnings, err := pluginstest.Parser.Parse("web", defaults, p.entry())
			assert.NoError(t, err, "%s\n---\n%s", defaults, p.entry())
			assert.Empty(t, warnings)
		}
	}
}

func TestAProposalHasTheDefaultCheckWhereItCanRun(t *testing.T) {
	for _, c := range []struct {
		defaults string
		mesh     policy.Mesh
		want     string
	}{
		{"", "istio", `(?m)^analysis: \[successRate\]$`},
		{"flavor: linkerd", "gateway", `(?m)^analysis: \[successRate\]$`},
		{"strategy: blueGreen", "smi", `(?m)^postPromotionAnalysis: \[successRate\]$`},
		{"", "gateway", `(?m)^# flavor: linkerd\n# analysis: \[successRate\]$`},
		{"{mesh: istio, analysis: successRate, steps: [{pause: {}}]}", "istio", `^# The steps come from the defaults.\n$`},
		{"{analysis: [smoke], checks: {smoke: {job: smoke}}}", "istio", `until plimsoll promote\n$`},
	} {
		p := newApp(pluginstest.Set()).proposalFromDefaults(namespaceDefaults(c.defaults), 4)
		p.meshes = []policy.Mesh{c.mesh}
		assert.Regexp(t, c.want, p.entry())
	}
}
