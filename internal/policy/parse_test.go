package policy_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	. "github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

var update = flag.Bool("update", false, "rewrite the stored forms in testdata")

func mustParse(t *testing.T, defaults, entry string) *Policy {
	t.Helper()
	p, _, err := pluginstest.Parser.Parse("web", defaults, entry)
	require.NoError(t, err)
	return p
}

func requireRoundTrip(t *testing.T, p *Policy) []byte {
	t.Helper()
	stored, err := json.MarshalIndent(p, "", "  ")
	require.NoError(t, err)
	var back Policy
	require.NoError(t, json.Unmarshal(stored, &back))
	require.Equal(t, p, &back)
	return append(stored, '\n')
}

// Shifts hold the stored form, so a change in these files breaks running clusters.
func TestEveryFieldReachesTheStoredForm(t *testing.T) {
	files, err := filepath.Glob("testdata/valid/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		written, err := os.ReadFile(file)
		require.NoError(t, err)
		p, warnings, err := pluginstest.Parser.Parse("web", "", string(written))
		require.NoError(t, err)
		assert.Empty(t, warnings)
		stored, golden := requireRoundTrip(t, p), strings.TrimSuffix(file, ".yaml")+".json"
		if *update {
			require.NoError(t, os.WriteFile(golden, stored, 0o644))
		}
		want, err := os.ReadFile(golden)
		require.NoError(t, err)
		assert.JSONEq(t, string(want), string(stored))
	}
}

func TestAnEmptyEntryIsTheDefault(t *testing.T) {
	for _, entry := range []string{"", "{}", "# nothing\n", "---\n", "mesh: none", "mesh: []"} {
		assert.Equal(t, Default(), *mustParse(t, "", entry), entry)
	}
}

func TestThreeLinesMakeAnAnalysis(t *testing.T) {
	p := mustParse(t, "", "mesh: smi\nchecks: {successRate: {min: 99%}}\nanalysis: [successRate]")
	least := 0.99
	assert.Equal(t, []string{"successRate"}, p.Background)
	assert.Equal(t, []providers.Check{{
		Name: "successRate", Builtin: providers.SuccessRate, Flavor: "linkerd", Provider: "prometheus", Options: json.RawMessage("{}"), Min: &least, MinRequests: 20,
		Interval: 30 * time.Second, Window: time.Minute, Timeout: 10 * time.Second, Count: 3, ErrorLimit: 4,
	}}, p.Checks)
}

func TestSuccessRateNeedsNoEntry(t *testing.T) {
	want := mustParse(t, "", "mesh: smi\nanalysis: [successRate]\nchecks: {successRate: {noWorseThanStableBy: 0.5%}}").Checks
	for _, entry := range []string{
		"analysis: [successRate]",
		"analysis: [successRate]\nchecks: {successRate: {}}",
		"analysis: [successRate]\nsteps: [{setWeight: 10}, {analysis: [successRate]}]",
		"strategy: blueGreen\npostPromotionAnalysis: [successRate]",
		"strategy: blueGreen\nprePromotionAnalysis: {checks: [successRate]}",
	} {
		assert.Equal(t, want, mustParse(t, "mesh: smi", entry).Checks, entry)
	}
	_, _, err := pluginstest.Parser.Parse("web", "", "mesh: gateway\nanalysis: [successRate]")
	assert.ErrorContains(t, err, "line 2: analysis: the mesh does not tell whose request metrics to read; add flavor: ")
}

func TestSpellingsMeanTheSame(t *testing.T) {
	for _, spellings := range [][]string{
		{"steps: [{setWeight: 10}]", "steps: [{setWeight: 10%}]", `steps: [{setWeight: " 10 % "}]`, "steps: {setWeight: 10.00}", "steps: [{setWeight: 010}]"},
		{"steps: [{pause: {duration: 90}}]", "steps: [{pause: 1m30s}]", "steps: [{pause: {duration: 1.5m}}]", `steps: [{pause: "90 s"}]`},
		{"steps: [{pause: {}}]", "steps:\n- pause:\n"},
		{"strategy: blueGreen", "strategy: blue-green", "strategy: BlueGreen", "\ufeffstrategy: blueGreen\r\n", `{"strategy": "blueGreen"}`},
		{"progressDeadlineAbort: true", "progressDeadlineAbort: Yes", `progressDeadlineAbort: "true"`, "<<: {progressDeadlineAbort: on}"},
		{"replicaProgressThreshold: 95%", "replicaProgressThreshold: {type: Percent, value: 95}"},
		{"replicaProgressThreshold: 9", "replicaProgressThreshold: {type: Pods, value: 9}"},
	} {
		want := mustParse(t, "", spellings[0])
		require.NotEqual(t, Default(), *want)
		for _, spelling := range spellings[1:] {
			assert.Equal(t, want, mustParse(t, "", spelling), spelling)
		}
	}
}

const shared = `
mesh: istio
istio: {hosts: true}
dynamicStableScale: true
maxSurge: 0
settleSeconds: 20
previewReplicaCount: 1
steps:
  - setCanaryScale: {replicas: 30}
  - setMirrorRoute: {name: all, match: [{}]}
  - setWeight: 20
analysis: {checks: [errors], startingStep: 2}
checks:
  errors: {query: errors, max: 1}
  slow: {query: slow, max: 1}
  latency: {max: 1s}
`

func TestWhatDoesNotApplyIsNotInherited(t *testing.T) {
	p, warnings, err := pluginstest.Parser.Parse("web", shared, "mesh: none")
	require.NoError(t, err)
	assert.False(t, p.DynamicStableScale)
	assert.Zero(t, p.Routing)
	assert.Nil(t, p.PreviewReplicas)
	assert.Len(t, p.Steps, 1)
	assert.Zero(t, p.BackgroundFrom, "the analysis still starts at setWeight")
	assert.Len(t, warnings, 2)

	p = mustParse(t, shared, "drainSeconds: 2")
	assert.Nil(t, p.MaxSurge)
	assert.Equal(t, 20*time.Second, p.Settle, "drainSeconds caps only the default")
	assert.Equal(t, 2*time.Second, mustParse(t, "", "mesh: smi\ndrainSeconds: 2").Settle)
	assert.Equal(t, 31*time.Second, mustParse(t, "", "mesh: smi\nsettleSeconds: 31").Settle)
	assert.EqualValues(t, 2, p.BackgroundFrom)

	_, _, err = pluginstest.Parser.Parse("web", shared, "strategy: blueGreen")
	assert.ErrorContains(t, err, "leaves this entry with no gate")
	_, _, err = pluginstest.Parser.Parse("web", "strategy: blueGreen\nautoPromotionEnabled: false", "strategy: canary")
	assert.ErrorContains(t, err, "write `autoPromotionEnabled: null`")
	p = mustParse(t, shared, "strategy: blueGreen\nautoPromotionEnabled: false")
	assert.Empty(t, p.Steps)
	assert.Empty(t, p.Checks)
	mustParse(t, shared, "strategy: blueGreen\nsteps: null\nanalysis: null")
	mustParse(t, "steps: [{setWeight: 50}]", "strategy: blueGreen")

	assert.Zero(t, mustParse(t, shared, "steps: [{setWeight: 5}]").BackgroundFrom)
}

func TestAnEntryReplacesFieldsAndJoinsChecks(t *testing.T) {
	p := mustParse(t, shared, "analysis: [errors, slow]\nchecks: {errors: {query: mine, min: 2}}\nsteps: null")
	assert.Empty(t, p.Steps)
	assert.Equal(t, "mine", p.Check("errors").Query)
	assert.Nil(t, p.Check("errors").Max)
	assert.Equal(t, "slow", p.Check("slow").Query)
	assert.Nil(t, p.Check("latency"))
}

func TestFaultsInDefaultsSaySo(t *testing.T) {
	_, _, err := pluginstest.Parser.Parse("web", "mesh: smi\ndrainSecond: 3\nmaxLoad: 1", "")
	assert.EqualError(t, err, "defaults (as web inherits it), line 2: drainSecond: unknown field; did you mean drainSeconds? (and 1 more; plimsoll lint lists them)")
}

func TestRefusals(t *testing.T) {
	check := func(fields string) string { return "mesh: smi\nanalysis: [c]\nchecks:\n  c: {" + fields + "}" }
	for entry, want := range map[string]string{
		"mesh: smi\nstpes: []":                   "web, line 2: stpes: unknown field; did you mean steps?",
		"trafficRouting: {}":                     "did you mean mesh?",
		"mesh: smi\nmesh: alb":                   `line 2: "mesh" is given twice`,
		"mesh:smi":                               "needs a space after the colon",
		"mesh: nginx":                            "write smi, istio, alb, gateway or none",
		"mesh: [none, smi]":                      "lists none beside a mesh",
		"mesh: [smi, smi]":                       "mesh[1]: is listed twice",
		"steps:\nmesh: smi":                      "line 1: steps: has no value",
		"steps:\n\t- pause: {}":                  "line 2: is indented with a tab",
		"steps:\n\u00a0 - pause: {}":             "line 2: holds a no-break space",
		"mesh:\u00a0smi\nsteps: []":              "line 1: holds a no-break space",
		"```yaml\nmesh: smi\n```":                "line 1: is a Markdown code fence",
		"steps:\n– setWeight: 1\n– setWeight: 2": "line 2: starts with a typographic dash",
		"steps:\n- pause: {}\n  – setWeight 2\n- pause: {}":                           "line 3: starts with a typographic dash",
		"{\n// the mesh\n\"mesh\": \"smi\"}":                                          "line 2: starts with //",
		"mesh: istio\nsteps:\n- setMirrorRoute: {name: a, match: {path: {regex: (}}}": "is not an RE2 regular expression",
		"// the mesh\n{\n\"mesh\": \"smi\"}":                                          "line 1: starts with //",
		"mesh: smi\n# caf\xe9":                                                        "line 2: byte 0xE9 is not UTF-8",
		"mesh: smi\n---\nsteps: []":                                                   "line 3: holds a second YAML document",
		"service: {{ .Values.name }}":                                                 "render it first",
		"steps:\n- setWeight: 101":                                                    "line 2: step 1, setWeight: cannot be \"101\"",
		"steps:\n- setWeight: 0.001":                                                  "at most two decimals",
		"steps:\n- setWeight: 0x10":                                                   "cannot be",
		"steps:\n- setWeight: 1\n  pause: {}":                                         "has both setWeight and pause",
		"steps:\n- pause:\n  duration: 5m":                                            "line 3: step 1, duration: unknown field",
		"steps:\n- pause: {duration: -1}":                                             "cannot be",
		"steps:\n- analysis: []":                                                      "names no check",
		"steps:\n- setCanaryScale: {replicas: 1}":                                     "needs a mesh",
		"dynamicStableScale: true":                                                    "needs a mesh",
		"mesh: smi\nsteps:\n- setHeaderRoute: {name: a}":                              "mesh smi cannot route by header",
		"mesh: [istio, alb]\nsteps:\n- setMirrorRoute: {name: a}":                     "mesh alb cannot mirror",
		"mesh: istio\nsteps:\n- setMirrorRoute: {name: a, percentage: 5}":             "needs match",
		"mesh: smi\nmaxSurge: 1":                                                      "needs dynamicStableScale",
		"mesh: smi\ndynamicStableScale: true\nmaxSurge: 0%":                           "cannot be 0 with a mesh",
		"maxSurge: 0\nmaxUnavailable: 0%":                                             "are both 0",
		"mesh: smi\nmaxLoad: 1.5":                                                     "at least 100",
		"mesh: smi\nservice: [a, b]":                                                  "a mesh divides the traffic of one",
		"strategy: blueGreen\nservice: []":                                            "names no Service",
		"strategy: blueGreen\nservice: [a, b, a]":                                     "is listed twice",
		"strategy: blueGreen\nservice: [a, a-preview]":                                "which is the preview Service",
		"strategy: blueGreen\nservice: [a, b]\npreviewService: b":                     "is the same Service",
		"mesh: smi\nistio: {}":                                                        "is for mesh: istio",
		"progressDeadlineSeconds: 0":                                                  "at least 1ms",
		"replicaProgressThreshold: 0%":                                                "cannot be 0",
		"strategy: blueGreen\nsteps: [{pause: {}}]":                                   "is for strategy: canary",
		"strategy: blueGreen\nmesh: smi\ndynamicStableScale: true":                    "is for strategy: canary",
		"strategy: blueGreen\nservice: a\npreviewService: a":                          "is the same Service",
		"autoPromotionEnabled: false":                                                 "is for strategy: blueGreen",
		"analysis: [smoek]\nchecks: {smoke: {job: a}}":                                "smoek is not defined; did you mean smoke?",
		"analysis: {checks: [a], startingStep: 1}\nchecks: {a: {job: a}}":             "past the last step",
		"analysis: latency\nchecks: {latency: {max: 1s}}":                             "add flavor",
		"notifications: [{slack: {}}]":                                                "needs url, or secret",
		"prometheus: http://me:pw@prom":                                               "put them in a Secret",
		"notifications: [{webhook: {url: 'https://Hooks.slack.com/services/a'}}]":     "is a credential",
		"checks: {c: {http: {url: 'http://a', headers: {host: b}}}}":                  "headers.host: cannot be set",
		"prometheus: prom:9090":                                                       "is not a URL",
		"checks:\n  c:\n    query: up\n    condition: ! result":                       "line 4: YAML reads a leading !",
		check(""):                                                           "measures nothing",
		check("query: up"):                                                  "could never fail",
		check("query: up, job: a"):                                          "make them two checks",
		check("query: up, min: 2, max: 1"):                                  "is above max",
		check("query: up, min: .nan"):                                       "cannot be",
		check("query: up, min: 1, minRequests: 5"):                          "needs requestsQuery",
		check("query: up, condition: reslt > 1"):                            "unknown name reslt",
		check("query: “up”, min: 1"):                                        "curly quote",
		check(`query: 'up{a="{{params.a}}"}', min: 1`):                      "unknown placeholder",
		check("job: a, min: 1"):                                             "does not apply to a job check",
		check("builtin: successRate, min: 99"):                              "with its sign",
		check("builtin: successRate, noWorseThanStableBy: 1"):               "with its sign",
		check("builtin: successRate, confidence: 99"):                       "with its sign",
		check("builtin: successRate, confidence: 100%"):                     "from 50% to 99.9999%",
		check("builtin: successRate, onNoData: skip"):                       "hold, fail or pass",
		check("query: up, min: 1, confidence: 99%"):                         "does not apply to a query check",
		check("badQuery: bad, min: 99%"):                                    "needs requestsQuery",
		check("badQuery: bad, requestsQuery: all"):                          "could never fail",
		check("badQuery: bad, requestsQuery: all, noWorseThanStableBy: 1%"): "needs {{canaryHash}} in both",
		"analysis: [succesRate]":                                            "did you mean successRate?",
		check("builtin: latency, max: 500"):                                 "with its unit",
		check("http: {url: 'http://a', jsonPath: '{.a}'}"):                  "never judges it",
		check("http: {url: 'http://a', method: GET, body: x}"):              "cannot be sent with GET",
	} {
		p, _, err := pluginstest.Parser.Parse("web", "", entry)
		assert.ErrorContains(t, err, want, entry)
		assert.Nil(t, p, entry)
	}
}

func TestWarnings(t *testing.T) {
	const latency = "\nchecks: {latency: {max: 1s}}"
	for entry, want := range map[string]string{
		"mesh: smi\nanalysis: successRate\nchecks: {successRate: {failureLimit: 2}}": "a failure by evidence is final",
		// One pinned pod cannot carry 90%: the weight will stay capped.
		"mesh: smi\nsteps:\n- setCanaryScale: {replicas: 1}\n- setWeight: 90":     "line 4: step 2, setWeight: setCanaryScale holds the canary at replicas: 1, so it will get less than 90%",
		"mesh: smi\nsteps:\n- setWeight: 50\n- setCanaryScale: {weight: 20}":      "at 20% of the pods",
		"mesh: smi\nsteps:\n- analysis: latency" + latency:                        "put a setWeight before it",
		"mesh: smi\nstrategy: blueGreen\nprePromotionAnalysis: latency" + latency: "send load to the preview",
		"mesh: smi" + latency:                            "never runs",
		"mesh: alb\nsteps:\n- setHeaderRoute: {name: a}": "no earlier step set",
		"mesh: alb\nsteps:\n- setCanaryScale: {replicas: 0}\n- setHeaderRoute: {name: a, match: {headerName: a, headerValue: {exact: b}}}": "has no pods",
		"prometheus: {tenant: a}":        "--prometheus-tenant",
		"service: [a, b]":                "needs no list",
		"abortScaleDownDelaySeconds: 90": "has no effect",
		"strategy: blueGreen\nautoPromotionEnabled: false\nautoPromotionSeconds: 5": "waits for a person",
		"notifications: [{slack: {url: 'https://hooks.example.com/a'}}]":            "is a credential",
	} {
		_, warnings, err := pluginstest.Parser.Parse("web", "", entry)
		require.NoError(t, err, entry)
		require.Len(t, warnings, 1, entry)
		assert.Contains(t, warnings[0].String(), want)
	}
}

// The stored policy's service is still the one that goes through the mesh.
func TestAListOfServices(t *testing.T) {
	p := mustParse(t, "", "strategy: blueGreen\nservice: [web, internal, admin]")
	assert.Equal(t, "web", p.Service)
	assert.Equal(t, []string{"internal", "admin"}, p.Routing.OtherServices)
	assert.Equal(t, mustParse(t, "", "mesh: smi\nservice: web"), mustParse(t, "", "mesh: smi\nservice: [web]"))
}

func aliasBomb() string {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return bomb
}

func TestLimits(t *testing.T) {
	var checks strings.Builder
	for i := range MaxChecks + 1 {
		fmt.Fprintf(&checks, "  c%d: {job: a}\n", i)
	}
	steps := func(n int) string { return "steps:\n" + strings.Repeat("- pause: {}\n", n) }
	assert.Len(t, mustParse(t, "", steps(MaxSteps)).Steps, MaxSteps)
	for _, c := range []struct{ entry, want string }{
		{strings.Repeat("#", MaxBytes+1), "the limit is 131072"},
		{steps(MaxSteps + 1), "the limit is 500"},
		{"checks:\n" + checks.String(), "the limit is 50"},
		{"a: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "limit of 16 levels"},
		{"a: &a [*a]", "limit of 16 levels"},
		{aliasBomb(), "aliases expand past the limit"},
	} {
		_, _, err := pluginstest.Parser.Parse("web", "", c.entry)
		assert.ErrorContains(t, err, c.want)
	}
}

func BenchmarkParse(b *testing.B) {
	written, err := os.ReadFile("testdata/valid/canary.yaml")
	require.NoError(b, err)
	for name, entry := range map[string]string{"every field": string(written), "alias bomb": aliasBomb()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, _ = pluginstest.Parser.Parse("web", "", entry)
			}
		})
	}
}
