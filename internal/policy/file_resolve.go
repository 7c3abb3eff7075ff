package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// ResolveFiles fills in the entries of scanned files, whose layers apply to each other.
// namespace is for the manifests that name none, and may be empty.
func (p *Parser) ResolveFiles(files []*File, d Defaults, namespace string) {
	assignNamespace(files, namespace)
	refuseDuplicates(files, d.cluster)
	for _, f := range files {
		for _, m := range f.held.clusters {
			m.checkDefaults(ClusterKey)
			d.cluster = m
		}
	}
	namespaces := groupByNamespace(files, d)
	for _, f := range files {
		if f.held.bare != nil {
			f.resolveBare(d)
		}
		for _, m := range f.held.configMaps {
			for _, key := range m.keys {
				namespaces[m.namespace].resolveKey(m, key)
			}
		}
		for _, deployment := range f.held.deployments {
			namespaces[deployment.namespace].resolveAnnotation(deployment)
		}
	}
	for _, f := range files {
		switch {
		case f.cost > MaxFileCost:
			f.refuse(tooManyPolicies())
		case !f.Refused && !f.held.used:
			f.refuse(Problem{Message: Printable(fmt.Sprintf("has no ConfigMap named %s or labelled %s, and no Deployment with the annotation %s; it holds %.200s",
				ConfigMapName, Label, UseAnnotation, strings.Join(f.held.others, ", ")))})
		}
	}
}

// assignNamespace puts the manifests that name none, as helm template prints them, in a namespace.
// With none given, they join the only ConfigMapName of the files, unless they have their own.
func assignNamespace(files []*File, namespace string) {
	var all []*manifest
	own := map[string]*configMap{}
	var stray *manifest
	for _, f := range files {
		for _, m := range f.held.configMaps {
			if all = append(all, &m.manifest); m.name == ConfigMapName {
				own[m.namespace] = m
			} else if m.namespace == "" {
				stray = &m.manifest
			}
		}
		for _, d := range f.held.deployments {
			if all = append(all, &d.manifest); d.namespace == "" && d.use != nil {
				stray = &d.manifest
			}
		}
		for _, s := range f.held.services {
			all = append(all, &s.manifest)
		}
	}
	switch names := slices.Sorted(maps.Keys(own)); {
	case namespace != "" || own[""] != nil:
	case len(names) == 1:
		namespace = names[0]
	case len(names) > 1 && stray != nil:
		stray.file.warn(stray.line, "%s names no namespace, so it gets the defaults of none of %.100s; choose one with -n", stray.name, strings.Join(names, ", "))
	}
	for _, m := range all {
		m.namespace = cmp.Or(m.namespace, namespace)
	}
}

// namespaceFiles is what the files hold of one namespace.
type namespaceFiles struct {
	// own is the ConfigMapName. Either may be nil.
	cluster, own *configMap
	// labelled has the ConfigMaps by the names of their entries.
	labelled    map[string][]*configMap
	deployments map[string]*deployment
	services    []*service
}

func groupByNamespace(files []*File, d Defaults) map[string]*namespaceFiles {
	all := map[string]*namespaceFiles{}
	in := func(namespace string) *namespaceFiles {
		if all[namespace] == nil {
			all[namespace] = &namespaceFiles{cluster: d.cluster, own: d.namespace, labelled: map[string][]*configMap{}, deployments: map[string]*deployment{}}
		}
		return all[namespace]
	}
	for _, f := range files {
		for _, m := range f.held.configMaps {
			n := in(m.namespace)
			if m.name == ConfigMapName {
				m.checkDefaults(DefaultsKey)
				n.own = m
				continue
			}
			for _, key := range m.keys {
				n.labelled[key] = append(n.labelled[key], m)
			}
		}
		for _, deployment := range f.held.deployments {
			if n := in(deployment.namespace); n.deployments[deployment.name] == nil || deployment.use != nil {
				n.deployments[deployment.name] = deployment
			}
		}
		for _, s := range f.held.services {
			n := in(s.namespace)
			n.services = append(n.services, s)
		}
	}
	return all
}

// holder returns the ConfigMap whose entry for a Deployment is read, or nil.
func (n *namespaceFiles) holder(name string) *configMap {
	switch {
	case name == DefaultsKey:
	case n.own != nil && n.own.pairs[name].Value != nil:
		return n.own
	case len(n.labelled[name]) > 0:
		return n.labelled[name][0]
	}
	return nil
}

func (n *namespaceFiles) resolveKey(m *configMap, name string) {
	f, pair := m.file, m.pairs[name]
	switch {
	case f.cost > MaxFileCost || name == DefaultsKey && m == n.own:
	case name == DefaultsKey:
		f.warn(pair.Line, "%s is not read in a labelled ConfigMap; move it to the ConfigMap %s, or into each entry", DefaultsKey, ConfigMapName)
	case n.holder(name) == m:
		if m != n.own && len(f.held.deployments) > 0 && n.deployments[name] == nil {
			f.warn(pair.Line, "%.100s: the manifests have no Deployment of this name, so the entry may do nothing", name)
		}
		n.resolve(f, m.namespace, name, pair.Value, func(p Problem) Problem { return m.place(p, name) })
	case n.holder(name) == n.own:
		f.warn(pair.Line, "%.100s: is not read, because the key in the ConfigMap %s wins; keep one", name, ConfigMapName)
	}
}

func (n *namespaceFiles) resolveAnnotation(d *deployment) {
	f, holder := d.file, n.holder(d.name)
	f.held.used = f.held.used || holder != nil || d.use != nil
	switch {
	case d.use == nil || f.cost > MaxFileCost:
	case holder != nil:
		f.warn(d.use.Line, "the annotation %s is not read, because the entry in the ConfigMap %.100s wins; write use in that entry", UseAnnotation, holder.name)
	default:
		n.resolve(f, d.namespace, d.name, nil, func(p Problem) Problem {
			p.File, p.Line = f.Name, d.use.Line
			return p
		})
	}
}

// resolve adds a Deployment's entry to f. text is nil for an annotation, and placeOwn moves a problem of the entry itself.
func (n *namespaceFiles) resolve(f *File, namespace, name string, text *yamltree.Node, placeOwn func(Problem) Problem) {
	inherited := Defaults{n.cluster, n.own}
	r := &report{parser: f.parser, entry: name}
	root := r.parseData(name, text)
	if f.cost += inherited.cost() + root.Cost() + len(n.services) + len(n.labelled[name]); f.cost > MaxFileCost {
		return
	}
	if text != nil && !form.IsObjectName(name) {
		r.refuse(Problem{Key: name, Message: "cannot be a Deployment's name, which has only lower-case letters, digits, - and ."})
	}
	e := Entry{Namespace: namespace, Name: name}
	err := inherited.unlessFaulty(r, root, func() error {
		resolved, err := f.parser.Resolve(n.layersOf(name))
		e.Policy, e.Warnings = resolved.Policy, resolved.Warnings
		return err
	})
	if advice := adviseOnKey(name); advice != "" && text != nil {
		e.Warnings = append(e.Warnings, Warning{Key: name, Message: advice})
	}
	inherited.add(f, e, err, placeOwn)
}

func (n *namespaceFiles) layersOf(name string) Layers {
	var configMaps []corev1.ConfigMap
	if n.own != nil {
		configMaps = append(configMaps, n.own.object(DefaultsKey, name))
	}
	for _, m := range n.labelled[name] {
		configMaps = append(configMaps, m.object(name))
	}
	d, annotations := n.deployments[name], map[string]string{}
	if d != nil && d.use != nil {
		annotations[UseAnnotation] = d.use.String()
	}
	layers := LayersOf(name, annotations, n.cluster.asCluster(), configMaps)
	// With no pods' labels to go by, it is taken to have a Service.
	layers.NoService = d != nil && len(d.podLabels) > 0 && !n.isSelected(d)
	return layers
}

func (n *namespaceFiles) isSelected(d *deployment) (selected bool) {
	var pods appsv1.Deployment
	pods.Spec.Template.Labels = d.podLabels
	for _, s := range n.services {
		if kit.Selects(s.selector, &pods) {
			selected, s.file.held.used = true, true
		}
	}
	return selected
}

func (f *File) resolveBare(d Defaults) {
	r := &report{parser: f.parser}
	root := form.Value{Node: f.held.bare, At: form.Place{Line: f.held.bare.Line}, Report: r}
	if size := root.Size(); size > MaxBytes {
		root.Fail("holds %d bytes; the limit is %d", size, MaxBytes)
	}
	var e Entry
	err := d.unlessFaulty(r, root, func() error {
		var defaults string
		if d.namespace != nil {
			defaults = d.namespace.pairs[DefaultsKey].Value.Text
		}
		merged, err := r.merge(f.parser.ClusterOf(Layers{Cluster: d.Cluster()}), r.parse(DefaultsKey, defaults), root, false)
		if err == nil {
			e.Policy, e.Warnings = merged.finished(), inOrder(r.warnings)
		}
		return err
	})
	d.add(f, e, err, func(p Problem) Problem {
		p.File = f.Name
		return p
	})
}
