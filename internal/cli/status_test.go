package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

func TestStatusLayout(t *testing.T) {
	var plainText, coloured strings.Builder
	printStatus(&printer{raw: &plainText}, atGate(), noon)
	assert.Equal(t, `Name:      shop/web
Phase:     Paused
Replicas:  10
Step:      2/5
Weight:    set 10%, actual 10%
Waiting:   step 2/5 waits (for 60m)

REVISION  HASH  ROLE    PODS   WEIGHT  IMAGES
2         v2    stable  10/10  90%     web:v2
3         v3    canary  1/1    10%     web:v3

STEP  STATE  ACTION
1     done   setWeight 10%
2     now    pause until promoted
3            pause until promoted
4            analysis errors
5            setWeight 100%
`, plainText.String())

	printStatus(&printer{raw: &coloured, colour: true}, atGate(), noon)
	assert.Contains(t, coloured.String(), "\x1b[33mPaused")
	assert.Equal(t, plainText.String(), styleSequence.ReplaceAllString(coloured.String(), ""), "colour must not move a column")
}

func TestClusterTextStaysText(t *testing.T) {
	const message = "a\x1b[2J\u009b31m\r\nb\u202e\x7f"
	v := atGate(func(s *fixture) { s.Status().Wait.Message = message })
	for _, f := range []format{formatText, formatJSON, formatYAML} {
		var out strings.Builder
		p := &printer{raw: &out}
		require.NoError(t, p.emit(f, v.Shift, func() {
			printStatus(p, v, noon)
			printWhy(p, v.Explain(noon))
		}))
		assert.False(t, strings.ContainsAny(out.String(), "\x1b\u009b\r\x7f"), "%s: %q", f, out.String())
		if f == formatText {
			assert.NotContains(t, out.String(), "\u202e")
		}
		if f == formatJSON {
			var decoded v1alpha1.Shift
			require.NoError(t, json.Unmarshal([]byte(out.String()), &decoded))
			assert.Equal(t, message, decoded.Status.Wait.Message)
		}
	}
}

func TestStatusGivesTheEvidenceAndSaysWhatIsUnjudged(t *testing.T) {
	var out strings.Builder
	v := atGate(func(s *fixture) {
		last := &v1alpha1.Sample{Result: v1alpha1.SampleUndecided, Message: "canary 100% of 30 requests, stable 99.7%"}
		s.Rollout().Checks = []v1alpha1.CheckRun{{Name: "errors", Step: v1alpha1.BackgroundStep, Verdict: v1alpha1.VerdictUnjudged, Last: last}}
	})
	printStatus(&printer{raw: &out}, v, noon)
	assert.Regexp(t, `Warning: .* is unjudged by check "errors"`, out.String())
	assert.Regexp(t, `errors +background +Unjudged +0 +0 +Undecided: canary 100% of 30 requests, stable 99.7%`, out.String())
}
