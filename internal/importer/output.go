package importer

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// configMap is one namespace's policies.
type configMap struct {
	metadata, data *yaml.Node
	entries        map[string]string
	// from is where each entry came from.
	from map[string]string
	size int
	// existing is the input's own ConfigMap, whose entries are kept.
	existing *object
	// unusable is why nothing can be added to existing.
	unusable error
	changed  bool
}

// output gathers what the conversions produce.
type output struct {
	all        *catalog
	manifests  []string
	namespaces []string
	configMaps map[string]*configMap
}

func (o *output) configMap(c *conversion) *configMap {
	namespace := c.source.namespace
	if m := o.configMaps[namespace]; m != nil {
		return m
	}
	m := &configMap{metadata: metadata(namespace, policy.ConfigMapName), data: &yaml.Node{Kind: yaml.MappingNode}, entries: map[string]string{}, from: map[string]string{}}
	o.configMaps[namespace], o.namespaces = m, append(o.namespaces, namespace)
	found := o.all.find(key{"ConfigMap", namespace, policy.ConfigMapName})
	if len(found) == 0 {
		return m
	}
	m.existing, found[0].used = found[0], true
	if !c.chargeFor(m.existing) {
		m.unusable = fmt.Errorf("the plimsoll ConfigMap at %s is too large", m.existing.place())
		return m
	}
	// Reading it back through lint's own reader keeps the promise that the output passes.
	file, err := c.options.Parser.ReadFile(m.existing.file, strings.NewReader(c.render(asWritten(m.existing.node, unchanged))), c.options.Defaults)
	root := field{node: m.existing.node, line: m.existing.node.Line, of: m.existing, c: c}
	for _, name := range []string{"labels", "annotations"} {
		with(m.metadata, name, ownKeys(root.get("metadata", name)))
	}
	if c.has(Error) {
		m.unusable = fmt.Errorf("the metadata of the plimsoll ConfigMap in %s has errors", m.existing.file)
	} else if len(found) > 1 {
		m.unusable = fmt.Errorf("the input has more than one plimsoll ConfigMap that may be this namespace's (%s and %s); keep one", found[0].place(), found[1].place())
	} else if err != nil || len(file.Problems) > 0 {
		m.unusable = fmt.Errorf("the plimsoll ConfigMap in %s has errors; fix what plimsoll lint lists first, or if it relies on the cluster's layer, pass --cluster-policy", m.existing.file)
	}
	for _, pair := range m.existing.node.Get("data").Fields() {
		m.put(pair.Key, pair.Value.String(), root.child(pair).place())
	}
	return m
}

func (m *configMap) put(name, entry, from string) {
	m.from[name] = from
	m.entries[name], m.size = entry, m.size+len(name)+len(entry)
	with(m.data, name, text(entry))
}

// add takes a conversion's work if the policy parser accepts it, and else fails the conversion.
func (o *output) add(c *conversion) {
	if c.has(Error) {
		return
	}
	m := o.configMap(c)
	defaults, cluster := m.entries[policy.DefaultsKey], c.options.Defaults.Cluster()
	if defaults+cluster.Text != "" && c.entry.Strategy == "" {
		c.entry.Strategy = policy.Canary
	}
	written := encode(c.entry)
	own := types.NamespacedName{Namespace: c.source.namespace, Name: policy.ConfigMapName}
	resolved, err := c.options.Parser.Resolve(policy.Layers{
		Deployment: c.deployment, Cluster: cluster, Defaults: policy.Text{ConfigMap: own, Text: defaults}, Entry: policy.Text{ConfigMap: own, Text: written},
	})
	_, exists := m.entries[c.deployment]
	switch {
	case m.unusable != nil:
		c.root.remark(Error, "%v", m.unusable)
	case c.deployment == "":
		c.root.remark(Error, "has no name for its Deployment; set metadata.name, or the name in its workloadRef or targetRef")
	case len(validation.IsDNS1123Subdomain(c.deployment)) > 0 || c.deployment == policy.DefaultsKey:
		c.root.remark(Error, "%.60q cannot be the name of a managed Deployment; give it another", c.deployment)
	case exists:
		c.root.remark(Error, "the ConfigMap already has an entry for %s, from %s, which is kept; remove one of the two from the input", c.deployment, m.from[c.deployment])
	case err != nil:
		first := problemsOf(err)[0]
		c.root.remark(Error, "the policy would be refused: %s", first.Detail())
	case m.size+len(c.deployment)+len(written) > policy.MaxConfigMapBytes:
		c.root.remark(Error, "the namespace's ConfigMap would pass Kubernetes' limit of 1 MiB; import fewer workloads, and move what they share to defaults")
	}
	if c.has(Error) {
		return
	}
	for _, warning := range resolved.Warnings {
		c.root.remark(ToDo, "plimsoll lint warns: %s", warning.Detail())
	}
	if defaults != "" {
		c.root.remark(Changed, "the ConfigMap's defaults apply to every field that this entry leaves out")
	}
	if cluster.Text != "" {
		c.root.remark(Changed, "the cluster's defaults apply to every field that no other layer sets")
	}
	if other := o.all.labelledEntry(c.source.namespace, c.deployment); other != nil {
		c.root.remark(ToDo, "this entry wins over the one in the labelled %s (%s); remove one of the two", other, other.place())
	}
	m.put(c.deployment, written, c.source.place())
	o.all.countOutput(written)
	m.changed, c.written = true, written
	o.manifests = append(o.manifests, c.manifests...)
}

func problemsOf(err error) policy.Problems {
	problems, _ := errors.AsType[policy.Problems](err)
	return problems
}

// text returns the manifests. The notes come first, as comments, so that they are saved with them.
func (o *output) text(workloads []Workload, only Part) string {
	var documents []string
	if only != Policies {
		documents = o.manifests
	}
	for _, namespace := range o.namespaces {
		m := o.configMaps[namespace]
		if !m.changed || only == Workloads {
			continue
		}
		document := encode(with(manifest("v1", "ConfigMap", m.metadata), "data", m.data))
		if m.existing == nil {
			document = "# This replaces any plimsoll ConfigMap that the namespace has. To keep its entries, import it too.\n" + document
		}
		documents = append(documents, document)
	}
	if len(documents) == 0 {
		return ""
	}
	var head strings.Builder
	for _, w := range workloads {
		fmt.Fprintf(&head, "# %s\n", w.Title())
		for _, n := range w.Notes {
			fmt.Fprintf(&head, "#   %s: %s\n", n.Kind, n.Detail())
		}
	}
	return head.String() + strings.Join(documents, "---\n")
}
