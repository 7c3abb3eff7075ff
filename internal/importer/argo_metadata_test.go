package importer

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
)

func TestPodMetadataIsCarriedOver(t *testing.T) {
	const newer, older = `{labels: {role: new, canary: "true", none: "", nil: "null"}, annotations: {example.com/note: " a: b\nc"}}`, `{labels: {role: "010"}}`
	const gate = "{templates: [{templateName: t}]}"
	for _, strategy := range []string{
		"canary: {canaryMetadata: " + newer + ", stableMetadata: " + older + ", steps: [{setWeight: 10}, {analysis: " + gate + "}]}",
		"blueGreen: {activeService: web, previewMetadata: " + newer + ", activeMetadata: " + older + ", prePromotionAnalysis: " + gate + "}",
	} {
		w := mustConvert(t, rolloutWith(strategy)+templateWith(fmt.Sprintf(promises, `sum(q{role="new"})`))).Workloads[0]
		p := parsedPolicy(t, w)
		assert.Equal(t, podmeta.Metadata{
			Labels:      map[string]string{"role": "new", "canary": "true", "none": "", "nil": "null"},
			Annotations: map[string]string{"example.com/note": " a: b\nc"},
		}, p.CanaryMetadata)
		assert.Equal(t, podmeta.Metadata{Labels: map[string]string{"role": "010"}}, p.StableMetadata)
		for _, note := range w.Notes {
			assert.NotContains(t, []NoteKind{Held, Dropped}, note.Kind, note.Message)
		}
	}
}
