package sim

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

func playText(t *testing.T, text string) *world {
	t.Helper()
	s, err := story.Parse(text)
	require.NoError(t, err)
	w, err := play(s, nil)
	require.NoError(t, err)
	return w
}

const twoWeights = "policy mesh: smi\npolicy steps: [{setWeight: 25}, {setWeight: 50}]\n"

func TestARecordCostsOneWrite(t *testing.T) {
	const rollout = "apply v2\nuntil-phase Progressing\nuntil-rest\nwait 1m"
	// Refused writes are not counted, and with nothing stored there is nothing to drop from the status.
	with, without := playText(t, twoWeights+rollout), playText(t, twoWeights+"refuse records 1h\n"+rollout)
	assert.Equal(t, without.controller.writes+1, with.controller.writes)
	assert.Equal(t, &v1alpha1.Recording{Unlisted: 1}, with.shift.status.Recording)
	text, err := json.Marshal(with.records[0].record)
	require.NoError(t, err)
	t.Log(len(text), "bytes")
	assert.Less(t, len(text), 5000)

	// With no route to unpin afterwards, dropping it from the status may take a write of its own.
	const noMesh = "policy steps: [{setWeight: 50}]\n"
	assert.LessOrEqual(t, playText(t, noMesh+rollout).controller.writes, playText(t, noMesh+"refuse records 1h\n"+rollout).controller.writes+2)
}

func TestTenRolloutsADayAreKeptForTwoWeeks(t *testing.T) {
	var text strings.Builder
	for i := range 170 {
		fmt.Fprintf(&text, "apply v%d\nwait 144m\n", i+2)
	}
	w := playText(t, twoWeights+text.String()+"finish")
	assert.Nil(t, w.kube.setOf("v50"), "its ReplicaSet is pruned")
	records := w.readRecords()
	assert.InDelta(t, 145, len(records), 5)
	assert.EqualValues(t, 170, records[len(records)-1].Attempt.Attempt)
}

// The controller dies before or after each write in turn. The checker compares the record with every status.
func TestTheRecordSurvivesADeathAtAnyWrite(t *testing.T) {
	const rest = "apply v2\nuntil-waiting Promotion\napply v3\nuntil-waiting Promotion\nabort\nuntil-phase Aborted\nuntil-rest\nretry\nuntil-waiting Promotion\nfinish"
	const policy = "replicas 2\npolicy mesh: smi\npolicy steps: [{setWeight: 50}, {pause: {}}]\n"
	for nth := range playText(t, policy+rest).controller.writes {
		for _, when := range []string{"before", "after"} {
			var got []string
			for _, r := range playText(t, fmt.Sprintf("%skill %d %s 5s\n%s", policy, nth+1, when, rest)).readRecords() {
				got = append(got, fmt.Sprint(r.Attempt.Attempt, " ", r.Revision, " ", r.Outcome, " ", r.Actions))
			}
			require.Equal(t, []string{
				"1 v2 Superseded []", "2 v3 Aborted [abort by somebody (no name given)]",
				"3 v3 Promoted [retry by somebody (no name given) promote (step 2) by somebody (no name given)]",
			}, got, "killed %s write %d", when, nth+1)
		}
	}
}
