package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// MaxConfigMapBytes is the API server's limit.
const MaxConfigMapBytes = 1 << 20

var configMapFields = []string{"apiVersion", "kind", "metadata", "data", "immutable"}

// configMap is one that a file holds, or a file's whole text standing for its DefaultsKey.
type configMap struct {
	manifest
	keys  []string
	pairs map[string]yamltree.Pair
	// fault is the first that keeps its defaults from being used. It has been reported.
	fault *Problem
	// cost is what its defaults add to each entry.
	cost int
}

func (f *File) readConfigMap(object *yamltree.Node) *configMap {
	m := &configMap{manifest: f.manifestOf(object), pairs: map[string]yamltree.Pair{}}
	first := len(f.Problems)
	data, ok := f.checkEnvelope(object)
	if !ok {
		m.fault = new(f.Problems[first])
		return m
	}
	for _, pair := range data.Pairs {
		m.keys, m.pairs[pair.Key] = append(m.keys, pair.Key), pair
	}
	return m
}

// bareDefaults makes a file's text the DefaultsKey of a ConfigMap.
func (f *File) bareDefaults(text string) *configMap {
	value := &yamltree.Node{Kind: yamltree.Scalar, Text: text, Literal: true}
	return &configMap{
		manifest: manifest{file: f, name: ConfigMapName}, keys: []string{DefaultsKey},
		pairs: map[string]yamltree.Pair{DefaultsKey: {Key: DefaultsKey, Value: value}},
	}
}

// object returns the ConfigMap as the controller would read it, with only these keys.
func (m *configMap) object(keys ...string) corev1.ConfigMap {
	object := corev1.ConfigMap{Data: map[string]string{}}
	object.Namespace, object.Name, object.Labels = m.namespace, m.name, map[string]string{Label: "true"}
	for _, key := range keys {
		if pair, found := m.pairs[key]; found {
			object.Data[key] = pair.Value.String()
		}
	}
	return object
}

// place moves a problem in the text of a key to its line in the file.
func (m *configMap) place(p Problem, key string) Problem { return inFile(p, m.file.Name, m.pairs[key]) }

// checkDefaults reports the faults that its defaults have by themselves. as is DefaultsKey or ClusterKey.
func (m *configMap) checkDefaults(as string) {
	if m.fault != nil {
		return
	}
	r := &report{parser: m.file.parser, entry: as}
	text := m.pairs[DefaultsKey].Value
	defaults := r.parseData(as, text)
	m.cost = max(defaults.Cost(), len(text.String()))
	switch {
	case r.failed():
	case as == DefaultsKey:
		r.checkAlone(defaults)
	default:
		r.problems = m.clusterFaults()
	}
	for _, p := range inOrder(r.problems) {
		p = m.place(p, DefaultsKey)
		m.file.report(p)
		m.fault = cmp.Or(m.fault, &p)
	}
}

func adviseOnKey(key string) string {
	switch extension := path.Ext(key); {
	case extension == ".yaml" || extension == ".yml":
		return fmt.Sprintf("a key is a Deployment's name, not a file's; did you mean %s?", strings.TrimSuffix(key, extension))
	case form.Closest(key, []string{DefaultsKey}) != "":
		return "is read as a Deployment's name; did you mean " + DefaultsKey + "?"
	}
	return ""
}

// checkEnvelope checks the ConfigMap's own fields, and returns its data.
func (f *File) checkEnvelope(object *yamltree.Node) (data *yamltree.Node, ok bool) {
	r := &report{}
	root := form.Value{Node: object, At: form.Place{Line: object.Line}, Report: r}
	if err := object.Ambiguity(); err != nil {
		r.refuse(textProblem("", err))
	}
	for _, pair := range object.Pairs {
		if pair.Key == "binaryData" {
			root.Child(pair).Fail("is never read; save the policies as UTF-8, so that they go under data")
		} else if !slices.Contains(configMapFields, pair.Key) {
			root.Child(pair).Fail("is not a field of a ConfigMap; entries go under data, indented")
		}
	}
	if object.Get("metadata", "name").String() == "" {
		root.Fail("the ConfigMap has no name; set metadata.name")
	}
	if label := root.Field("metadata").Field("labels").Field(Label); label.Given() && label.Tag == "!!bool" {
		label.Fail(`must be text, or Kubernetes refuses the ConfigMap; write "true", in quotes`)
	}
	entries := root.Field("data")
	switch {
	case !entries.Given() || entries.Kind == yamltree.Null:
		entries.Node = &yamltree.Node{}
	case entries.Kind != yamltree.Map:
		entries.Want("a map from each Deployment's name to its policy")
	case entries.Size() > MaxConfigMapBytes:
		entries.Fail("holds more than the 1 MiB that Kubernetes allows; move what entries share to defaults")
	}
	for _, p := range r.problems {
		p.File = f.Name
		f.report(p)
	}
	return entries.Node, !r.failed()
}

// parseData reads one value of a ConfigMap's data, which Kubernetes requires to be text.
func (r *report) parseData(key string, node *yamltree.Node) form.Value {
	root := r.parse(key, node.String())
	if node != nil && (node.Kind == yamltree.Map || node.Kind == yamltree.List) {
		root.Fail("must be text, as every ConfigMap value is; write %.64s: | and keep the policy beneath it", key)
	}
	return root
}

// inFile moves a problem from its line in a key's text to its line in the file.
func inFile(p Problem, file string, pair yamltree.Pair) Problem {
	p.File = file
	switch {
	case p.Line == 0:
		p.Line = pair.Line
	case pair.Value.Literal:
		p.Line += pair.Value.Line
	case pair.Value.Folded:
		p.Line, p.Message = pair.Line, p.Message+" (a > block joins its lines; use | instead)"
	default:
		// Quoted text has no lines of its own in the file.
		p.Line, p.Message = pair.Line, fmt.Sprintf("%s (line %d of the quoted text)", p.Message, p.Line)
	}
	return p
}
