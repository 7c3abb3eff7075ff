package policy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// Resolution is a policy, and how it came about.
type Resolution struct {
	Policy   *Policy
	Warnings []Warning
	// Fields are those that some layer writes and that apply, in the reference's order.
	Fields []Field
}

// Resolve makes one policy of a Deployment's layers. Its error is an Unknown or
// a Problems, and the same layers always give the same result.
func (p *Parser) Resolve(l Layers) (Resolution, error) {
	if unknown := l.Unknown(); unknown != "" {
		return Resolution{}, unknown
	}
	if !l.Entry.Given() && len(l.Labelled) > 1 {
		return Resolution{}, Problems{{Key: l.Deployment, Message: Printable(listedTwice(l.Labelled))}}
	}
	first := &report{parser: p}
	resolved, err := first.resolveLayers(l)
	if err == nil || !l.NoService {
		return resolved, err
	}
	// An entry whose own fields need the mesh expects a Service, and waits for one.
	l.NoService = false
	second := &report{parser: p}
	resolved, withService := second.resolveLayers(l)
	// If neither reading works, the one that got further, or has fewer faults, is what was meant.
	if withService != nil && cmp.Or(first.stages-second.stages, len(second.problems)-len(first.problems)) > 0 {
		return Resolution{}, err
	}
	return resolved, withService
}

func listedTwice(entries []Text) string {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.ConfigMap.Name)
	}
	last := len(names) - 1
	return fmt.Sprintf("has an entry in each of the labelled ConfigMaps %s and %s; keep one", strings.Join(names[:last], ", "), names[last])
}

func (r *report) resolveLayers(l Layers) (Resolution, error) {
	cluster := r.parser.ClusterOf(l)
	if err := cluster.fault(); err != nil {
		return Resolution{}, err
	}
	if r.entry = l.Deployment; l.Deployment == DefaultsKey {
		// Only the annotation can list it, and the namespace's defaults are not its own.
		r.entry = AnnotationKey
	}
	entry := r.parse(r.entry, l.ownEntry().Text)
	if l.places().Annotation {
		use := yamltree.Pair{Key: useField, Value: &yamltree.Node{Kind: yamltree.Scalar, Text: *l.Use}}
		entry = form.Value{Node: &yamltree.Node{Kind: yamltree.Map, Pairs: []yamltree.Pair{use}}, At: form.Place{Key: AnnotationKey}, Report: r}
	}
	d, err := r.merge(cluster, r.parse(DefaultsKey, l.Defaults.Text), entry, l.NoService)
	if err != nil {
		return Resolution{}, err
	}
	d.From = l.places()
	return Resolution{Policy: d.finished(), Warnings: inOrder(r.warnings), Fields: d.origins(l)}, nil
}
