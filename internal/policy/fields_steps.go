package policy

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// writtenStep is a step, and where its one field is written.
type writtenStep struct {
	v1alpha1.Step
	at form.Value
}

func (p *Parser) step() form.Form[writtenStep] {
	return form.Convert(form.Object("step", "", form.Table[v1alpha1.Step]{
		form.Define("setWeight", form.Optional(percent), func(s *v1alpha1.Step) **weights.Fraction { return &s.SetWeight },
			"Give the canary pods for this share of the traffic. Its actual weight rises as they become available.").AsChoice(),
		form.Define("pause", form.Optional(pause), func(s *v1alpha1.Step) **v1alpha1.Pause { return &s.Pause },
			"Wait. `pause: {}` waits for `plimsoll promote`.").AsChoice(),
		form.Define("analysis", form.Optional(form.Convert(analysis, func(_ form.Value, checks []string) v1alpha1.Analysis { return v1alpha1.Analysis{Checks: checks} })),
			func(s *v1alpha1.Step) **v1alpha1.Analysis { return &s.Analysis },
			"Wait until these checks have passed. A failure aborts the rollout.").AsChoice(),
		form.Define("setCanaryScale", form.Optional(canaryScale), func(s *v1alpha1.Step) **v1alpha1.CanaryScale { return &s.SetCanaryScale },
			"Set the canary's size independently of its weight. Needs a mesh.").AsChoice(),
		form.Define("setHeaderRoute", form.Optional(headerRoute), func(s *v1alpha1.Step) **v1alpha1.HeaderRoute { return &s.SetHeaderRoute },
			"Send requests with certain headers to the canary. Needs "+p.meshesThat(canRouteByHeader, "`")+".").AsChoice(),
		form.Define("setMirrorRoute", form.Optional(mirrorRoute), func(s *v1alpha1.Step) **v1alpha1.MirrorRoute { return &s.SetMirrorRoute },
			"Copy requests to the canary and discard its answers. Needs "+p.meshesThat(canMirror, "`")+".").AsChoice(),
	}), func(v form.Value, s v1alpha1.Step) writtenStep { return writtenStep{s, v.Child(v.Pairs[0])} })
}

var pauseLength = form.Convert(form.Duration, func(_ form.Value, d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} })

var pause = form.Either(
	form.Form[v1alpha1.Pause]{Shape: &form.Shape{Label: form.Duration.Shape.Label, AnyOf: []*form.Shape{form.Duration.Shape, {Types: []string{"null"}}}}, Read: func(v form.Value) v1alpha1.Pause {
		if v.Kind == yamltree.Null {
			return v1alpha1.Pause{}
		}
		return v1alpha1.Pause{Duration: pauseLength.Read(v)}
	}},
	form.Object("pause", "", form.Table[v1alpha1.Pause]{
		form.Define("duration", pauseLength, func(p *v1alpha1.Pause) **metav1.Duration { return &p.Duration },
			"How long to wait, counted from when the previous step has finished.").Unset("until `plimsoll promote`"),
	}))

type writtenScale struct {
	v1alpha1.CanaryScale
	follow bool
}

var canaryScale = form.Convert(form.Object("canary scale", "", form.Table[writtenScale]{
	form.Define("replicas", form.Optional(form.Count), func(s *writtenScale) **int32 { return &s.Replicas }, "A fixed number of pods.").AsChoice(),
	form.Define("weight", form.Optional(percent), func(s *writtenScale) **weights.Fraction { return &s.Weight }, "A share of the Deployment's replicas.").AsChoice(),
	form.Define("matchTrafficWeight", form.Boolean, func(s *writtenScale) *bool { return &s.follow }, "`true` makes the canary's size follow its weight again.").AsChoice(),
}), func(v form.Value, s writtenScale) v1alpha1.CanaryScale {
	if follow := v.Field("matchTrafficWeight"); follow.Given() && !s.follow {
		follow.Fail("cannot be false; to size the canary, write replicas or weight instead")
	}
	return s.CanaryScale
})

func comparison(kind v1alpha1.MatchKind, f form.Form[string], doc string) form.Field[v1alpha1.StringMatch] {
	match := form.Convert(f, func(_ form.Value, s string) v1alpha1.StringMatch { return v1alpha1.StringMatch{Kind: kind, Value: s} })
	return form.Define(string(kind), match, itself[v1alpha1.StringMatch], doc).AsChoice()
}

var stringMatch = form.Object("string match", "", form.Table[v1alpha1.StringMatch]{
	comparison(v1alpha1.MatchExact, form.Line, "The whole value."),
	comparison(v1alpha1.MatchPrefix, form.Line, "How the value starts."),
	comparison(v1alpha1.MatchRegex, form.Checked(form.Line, func(v form.Value, pattern string) {
		if err := checkRegex(pattern); err != nil {
			v.Fail("is not an RE2 regular expression: %.120v", err)
		}
	}), "An RE2 regular expression."),
})

var headerMatch = form.Object("header match", "", form.Table[v1alpha1.HeaderMatch]{
	form.Define("headerName", form.HeaderName, func(m *v1alpha1.HeaderMatch) *string { return &m.Name }, "The header to test.").Require(),
	form.Define("headerValue", stringMatch, func(m *v1alpha1.HeaderMatch) *v1alpha1.StringMatch { return &m.Value }, "The value that it must have.").Require(),
})

const routeNameDoc = "Lets a later step replace or remove the route."

var headerRoute = form.Object("header route", "", form.Table[v1alpha1.HeaderRoute]{
	form.Define("name", form.Label, func(r *v1alpha1.HeaderRoute) *string { return &r.Name }, routeNameDoc).Require(),
	form.Define("match", form.List(headerMatch, form.MaxListed), func(r *v1alpha1.HeaderRoute) *[]v1alpha1.HeaderMatch { return &r.Match },
		"A request must match all of these.").Unset("removes the route"),
})

var headerMatches = form.Convert(form.Dictionary(form.HeaderName, stringMatch, form.MaxListed), func(_ form.Value, headers []form.Named[v1alpha1.StringMatch]) (matches []v1alpha1.HeaderMatch) {
	for _, header := range headers {
		matches = append(matches, v1alpha1.HeaderMatch{Name: header.Name, Value: header.Value})
	}
	return matches
})

var requestMatch = form.Object("request match", "A request must pass every test given, so `{}` matches all requests.", form.Table[v1alpha1.RequestMatch]{
	form.Define("method", form.Optional(stringMatch), func(m *v1alpha1.RequestMatch) **v1alpha1.StringMatch { return &m.Method }, "Tests the method.").Unset("any"),
	form.Define("path", form.Optional(stringMatch), func(m *v1alpha1.RequestMatch) **v1alpha1.StringMatch { return &m.Path }, "Tests the path.").Unset("any"),
	form.Define("headers", headerMatches, func(m *v1alpha1.RequestMatch) *[]v1alpha1.HeaderMatch { return &m.Headers }, "Tests each header named.").Unset("any"),
})

var mirrorRoute = form.Convert(form.Object("mirror route", "", form.Table[v1alpha1.MirrorRoute]{
	form.Define("name", form.Label, func(r *v1alpha1.MirrorRoute) *string { return &r.Name }, routeNameDoc).Require(),
	form.Define("percentage", percent, func(r *v1alpha1.MirrorRoute) *weights.Fraction { return &r.Share },
		"The share of the matching requests to copy.").Unset("100"),
	form.Define("match", form.List(requestMatch, form.MaxListed), func(r *v1alpha1.MirrorRoute) *[]v1alpha1.RequestMatch { return &r.Match },
		"A request must match at least one of these.").Unset("removes the route"),
}), func(v form.Value, r v1alpha1.MirrorRoute) v1alpha1.MirrorRoute {
	if share := v.Field("percentage"); !share.Given() {
		r.Share = weights.Whole
	} else if len(r.Match) == 0 {
		share.Fail("needs match, without which this step removes the route; write match: [{}] to copy every request")
	}
	return r
})

var checkNames = form.Checked(form.Set(form.Label, MaxChecks), func(v form.Value, names []string) {
	if len(names) == 0 {
		v.Fail("names no check, so it would guard nothing; list some or remove it")
	}
})

const checkNamesDoc = "Names from the policy's `checks`. `successRate` needs no entry there."

var analysis = form.Either(checkNames, form.Object("analysis", "", form.Table[[]string]{
	form.Define("checks", checkNames, itself[[]string], checkNamesDoc).Require(),
}))

type background struct {
	checks []string
	from   int32
}

var backgroundAnalysis = form.Either(
	form.Convert(checkNames, func(_ form.Value, names []string) background { return background{checks: names} }),
	form.Object("background analysis", "", form.Table[background]{
		form.Define("checks", checkNames, func(b *background) *[]string { return &b.checks }, checkNamesDoc).Require(),
		form.Define("startingStep", form.Integer(0, MaxSteps), func(b *background) *int32 { return &b.from },
			"How many steps run before the checks start: with 2, they start when step 2 is done.").Unset("0"),
	}))
