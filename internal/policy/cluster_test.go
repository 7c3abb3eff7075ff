package policy_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	. "github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

const platform = `
mesh: istio
prometheus: {secret: metrics}
checks:
  errors: {builtin: successRate, min: '{{args.least}}', args: {least: 99%}, onNoData: pass}
  lag: {query: 'lag{queue="{{args.queue}}"}', max: 5, args: {queue: main}}
  gate: {http: {secret: gate, body: '{"suite": "{{args.suite}}"}'}, args: {suite: all}}
notifications: {webhook: {secret: chat}}
required:
  checks: [errors]
  notifications: {webhook: {secret: audit}}
profiles:
  own-server: {prometheus: 'http://other', flavor: linkerd, progressDeadlineSeconds: 1}
`

func TestNoLayerChangesWhatTheClusterRequires(t *testing.T) {
	want := mustResolve(t, layersOf(platform, "", "")).Policy
	require.Equal(t, []string{"errors"}, want.RequiredChecks())
	require.Equal(t, "platform", want.Check("errors").SecretNamespace)
	audit := want.Notifications[1]
	require.Equal(t, []any{"audit", "platform", true}, []any{audit.Secret, audit.SecretNamespace, audit.Required})

	eachLowerLayer := func(text string, check func(Layers)) {
		check(layersOf(platform, text, ""))
		check(layersOf(platform, "", text))
		check(layersOf(platform, "profiles: {mine: "+text+"}", "use: mine"))
	}
	for _, text := range []string{
		"{checks: null}", "{checks: {}}", "{analysis: null}", "{steps: []}", "{notifications: []}", "{notifications: null}",
		"{prometheus: 'http://mine'}", "{prometheus: {address: 'http://mine', secret: metrics}}", "{prometheus: null}",
		"{flavor: linkerd}", "{mesh: smi}", "{mesh: none}", "{strategy: blueGreen}", "{service: other}", "{progressDeadlineSeconds: 1}",
		"{analysis: {checks: errors, startingStep: 1}, steps: [{pause: 1}]}", "{steps: [{analysis: errors}]}",
	} {
		eachLowerLayer(text, func(l Layers) {
			p := mustResolve(t, l).Policy
			assert.Equal(t, want.Check("errors"), p.Check("errors"), text)
			assert.Contains(t, p.Notifications, audit, text)
			assert.Equal(t, 10*time.Minute, p.RequiredDeadline, text)
		})
	}
	assert.Equal(t, want.Check("errors"), mustResolve(t, layersOf(platform, "", "use: own-server")).Policy.Check("errors"))

	for text, problem := range map[string]string{
		"{required: null}": "is only for the cluster's defaults",
		"{required: []}":   "is only for the cluster's defaults",
		"{checks: {errors: {builtin: successRate, min: 1%}}}":      "is required by the cluster",
		"{checks: {errors: {builtin: successRate, dryRun: true}}}": "is required by the cluster",
		"{checks: {errors: {args: {least: 1%}}}}":                  "is required by the cluster",
		"{checks: {errors: {dryRun: true}}}":                       "measures nothing",
	} {
		eachLowerLayer(text, func(l Layers) { assert.ErrorContains(t, refusalOf(l), problem, text) })
	}
	assert.ErrorContains(t, refusalOf(layersOf(platform+"  lax: {checks: {errors: {args: {least: 1%}}}}", "", "")), "profiles.lax.checks.errors: is required by the cluster")
}

func TestTheClustersSecretsServeOnlyItsOwnChecks(t *testing.T) {
	for entry, namespace := range map[string]string{
		"analysis: lag": "platform",
		"analysis: lag\nchecks: {lag: {args: {queue: 'a\"b'}}}":                            "platform",
		"analysis: gate\nchecks: {gate: {args: {suite: /smoke/v1.2}}}":                     "platform",
		"analysis: lag\nprometheus: {address: 'http://mine', secret: metrics}":             "",
		"analysis: lag\nprometheus: 'http://mine'":                                         "",
		"analysis: lag\nchecks: {lag: {query: up, max: 1, prometheus: {secret: metrics}}}": "",
		"analysis: gate\nchecks: {gate: {http: {url: 'http://mine', secret: gate}}}":       "",
		"analysis: gate\nchecks: {gate: {http: {url: 'http://mine', headersFrom: gate}}}":  "",
		"analysis: mine\nprometheus: null\nchecks: {mine: {query: up, max: 1}}":            "",
	} {
		p := mustResolve(t, layersOf(platform, "", entry)).Policy
		assert.Equal(t, namespace, p.Check(p.Background[0]).SecretNamespace, entry)
	}
	for entry, problem := range map[string]string{
		"analysis: mine\nchecks: {mine: {query: up, max: 1}}":                         "whose Secret serves only the cluster's own checks",
		"analysis: lag\nchecks: {lag: {query: up, max: 1}}":                           "whose Secret serves only the cluster's own checks",
		"analysis: successRate":                                                       "write `prometheus: null`",
		"analysis: gate\nchecks: {gate: {args: {suite: ../admin}}}":                   "goes into a request that has the cluster's Secret",
		"analysis: gate\nchecks: {gate: {args: {suite: 'a) or (b'}}}":                 "goes into a request that has the cluster's Secret",
		"analysis: a\nchecks: {a: {http: {secret: gate, secretNamespace: platform}}}": "unknown field",
		"analysis: a\nchecks: {a: {http: {secret: platform/gate}}}":                   "the name of an object in this namespace",
		"notifications: {webhook: {secret: chat}, secretNamespace: platform}":         "unknown field",
	} {
		assert.ErrorContains(t, refusalOf(layersOf(platform, "", entry)), problem, entry)
	}
	assert.Equal(t, "platform", mustResolve(t, layersOf(platform, "", "")).Policy.Notifications[0].SecretNamespace)
	assert.Empty(t, mustResolve(t, layersOf(platform, "", "notifications: {webhook: {secret: chat}}")).Policy.Notifications[0].SecretNamespace)
}

func TestRequirementsApplyOnTopOfAKeptPolicy(t *testing.T) {
	cluster := pluginstest.Parser.ClusterOf(layersOf(platform, "", ""))
	current := mustResolve(t, layersOf(platform, "", "analysis: [lag, gate]")).Policy
	assert.Equal(t, current, cluster.Impose(current, false))

	kept := mustParse(t, "", "analysis: errors\nchecks: {errors: {query: up, min: 0, dryRun: true}}")
	imposed := cluster.Impose(kept, false)
	assert.Equal(t, []providers.Check{*current.Check("errors")}, imposed.Checks)
	assert.Equal(t, current.Notifications[1:], imposed.Notifications)
	assert.True(t, kept.Check("errors").DryRun, "its argument is shared, and must not change")

	for _, broken := range []Layers{layersOf(platform+"{", "", ""), {Cluster: layersOf("", "", "").Cluster, ClusterUnknown: "missing"}} {
		assert.Equal(t, current, pluginstest.Parser.ClusterOf(broken).Impose(current, false), "what was last required stays")
	}
	for _, lifted := range []Layers{layersOf("", "", ""), {}} {
		p := pluginstest.Parser.ClusterOf(lifted).Impose(current, false)
		assert.Empty(t, p.RequiredChecks())
		assert.Len(t, p.Notifications, 1)
		assert.Empty(t, p.Notifications[0].SecretNamespace+p.Check("lag").SecretNamespace)
	}
}

func TestAnEditedStatusGetsNoSecretOfTheClusters(t *testing.T) {
	cluster := pluginstest.Parser.ClusterOf(layersOf(platform, "", ""))
	for name, edit := range map[string]func(*providers.Check){
		"query":     func(c *providers.Check) { c.Query = "up" },
		"address":   func(c *providers.Check) { c.Options = json.RawMessage(`{"address":"http://mine","secret":"metrics"}`) },
		"secret":    func(c *providers.Check) { c.Options = json.RawMessage(`{"secret":"other"}`) },
		"namespace": func(c *providers.Check) { c.SecretNamespace = "kube-system" },
	} {
		p := mustResolve(t, layersOf(platform, "", "analysis: lag")).Policy
		edit(p.Check("lag"))
		p.Notifications[0].Address = "http://mine"
		imposed := cluster.Impose(p, false)
		assert.Empty(t, imposed.Check("lag").SecretNamespace, name)
		assert.Empty(t, imposed.Notifications[0].SecretNamespace)
	}
}

func BenchmarkResolve(b *testing.B) {
	l := layersOf(platform, "", "analysis: lag\nsteps: [{setWeight: 10}, {pause: 5m}]")
	for b.Loop() {
		_, _ = pluginstest.Parser.Resolve(l)
	}
}
