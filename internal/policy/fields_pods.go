package policy

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// defaultRestartKeys are written by `kubectl rollout restart`, and by Reloader's annotations strategy.
var defaultRestartKeys = []string{"kubectl.kubernetes.io/restartedAt", "reloader.stakater.com/last-reloaded-from"}

// RestartKeys returns the template's annotations whose change restarts the pods, and starts no rollout. p may be nil.
func (p *Policy) RestartKeys() []string {
	if p == nil || p.RestartAnnotations == nil {
		return defaultRestartKeys
	}
	return *p.RestartAnnotations
}

var restartAnnotations = form.Optional(form.Convert(form.Set(metadataKey, form.MaxListed), func(_ form.Value, keys []string) []string {
	// Never nil, which would be stored as null and read back as the default.
	return append([]string{}, keys...)
}))

var metadataKey = form.Checked(
	form.Scalar(&form.Shape{Label: "key", Types: []string{"string"}}, "a key such as role or example.com/role, with at most 63 letters, digits, -, _ and . after any prefix",
		func(text string) (string, bool) { return text, len(validation.IsQualifiedName(text)) == 0 }),
	func(v form.Value, key string) {
		if strings.HasPrefix(key, "plimsoll.dev/") || key == appsv1.DefaultDeploymentUniqueLabelKey {
			v.Fail("cannot be %s, by which Plimsoll keeps track of the pods; choose another key", key)
		}
	})

var labelValue = form.Scalar(&form.Shape{Label: "text", Types: form.Text.Shape.Types}, "a label's value: at most 63 letters, digits, -, _ and ., with a letter or digit at each end",
	func(text string) (string, bool) { return text, len(validation.IsValidLabelValue(text)) == 0 })

var annotationValue = form.Form[string]{Shape: form.Text.Shape, Read: func(v form.Value) string {
	if v.Kind == yamltree.Scalar && v.Text == "" {
		return ""
	}
	return form.Text.Read(v)
}}

var podMetadata = form.Object("pod metadata", "What a revision's pods carry [while it has a role](pods.md#labels-for-the-canary-and-for-stable).", form.Table[podmeta.Metadata]{
	form.Define("labels", keyed(labelValue), func(m *podmeta.Metadata) *map[string]string { return &m.Labels },
		"Labels, but none that the Deployment or its Service selects by.").Unset("none"),
	form.Define("annotations", keyed(annotationValue), func(m *podmeta.Metadata) *map[string]string { return &m.Annotations },
		"Annotations, but none of `restartAnnotations`.").Unset("none"),
})

func keyed(value form.Form[string]) form.Form[map[string]string] {
	return form.Convert(form.Dictionary(metadataKey, value, form.MaxListed), func(_ form.Value, members []form.Named[string]) map[string]string {
		if len(members) == 0 {
			return nil
		}
		values := map[string]string{}
		for _, member := range members {
			values[member.Name] = member.Value
		}
		return values
	})
}

func (d *draft) checkPodMetadata() {
	check := func(field string, m podmeta.Metadata) {
		if i := slices.IndexFunc(d.RestartKeys(), func(key string) bool { _, set := m.Annotations[key]; return set }); i >= 0 {
			d.written[field].Fail("sets %s, which is one of restartAnnotations and belongs to the pod template; remove it from one of the two", d.RestartKeys()[i])
		}
	}
	check("canaryMetadata", d.CanaryMetadata)
	check("stableMetadata", d.StableMetadata)
}
