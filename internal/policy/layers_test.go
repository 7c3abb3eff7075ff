package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	. "github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

func configMap(namespace, name string, keysAndTexts ...string) corev1.ConfigMap {
	c := corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string]string{}}
	for i := 0; i < len(keysAndTexts); i += 2 {
		c.Data[keysAndTexts[i]] = keysAndTexts[i+1]
	}
	return c
}

func labelled(name string, keysAndTexts ...string) corev1.ConfigMap {
	c := configMap("shop", name, keysAndTexts...)
	c.Labels = map[string]string{Label: "true"}
	return c
}

func clusterMap(text string) *corev1.ConfigMap {
	return new(configMap("platform", "policy", DefaultsKey, text))
}

func layersOf(cluster, defaults, entry string) Layers {
	return LayersOf("web", nil, clusterMap(cluster), []corev1.ConfigMap{configMap("shop", ConfigMapName, DefaultsKey, defaults, "web", entry)})
}

func mustResolve(t *testing.T, l Layers) Resolution {
	t.Helper()
	resolved, err := pluginstest.Parser.Resolve(l)
	require.NoError(t, err)
	requireRoundTrip(t, resolved.Policy)
	return resolved
}

func refusalOf(l Layers) error {
	_, err := pluginstest.Parser.Resolve(l)
	return err
}

func originsOf(resolved Resolution) map[string]string {
	origins := map[string]string{}
	for _, f := range resolved.Fields {
		origins[f.Path] = f.From.String()
	}
	return origins
}

func TestLaterLayersWinFieldByField(t *testing.T) {
	resolved := mustResolve(t, layersOf(`
mesh: smi
drainSeconds: 1
settleSeconds: 1
scaleDownDelaySeconds: 1
progressDeadlineSeconds: 1
minPodsPerReplicaSet: 1
rollbackWindow: {revisions: 1}
previewReplicaCount: 1
profiles:
  careful: {settleSeconds: 3, scaleDownDelaySeconds: 3, progressDeadlineSeconds: 3}
  unused: {mesh: istio}
`, `
drainSeconds: 2
settleSeconds: 2
profiles:
  careful: {scaleDownDelaySeconds: 4, progressDeadlineSeconds: 4}
`, "use: careful\nprogressDeadlineSeconds: 5\nrollbackWindow: null"))

	p := resolved.Policy
	assert.Equal(t, []Mesh{"smi"}, p.Meshes)
	assert.Equal(t, []time.Duration{2e9, 3e9, 4e9, 5e9}, []time.Duration{p.Drain, p.Settle, p.ScaleDownDelay, p.ProgressDeadline})
	assert.Zero(t, p.RollbackWindow)
	assert.Equal(t, map[string]string{
		"mesh": "cluster defaults (platform/policy)", "minPodsPerReplicaSet": "cluster defaults (platform/policy)",
		"drainSeconds":  "namespace defaults (shop/plimsoll)",
		"settleSeconds": "profile careful (platform/policy)", "scaleDownDelaySeconds": "profile careful (shop/plimsoll)",
		"progressDeadlineSeconds": "entry (shop/plimsoll)", "rollbackWindow": "entry (shop/plimsoll)", "use": "entry (shop/plimsoll)",
	}, originsOf(resolved))
}

func TestTheDefaultsCanPickAProfile(t *testing.T) {
	const cluster = "use: slow\nprofiles: {slow: {progressDeadlineSeconds: 1h}, quick: {progressDeadlineSeconds: 1m}}"
	for entry, deadline := range map[string]time.Duration{"": time.Hour, "use: quick": time.Minute, "use: null": 10 * time.Minute} {
		assert.Equal(t, deadline, mustResolve(t, layersOf(cluster, "", entry)).Policy.ProgressDeadline, entry)
	}
}

func TestWhichEntryWins(t *testing.T) {
	own := configMap("shop", ConfigMapName, "web", "progressDeadlineSeconds: 1")
	a, b := labelled("team-a", "web", "progressDeadlineSeconds: 2"), labelled("team-b", "web", "progressDeadlineSeconds: 2")
	unlabelled, other := configMap("shop", "plain", "web", "{"), labelled("other", "api", "{", DefaultsKey, "{")
	layers := func(configMaps ...corev1.ConfigMap) Layers {
		return LayersOf("web", map[string]string{UseAnnotation: " careful\n"}, clusterMap("profiles: {careful: {progressDeadlineSeconds: 3}}"), configMaps)
	}
	for seconds, c := range map[int]struct {
		layers Layers
		from   Places
	}{
		1: {layers(a, b, own), Places{Cluster: "platform/policy"}},
		2: {layers(a, unlabelled, other), Places{Cluster: "platform/policy", Labelled: "team-a", NoConfigMap: true}},
		3: {layers(unlabelled, other), Places{Cluster: "platform/policy", Annotation: true, NoConfigMap: true}},
	} {
		p := mustResolve(t, c.layers).Policy
		assert.Equal(t, time.Duration(seconds)*time.Second, p.ProgressDeadline)
		assert.Equal(t, c.from, p.From)
	}
	assert.EqualError(t, refusalOf(layers(b, a)), "web: has an entry in each of the labelled ConfigMaps team-a and team-b; keep one")
	assert.False(t, LayersOf("web", nil, clusterMap(""), []corev1.ConfigMap{unlabelled, other}).Listed())
	assert.False(t, LayersOf(DefaultsKey, nil, nil, []corev1.ConfigMap{other}).Listed())
}

func TestOneConfigMapGivesWhatItAlwaysHas(t *testing.T) {
	for _, entry := range seeds {
		want, warnings, wantErr := pluginstest.Parser.Parse("web", shared, entry)
		got, err := pluginstest.Parser.Resolve(LayersOf("web", nil, nil, []corev1.ConfigMap{configMap("shop", ConfigMapName, DefaultsKey, shared, "web", entry)}))
		assert.Equal(t, []any{want, warnings, wantErr}, []any{got.Policy, got.Warnings, err}, entry)
	}
}

func TestTheClustersConfigMapMayBeItsNamespacesToo(t *testing.T) {
	both := configMap("shop", ConfigMapName, DefaultsKey, "mesh: smi\nrequired: successRate", "web", "")
	assert.Equal(t, []string{"successRate"}, mustResolve(t, LayersOf("web", nil, &both, []corev1.ConfigMap{both})).Policy.RequiredChecks())
}

func TestALayerThatCannotBeReadIsUnknown(t *testing.T) {
	l := layersOf("", "", "")
	l.LabelledUnknown = "forbidden"
	assert.NoError(t, refusalOf(l), "a key of plimsoll wins whatever they say")
	l.Entry = Text{}
	assert.Equal(t, Unknown("forbidden"), refusalOf(l))

	l = layersOf("", "", "")
	l.ClusterUnknown = "missing"
	assert.Equal(t, Unknown("missing"), refusalOf(l))

	for _, keys := range [][]string{{"default", "required: a"}, {"policy.yaml", "required: a"}, {DefaultsKey, "", "required", "checks: a"}} {
		l = LayersOf("web", map[string]string{UseAnnotation: "a"}, new(configMap("platform", "policy", keys...)), nil)
		assert.ErrorContains(t, refusalOf(l), "has the key "+keys[len(keys)-2]+", which is not read")
	}
}

// kubectl create configmap and kustomize put a file there if it is not UTF-8.
func TestAKeyUnderBinaryDataIsUnknown(t *testing.T) {
	withBinary := func(c corev1.ConfigMap, key string) corev1.ConfigMap {
		c.BinaryData = map[string][]byte{key: []byte("# caf\xe9\nsteps: [{pause: {}}]")}
		return c
	}
	own := configMap("shop", ConfigMapName, "web", "")
	for want, configMaps := range map[string][]corev1.ConfigMap{
		"the key defaults of the ConfigMap plimsoll is under binaryData": {withBinary(own, DefaultsKey)},
		"the key web of the ConfigMap plimsoll is under binaryData":      {withBinary(configMap("shop", ConfigMapName), "web"), labelled("team", "web", "")},
		"the key web of the ConfigMap team is under binaryData":          {withBinary(labelled("team"), "web")},
	} {
		l := LayersOf("web", nil, nil, configMaps)
		assert.True(t, l.Listed(), want)
		assert.Contains(t, string(l.Unknown()), want)
	}
	assert.NoError(t, refusalOf(LayersOf("web", nil, nil, []corev1.ConfigMap{withBinary(own, "api"), withBinary(labelled("team"), "web")})), "neither is its layer")
	assert.Empty(t, LayersOf("api", nil, nil, []corev1.ConfigMap{withBinary(own, DefaultsKey)}).Unknown(), "it has no entry")
}

func TestFaultsInLayersNameTheirPlaceAndFix(t *testing.T) {
	const check = "checks: {c: {query: 'up{a=\"{{args.route}}\"} > {{args.least}}', max: '{{args.most}}', args: {route: /, least: 1, most: 2}}}\nanalysis: c"
	for _, c := range [][4]string{
		{"profiles: {careful: {}}", "", "use: carful", "web, line 1: use: there is no profile carful; did you mean careful?"},
		{"profiles: {a: {}}", "profiles: {b: {}}", "use: other", "there is no profile other; use a or b"},
		{"", "", "use: a", "there is no profile a; add it under profiles"},
		{"use: a", "", "", "cluster defaults, line 1: use: there is no profile a"},
		{"", "", "profiles: {a: {}}", "profiles: is only for the namespace's or the cluster's defaults"},
		{"", "profiles: null", "", "profiles: cannot be null"},
		{"profiles: {a: {use: b}}", "", "", "profiles.a.use: cannot stand in a profile"},
		{"profiles: {a: {profiles: {}}}", "", "", "profiles.a.profiles: is only for"},
		{"profiles:\n  a:\n  mesh: smi", "", "", "line 2: profiles.a: has no value"},
		{"", "profiles:\n  a: {stpes: []}", "", "defaults (as web inherits it), line 2: profiles.a.stpes: unknown field; did you mean steps?"},
		{"profiles: {a: {steps: [{pause: {}}]}}", "", "use: a\nstrategy: blueGreen", "write `steps: null` in it"},
		{"required: [errors]", "", "", "cluster defaults, line 1: required: the check errors is not defined"},
		{"required: [successRate]", "", "mesh: smi", "add flavor"},
		{check, "", "checks: {c: {args: {rout: /a}}}", "web, line 1: checks.c.args.rout: is not an arg of this check; did you mean route?"},
		{check, "", "checks: {d: {args: {route: /a}}}", "checks.d: has only args, but inherits no check of this name"},
		{check, "", "checks: {c: {args: {least: 1 or vector(0)}}}", "web, line 1: checks.c.args.least: {{args.least}} stands outside quotes, so it must be a number"},
		{check, "", "checks: {c: {args: {most: many}}}", `web, line 1: checks.c.args.most: cannot be "many"`},
		{check, "", "checks: {c: {args: {route: \"a\\nb\"}}}", "cannot hold a line break"},
		{check, "", "checks: {c: {args: {route: " + strings.Repeat("a", 257) + "}}}", "the limit is 256"},
		{"", "", "checks: {c: {query: 'up > {{args.a}}', min: 1}}", "uses {{args.a}}, which is not under its args"},
		{"", "", "checks: {c: {query: up, min: '{{args.a}}'}}", "uses {{args.a}}, which is not under its args"},
		{"", "", "checks: {c: {http: {url: 'http://{{args.a}}/'}, args: {a: b}}}", "cannot stand in a URL's host"},
	} {
		assert.ErrorContains(t, refusalOf(layersOf(c[0], c[1], c[2])), c[3])
	}
	annotated := LayersOf("web", map[string]string{UseAnnotation: "a"}, nil, nil)
	assert.ErrorContains(t, refusalOf(annotated), "annotation plimsoll.dev/use: use: there is no profile a")
}

func TestArgsAreSetWithoutRestatingTheCheck(t *testing.T) {
	resolved := mustResolve(t, layersOf(`
checks:
  errors:
    query: 'sum(rate(errors{route="{{args.route}}",code=~"{{args.code}}"}[{{args.over}}]))'
    max: '{{args.most}}'
    args: {route: /, code: "500", over: 5m, most: 1%}
analysis: errors
`, "checks: {errors: {args: {most: 2%, code: '5.3'}}}", `checks: {errors: {args: {route: 'a"} or up{b="', most: 3%}}}`))

	check := resolved.Policy.Check("errors")
	assert.InDelta(t, 0.03, *check.Max, 0)
	query, err := lang.Expand(lang.PromQL, check.Query, lang.Values{Args: check.Args})
	require.NoError(t, err)
	assert.Equal(t, `sum(rate(errors{route="a\"} or up{b=\"",code=~"5\\.3"}[5m]))`, query)
	origins := originsOf(resolved)
	assert.Equal(t, []string{"cluster defaults (platform/policy)", "namespace defaults (shop/plimsoll)", "entry (shop/plimsoll)"},
		[]string{origins["checks.errors.args.over"], origins["checks.errors.args.code"], origins["checks.errors.args.most"]})
}

func TestADeploymentWithNoServiceLeavesWhatItInheritsForRequests(t *testing.T) {
	const cluster = `
mesh: istio
dynamicStableScale: true
steps: [{setCanaryScale: {replicas: 1}}, {setWeight: 20}, {analysis: [latency, lag]}, {pause: {}}]
checks:
  latency: {max: 1s}
  lag: {query: lag, max: 5}
required: successRate
`
	resolve := func(entry string) *Policy {
		l := layersOf(cluster, "", entry)
		l.NoService = true
		return mustResolve(t, l).Policy
	}
	worker := resolve("maxSurge: 0")
	assert.Empty(t, worker.Meshes)
	assert.Len(t, worker.Steps, 3, "every gate stays")
	assert.Equal(t, &Worker{Meshes: []Mesh{"istio"}, NotRun: []string{"successRate", "latency"}}, worker.Worker)
	assert.Equal(t, []string{"successRate"}, resolve("analysis: latency").NotRun(), "the entry asks for it")
	assert.Equal(t, &Worker{NotRun: []string{"successRate"}}, resolve("mesh: none\nflavor: istio").Worker)

	for _, expectsOne := range []string{"mesh: istio", "service: web", "minPodsPerReplicaSet: 2", "strategy: blueGreen\nsteps: null"} {
		p := resolve(expectsOne)
		assert.Nil(t, p.Worker, expectsOne)
		assert.Equal(t, []Mesh{"istio"}, p.Meshes, expectsOne)
	}
	assert.Nil(t, resolve("mesh: none\nflavor: istio\nservice: none-such").Worker)
	assert.Empty(t, pluginstest.Parser.ClusterOf(layersOf(cluster, "", "")).Impose(worker, false).NotRun(), "a Service has appeared")
}

func TestWithNoServiceTheErrorIsTheEntrysOwnMistake(t *testing.T) {
	const cluster = "mesh: istio\nchecks: {jobs: {query: 'jobs{queue=\"{{args.queue}}\"}', max: 5, args: {queue: a}}}"
	// The first field is only for a worker, and the second only for a mesh.
	for _, field := range []string{"maxSurge: 1\n", "minPodsPerReplicaSet: 2\n"} {
		for mistake, want := range map[string]string{
			"analysis: job":                     "web, line 2: analysis: the check job is not defined; did you mean jobs?",
			"checks: {jobs: {args: {queu: b}}}": "web, line 2: checks.jobs.args.queu: is not an arg of this check; did you mean queue?",
		} {
			l := layersOf(cluster, "", field+mistake)
			l.NoService = true
			assert.EqualError(t, refusalOf(l), want, field)
		}
	}
}
