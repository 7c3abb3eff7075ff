package policy

import (
	"slices"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// writtenCheck is a check before it has its defaults.
type writtenCheck struct {
	providers.Check
	min, max, margin *limit
	minRequests      int32
	args             []writtenArg
	// provider is nil until one of its fields is read.
	provider *providers.Descriptor
	at       form.Value
}

var condition = form.Verified(func(source string) error {
	_, err := lang.Compile(source)
	return err
})

func (l providerList) checksForm() form.Form[[]form.Named[writtenCheck]] {
	doc := "A check has one of these sources: `" + strings.Join(l.sourceNames(), "`, `") + "`. " +
		"One that is named `successRate` or `latency` and has none is that built-in check. " +
		"A check with `builtin` or `badQuery` counts requests, and is [judged by evidence](analysis.md#judging-by-evidence)."
	check := form.Object("check", doc, slices.Concat(
		queryFields, l.fieldsOf(providers.Call, providers.Task), limitFields,
		form.Table[writtenCheck]{form.Define("flavor", l.flavorForm(), func(c *writtenCheck) *string { return &c.Flavor },
			"Whose metrics a built-in check reads.").Unset("the policy's")},
		l.fieldsOf(providers.Metrics), samplingFields))
	return form.Dictionary(form.Label, form.Convert(check, func(v form.Value, c writtenCheck) writtenCheck { c.at = v; return c }), MaxChecks)
}

var queryFields = form.Table[writtenCheck]{
	form.Define("builtin", form.OneOf(providers.SuccessRate, providers.Latency), func(c *writtenCheck) *providers.Builtin { return &c.Builtin },
		"A query that Plimsoll writes, over the request metrics that `flavor` names."),
	form.Define("query", form.Text, func(c *writtenCheck) *string { return &c.Query }, "PromQL, unless the check names another provider. Takes placeholders."),
	form.Define("badQuery", form.Text, func(c *writtenCheck) *string { return &c.BadQuery },
		"A query that counts the bad requests in `{{window}}`, of those that `requestsQuery` counts. Its limits are on the share of good ones."),
}

var limitFields = form.Table[writtenCheck]{
	form.Define("min", boundOrArg, func(c *writtenCheck) **limit { return &c.min }, "The lowest passing value. `99%` is 0.99."),
	form.Define("max", boundOrArg, func(c *writtenCheck) **limit { return &c.max }, "The highest passing value. `500ms` is 0.5."),
	form.Define("noWorseThanStableBy", boundOrArg, func(c *writtenCheck) **limit { return &c.margin },
		"For a check that counts requests, how far the canary may trail stable: `1%` of requests, or `50ms`.").Unset("0.5% for a `successRate` with no `min`"),
	form.Define("confidence", confidence, func(c *writtenCheck) *float64 { return &c.Confidence },
		"For a check that counts requests, how sure its verdict must be. At `99%`, at most one good release in 100 is aborted.").Unset("99%"),
	form.Define("condition", condition, func(c *writtenCheck) *string { return &c.Condition },
		"An [expr](https://expr-lang.org) expression that a passing `result` makes true, such as `result < 5`."),
}

var samplingFields = form.Table[writtenCheck]{
	form.Define(argsField, argsForm, func(c *writtenCheck) *[]writtenArg { return &c.args },
		"Defaults for `{{args.NAME}}`, which a later layer can [set without restating the check](#arguments-of-a-check).").Unset("none"),
	form.Define("quantile", quantile, func(c *writtenCheck) *float64 { return &c.Quantile }, "Which quantile `latency` measures.").Unset("0.99"),
	form.Define("requestsQuery", form.Text, func(c *writtenCheck) *string { return &c.RequestsQuery },
		"A query that counts all requests: beside `badQuery`, or behind `query` for `minRequests`."),
	form.Define("minRequests", form.Count, func(c *writtenCheck) *int32 { return &c.minRequests },
		"Fewer requests are no data: in a window for `query`, and in all for a check that counts requests.").Unset("20 where requests are counted"),
	form.Define("window", form.PositiveDuration, func(c *writtenCheck) *time.Duration { return &c.Window },
		"For how long the canary must have had its traffic before a sample can pass. `query` looks back this far, and `{{windowStart}}` is this long ago.").Unset("1m, or none for `http`"),
	form.Define("initialDelay", form.Duration, func(c *writtenCheck) *time.Duration { return &c.InitialDelay }, "The wait before the first sample.").Unset("0"),
	form.Define("interval", form.PositiveDuration, func(c *writtenCheck) *time.Duration { return &c.Interval }, "The time between samples.").Unset("30s"),
	form.Define("timeout", form.PositiveDuration, func(c *writtenCheck) *time.Duration { return &c.Timeout }, "How long one sample may take. A request is cut off at 5m.").Unset("10s; 10m for a Job"),
	form.Define("count", form.PositiveCount, func(c *writtenCheck) *int32 { return &c.Count },
		"How many samples must pass at a step. In the background, one must.").Unset("3 for `builtin`, `query` and `badQuery`, else 1"),
	form.Define("failureLimit", form.Count, func(c *writtenCheck) *int32 { return &c.FailureLimit },
		"The check fails when more than this many samples have failed in all. A failure by evidence is final, whatever this says.").Unset("0"),
	form.Define("errorLimit", form.Count, func(c *writtenCheck) *int32 { return &c.ErrorLimit },
		"The check fails after more than this many errors in a row.").Unset("4"),
	form.Define("onNoData", form.OneOf(providers.HoldOnNoData, providers.FailOnNoData, providers.PassOnNoData), func(c *writtenCheck) *providers.OnNoData { return &c.OnNoData },
		"What a sample with no data does. `fail` counts it as failed. `pass` holds until the progress deadline, and then goes on with the check marked unjudged.").Unset("`hold`"),
	form.Define("dryRun", form.Boolean, func(c *writtenCheck) *bool { return &c.DryRun }, "Record the samples, but never abort.").Unset("`false`"),
}
