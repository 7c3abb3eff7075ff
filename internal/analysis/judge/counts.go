package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/analysis/evidence"
	"github.com/plimsoll-dev/plimsoll/providers"
)

const (
	defaultConfidence = 0.99
	// limitWithoutStable is the share of bad requests that a check with no min allows while stable has no traffic.
	limitWithoutStable = 0.05
)

// Evidence is what the samples of one check that counts requests add up to.
type Evidence struct {
	check *providers.Check
	test  evidence.Test
	// until is where the last interval ended.
	until  time.Time
	stored storedEvidence
}

// storedEvidence is the JSON of v1alpha1.Evidence.State, which holds every float exactly.
type storedEvidence struct {
	evidence.State
	// Check is a digest of what was counted and the rules that it was held to.
	Check string `json:"check"`
	// Idle is for how long the canary has had no request.
	Idle time.Duration `json:"idle,omitempty"`
	// AddedAt is the time of the last sample that had a new interval.
	AddedAt time.Time `json:"addedAt,omitzero"`
	// SlowerThan is the last interval's.
	SlowerThan float64 `json:"slowerThan,omitempty"`
	// Span is the length of all intervals, and Skipped says that time between two of them was left out.
	Span    time.Duration `json:"span,omitempty"`
	Skipped bool          `json:"skipped,omitempty"`
}

// Recall returns the evidence that a status keeps, which may be nil. It starts afresh if the check has been
// edited to count or allow something else. sharedBy is how many checks of the rollout share the error rate.
func Recall(check *providers.Check, kept *v1alpha1.Evidence, sharedBy int) Evidence {
	odds := 1 / (1 - cmp.Or(check.Confidence, defaultConfidence))
	// Any one check can abort, but a canary passes only if all agree. So only the odds of failing are shared.
	e := Evidence{check: check, test: evidence.Test{Rules: rulesOf(check), FailOdds: odds * float64(max(1, sharedBy)), PassOdds: odds}}
	digest := digestOf(check)
	if kept != nil {
		e.until = kept.Until.Time
	}
	if kept == nil || json.Unmarshal([]byte(kept.State), &e.stored) != nil || e.stored.Check != digest {
		e.stored = storedEvidence{Check: digest}
	}
	return e
}

func rulesOf(check *providers.Check) (rules []evidence.Rule) {
	if check.Builtin == providers.Latency {
		// A quantile is within a time exactly if no more than the rest of the requests are slower.
		return []evidence.Rule{{Limit: 1 - check.Quantile}}
	}
	limit := limitWithoutStable
	if check.Min != nil {
		limit = 1 - *check.Min
		rules = append(rules, evidence.Rule{Limit: limit})
	}
	if margin := check.NoWorseThanStableBy; margin != nil {
		if check.Min == nil {
			limit = max(limit, *margin)
		}
		rules = append(rules, evidence.Rule{Limit: limit, Relative: true, Margin: *margin})
	}
	return rules
}

func digestOf(c *providers.Check) string {
	digest := fnv.New64a()
	fmt.Fprintf(digest, "%q %v", []string{c.Provider, string(c.Builtin), c.Flavor, c.BadQuery, c.RequestsQuery}, c.Quantile)
	for _, limit := range []*float64{c.Min, c.Max, c.NoWorseThanStableBy} {
		if fmt.Fprint(digest, ","); limit != nil {
			fmt.Fprint(digest, *limit)
		}
	}
	for _, arg := range c.Args {
		fmt.Fprintf(digest, "%q", arg)
	}
	return fmt.Sprintf("%x", digest.Sum64())
}

// Until returns where the last interval ended, or the zero time.
func (e Evidence) Until() time.Time { return e.until }

// WantsBaseline reports whether stable's counts from before the rollout have yet to be read.
func (e Evidence) WantsBaseline() bool { return e.stored.Baseline == nil }

// Add returns the evidence with the counts of a sample taken at some time. They must start no earlier than Until.
func (e Evidence) Add(counted providers.Counted, at time.Time) Evidence {
	if !counted.Empty() {
		e.stored.AddedAt = at.UTC()
	}
	return e.with(counted, e.test.Add)
}

// SkipTo leaves out the requests from the last interval until some time.
func (e Evidence) SkipTo(t time.Time) Evidence {
	e.until, e.stored.Skipped = t, true
	return e
}

// HasWindowInParts reports whether the intervals around skipped time add up to the check's window.
func (e Evidence) HasWindowInParts() bool { return e.stored.Skipped && e.stored.Span >= e.check.Window }

// StalledFor returns for how long the source has had no new interval.
func (e Evidence) StalledFor(now time.Time) time.Duration {
	return now.Sub(cmp.Or(e.stored.AddedAt, now))
}

func (e Evidence) with(counted providers.Counted, add func(evidence.State, evidence.Interval) evidence.State) Evidence {
	if counted.Empty() {
		return e
	}
	if counted.Baseline != nil {
		var before []evidence.Counts
		for _, counts := range counted.Baseline {
			before = append(before, evidence.Counts(counts))
		}
		e.stored.Baseline = evidence.NewBaseline(before)
	}
	if e.stored.Idle += counted.To.Sub(counted.From); counted.Canary.All > 0 {
		e.stored.Idle = 0
	}
	e.stored.State = add(e.stored.State, evidence.Interval{Canary: evidence.Counts(counted.Canary), Stable: evidence.Counts(counted.Stable)})
	e.stored.Span += counted.To.Sub(counted.From)
	e.until, e.stored.SlowerThan = counted.To, counted.SlowerThan
	return e
}

// Store returns what a status keeps, which is nil before the first interval.
func (e Evidence) Store() *v1alpha1.Evidence {
	if e.until.IsZero() {
		return nil
	}
	state, _ := json.Marshal(e.stored) // Counts are finite, and bets are bounded.
	standing := e.test.Verdict(e.stored.State).Standing
	return &v1alpha1.Evidence{Until: metav1.NewMicroTime(e.until), Suspect: standing >= evidence.Outage, Alarming: standing >= evidence.Alarming, State: string(state)}
}

// Outcome is the result of the latest sample. Until the canary has had its traffic for a whole window, it can only fail.
func (e Evidence) Outcome(hadWindow bool) providers.Outcome {
	verdict, requests := e.test.Verdict(e.stored.State), e.stored.Total.Canary.All
	lacking := float64(e.check.MinRequests) - requests
	if lacking > 0 && verdict.Standing <= evidence.TooFew {
		verdict.Standing, verdict.Needed = evidence.TooFew, max(verdict.Needed, lacking)
	}
	outcome := providers.Outcome{Result: v1alpha1.SampleUndecided, Message: e.inWords(verdict)}
	switch {
	case verdict.Standing == evidence.Failing:
		outcome.Result = v1alpha1.SampleFail
	case !hadWindow && verdict.Standing == evidence.Passing:
		outcome.Message += fmt.Sprintf(", but its window of %s is not over", e.check.Window)
	case !hadWindow:
	case requests == 0:
		return providers.NoData("%s; check that its pods get requests, and that their metrics are collected", outcome.Message)
	case e.stored.Idle >= e.check.Window:
		return providers.NoData("the canary has had no requests for %s; until then, %s", e.stored.Idle, e.counts(e.stored.Total))
	case lacking > 0:
		outcome.Result = v1alpha1.SampleNoData
	case verdict.Standing == evidence.Passing:
		outcome.Result = v1alpha1.SamplePass
	}
	return outcome
}

// Once judges a sample by itself, outside any rollout. An outcome that has no counts is returned as it is.
func Once(check *providers.Check, sample providers.Outcome) providers.Outcome {
	if sample.Counted == nil {
		return sample
	}
	e := Recall(check, nil, 1)
	e.stored.Baseline = evidence.NewBaseline(nil)
	outcome := e.with(*sample.Counted, e.test.Only).Outcome(true)
	outcome.At, outcome.Counted = sample.At, sample.Counted
	return outcome
}
