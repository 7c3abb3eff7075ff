package planner

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// midAnalysis is as the first release stored it: two of three samples have passed, and there is no evidence.
type midAnalysis struct {
	progress
	policy *policy.Policy
	clock  *clock
}

func newMidAnalysis(t *testing.T) *midAnalysis {
	m := &midAnalysis{clock: &clock{now: time.Date(2026, 1, 1, 0, 2, 0, 0, time.UTC)}}
	require.NoError(t, json.Unmarshal([]byte(`{"checks": [{"name": "c", "builtin": "successRate", "flavor": "istio", "prometheus": {}, "min": 0.99, "minRequests": 20,
		"interval": 30000000000, "window": 60000000000, "timeout": 10000000000, "count": 3, "errorLimit": 4}]}`), &m.policy))
	require.NoError(t, json.Unmarshal([]byte(`{"revision": "v2", "attempt": 1, "startedAt": "2025-12-31T23:59:00.000000Z",
		"steps": [{"analysis": {"checks": ["c"]}}], "stepStartedAt": "2026-01-01T00:00:00.000000Z", "exposedSince": "2026-01-01T00:00:00.000000Z",
		"checks": [{"name": "c", "step": 0, "verdict": "Running", "taken": 2, "passed": 2, "last": {"at": "2026-01-01T00:01:30.000000Z", "result": "Pass"}}]}`), &m.attempt))
	return m
}

// sample answers the probe that is due with 1,000 good requests, unless edit says otherwise.
func (m *midAnalysis) sample(t *testing.T, edit func(*providers.ProbeResult)) v1alpha1.CheckRun {
	probes := dueProbes(&m.attempt, v1alpha1.Revision{Hash: "v1"}, m.policy, m.clock)
	require.Len(t, probes, 1)
	result := providers.ProbeResult{Key: probes[0].Key, Counted: &providers.Counted{
		From: probes[0].CountFrom(), To: m.clock.now, Canary: providers.Counts{All: 1000}, Baseline: []providers.Counts{},
	}}
	result.Sample.At.Time = m.clock.now
	edit(&result)
	// The runner holds a result until the planner no longer asks for it.
	for range 2 {
		m.progress = m.withSamples([]providers.ProbeResult{result}, m.policy, m.clock)
	}
	m.clock.now = m.clock.now.Add(30 * time.Second)
	return m.attempt.Checks[0]
}

func asItIs(*providers.ProbeResult) {}

func TestAnAnalysisFromBeforeEvidenceCarriesOn(t *testing.T) {
	m := newMidAnalysis(t)
	assert.WithinDuration(t, m.attempt.StepStartedAt.Time, dueProbes(&m.attempt, v1alpha1.Revision{Hash: "v1"}, m.policy, m.clock)[0].CountFrom(), 0)
	run := m.sample(t, func(r *providers.ProbeResult) { r.Counted.Canary.All = 50 })
	assert.Equal(t, v1alpha1.VerdictRunning, run.Verdict)
	run = m.sample(t, asItIs)
	assert.Equal(t, v1alpha1.VerdictPassed, run.Verdict)
	assert.Contains(t, run.Last.Message, "of 1,050 requests")
}

func TestOnlyNewRequestsOfAnExposedCanaryCount(t *testing.T) {
	m := newMidAnalysis(t)
	m.policy.Checks[0].Count = 10
	m.sample(t, asItIs)

	run := m.sample(t, func(r *providers.ProbeResult) { r.Counted.To = r.Counted.From })
	assert.Equal(t, v1alpha1.SamplePass, run.Last.Result, "a source with nothing new holds nothing")
	assert.EqualValues(t, 3, run.Passed)
	run = m.sample(t, func(r *providers.ProbeResult) { r.Counted.From = r.Counted.From.Add(-time.Second) })
	assert.Equal(t, v1alpha1.SampleNoData, run.Last.Result)

	m.attempt.ExposedSince, m.clock.now = m.clock.stamp(), m.clock.now.Add(time.Minute)
	run = m.sample(t, func(r *providers.ProbeResult) { r.Counted.To = r.Counted.From })
	assert.Equal(t, v1alpha1.SampleNoData, run.Last.Result, "it passed before it lost its traffic")
	assert.True(t, run.Last.Skipped)
	assert.Contains(t, m.sample(t, asItIs).Last.Message, "of 2,000 requests")
}

func TestRequestsJustBeforeACrashCount(t *testing.T) {
	for _, sampledBefore := range []bool{true, false} {
		m := newMidAnalysis(t)
		m.policy.Checks[0].Count = 10
		uncounted := m.attempt.ExposedSince.Time
		if sampledBefore {
			uncounted = m.sample(t, asItIs).Evidence.Until.Time
		}
		keepUncounted(&m.attempt, true, m.policy, m.clock)
		m.attempt.ExposedSince, m.clock.now = m.clock.stamp(), m.clock.now.Add(time.Minute)
		run := m.sample(t, func(r *providers.ProbeResult) {
			assert.WithinDuration(t, uncounted, r.Counted.From, 0)
			r.Counted.Canary.Bad = 500
		})
		assert.True(t, run.Evidence.Alarming, run.Last.Message)
	}
}

func TestCountsThatStandStillStopPassing(t *testing.T) {
	for grid, passes := range map[time.Duration]int{time.Second: 2, time.Minute: 4} {
		m := newMidAnalysis(t)
		m.policy.Checks[0].Count, m.policy.Checks[0].OnNoData = 10, providers.FailOnNoData
		nothingNew := func(r *providers.ProbeResult) { r.Counted.To, r.Counted.Grid = r.Counted.From, grid }
		m.sample(t, asItIs)
		for range passes {
			assert.Equal(t, v1alpha1.SamplePass, m.sample(t, nothingNew).Last.Result)
		}
		run := m.sample(t, nothingNew)
		assert.Equal(t, v1alpha1.SampleNoData, run.Last.Result)
		assert.Contains(t, run.Last.Message, "has had no new counts for")
		assert.Equal(t, v1alpha1.VerdictRunning, run.Verdict, "onNoData does not apply")
		assert.Equal(t, v1alpha1.SamplePass, m.sample(t, asItIs).Last.Result)
	}
}

func TestStableIsComparedWithOnlyWhileItHasWeight(t *testing.T) {
	m := newMidAnalysis(t)
	assert.True(t, dueProbes(&m.attempt, v1alpha1.Revision{}, m.policy, m.clock)[0].StableUnused)
	assert.False(t, dueProbes(&m.attempt, v1alpha1.Revision{Weight: weights.Ratio(1, 100)}, m.policy, m.clock)[0].StableUnused)
}

func TestOnNoDataIgnoresWhatSaysNothingOfTheCanary(t *testing.T) {
	for _, skipped := range []bool{true, false} {
		noData := func(r *providers.ProbeResult) {
			r.Counted, r.Sample.Result, r.Sample.Skipped = nil, v1alpha1.SampleNoData, skipped
		}
		m := newMidAnalysis(t)
		check := &m.policy.Checks[0]
		check.OnNoData = providers.PassOnNoData
		assert.Equal(t, !skipped, mayGoUnjudged(m.sample(t, noData), check))
		check.OnNoData = providers.FailOnNoData
		assert.Equal(t, !skipped, m.sample(t, noData).Verdict == v1alpha1.VerdictFailed)
	}
}
