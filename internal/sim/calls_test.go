package sim

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// After the pin, stable gives up its traffic in four moves, and each leaves a drain that ends at its own time.
func TestOnlyTheLastDrainToEndCostsAWrite(t *testing.T) {
	s, err := story.Parse("policy mesh: smi\npolicy steps: [{setWeight: 20}, {setWeight: 40}, {setWeight: 60}, {setWeight: 80}]\n" +
		"start 2s\napply v2\nuntil-phase Progressing\nuntil-phase Healthy")
	require.NoError(t, err)
	w, err := play(s, nil)
	require.NoError(t, err)
	require.Len(t, w.shift.status.Revisions[1].Backend.Draining, 4)

	w.do(story.Action{Verb: story.Wait, Span: time.Second})
	before := w.controller.writes
	w.do(story.Action{Verb: story.Wait, Span: 28 * time.Second})
	require.Equal(t, before, w.controller.writes)

	w.do(story.Action{Verb: story.Wait, Span: 2 * time.Second})
	require.Greater(t, w.controller.writes, before)
}
