package policy_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	. "github.com/plimsoll-dev/plimsoll/internal/policy"
)

// seeds are short, since a random edit to a long text rarely lands on a value.
var seeds = []string{
	shared,
	"mesh: [alb, smi]\nalb: {ingresses: [a], stickinessSeconds: 1h}\nsmi: {trafficSplit: a}",
	"mesh: istio\nistio:\n  virtualServices: [a, {name: b, routes: [c]}]\n  destinationRule: a",
	"mesh: gateway\ngateway: {httpRoutes: [a], grpcRoutes: b}\nmaxLoad: 125%\ndrainSeconds: 4\nsettleSeconds: 1s",
	"maxSurge: 10%\nmaxUnavailable: 0\nreplicaProgressThreshold: {type: Percent, value: 95}\nrollbackWindow: {revisions: 3}",
	"strategy: blueGreen\nservice: a\npreviewService: b\nautoPromotionEnabled: no\nautoPromotionSeconds: 6",
	"strategy: blueGreen\nflavor: istio\nprePromotionAnalysis: latency\nchecks: {latency: {max: 5ms, quantile: 95%}}",
	"steps:\n- setWeight: 0.25\n- pause: {duration: 1m30s}\n- pause: {}\nanalysis: null",
	"mesh: alb\nsteps:\n- setCanaryScale: {weight: 5}\n- setHeaderRoute: {name: a, match: {headerName: b, headerValue: {regex: '(?i)[a-c]+'}}}",
	"mesh: istio\nsteps:\n- setMirrorRoute: {name: a, percentage: 1.5, match: [{path: {prefix: /}, headers: {b: {exact: c}}}]}",
	"mesh: smi\nanalysis: successRate\nchecks:\n  successRate: {min: 99.9%, noWorseThanStableBy: 1%}",
	"analysis: a\nchecks:\n  a:\n    query: up{b=\"{{namespace}}\"}[{{window}}]\n    condition: all([result], # < 1e3) && result != 2",
	"analysis: a\nchecks:\n  a:\n    http: {url: 'http://a/{{service}}', headers: {b: c}, body: '{}', jsonPath: '{.d[0]}'}\n    max: -1",
	"steps: [{analysis: a}]\nchecks: {a: {cronJob: b, timeout: 20m}}\nprometheus: {address: 'http://a', tenant: b}",
	"notifications:\n- slack: {secret: a}\n- webhook: {url: 'https://a'}\n  events: [stuck]",
	"<<: &a {drainSeconds: &b 5}\nsettleSeconds: *b\nmesh: !!str smi",
	"\"\\e[2J\": 1",
	"use: a\nprofiles:\n  a: {steps: [{pause: {}}], checks: {b: {query: 'up > {{args.c}}', args: {c: 1}, min: '{{args.c}}'}}}",
	"use: a\nanalysis: b\nchecks: {b: {args: {c: 2.5}}}",
	"mesh: smi\nprometheus: {secret: a}\nrequired: {checks: [successRate], notifications: {webhook: {secret: b}}}\nprofiles: {a: {}}",
	"required: a\nchecks: {a: {http: {secret: b, body: '\"{{args.c}}\"'}, args: {c: ''}, onNoData: pass}}",
}

// requireLegible checks that each problem is one short, printable line, and points into text.
func requireLegible(t *testing.T, problems []Problem, text func(Problem) string) {
	t.Helper()
	for _, p := range problems {
		require.NotEmpty(t, p.Message)
		require.Less(t, len([]rune(p.String())), 2000)
		require.False(t, strings.ContainsFunc(p.String(), unicode.IsControl), p)
		require.Positive(t, p.Line, p)
		require.LessOrEqual(t, p.Line, lineCount(text(p)), p)
	}
}

// lineCount includes the line after the last, where YAML finds an unclosed bracket.
func lineCount(text string) int {
	count := 2
	for _, lineBreak := range []string{"\n", "\r", "\u2028", "\u2029"} {
		count += strings.Count(text, lineBreak)
	}
	return count
}

// requireRunnable checks what the planner takes on trust.
func requireRunnable(t *testing.T, p *Policy) {
	t.Helper()
	requireRoundTrip(t, p)
	require.NotEmpty(t, p.Summary())
	require.True(t, p.SettleGiven || p.Settle <= p.Drain)
	require.Positive(t, p.ProgressDeadline)
	require.LessOrEqual(t, int(p.BackgroundFrom), len(p.Steps))
	analyses := [][]string{p.Background, p.PrePromotion, p.PostPromotion}
	for _, s := range p.Steps {
		require.Empty(t, pluginstest.Parser.StepObjection(s, p.Meshes))
		if s.Analysis != nil {
			analyses = append(analyses, s.Analysis.Checks)
		}
	}
	for _, names := range analyses {
		for _, name := range names {
			c := p.Check(name)
			require.NotNil(t, c, name)
			require.True(t, c.Count > 0 && c.Interval > 0 && c.Timeout > 0, c)
		}
	}
}

func FuzzParse(f *testing.F) {
	for i, seed := range seeds {
		f.Add("", seed)
		f.Add(seed, seeds[(i+1)%len(seeds)])
	}
	f.Fuzz(func(t *testing.T, defaults, entry string) {
		p, warnings, err := pluginstest.Parser.Parse("web", defaults, entry)
		again, warningsAgain, errAgain := pluginstest.Parser.Parse("web", defaults, entry)
		require.Equal(t, []any{p, warnings, err}, []any{again, warningsAgain, errAgain})
		var problems Problems
		if err == nil {
			requireRunnable(t, p)
		} else {
			require.ErrorAs(t, err, &problems)
			require.NotEmpty(t, problems)
		}
		// Text that is too long is refused whole, with no line.
		if max(len(defaults), len(entry)) <= MaxBytes {
			requireLegible(t, append(problems, warnings...), func(p Problem) string {
				return map[string]string{DefaultsKey: defaults, "web": entry}[p.Key]
			})
		}
	})
}

// Whatever the lower layers say, a policy has the required checks as the cluster's layer alone gives them, and the cluster's Secrets serve only that layer.
func FuzzResolve(f *testing.F) {
	for i, seed := range seeds {
		f.Add(platform, "", seed, false)
		f.Add(seed, seeds[(i+1)%len(seeds)], "", i%2 == 0)
		f.Add(seeds[len(seeds)-1-i%4], "", seed, i%2 == 1)
	}
	f.Fuzz(func(t *testing.T, cluster, defaults, entry string, noService bool) {
		l := layersOf(cluster, defaults, entry)
		l.NoService = noService
		resolved, err := pluginstest.Parser.Resolve(l)
		if err != nil {
			require.ErrorAs(t, err, new(Problems))
			return
		}
		p := resolved.Policy
		requireRunnable(t, p)
		require.Equal(t, p, pluginstest.Parser.ClusterOf(l).Impose(p, noService && p.Worker != nil), "the cluster's layer disowns a part of its own policy")
		alone := pluginstest.Parser.ClusterOf(l).Impose(&Policy{}, false)
		for _, required := range alone.Checks {
			require.Equal(t, &required, p.Check(required.Name))
		}
		require.Subset(t, p.Notifications, alone.Notifications)
	})
}

func FuzzReadFile(f *testing.F) {
	const head = "kind: ConfigMap\nmetadata: {name: plimsoll}\ndata:\n"
	f.Add(manifests)
	f.Add(head + "  defaults: 'mesh: smi'\n  web: >\n    maxLoad: 200\n  api: \"steps:\\n- pause: 1\"")
	f.Add(`{"kind": "List", "items": [{"kind": "ConfigMap", "metadata": {"name": "plimsoll"}, "data": {"web": "mesh: smi"}}]}`)
	f.Add(`{"kind": "a"}` + "\n" + `{"kind": "\ud83d\ude80\\"}`)
	f.Add("\xff\xfem\x00e\x00s\x00h\x00:\x00 \x00s\x00m\x00i\x00\r\x00\n\x00")
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(head + "  web: |\n    " + strings.ReplaceAll(seed, "\n", "\n    "))
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := pluginstest.Parser.ReadFile("f", strings.NewReader(text), Defaults{})
		if err != nil {
			var problems Problems
			require.ErrorAs(t, err, &problems)
			require.Len(t, problems, 1)
			if problems[0].Line == 0 {
				require.Regexp(t, "^(is empty|is larger|has no ConfigMap)", problems[0].Message, "only a whole file's fault has no line")
				return
			}
			file = &File{Problems: problems}
		}
		requireLegible(t, append(file.Problems, file.Warnings...), func(Problem) string { return text + "\n" })
		for _, e := range file.Entries {
			require.Equal(t, e.Policy == nil, len(e.Problems) > 0)
			if e.Policy == nil {
				require.NotEmpty(t, file.Problems, "a bad entry must fail the file")
			} else {
				requireRunnable(t, e.Policy)
			}
		}
	})
}
