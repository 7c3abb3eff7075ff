package lang

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestValuesStayTextInEveryContext(t *testing.T) {
	values := Values{Namespace: "shop", Deployment: "web.v2", Service: `a"b' c/&\`, Window: 90 * time.Second}
	for _, c := range []struct {
		context    Context
		text, want string
	}{
		{PromQL, `rate(x{ns="{{ namespace }}"}[{{window}}])`, `rate(x{ns="shop"}[90s])`},
		{PromQL, `x{a=~ "{{deployment}}-.*",b="{{deployment}}"}`, `x{a=~ "web\\.v2-.*",b="web.v2"}`},
		{PromQL, `x{a="\"{{service}}"}`, `x{a="\"a\"b' c/&\\"}`},
		{PromQL, `x{a='{{service}}'}`, `x{a='a"b\' c/&\\'}`},
		{PromQL, "# it's {{service}}\nx{a=\"{{namespace}}\"}", "# it's \nx{a=\"shop\"}"},
		{URL, `http://h/{{service}}?d={{deployment}}`, `http://h/a%22b%27%20c%2F%26%5C?d=web.v2`},
		{JSON, `{"a":{"b":"{{service}}"}}`, `{"a":{"b":"a\"b' c/\u0026\\"}}`},
		{Header, `{{namespace}}/{{deployment}}`, `shop/web.v2`},
	} {
		got, err := Expand(c.context, c.text, values)
		require.NoError(t, err, c.text)
		require.Equal(t, c.want, got)
	}
}

func TestBadTemplatesNameTheFix(t *testing.T) {
	require.ErrorContains(t, Check(PromQL, `x{a="{{params.name}}"}`), "use one of {{namespace}}, {{deployment}}")
	require.ErrorContains(t, Check(PromQL, `x{a={{namespace}}}`), "inside double or single quotes")
	require.ErrorContains(t, Check(URL, `http://h/{{namespace`), "never closed")
	require.ErrorContains(t, Check(Header, "a\r\nb"), "line break")
	require.ErrorContains(t, Check(JSON, strings.Repeat("x", MaxTemplateBytes+1)), "the limit is 16384")
}

func evaluate(t *testing.T, source, answer string) (bool, error) {
	t.Helper()
	var result any
	require.NoError(t, json.Unmarshal([]byte(answer), &result))
	condition, err := Compile(source)
	require.NoError(t, err, source)
	return condition.Holds(result)
}

func TestConditions(t *testing.T) {
	for _, c := range []struct {
		source, answer string
		want           bool
	}{
		{`result >= 0.99`, `0.995`, true},
		{`result >= 0.99`, `0.5`, false},
		{`result == 1`, `1`, true},
		{`result`, `true`, true},
		{`result.status in ["ok", "warm"]`, `{"status":"ok"}`, true},
		{`all(result, .ok)`, `[{"ok":true},{"ok":false}]`, false},
		{`sum(result, .n) == 3 && count(result, .n > 1) == 1`, `[{"n":1},{"n":2}]`, true},
	} {
		got, err := evaluate(t, c.source, c.answer)
		require.NoError(t, err, c.source)
		require.Equal(t, c.want, got, c.source)
	}
}

func TestBadConditionsAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		`result >`:                       "column",
		`reslt > 1`:                      "unknown name reslt",
		`true`:                           "never looks at the result",
		`len(result)`:                    "expected bool",
		`repeat(result, 9) == ""`:        "repeat is not available",
		`let a = result; a`:              "let is not available",
		`result matches "a"`:             "matches is not available",
		`$env != result`:                 "unknown name $env",
		strings.Repeat("result||", 1000): "the limit is 1024",
	} {
		_, err := Compile(source)
		require.ErrorContains(t, err, want)
	}
}

func TestEvaluationIsBoundedAndQuotesNothing(t *testing.T) {
	list := "[" + strings.Repeat("1,", 2000) + "1]"
	for _, c := range []struct{ source, answer, want string }{
		{`all(result, all(result, all(result, # > 0)))`, list, "ran for over"},
		{`len(1..int(result)) > 0`, `1e8`, "too much memory"},
		{`float(result) > 1`, `"private"`, "which is text"},
		{`result.missing > 1`, `{"private":1}`, "which is an object"},
	} {
		_, err := evaluate(t, c.source, c.answer)
		require.ErrorContains(t, err, c.want, c.source)
		require.NotContains(t, err.Error(), "private")
	}
}

func TestPaths(t *testing.T) {
	var document any
	require.NoError(t, json.Unmarshal([]byte(`{"a":{"list":[1,{"p.99":2}]}}`), &document))
	for text, want := range map[string]any{
		`{$.a.list[0]}`: 1.0, `a.list[-1]['p.99']`: 2.0, `.a["list"][0]`: 1.0, `a.list[2]`: nil, `a.list.b`: nil, `$`: document,
	} {
		path, err := ParsePath(text)
		require.NoError(t, err, text)
		require.Equal(t, want, path.Pick(document), text)
	}
	for _, text := range []string{`$..a`, `a[*]`, `a[0,1]`, `a[?(@.b)]`, `{a`} {
		_, err := ParsePath(text)
		require.ErrorContains(t, err, "fields and indexes only", text)
	}
}

var released = Values{
	CanaryService: "web-next", CanaryHash: "v2", StableHash: "v1", Now: time.Date(2030, 1, 1, 13, 0, 0, 5e8, time.FixedZone("", 3600)), Window: 90 * time.Second,
	Revisions: map[string]Pods{
		"v1": {Labels: map[string]string{"app.kubernetes.io/version": "1.4", "empty": ""}, Images: map[string]string{"web": "shop/web:1.4", "proxy": "envoy:1", "odd": "a/../b", "quoted": "a'b"}},
		"v2": {Labels: map[string]string{"app.kubernetes.io/version": "1.5"}, Images: map[string]string{"web": "shop/web:1.5@sha256:ab"}, Main: "web"},
	},
}

func TestTimesLabelsAndImages(t *testing.T) {
	for _, c := range []struct {
		context    Context
		text, want string
	}{
		{URL, `http://{{canaryService}}/?from={{windowStart}}&to={{now}}`, `http://web-next/?from=2030-01-01T11%3A58%3A30Z&to=2030-01-01T12%3A00%3A00Z`},
		{URL, `http://h/{{canary.image}}?v={{ stable.labels.app.kubernetes.io/version }}`, `http://h/shop%2Fweb%3A1.5%40sha256%3Aab?v=1.4`},
		{JSON, `[{{windowStart.unix}}, {{now.unix}}, "{{stable.image.proxy}}"]`, `[1893499110, 1893499200, "envoy:1"]`},
		{PromQL, `x{v=~"{{canary.labels.app.kubernetes.io/version}}"} @ {{now.unix}}`, `x{v=~"1\\.5"} @ 1893499200`},
	} {
		got, err := Expand(c.context, c.text, released)
		require.NoError(t, err, c.text)
		require.Equal(t, c.want, got)
		require.NoError(t, Check(c.context, c.text))
	}

	asStable := released
	asStable.CanaryHash = asStable.StableHash
	got, err := Expand(Header, "{{canary.labels.app.kubernetes.io/version}}", asStable)
	require.NoError(t, err)
	require.Equal(t, "1.4", got)
}

func TestAPlaceholderWithNoValueIsNeverEmpty(t *testing.T) {
	for _, c := range []struct {
		values     Values
		text, want string
	}{
		{released, "{{canary.labels.team}}", "the pods of revision v2 have no label team"},
		{released, "{{stable.labels.empty}}", "or it is empty"},
		{released, "{{stable.image}}", "has the containers odd, proxy, quoted, web; name one"},
		{released, "{{canary.image.proxy}}", "has the containers web"},
		{released, "{{stable.image.odd}}", "could change a request"},
		{released, "{{stable.image.quoted}}", "could change a request"},
		{Values{}, "{{canary.image}}", "has no pods"},
		{Values{}, "{{canaryService}}", "the policy has no canaryService"},
		{Values{}, "{{now}}", "only a check has a time"},
		{Values{Now: time.Now()}, "{{windowStart}}", "add one, such as window: 1m"},
	} {
		_, err := Expand(Header, c.text, c.values)
		require.ErrorAs(t, err, new(NoValue), c.text)
		require.ErrorContains(t, err, c.want)
	}
}

func TestAPodTemplateCannotChooseTheHost(t *testing.T) {
	for _, text := range []string{
		"{{canary.image}}", "http://{{canary.labels.a}}.shop.svc/", "https://example.com{{stable.labels.a}}/", "http://h:{{canary.labels.port}}", "http://{{canary.image}}@h/",
	} {
		require.ErrorContains(t, Check(URL, text), "cannot stand in a URL's host", text)
	}
	require.ErrorContains(t, Check(PromQL, `x{a={{canary.labels.a}}}`), "inside double or single quotes")
	require.ErrorContains(t, Check(JSON, `{{canary.labels.a b}}`), "not a label's key")
	require.ErrorContains(t, Check(JSON, `{{canary.labels}}`), "unknown placeholder")
}
