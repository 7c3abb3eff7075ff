package cli

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func TestCheckNeverWaitsForEver(t *testing.T) {
	ordered := func(id string) func(*fixture) {
		return func(s *fixture) { s.Shift.Generation, s.Shift.Spec.Check = 1, &v1alpha1.CheckOrder{ID: id} }
	}
	read := func(report *v1alpha1.CheckReport) func(*fixture) {
		return func(s *fixture) { s.Status().ObservedGeneration, s.Status().Check = 1, report }
	}
	pending := &v1alpha1.CheckReport{ID: "a", Checks: []v1alpha1.CheckResult{{Name: "slow", Limit: &metav1.Duration{Duration: time.Minute}}}}
	for want, c := range map[string]struct {
		state steer.View
		after time.Duration
		code  exitCode
	}{
		"no controller has answered in 30s": {atGate(ordered("a")), 31 * time.Second, exitTimedOut},
		"no result for check slow in 1m0s":  {atGate(ordered("a"), read(pending)), 61 * time.Second, exitTimedOut},
		"replaced this one":                 {atGate(ordered("b"), read(pending)), 0, exitSuperseded},
		"the CRD is older":                  {atGate(), 0, exitSuperseded},
		"ran no check of web":               {atGate(ordered("a"), read(nil)), 0, 0},
		"were not run: typo":                {atGate(ordered("a"), read(&v1alpha1.CheckReport{ID: "a", Refusal: "typo"})), 0, 0},
	} {
		w := checkWaiter{id: "a", since: noon}
		if c.after > 0 {
			done, err := w.evaluate(c.state.State, noon)
			require.False(t, done, "%s: %v", want, err)
		}
		done, err := w.evaluate(c.state.State, noon.Add(c.after))
		assert.True(t, done, want)
		assert.ErrorContains(t, err, want)
		coded, _ := errors.AsType[exitError](err)
		assert.Equal(t, c.code, coded.code, want)
	}
}

func TestCheckPrintsAQueryAsText(t *testing.T) {
	s := atGate(func(s *fixture) {
		s.Status().Check = &v1alpha1.CheckReport{Revision: "v2", Checks: []v1alpha1.CheckResult{
			{Name: "errors", Result: v1alpha1.SampleUndecided, Message: "too few", Queries: []v1alpha1.Query{{Text: "sum(\x1b[2J\n  q)\n", Answer: "7"}}},
			{Name: "smoke", Result: v1alpha1.SampleNotRun, Message: "pass --jobs"},
		}}
	})
	var out strings.Builder
	result := checkOutputOf(s.State)
	printChecks(&printer{raw: &out}, result, s.Label(result.Revision))
	assert.Equal(t, `web: checks against stable, revision 2 (v2)

errors
  query    sum([2J
             q)
  answer   7
  verdict  Undecided: too few

smoke
  verdict  NotRun: pass --jobs
`, out.String())
	assert.EqualValues(t, strings.Repeat("é", 500)+"... (-o json has the rest)", queryLines(strings.Repeat("é", 501)))
	assert.True(t, result.OK)
	s.Status().Check.Checks[1].Result = v1alpha1.SampleNoData
	assert.False(t, checkOutputOf(s.State).OK)
}
