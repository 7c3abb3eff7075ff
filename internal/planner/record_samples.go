package planner

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// followChecks adds the samples that are new, and marks those that have decided something.
//
// What is new goes by the last status. The record may have dropped a sample that
// the status still has, and adding that again would make every pass a write.
func (r recorder) followChecks(record *v1alpha1.Record, attempt *v1alpha1.Rollout) {
	before := &r.before.Rollout
	if before.Attempt != attempt.Attempt || r.before.Recording == nil {
		before = &v1alpha1.Rollout{}
	}
	for _, run := range attempt.Checks {
		if run.Last == nil {
			continue
		}
		was := activeCheck{run.Name, run.Step}.run(before)
		// A background check never passes. Its last sample is the one that let the revision be promoted.
		decisive := run.Verdict != was.Verdict && run.Verdict != v1alpha1.VerdictRunning ||
			run.Step == v1alpha1.BackgroundStep && attempt.Outcome == v1alpha1.OutcomePromoted && !attempt.Full
		if decisive || was.Last == nil || !was.Last.At.Equal(&run.Last.At) {
			next := v1alpha1.SampleRecord{Check: run.Name, Step: run.Step + 1, Sample: *run.Last, Verdict: run.Verdict, DryRun: run.DryRun, Decisive: decisive}
			next.Message = clip(next.Message, mostMessageBytes)
			addSample(record, next)
		}
	}
}

func sameRun(a, b v1alpha1.SampleRecord) bool { return a.Check == b.Check && a.Step == b.Step }

// addSample adds a check's latest sample, or updates what that one has decided.
func addSample(record *v1alpha1.Record, next v1alpha1.SampleRecord) {
	if known := slices.IndexFunc(record.Samples, func(s v1alpha1.SampleRecord) bool { return sameRun(s, next) && s.At.Equal(&next.At) }); known >= 0 {
		record.Samples = slices.Clone(record.Samples)
		record.Samples[known] = next
	} else {
		record.Samples = slices.Concat(record.Samples, []v1alpha1.SampleRecord{next})
	}
	if next.Verdict == v1alpha1.VerdictFailed {
		markCounted(record.Samples, next)
	}
	boundSamples(record)
}

// markCounted marks the samples that used up a failed check's limit: its errors in a row, or else its failures.
func markCounted(samples []v1alpha1.SampleRecord, last v1alpha1.SampleRecord) {
	for i, s := range slices.Backward(samples) {
		switch {
		case !sameRun(s, last):
		case last.Result == v1alpha1.SampleError && s.Result != v1alpha1.SampleError:
			return
		case s.Result == v1alpha1.SampleFail, s.Result == last.Result && (s.Result == v1alpha1.SampleError || !s.Skipped):
			samples[i].Decisive = true
		}
	}
}
