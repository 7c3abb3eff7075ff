package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
)

func TestRestartAnnotationsReplaceTheDefault(t *testing.T) {
	for entry, keys := range map[string][]string{
		"":                                    {"kubectl.kubernetes.io/restartedAt", "reloader.stakater.com/last-reloaded-from"},
		"restartAnnotations: checksum/config": {"checksum/config"},
		"restartAnnotations: []":              {},
	} {
		p := mustParse(t, "", entry)
		assert.Equal(t, keys, p.RestartKeys(), entry)
		requireRoundTrip(t, p)
	}
}

func TestPodMetadataIsReadAsText(t *testing.T) {
	p := mustParse(t, "", "canaryMetadata: {labels: {canary: true, tier: 2, bare: ''}, annotations: {example.com/note: '', b: two words}}\nstableMetadata: {labels: {}}")
	assert.Equal(t, podmeta.Metadata{
		Labels:      map[string]string{"canary": "true", "tier": "2", "bare": ""},
		Annotations: map[string]string{"example.com/note": "", "b": "two words"},
	}, p.CanaryMetadata)
	assert.Zero(t, p.StableMetadata)
	requireRoundTrip(t, p)
}

func TestPodMetadataThatCannotWorkIsRefused(t *testing.T) {
	for entry, problem := range map[string]string{
		"canaryMetadata: {labels: {pod-template-hash: a}}":                      "by which Plimsoll keeps track of the pods",
		"stableMetadata: {annotations: {plimsoll.dev/state: a}}":                "by which Plimsoll keeps track of the pods",
		"canaryMetadata: {labels: {role: two words}}":                           "write a label's value",
		"canaryMetadata: {labels: {a/b/c: x}}":                                  "write a key such as role",
		"canaryMetadata: {role: canary}":                                        "unknown field",
		"stableMetadata: {annotations: {kubectl.kubernetes.io/restartedAt: a}}": "is one of restartAnnotations",
		"restartAnnotations: [reloader.stakater.com/*]":                         "write a key such as role",
	} {
		_, _, err := pluginstest.Parser.Parse("web", "", entry)
		assert.ErrorContains(t, err, problem, entry)
	}
}
