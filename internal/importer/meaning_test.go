package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func argoMetric(success, failure, query string) string {
	return rolloutWith(inAStep) + templateWith(fmt.Sprintf("successCondition: %q, failureCondition: %q, provider: {prometheus: {query: %q}}", success, failure, query))
}

func TestWhatDependedOnTheOldControllerIsHeldOrNoted(t *testing.T) {
	const pods = "template: {metadata: {labels: {app: web, version: r7}}, spec: {containers: [{image: 'registry:5000/web:1.4.2'}]}}"
	argo := func(strategy, argument, metric string) string {
		gate := "{templates: [{templateName: t}], args: [{name: hash, " + argument + "}]}"
		return strings.NewReplacer("template: {}", pods, "{name: web}", "{name: web, labels: {team: a}}", "GATE", gate).Replace(rolloutWith(strategy)) + templateWith(metric)
	}
	const latest, steps = "valueFrom: {podTemplateHashValue: Latest}", "steps: [{setWeight: 10}, {analysis: GATE}]"
	query := func(text string) string { return fmt.Sprintf(promises, "sum("+text+")") }
	canary := func(fields, metric string) string { return argo("canary: {"+fields+steps+"}", latest, metric) }
	given := func(argument, metric string) string { return argo("canary: {"+steps+"}", argument, metric) }
	condition := func(text string) string { return argoMetric(text, "", "sum(q)") }
	web := func(text string) string {
		return canary("", fmt.Sprintf("successCondition: %q, provider: {web: {url: 'http://a'}}", text))
	}
	job := func(container string) string {
		return "provider: {job: {spec: {template: {spec: {containers: [{" + container + "}]}}}}}"
	}
	flagger := func(text string) string {
		return canaryWith("istio", fmt.Sprintf("stepWeight: 50, metrics: [{name: m, threshold: 1, query: %q}]", text))
	}
	hook := func(metadata string) string {
		return canaryWith("istio", "iterations: 2, webhooks: [{url: 'http://a', metadata: {"+metadata+"}}]")
	}
	const target = "---\nkind: Deployment\nmetadata: {name: web}\nspec: {selector: {matchLabels: {app: shopfront}}, " + pods + "}\n"

	for _, c := range []struct {
		manifests string
		kind      NoteKind
		message   string
	}{
		{canary("", query(`q{rollouts_pod_template_hash="{{args.hash}}"}`)), ToDo, "have it copy pod-template-hash"},
		{canary("", query(`q{revision="{{args.hash}}"}`)), ToDo, "have it copy pod-template-hash"},
		{canary("", job("args: [kubectl get pods -l rollouts-pod-template-hash]")), Held, "Argo's own label"},
		{canary("", query(`rollout_info{phase="Degraded"}`)), Held, "Argo's own label"},
		{podWith("topologySpreadConstraints: [{matchLabelKeys: [rollouts-pod-template-hash]}]"), ToDo, "the Deployment's pods lack"},
		{canary("canaryService: web-next, ", query(`q{upstream="shop-web-next-80"}`)), Held, "by web-next"},
		{canary("stableService: web-old, ", query(`q{service="web-old"}`)), Held, "Service web-old"},
		{canary("pingPong: {pingService: ping, pongService: pong}, ", query(`q{service="pong"}`)), Held, "Service pong"},
		{canary("trafficRouting: {istio: {destinationRule: {name: a, canarySubsetName: next}}}, ", query(`q{cluster="outbound|80|next|web"}`)), Held, "subset next"},
		{strings.Replace(canary("", query(`q{pod=~"web-{{args.hash}}-.*"}`)), pods, "workloadRef: {kind: Deployment, name: web-app}", 1), Held, "named after Deployment web-app"},

		{given(`valueFrom: {fieldRef: {fieldPath: "metadata.labels['team']"}}`, query(`q{team="{{args.hash}}"}`)), Held, `now fixed at "a"`},
		{given(`valueFrom: {fieldRef: {fieldPath: "spec.template.spec.containers[0].image"}}`, job(`image: "{{args.hash}}"`)), Held, "read anew"},
		{given("value: 1.4.2", query(`q{version="{{args.hash}}"}`)), Held, "the image's tag"},
		{given("value: r7", query(`q{version="{{args.hash}}"}`)), Held, "the pods' version label"},
		{canary("", job("image: 'tests:1.4.2'")), Held, "the image's tag"},
		{web(`result.version == "1.4.2"`), Held, "the image's tag"},
		{web(`result.revision != "{{args.hash}}"`), Held, "takes no placeholders"},

		{condition("result[1] < 1"), Held, "no one number"},
		{condition("max(result) - min(result) < 1"), Held, "no one number"},
		{condition("len(result) > 1 && all(result, # < 1)"), Held, "no one number"},
		{condition("all(result, # * 100 < 1)"), Held, "no one number"},
		{condition("median(result) < 1"), Held, "no one number"},
		{condition("len(result) == 0 || result[0] * 3 == 2"), Held, "no number was found"},
		{argoMetric("all(result, # < 1)", "", "q[5m] offset 1m"), Held, "a range of samples"},
		{argoMetric("result[0] < 1", "", "sum by (pod) (q)"), ToDo, "Argo took the first"},
		{argoMetric("", "result[0] > 1", "sum(q)"), Changed, "NaN and Inf are now no data"},
		{web("default(result, 0) < 1"), Held, "passes a null or empty answer"},
		{web(`result == ""`), Held, "passes a null or empty answer"},
		{web("default(result.errors, 0) < 1"), Held, "condition"},
		{web("result.ok"), Changed, "missing value is now no data"},

		{flagger(`sum(q{pod!~".*-primary-.*"})`), Held, "names the primary"},
		{flagger(`sum(q{app="shopfront"})`), Held, "would dilute"},
		{flagger(`sum(q{service_name="shopfront"})`) + target, Held, "would dilute"},
		{flagger(`sum(q{version="1.4.2"})`) + target, Held, "the image's tag"},
		{flagger(`sum(q{canary!=""})`), Held, "came from Flagger's routes"},
		{flagger(`sum(flagger_canary_status)`), Held, "Flagger's own"},
		{flagger(`rate(q[1m])`), ToDo, "Flagger took the last"},
		{hook("type: bash, cmd: diff web-primary web-canary"), Held, "names the primary"},
		{hook("type: kubectl, cmd: exec deploy/web -- test"), Held, "acts on Deployment web"},
		{hook("cmd: hey web-primary"), ToDo, "names the primary"},
	} {
		w := mustConvert(t, c.manifests).Workloads[0]
		assert.True(t, slices.ContainsFunc(w.Notes, func(n Note) bool { return n.Kind == c.kind && strings.Contains(n.Message, c.message) }), "%s%v", c.manifests, w.Notes)
		assert.Equal(t, c.kind == Held, w.Outcome == Manual, "%s%v", c.manifests, w.Notes)
	}

	for _, manifests := range []string{
		canary("stableService: web, ", query(`q{app="web", pod=~"web-{{args.hash}}-.*"}`)),
		given("valueFrom: {fieldRef: {fieldPath: metadata.name}}", query(`q{app="{{args.hash}}"}`)),
		given(`valueFrom: {fieldRef: {fieldPath: "metadata.labels['team']"}}`, query("unrelated")),
		flagger(`sum(q{app="database"})`) + target,
		hook("type: bash, cmd: curl web-canary/health"),
	} {
		w := mustConvert(t, manifests).Workloads[0]
		assert.Equal(t, Converted, w.Outcome, "%s%v", manifests, w.Notes)
	}
}

func TestFlaggerRunsEverySourceOfAMetric(t *testing.T) {
	w := mustConvert(t, canaryWith("istio", "stepWeight: 50, metrics: [{name: request-duration, threshold: 500, query: sum(a), templateRef: {name: t}}]")+
		"---\nkind: MetricTemplate\nmetadata: {name: t}\nspec: {provider: {type: prometheus}, query: sum(b)}").Workloads[0]
	var sources []string
	for _, check := range parsedPolicy(t, w).Checks {
		sources = append(sources, fmt.Sprint(string(check.Builtin)+check.Query, " ", *check.Max, " ", check.MinRequests))
	}
	assert.Equal(t, []string{"latency 0.5 1", "sum(a) 500 0", "sum(b) 500 0"}, sources)
}
