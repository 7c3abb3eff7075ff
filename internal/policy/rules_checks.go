package policy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/providers/kit"
)

// source is where a check's samples come from.
type source string

const (
	fromSuccessRate source = source(providers.SuccessRate)
	fromLatency     source = source(providers.Latency)
	fromQuery       source = "query"
	fromBadQuery    source = "badQuery"
	fromCall        source = source(providers.Call)
	fromTask        source = source(providers.Task)
)

// sourceFields lists the fields that only some sources take.
var sourceFields = map[string][]source{
	"min":                 {fromSuccessRate, fromBadQuery, fromQuery, fromCall},
	"max":                 {fromLatency, fromQuery, fromCall},
	"noWorseThanStableBy": {fromSuccessRate, fromLatency, fromBadQuery},
	"confidence":          {fromSuccessRate, fromLatency, fromBadQuery},
	"condition":           {fromQuery, fromCall},
	"flavor":              {fromSuccessRate, fromLatency},
	"quantile":            {fromLatency},
	"requestsQuery":       {fromQuery, fromBadQuery},
	"minRequests":         {fromSuccessRate, fromLatency, fromQuery, fromBadQuery},
	"window":              {fromSuccessRate, fromLatency, fromQuery, fromBadQuery, fromCall},
}

var limitExamples = map[source]string{
	fromSuccessRate: "min: 99% or noWorseThanStableBy: 1%",
	fromBadQuery:    "min: 99% or noWorseThanStableBy: 1%",
	fromLatency:     "max: 500ms or noWorseThanStableBy: 50ms",
	fromQuery:       "min, max or condition",
}

// defaultMargin is how far a successRate with no limit may trail stable.
const defaultMargin = 0.005

// complete checks what can be known from the check alone, and fills in its defaults.
func (c *writtenCheck) complete(name string, known providerList) {
	c.Name = name
	from := c.source(known)
	if from == "" || !c.hasOnlyFieldsOf(from) {
		return
	}
	before := c.at.Report.Faults()
	c.Min, c.Max = c.number("min", c.min, from), c.number("max", c.max, from)
	c.NoWorseThanStableBy = c.number("noWorseThanStableBy", c.margin, from)
	if from == fromSuccessRate && c.Min == nil {
		c.NoWorseThanStableBy = cmp.Or(c.NoWorseThanStableBy, new(defaultMargin))
	}
	switch {
	case c.at.Report.Faults() > before:
	case !c.HasLimit() && c.NoWorseThanStableBy == nil && limitExamples[from] != "":
		c.at.Fail("has no limit, so it could never fail; add %s", limitExamples[from])
	case c.Min != nil && c.Max != nil && *c.Min > *c.Max:
		c.at.Field("min").Fail("is above max, so no value could pass")
	case from == fromQuery && c.minRequests > 0 && c.RequestsQuery == "":
		c.at.Field("minRequests").Fail("needs requestsQuery, to count the requests behind query")
	case from == fromBadQuery && c.RequestsQuery == "":
		c.at.Field("badQuery").Fail("needs requestsQuery, to count all requests")
	case from == fromBadQuery && c.NoWorseThanStableBy != nil && !c.TellsRevisionsApart():
		c.at.Field("noWorseThanStableBy").Fail("needs {{canaryHash}} in both badQuery and requestsQuery, where stable's hash is put to count its requests")
	case c.Counts() && c.FailureLimit > 0 && c.OnNoData != providers.FailOnNoData:
		c.at.Field("failureLimit").Warn("has no effect, because a failure by evidence is final; remove it, and raise confidence to abort less readily")
	}
	c.fillDefaults(from)
	if from == fromQuery || from == fromBadQuery {
		c.checkQueries(from, known)
	}
	c.storeArgs()
	if c.Options != nil {
		c.validate()
	}
}

// given returns those of names that the check has.
func (c *writtenCheck) given(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !c.at.Field(name).Given() })
}

func (c *writtenCheck) source(known providerList) source {
	sources, servers := c.given(known.sourceNames()), c.given(namesOf(known.fieldsOf(providers.Metrics)))
	for _, given := range [][]string{sources, servers} {
		if len(given) > 1 {
			c.at.Fail("has both %s and %s; make them two checks", given[0], given[1])
			return ""
		}
	}
	switch {
	case c.Query != "":
		return fromQuery
	case c.BadQuery != "":
		return fromBadQuery
	case c.Builtin == "" && len(sources) > 0 && len(servers) > 0:
		c.at.Field(servers[0]).Fail("does not apply to a %s check; remove it", sources[0])
		return ""
	case c.Builtin == "" && len(sources) > 0:
		return source(c.provider.Kind)
	case c.Builtin == "" && c.Name != string(providers.SuccessRate) && c.Name != string(providers.Latency):
		c.at.Fail("measures nothing; give it %s, or name it successRate or latency", form.Alternatives(known.sourceNames()))
		return ""
	}
	c.Builtin = cmp.Or(c.Builtin, providers.Builtin(c.Name))
	return source(c.Builtin)
}

func (c *writtenCheck) hasOnlyFieldsOf(from source) bool {
	kind := string(from)
	if from == fromCall || from == fromTask {
		kind = c.provider.Name
	}
	for _, pair := range c.at.Pairs {
		if takers, limited := sourceFields[pair.Key]; limited && !slices.Contains(takers, from) {
			c.at.Child(pair).Fail("does not apply to a %s check; remove it", kind)
			return false
		}
	}
	return true
}

// checkQueries chooses the provider of a query, whose language decides where a placeholder may stand.
func (c *writtenCheck) checkQueries(from source, known providerList) {
	if c.provider = cmp.Or(c.provider, known.forQueries()); c.provider == nil {
		c.at.Field(string(from)).Fail("needs a provider that answers queries, and this build has none; use another kind of check")
		return
	}
	for _, name := range c.given([]string{string(from), "requestsQuery"}) {
		kit.Template(c.provider.Language).Read(c.at.Field(name))
	}
}

// validate lets the provider look at a check that has its options.
func (c *writtenCheck) validate() {
	if c.Provider = c.provider.Name; c.provider.Validate != nil {
		if err := c.provider.Validate(&c.Check); err != nil {
			c.at.Fail("%v", err)
		}
	}
}

// number refuses a limit whose unit would have to be guessed: with a wrong guess, the check might never fail.
func (c *writtenCheck) number(name string, l *limit, from source) *float64 {
	l, at := c.limitAt(name, l)
	if l == nil {
		return nil
	}
	isRatio := l.unit == inPercent || l.unit == bare && (name == "min" || l.number == 0)
	switch {
	case (from == fromSuccessRate || from == fromBadQuery) && (!isRatio || l.number < 0 || l.number > 1):
		at.Want("a percentage up to 100 with its sign, as in " + limitExamples[from])
	case from == fromLatency && l.unit != inTime:
		at.Want("a time with its unit, as in " + limitExamples[from])
	}
	return &l.number
}

func (c *writtenCheck) fillDefaults(from source) {
	c.Interval = cmp.Or(c.Interval, 30*time.Second)
	if !c.at.Field("errorLimit").Given() {
		c.ErrorLimit = 4
	}
	c.MinRequests = int64(c.minRequests)
	if !c.at.Field("minRequests").Given() && (c.Builtin != "" || c.RequestsQuery != "") {
		c.MinRequests = 20
	}
	switch from {
	case fromTask:
		c.Timeout = cmp.Or(c.Timeout, 10*time.Minute)
	case fromLatency, fromSuccessRate, fromQuery, fromBadQuery:
		c.Window, c.Count = cmp.Or(c.Window, time.Minute), cmp.Or(c.Count, 3)
	case fromCall:
	}
	if from == fromLatency {
		c.Quantile = cmp.Or(c.Quantile, 0.99)
	}
	c.Timeout, c.Count = cmp.Or(c.Timeout, 10*time.Second), cmp.Or(c.Count, 1)
}

// linkChecks puts into the policy the checks that something names, and only those.
func (d *draft) linkChecks() {
	for _, s := range d.steps {
		if s.Analysis != nil {
			d.link(s.at, s.Analysis.Checks)
		}
	}
	d.link(d.written["analysis"], d.Background)
	d.link(d.written["prePromotionAnalysis"], d.PrePromotion)
	d.link(d.written["postPromotionAnalysis"], d.PostPromotion)
	for _, c := range d.checks {
		if d.Check(c.Name) == nil && !c.Value.at.Inherited() {
			c.Value.at.Warn("never runs, because no analysis names it; add it to one, as in %s: [%s]", d.gateField(), c.Name)
		}
	}
}

func (d *draft) gateField() string {
	if d.Strategy == BlueGreen {
		return "postPromotionAnalysis"
	}
	return "analysis"
}

func (d *draft) link(at form.Value, names []string) {
	var defined []string
	for _, c := range d.checks {
		defined = append(defined, c.Name)
	}
	for _, name := range names {
		if d.Check(name) != nil {
			continue
		}
		if i := slices.Index(defined, name); i >= 0 {
			d.Checks = append(d.Checks, d.inContext(d.checks[i].Value))
		} else if source(name) == fromSuccessRate {
			d.Checks = append(d.Checks, d.inContext(impliedSuccessRate(at)))
		} else if source(name) == fromLatency {
			at.Fail("the check %s is not defined; add it under checks with its limit, such as %s", name, limitExamples[fromLatency])
		} else if match := form.Closest(name, append(defined, string(fromSuccessRate))); match != "" {
			at.Fail("the check %s is not defined; did you mean %s?", name, match)
		} else {
			at.Fail("the check %s is not defined; add it under checks, here or in defaults", name)
		}
	}
}

// impliedSuccessRate is `successRate: {}`, for the analysis at which it is named with no entry under checks.
func impliedSuccessRate(at form.Value) writtenCheck {
	at.Node = &yamltree.Node{Kind: yamltree.Map}
	c := writtenCheck{at: at}
	c.complete(string(fromSuccessRate), nil)
	return c
}

// inContext gives a check the flavor and the server that it takes from the rest of the policy.
func (d *draft) inContext(c writtenCheck) providers.Check {
	if c.Builtin != "" && !d.chooseFlavor(&c) {
		return c.Check
	}
	options := c.at
	if c.Options == nil {
		c.Options = json.RawMessage("{}")
		for _, server := range d.servers {
			if server.provider == c.provider.Name {
				c.Options, options = server.options, server.at
			}
		}
		c.validate()
	}
	d.placeSecret(&c, options)
	return c.Check
}

// chooseFlavor also chooses the provider that has that flavor, unless the check names one.
func (d *draft) chooseFlavor(c *writtenCheck) bool {
	known := providerList(d.report.parser.plugins.Providers)
	meshes := d.Meshes
	if d.Worker != nil {
		meshes = d.Worker.Meshes
	}
	c.Flavor = cmp.Or(c.Flavor, d.flavor, known.flavorOf(meshes))
	hasFlavor := func(p providers.Descriptor) bool {
		return slices.ContainsFunc(p.Flavors, func(f providers.Flavor) bool { return f.Name == c.Flavor })
	}
	switch c.provider = cmp.Or(c.provider, known.first(hasFlavor)); {
	case c.Flavor == "":
		c.at.Fail("the mesh does not tell whose request metrics to read; add flavor: %s, or write a query instead", strings.Join(known.flavors(anyFlavor), " or flavor: "))
	case !hasFlavor(*c.provider):
		c.at.Fail("%s has no built-in checks for flavor %s; remove %[1]s, or write a query instead", c.provider.Name, c.Flavor)
	default:
		return true
	}
	return false
}
