package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// The limits of one entry. Past them it is refused.
const (
	MaxBytes  = 128 << 10
	MaxDepth  = 16
	MaxSteps  = 500
	MaxChecks = 50
)

// Plugins is what a build's meshes and providers add to the policy's fields and rules.
type Plugins struct {
	Meshes    []meshes.Descriptor
	Providers []providers.Descriptor
}

// A Parser reads the policies of one build. It is safe for concurrent use.
type Parser struct {
	plugins Plugins
	fields  form.Table[draft]
	checks  form.Form[[]form.Named[writtenCheck]]
}

// NewParser returns a parser that knows these plugins.
func NewParser(plugins Plugins) *Parser {
	p := &Parser{plugins: plugins, checks: providerList(plugins.Providers).checksForm()}
	p.fields = slices.Concat(p.ownFields(), providerList(plugins.Providers).policyFields(), p.meshFields())
	return p
}

// Reference describes the written form of a policy.
func (p *Parser) Reference() *form.Shape {
	return p.fields.Shape("policy", "One key of the `plimsoll` ConfigMap.")
}

// Parse reads the entry of the ConfigMap key name, merged with the text of
// DefaultsKey. Either text may be empty. Its error is a Problems, and the same
// texts always give the same one.
func (p *Parser) Parse(name, defaults, entry string) (*Policy, []Warning, error) {
	r := &report{parser: p, entry: name}
	return r.resolve(r.parse(DefaultsKey, defaults), r.parse(name, entry))
}

// parse returns the root of one key's text.
func (r *report) parse(key, text string) form.Value {
	return r.root(key, func() ([]*yamltree.Node, error) {
		if len(text) > MaxBytes {
			return nil, fmt.Errorf("is %d bytes long; the limit is %d", len(text), MaxBytes)
		}
		return yamltree.Parse(text, MaxDepth)
	})
}

// root returns the one document that read gives, or else an empty map.
func (r *report) root(key string, read func() ([]*yamltree.Node, error)) form.Value {
	root := form.Value{Node: &yamltree.Node{Kind: yamltree.Map}, At: form.Place{Key: key}, Report: r}
	documents, err := read()
	switch {
	case err != nil:
		r.refuse(textProblem(key, err))
	case len(documents) > 1:
		root.At.Line = documents[1].Line
		root.Fail("holds a second YAML document; remove the --- before it")
	case len(documents) == 1:
		root.Node, root.At.Line = documents[0], documents[0].Line
	}
	return root
}

func (r *report) resolve(defaults, entry form.Value) (*Policy, []Warning, error) {
	d := &draft{Policy: Default(), report: r, written: map[string]form.Value{}}
	// A stage runs only if those before it found no fault. It relies on them, and would only report the same faults again.
	for _, stage := range []func(){
		func() { r.checkAlone(defaults); r.checkAlone(entry) },
		func() { d.readFields(defaults, entry) },
		func() { d.storeServices(); d.keepRunnableSteps(); d.linkChecks(); d.checkBudget(); d.checkTimers() },
		func() {
			d.checkStepOrder()
			d.checkPreview()
			d.checkCanaryService()
			d.checkPlaceholders()
			d.checkPodMetadata()
		},
	} {
		if !r.failed() {
			stage()
		}
	}
	if r.failed() {
		return nil, nil, Problems(inOrder(r.problems))
	}
	// A copy, because a pointer into the draft would keep the YAML alive for as long as the policy.
	return new(d.Policy), inOrder(r.warnings), nil
}

func inOrder(problems []Problem) []Problem {
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(b.For, a.For), cmp.Compare(a.Line, b.Line))
	})
	return problems
}

// checkAlone finds the faults that a text has by itself, whatever it is merged with.
func (r *report) checkAlone(root form.Value) {
	if err := root.Ambiguity(); err != nil {
		r.refuse(textProblem(root.At.Key, err))
		return
	}
	r.parser.fields.Admits(root)
	scratch := draft{report: r}
	for _, f := range r.parser.fields {
		if v := root.Field(f.Name); v.Given() && !v.IsReset() {
			before := r.faults
			f.Read(&scratch, v)
			if f.Name == "checks" && r.faults == before {
				scratch.completeChecks()
			}
		}
	}
}

func (d *draft) completeChecks() {
	for i := range d.checks {
		d.checks[i].Value.complete(d.checks[i].Name, d.report.parser.plugins.Providers)
	}
}

// readFields takes each field whole from the entry, or else from the defaults. Only checks are joined.
func (d *draft) readFields(defaults, entry form.Value) {
	// checkAlone has also warned about defaults that this entry replaces. The warnings that apply are found again here.
	d.report.warnings = nil
	var skippedGates []form.Value
	for _, f := range d.report.parser.fields {
		v := entry.Field(f.Name).Or(defaults.Field(f.Name))
		if !v.Given() || v.IsReset() {
			continue
		}
		if !d.inScope(f.Where, v) {
			if slices.Contains(gateFields, f.Name) && v.Inherited() && isGate(f.Read, v) {
				skippedGates = append(skippedGates, v)
			}
			continue
		}
		d.written[f.Name] = v
		f.Read(d, v)
	}
	if own, shared := d.written["checks"], defaults.Field("checks"); own.Given() && !own.Inherited() && shared.Given() && !shared.IsReset() {
		for _, c := range d.report.parser.checks.Read(shared) {
			if !own.Field(c.Name).Given() {
				d.checks = append(d.checks, c)
			}
		}
	}
	d.completeChecks()
	if slices.ContainsFunc(gateFields, func(name string) bool { return d.written[name].Given() }) {
		return
	}
	for _, gate := range skippedGates {
		gate.Fail("does not apply to strategy: %s, which leaves this entry with no gate; give it its own, such as %s, or write `%s: null` in it to have none",
			d.Strategy, d.gateField(), gate.At.Path)
	}
}

// gateFields are those that can hold a rollout back.
var gateFields = []string{"steps", "analysis", "autoPromotionEnabled", "autoPromotionSeconds", "prePromotionAnalysis", "postPromotionAnalysis"}

// isGate reports whether the value of one of the gateFields is a gate. Steps that only set weights are not.
func isGate(read func(*draft, form.Value), v form.Value) bool {
	var alone draft
	read(&alone, v)
	return alone.ManualPromotion || alone.AutoPromotionDelay > 0 || len(alone.background.checks)+len(alone.PrePromotion)+len(alone.PostPromotion) > 0 ||
		slices.ContainsFunc(alone.steps, func(s writtenStep) bool { return s.Pause != nil || s.Analysis != nil })
}

func (d *draft) inScope(s *form.Scope[draft], v form.Value) bool {
	if s == nil {
		return true
	}
	switch objection := s.Objection(d, v); {
	case objection == "":
		return true
	case v.Inherited():
	case s.Harmless:
		v.Warn("%s", objection)
	default:
		v.Fail("%s", objection)
	}
	return s.Harmless
}
