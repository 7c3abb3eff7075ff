package sim

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// A tool applies the route every minute and never stops. The rollout has the default delays and windows.
func TestARolloutEndsWhileDriftIsCorrected(t *testing.T) {
	const (
		counted  = "policy checks: {ok: {builtin: success-rate, flavor: istio}}\n"
		windowed = "policy checks: {ok: {query: up, min: 1, window: 2m}}\n"
		analysis = "policy steps: [{setWeight: 20}, {analysis: [ok]}, {setWeight: 50}, {pause: {duration: 2m}}]\n"
		aborts   = "policy progressDeadlineAbort: true\n"
	)
	for name, c := range map[string]struct {
		story string
		want  v1alpha1.Outcome
		says  string
	}{
		"counted requests add up":        {"policy mesh: gateway\n" + counted + analysis, v1alpha1.OutcomePromoted, ""},
		"stable shrinks":                 {"policy mesh: [alb, istio]\npolicy dynamicStableScale: true\n" + counted + analysis, v1alpha1.OutcomePromoted, ""},
		"blue-green":                     {"policy mesh: smi\npolicy strategy: blueGreen\npolicy scaleDownDelaySeconds: 20\n", v1alpha1.OutcomePromoted, ""},
		"a bad canary fails":             {"policy mesh: smi\n" + counted + analysis + "checks fail\n", v1alpha1.OutcomeAborted, "failed"},
		"pods that never start":          {"policy mesh: smi\n" + aborts + counted + analysis + "hold v2\n", v1alpha1.OutcomeAborted, "no progress"},
		"a window longer than the timer": {"policy mesh: smi\n" + aborts + windowed + analysis, v1alpha1.OutcomeAborted, "overwritten"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := story.Parse(c.story + "proxy-lag 30s\napply v2\n" + strings.Repeat("overwrite-route\nwait 1m\n", 30))
			require.NoError(t, err)
			var trace strings.Builder
			w, err := play(s, &trace)
			require.NoError(t, err, &trace)
			assert.Equal(t, c.want, w.shift.status.Rollout.Outcome, &trace)
			assert.Contains(t, w.shift.status.Rollout.Message, c.says)
			assert.Len(t, w.shift.status.Revisions, 1, &trace)
			assert.NotContains(t, trace.String(), v1alpha1.WaitContested)
		})
	}
}
