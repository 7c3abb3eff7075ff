package policy

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// Layer is a kind of place where a field can be written.
type Layer string

// The layers.
const (
	ClusterDefaults   Layer = "cluster defaults"
	NamespaceDefaults Layer = "namespace defaults"
	Profile           Layer = "profile"
	OwnEntry          Layer = "entry"
	Annotation        Layer = "annotation"
	Required          Layer = "required by the cluster"
)

// Field is one part of a policy, as the layer that won wrote it.
type Field struct {
	// Path is a top-level field's name, or one of checks.NAME, checks.NAME.args.ARG, required.checks.NAME and required.notifications.
	Path string
	// Value is of kind Null if the layer undoes those beneath it.
	Value *yamltree.Node
	From  Origin
}

// Origin is where a field is written.
type Origin struct {
	Layer Layer
	// ConfigMap is empty for the annotation.
	ConfigMap types.NamespacedName
	Profile   string
	// Line counts from the start of the key's text.
	Line int
}

func (o Origin) String() string {
	switch o.Layer {
	case Annotation:
		return AnnotationKey
	case Profile:
		return fmt.Sprintf("profile %s (%s)", o.Profile, strings.TrimPrefix(o.ConfigMap.String(), "/"))
	default:
		return fmt.Sprintf("%s (%s)", o.Layer, strings.TrimPrefix(o.ConfigMap.String(), "/"))
	}
}

// profileOf returns the path of v under profiles, or "" if it is in none.
func profileOf(v form.Value) string {
	if path, found := strings.CutPrefix(v.At.Path, profilesField+"."); found {
		return path
	}
	return ""
}

func (d *draft) originOf(v form.Value, l Layers) Origin {
	origin := Origin{Layer: OwnEntry, ConfigMap: l.ownEntry().ConfigMap, Line: v.At.Line}
	switch v.At.Key {
	case AnnotationKey:
		return Origin{Layer: Annotation}
	case ClusterKey:
		origin.Layer, origin.ConfigMap = ClusterDefaults, l.Cluster.ConfigMap
	case DefaultsKey:
		origin.Layer, origin.ConfigMap = NamespaceDefaults, l.Defaults.ConfigMap
	}
	if profileOf(v) != "" {
		origin.Layer, origin.Profile = Profile, d.use
	}
	return origin
}

func (d *draft) origins(l Layers) (fields []Field) {
	add := func(path string, v form.Value) { fields = append(fields, Field{path, v.Node, d.originOf(v, l)}) }
	for _, f := range d.report.parser.fields {
		switch v := d.layers.field(f.Name); {
		case !v.Given() || f.Name == profilesField || f.Name == requiredField:
		case f.Name == "checks" && !v.IsReset():
			for _, c := range d.checks {
				if check := d.Check(c.Name); check == nil || check.Required {
					continue
				}
				add("checks."+c.Name, c.Value.at)
				for _, arg := range c.Value.args {
					add("checks."+c.Name+".args."+arg.Name, arg.Value)
				}
			}
		case v.IsReset() || d.written[f.Name].Given():
			add(f.Name, v)
		}
	}
	first, cluster := len(fields), d.cluster.layer(d.report)
	required := cluster.Field(requiredField)
	for _, name := range d.RequiredChecks() {
		implied := form.Value{Node: &yamltree.Node{Kind: yamltree.Map}, At: required.At}
		add("required.checks."+name, cluster.Field("checks").Field(name).Or(implied))
	}
	if v := required.Field("notifications"); v.Given() {
		add("required.notifications", v)
	}
	for i := first; i < len(fields); i++ {
		fields[i].From.Layer = Required
	}
	return fields
}
