package policy

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/form"
)

const (
	// Label, set to "true", marks a ConfigMap of any name whose keys are entries.
	Label = "plimsoll.dev/policy"
	// UseAnnotation on a Deployment stands for an entry that only picks a profile.
	UseAnnotation = "plimsoll.dev/use"

	// ClusterKey and AnnotationKey are the Key of a Problem in those layers. Neither can be a ConfigMap's key.
	ClusterKey    = "cluster defaults"
	AnnotationKey = "annotation " + UseAnnotation
)

// Text is the value of one key of a ConfigMap. The zero value is none.
type Text struct {
	ConfigMap types.NamespacedName
	Text      string
	// Binary means that the key is under binaryData, where kubectl and kustomize put a file that is not UTF-8.
	Binary bool
}

// Given reports whether the key exists.
func (t Text) Given() bool { return t.ConfigMap.Name != "" }

// Layers is all that is written about one Deployment's policy.
type Layers struct {
	Deployment string
	// Cluster is the cluster's DefaultsKey. Defaults and Entry are keys of the namespace's ConfigMapName.
	Cluster, Defaults, Entry Text
	// Labelled are its entries in labelled ConfigMaps, by the ConfigMap's name.
	Labelled []Text
	// Use is its UseAnnotation, or nil.
	Use *string

	// ConfigMapMissing means that the namespace has no ConfigMapName.
	ConfigMapMissing bool
	// ClusterUnknown and LabelledUnknown say why those could not be read.
	ClusterUnknown, LabelledUnknown string
	// NoService means that no Service leads to its pods, and none is known to have done so.
	NoService bool
}

// LayersOf picks a Deployment's layers from the cluster's ConfigMap, which may be nil, and from those of its namespace.
func LayersOf(deployment string, annotations map[string]string, cluster *corev1.ConfigMap, configMaps []corev1.ConfigMap) Layers {
	l := Layers{Deployment: deployment, ConfigMapMissing: true}
	if use, annotated := annotations[UseAnnotation]; annotated {
		l.Use = &use
	}
	if cluster != nil {
		l.Cluster, l.ClusterUnknown = Text{ConfigMap: nameOf(cluster), Text: cluster.Data[DefaultsKey]}, misplacedKey(cluster)
	}
	for i := range configMaps {
		configMap := &configMaps[i]
		var entry Text
		if deployment != DefaultsKey {
			entry = textOf(configMap, deployment)
		}
		switch {
		case configMap.Name == ConfigMapName:
			l.Entry, l.ConfigMapMissing = entry, false
			// The cluster's ConfigMap may be its own namespace's too.
			if nameOf(configMap) != l.Cluster.ConfigMap {
				l.Defaults = textOf(configMap, DefaultsKey)
			}
		case configMap.Labels[Label] == "true" && entry.Given():
			l.Labelled = append(l.Labelled, entry)
		}
	}
	slices.SortFunc(l.Labelled, func(a, b Text) int { return cmp.Compare(a.ConfigMap.Name, b.ConfigMap.Name) })
	return l
}

func nameOf(configMap *corev1.ConfigMap) types.NamespacedName {
	return types.NamespacedName{Namespace: configMap.Namespace, Name: configMap.Name}
}

func textOf(configMap *corev1.ConfigMap, key string) Text {
	text, found := configMap.Data[key]
	if _, binary := configMap.BinaryData[key]; found || binary {
		return Text{nameOf(configMap), text, binary}
	}
	return Text{}
}

// Keys returns a ConfigMap's keys, with those under binaryData.
func Keys(configMap *corev1.ConfigMap) []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(configMap.Data)), maps.Keys(configMap.BinaryData))
}

// ChangedKeys returns the keys that read differently in two versions of a ConfigMap.
func ChangedKeys(before, after *corev1.ConfigMap) []string {
	keys := slices.Concat(Keys(before), Keys(after))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return textOf(before, key) == textOf(after, key) })
}

// misplacedKey finds what was meant for the cluster's layer but is not in it. Passing over it could drop a required check.
func misplacedKey(cluster *corev1.ConfigMap) string {
	_, hasDefaults := cluster.Data[DefaultsKey]
	subject := "the cluster's ConfigMap " + nameOf(cluster).String()
	if len(cluster.BinaryData) > 0 {
		return subject + " has binaryData, which is never read; save the text as UTF-8"
	}
	for _, key := range slices.Sorted(maps.Keys(cluster.Data)) {
		meantForLayer := key == requiredField || key == profilesField || form.Closest(key, []string{DefaultsKey}) != ""
		if key != DefaultsKey && (meantForLayer || !hasDefaults && cluster.Name != ConfigMapName) {
			return subject + " has the key " + key + ", which is not read; put its fields in the text of the key " + DefaultsKey
		}
	}
	return ""
}

// Listed reports whether the Deployment has an entry of any kind.
func (l Layers) Listed() bool { return l.Entry.Given() || len(l.Labelled) > 0 || l.Use != nil }

// Unknown is the error for a layer that could not be read. Nothing follows from the others.
type Unknown string

func (u Unknown) Error() string { return string(u) }

// Unknown says why the policy, or whether there is one, cannot be told. It is empty if it can.
func (l Layers) Unknown() Unknown {
	switch {
	case l.LabelledUnknown != "" && !l.Entry.Given():
		return Unknown(l.LabelledUnknown)
	case l.Listed():
		return Unknown(cmp.Or(l.ClusterUnknown, l.Defaults.unread(DefaultsKey), l.ownEntry().unread(l.Deployment)))
	}
	return ""
}

func (t Text) unread(key string) string {
	if !t.Binary {
		return ""
	}
	return "the key " + key + " of the ConfigMap " + t.ConfigMap.Name + " is under binaryData, which is never read; save the text as UTF-8"
}

// Places says which layers a policy was made from. The zero value is the namespace's ConfigMapName alone.
type Places struct {
	// Cluster is the cluster's ConfigMap, as NAMESPACE/NAME.
	Cluster string `json:"cluster,omitempty"`
	// Labelled names the labelled ConfigMap that has the entry.
	Labelled   string `json:"labelled,omitempty"`
	Annotation bool   `json:"annotation,omitempty"`
	// NoConfigMap means that nothing came from the namespace's ConfigMapName.
	NoConfigMap bool `json:"noConfigMap,omitempty"`
}

func (l Layers) places() Places {
	places := Places{NoConfigMap: !l.Entry.Given() && !l.Defaults.Given()}
	if l.Cluster.Given() {
		places.Cluster = l.Cluster.ConfigMap.String()
	}
	switch {
	case l.Entry.Given():
	case len(l.Labelled) > 0:
		places.Labelled = l.Labelled[0].ConfigMap.Name
	default:
		places.Annotation = l.Use != nil
	}
	return places
}

// ownEntry returns the entry that wins over the annotation, if any does.
func (l Layers) ownEntry() Text {
	if l.Entry.Given() || len(l.Labelled) == 0 {
		return l.Entry
	}
	return l.Labelled[0]
}
