package policy

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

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
	// MaxProfiles is for each of the two defaults.
	MaxProfiles = 50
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
	// lastCluster saves reading the cluster's layer again for each Deployment.
	lastCluster atomic.Pointer[Cluster]
}

// NewParser returns a parser that knows these plugins.
func NewParser(plugins Plugins) *Parser {
	p := &Parser{plugins: plugins, checks: providerList(plugins.Providers).checksForm()}
	p.fields = slices.Concat(p.ownFields(), providerList(plugins.Providers).policyFields(), p.meshFields(), layerFields())
	return p
}

// Reference describes the written form of a policy.
func (p *Parser) Reference() *form.Shape {
	return p.fields.Shape("policy", "An entry, a profile or the defaults.")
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

// resolve is for a namespace's defaults and an entry, with no other layer.
func (r *report) resolve(defaults, entry form.Value) (*Policy, []Warning, error) {
	d, err := r.merge(nil, defaults, entry, false)
	if err != nil {
		return nil, nil, err
	}
	return d.finished(), inOrder(r.warnings), nil
}

// merge reads the layers into one draft. The cluster's has been checked already.
func (r *report) merge(cluster *Cluster, defaults, entry form.Value, noService bool) (*draft, error) {
	d := &draft{Policy: Default(), report: r, cluster: cluster, noService: noService, written: map[string]form.Value{}}
	// A stage runs only if those before it found no fault. It relies on them, and would only report the same faults again.
	for _, stage := range []func(){
		func() { r.checkAlone(defaults); r.checkAlone(entry) },
		func() { d.layers = withProfile(stack{cluster.layer(r), defaults}, entry) },
		d.readFields,
		d.addClusters,
		func() {
			d.storeServices()
			d.keepRunnableSteps()
			d.linkChecks()
			d.leaveChecks()
			d.checkBudget()
			d.checkTimers()
		},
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
			r.stages++
		}
	}
	if r.failed() {
		return nil, Problems(inOrder(r.problems))
	}
	return d, nil
}

// finished returns a copy, because a pointer into the draft would keep the YAML alive for as long as the policy.
func (d *draft) finished() *Policy { return new(d.Policy) }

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
	r.checkLayerFields(root)
}

func (d *draft) completeChecks() {
	for i := range d.checks {
		if c := &d.checks[i].Value; !c.setsOnlyArgs() {
			c.complete(d.checks[i].Name, d.report.parser.plugins.Providers)
		}
	}
}

// readFields takes each field whole from the last layer that has it. Only checks are joined.
func (d *draft) readFields() {
	// checkAlone has also warned about defaults that this entry replaces. The warnings that apply are found again here.
	d.report.warnings = nil
	var skippedGates []string
	for _, f := range d.report.parser.fields {
		v := d.layers.field(f.Name)
		if !d.layers.sets(f.Name) || f.Name == requiredField {
			continue
		}
		if !d.inScope(f.Where, v) {
			if slices.Contains(gateFields, f.Name) && v.Inherited() && isGate(f.Read, v) {
				skippedGates = append(skippedGates, f.Name)
			}
			continue
		}
		d.written[f.Name] = v
		if f.Read(d, v); f.Name == "mesh" {
			d.leaveMesh()
		}
	}
	d.mergeChecks()
	if slices.ContainsFunc(gateFields, func(name string) bool { return d.written[name].Given() }) {
		return
	}
	for _, gate := range skippedGates {
		d.layers.field(gate).Fail("does not apply to strategy: %s, which leaves this entry with no gate; give it its own, such as %s, or write `%s: null` in it to have none",
			d.Strategy, d.gateField(), gate)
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
