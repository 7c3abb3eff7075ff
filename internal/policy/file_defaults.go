package policy

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// ClusterLabel is on the chart's ConfigMap for the cluster's layer, so that it is known among other manifests.
// The controller goes by its flag alone.
const ClusterLabel = "plimsoll.dev/cluster-policy"

// Defaults is the layers that are kept in files of their own. The zero value is none.
type Defaults struct{ cluster, namespace *configMap }

// Cluster returns the cluster's layer.
func (d Defaults) Cluster() Text { return LayersOf("", nil, d.cluster.asCluster(), nil).Cluster }

// ReadDefaults reads a bare policy that others inherit from. Its error is a Problems.
func (p *Parser) ReadDefaults(name string, r io.Reader) (Defaults, error) {
	f := &File{Name: name, parser: p}
	text, err := yamltree.ReadText(r)
	if err != nil {
		f.refuse(textProblem(DefaultsKey, err))
		return Defaults{}, f.Problems
	}
	defaults := f.bareDefaults(text)
	if defaults.checkDefaults(DefaultsKey); defaults.fault != nil {
		return Defaults{}, f.Problems
	}
	return Defaults{namespace: defaults}, nil
}

// ReadCluster adds the cluster's layer to d. The file holds its ConfigMap, alone
// or among other manifests, or the text of its DefaultsKey. The error is a Problems.
func (p *Parser) ReadCluster(name string, r io.Reader, d Defaults) (Defaults, error) {
	f := &File{Name: name, parser: p}
	if d.cluster = f.findCluster(r); d.cluster != nil {
		d.cluster.checkDefaults(ClusterKey)
	}
	if len(f.Problems) > 0 {
		return Defaults{}, f.Problems
	}
	return d, nil
}

func (f *File) findCluster(r io.Reader) *configMap {
	text, err := yamltree.ReadText(r)
	var objects []*yamltree.Node
	if err == nil {
		_, objects, err = readObjects(strings.NewReader(text))
	}
	switch {
	case err != nil:
		f.refuse(textProblem("", err))
		return nil
	case len(objects) == 0:
		// A failed kubectl get leaves such a file, and every required check would go unseen.
		f.refuse(Problem{Message: "is empty; give the cluster's ConfigMap, or write {} for a layer that sets nothing"})
		return nil
	case !slices.ContainsFunc(objects, func(object *yamltree.Node) bool { return object.Get("kind") != nil }):
		return f.bareDefaults(text)
	}
	configMaps := slices.DeleteFunc(objects, func(object *yamltree.Node) bool { return object.Get("kind").String() != "ConfigMap" })
	if slices.ContainsFunc(configMaps, isClusters) {
		configMaps = slices.DeleteFunc(configMaps, func(object *yamltree.Node) bool { return !isClusters(object) })
	}
	switch len(configMaps) {
	case 0:
		f.refuse(Problem{Message: "holds no ConfigMap; give the one that the controller's --cluster-policy names"})
	case 1:
		return f.readConfigMap(configMaps[0])
	default:
		f.refuse(Problem{Line: configMaps[1].Line, Message: "holds several ConfigMaps; give only the one that the controller's --cluster-policy names"})
	}
	return nil
}

func isClusters(object *yamltree.Node) bool {
	return object.Get("metadata", "labels", ClusterLabel).String() == "true"
}

// asCluster returns the ConfigMap for LayersOf, or nil if m is.
func (m *configMap) asCluster() *corev1.ConfigMap {
	if m == nil {
		return nil
	}
	object := m.object(m.keys...)
	if object.Namespace == "" && object.Name == ConfigMapName {
		// It must not pass for the namespace's own.
		object.Name = "cluster-policy"
	}
	return &object
}

func (m *configMap) clusterFaults() Problems {
	err := m.file.parser.ClusterOf(LayersOf("", nil, m.asCluster(), nil)).fault()
	if problems, ok := errors.AsType[Problems](err); ok || err == nil {
		return slices.Clone(problems)
	}
	return Problems{{Message: Printable(err.Error())}}
}

func (d Defaults) layers() []*configMap {
	return slices.DeleteFunc([]*configMap{d.cluster, d.namespace}, func(m *configMap) bool { return m == nil })
}

func (d Defaults) cost() (cost int) {
	for _, m := range d.layers() {
		cost += m.cost
	}
	return cost
}

func (d Defaults) fault() (first *Problem) {
	for _, m := range d.layers() {
		first = cmp.Or(first, m.fault)
	}
	return first
}

// unlessFaulty calls resolve if nothing is wrong so far. Faulty defaults stop every entry, but its own faults are still worth listing.
func (d Defaults) unlessFaulty(r *report, entry form.Value, resolve func() error) error {
	if !r.failed() && d.fault() == nil {
		return resolve()
	}
	if !r.failed() {
		r.checkAlone(entry)
	}
	if !r.failed() {
		return nil
	}
	return Problems(inOrder(r.problems))
}

// add gives f an entry that inherits from d.
func (d Defaults) add(f *File, e Entry, err error, placeOwn func(Problem) Problem) {
	f.add(e, err, func(p Problem) Problem {
		if d.cluster == nil && p.Field == useField && strings.Contains(p.Message, "there is no profile") {
			p.Message += " (if it is the cluster's, pass --cluster-policy)"
		}
		from := map[string]*configMap{ClusterKey: d.cluster, DefaultsKey: d.namespace}[p.Key]
		if from == nil {
			return placeOwn(p)
		}
		p.For = cmp.Or(e.Name, f.Name)
		return from.place(p, DefaultsKey)
	})
	if fault := d.fault(); fault != nil {
		// It is the entry's too, but the file that has it has listed it already.
		added := &f.Entries[len(f.Entries)-1]
		added.Problems = slices.Insert(added.Problems, 0, *fault)
	}
}
