package sim

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/providers"
)

var errorRateRuns = flag.Int("error-rates", 0, "print the table of docs/performance.md, from this many runs of each case")

const (
	tenMinutes = "mesh: smi\nsteps: [{setWeight: 10}, {pause: {duration: 5m}}, {setWeight: 50}, {pause: {duration: 5m}}]\n"
	oneHour    = "mesh: smi\nsteps: [{setWeight: 10}, {pause: {duration: 1h}}]\n"

	byDefault = "analysis: [successRate]"
	byLimit   = "analysis: [successRate]\nchecks: {successRate: {min: 99%}}"
	byLatency = "analysis: [latency]\nchecks: {latency: {max: 500ms}}"
	// byWindow is answered by judgeWindow.
	byWindow = "analysis: [window]\nchecks: {window: {query: rate, min: 99%}}"

	usual = 0.997
	// firstTraffic is about when the canary gets its first request, and onTime when a rollout with no checks ends.
	firstTraffic, onTime = 10 * time.Second, 631 * time.Second
	turnsAt              = firstTraffic + 30*time.Minute
)

// errorRateCase is a row of the table, and what the default policy must reach in it.
type errorRateCase struct {
	name, steps string
	traffic     Traffic
	rates       []float64
	want        func(t *testing.T, odds *Odds, rate float64)
}

func spared(t *testing.T, odds *Odds, _ float64) { assert.LessOrEqual(t, odds.Aborted.Share, 0.01) }

func caught(t *testing.T, odds *Odds, _ float64) { assert.GreaterOrEqual(t, odds.Aborted.Share, 0.99) }

// onAndOff is a canary that fails half of its requests in every other sample, for longer than a rollout is followed.
func onAndOff() Traffic {
	traffic := Traffic{CanarySuccess: usual}
	for at := firstTraffic; at < 2*time.Hour; at += time.Minute {
		traffic.changes = append(traffic.changes, change{at, usual, 0.5}, change{at + 30*time.Second, usual, usual})
	}
	return traffic
}

func errorRateCases() []errorRateCase {
	all := []float64{5, 20, 200, 2000}
	promoted := func(t *testing.T, odds *Odds, rate float64) {
		spared(t, odds, rate)
		assert.GreaterOrEqual(t, odds.Promoted.Share, 0.99)
		assert.LessOrEqual(t, odds.Promoted.Seconds.Median, onTime.Seconds())
	}
	caughtBy := func(latest time.Duration) func(*testing.T, *Odds, float64) {
		return func(t *testing.T, odds *Odds, _ float64) {
			require.Equal(t, odds.Runs, odds.Aborted.Runs)
			assert.LessOrEqual(t, odds.Aborted.Seconds.Max, latest.Seconds())
		}
	}
	// The outage straddles two samples, which is the harder case.
	outage := []change{{200 * time.Second, 0.5, 0.5}, {230 * time.Second, usual, usual}}
	return []errorRateCase{
		{"as good", tenMinutes, Traffic{CanarySuccess: usual}, all, promoted},
		{"as good, bursts", tenMinutes, Traffic{CanarySuccess: usual, Burst: 5}, all, promoted},
		{"as good, outage of both", tenMinutes, Traffic{CanarySuccess: usual, changes: outage}, all, spared},
		{"97%", tenMinutes, Traffic{CanarySuccess: 0.97}, all, caught},
		{"97%, bursts", tenMinutes, Traffic{CanarySuccess: 0.97, Burst: 5}, all, func(t *testing.T, odds *Odds, rate float64) {
			if rate > 5 {
				caught(t, odds, rate)
			}
			assert.GreaterOrEqual(t, odds.Aborted.Share, 0.85)
			assert.LessOrEqual(t, odds.Promoted.Share, 0.05)
		}},
		{"50%", tenMinutes, Traffic{CanarySuccess: 0.5}, all[1:], caughtBy(firstTraffic + 61*time.Second)},
		{"50% in every other sample", tenMinutes, onAndOff(), []float64{20, 2000}, caught},
		{"90% after 30 minutes", oneHour, Traffic{CanarySuccess: usual, changes: []change{{turnsAt, usual, 0.9}}}, []float64{200}, caughtBy(turnsAt + 3*time.Minute)},
	}
}

func (c errorRateCase) play(t *testing.T, analysis string, rate float64, runs int) *Odds {
	p, _, err := parser.Parse("web", "", c.steps+analysis)
	require.NoError(t, err)
	c.traffic.PerSecond, c.traffic.StableSuccess = rate, usual
	odds, err := estimate(Scenario{Policy: p, Replicas: 10, PodStart: 10 * time.Second}, runs, func(w *world, run uint64) {
		if w.send(c.traffic, rand.New(rand.NewPCG(1, run))); analysis == byWindow {
			w.answer = w.requests.judgeWindow
		}
	})
	require.NoError(t, err)
	require.Equal(t, runs, odds.Runs)
	return odds
}

// judgeWindow is the baseline: the last minute's success rate against the limit, if it had 20 requests.
func (r *requests) judgeWindow(probe providers.Probe) providers.ProbeResult {
	sample := v1alpha1.Sample{Result: v1alpha1.SamplePass}
	if canary, _ := r.since(r.w.now - probe.Check.Window - time.Second); canary.All < 20 {
		sample.Result = v1alpha1.SampleNoData
	} else if 1-canary.Bad/canary.All < *probe.Check.Min {
		sample.Result = v1alpha1.SampleFail
	}
	return providers.ProbeResult{Sample: sample}
}

// By default this plays only each case's lowest rate, which is its hardest.
func TestErrorRates(t *testing.T) {
	for _, c := range errorRateCases() {
		if *errorRateRuns == 0 {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				c.want(t, c.play(t, byDefault, c.rates[0], 200), c.rates[0])
			})
			continue
		}
		for _, rate := range c.rates {
			t.Run(fmt.Sprint(c.name, " at ", rate), func(t *testing.T) {
				odds := c.play(t, byDefault, rate, *errorRateRuns)
				fmt.Printf("| %s | %g | %.1f%% | %.1f%% | %.1f%% | %s | %.1f%% | %s | %.1f%% |\n", c.name, rate,
					100*c.play(t, byWindow, rate, *errorRateRuns).Aborted.Share, 100*c.play(t, byLimit, rate, *errorRateRuns).Aborted.Share,
					100*odds.Aborted.Share, median(odds.Aborted), 100*odds.Promoted.Share, median(odds.Promoted),
					100*float64(odds.Aborted.Late+odds.Promoted.Late+odds.Stuck.Runs)/float64(odds.Runs))
				c.want(t, odds, rate)
			})
		}
	}
}

// In these cases a success is a request within the check's max.
func TestErrorRatesOfLatency(t *testing.T) {
	for _, c := range []errorRateCase{
		{"0.3%, as stable", tenMinutes, Traffic{CanarySuccess: usual}, []float64{20, 2000}, spared},
		{"1%, on the limit", tenMinutes, Traffic{CanarySuccess: 0.99}, []float64{20, 2000}, spared},
		{"3%", tenMinutes, Traffic{CanarySuccess: 0.97}, []float64{20, 2000}, caught},
		{"50% in every other sample", tenMinutes, onAndOff(), []float64{2000}, caught},
	} {
		c.traffic.failuresAreSlow = true
		if *errorRateRuns == 0 {
			c.want(t, c.play(t, byLatency, c.rates[0], 100), c.rates[0])
			continue
		}
		for _, rate := range c.rates {
			odds := c.play(t, byLatency, rate, *errorRateRuns)
			fmt.Printf("| %s | %g | %.1f%% | %s | %.1f%% | %s |\n", c.name, rate,
				100*odds.Aborted.Share, median(odds.Aborted), 100*odds.Promoted.Share, median(odds.Promoted))
			c.want(t, odds, rate)
		}
	}
}

func median(e Ending) string {
	if e.Runs == 0 {
		return ""
	}
	return (time.Duration(e.Seconds.Median) * time.Second).String()
}

func TestBinomialsHaveTheirMeanAndVariance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range [][2]float64{{1, 0.3}, {15, 0.003}, {90, 0.5}, {1e9, 0.97}, {1e9, 1e-8}} {
		const draws = 200_000
		n, p := c[0], c[1]
		var sum, squares float64
		for range draws {
			off := binomial(random, n, p) - n*p
			sum, squares = sum+off, squares+off*off
		}
		assert.InEpsilon(t, n*p, n*p+sum/draws, 0.06, "%v", c)
		assert.InEpsilon(t, n*p*(1-p), squares/draws, 0.06, "%v", c)
	}
}
