package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

func timeOf(t *metav1.MicroTime) *time.Time {
	if t == nil {
		return nil
	}
	return &t.Time
}

// label names a revision, by its hash if its ReplicaSet is gone.
func (r *reading) label(hash string) string {
	if known := r.History.Find(steer.Ref(hash)); known != nil && known.Number > 0 {
		return fmt.Sprintf("revision %d", known.Number)
	}
	return "revision " + hash
}

func (r *reading) attemptOf(record *v1alpha1.Record) wire.Attempt {
	return wire.Attempt{
		Number: record.Attempt.Attempt, Hash: record.Revision, Revision: r.label(record.Revision), Images: record.Images,
		Outcome: string(record.Outcome), Cause: record.Cause, ChangeCause: record.ChangeCause,
		Started: record.StartedAt.Time, Ended: timeOf(record.EndedAt),
	}
}

// unrecorded is what the status says of an attempt that has no record: an older controller's, or one whose record the user may not read.
func (r *reading) unrecorded() *v1alpha1.Record {
	rollout := r.Rollout()
	record := &v1alpha1.Record{
		Attempt: rollout.Attempt, Stable: r.Status().Stable, Outcome: rollout.Outcome, Cause: rollout.Message,
		StartedAt: ptr.Deref(rollout.StartedAt, metav1.NewMicroTime(r.Shift.CreationTimestamp.Time)), EndedAt: rollout.EndedAt,
	}
	for i, step := range rollout.Steps {
		if record.Steps = append(record.Steps, v1alpha1.StepRecord{Action: step.String()}); i == int(rollout.Step) {
			record.Steps[i].StartedAt = rollout.StepStartedAt
		}
	}
	return record
}

func (r *reading) show(record *v1alpha1.Record) *wire.Shown {
	recording := r.Status().Recording
	shown := &wire.Shown{
		Attempt: r.attemptOf(record),
		Current: record.Attempt.Attempt == r.Rollout().Attempt.Attempt,
		Growing: recording != nil && recording.Open != nil && recording.Open.Attempt == record.Attempt,
		Series:  r.seriesOf(record),
		Steps:   stepsOf(record),
		Diff:    r.diffOf(record),
	}
	var runs []v1alpha1.CheckRun
	if shown.Current {
		runs = r.Rollout().Checks
	}
	shown.Points, shown.Checks = pointsOf(record, shown.Series), checksOf(record, runs)
	for _, a := range record.Actions {
		action := wire.Action{At: a.Time.Time, Kind: string(a.Kind), Detail: a.Detail, Reason: a.Reason}
		if a.Kind != v1alpha1.ActionFreezeEnded {
			action.Who = a.Who()
		}
		shown.Actions = append(shown.Actions, action)
	}
	if o := record.Omitted; o != (v1alpha1.Omitted{}) {
		shown.Omitted = fmt.Sprintf("To stay small, the record has left out %s, %s and %s.",
			steer.Count(int(o.Points), "point"), steer.Count(int(o.Samples), "sample"), steer.Count(int(o.Actions), "order"))
	}
	return shown
}

func (r *reading) seriesOf(record *v1alpha1.Record) (series []wire.Series) {
	for _, point := range record.Points {
		for _, revision := range point.Revisions {
			if slices.ContainsFunc(series, func(s wire.Series) bool { return s.Hash == revision.Hash }) {
				continue
			}
			part := wire.PartOther
			switch revision.Hash {
			case record.Revision:
				part = wire.PartNew
			case record.Stable:
				part = wire.PartStable
			}
			series = append(series, wire.Series{Hash: revision.Hash, Label: r.label(revision.Hash), Part: part})
		}
	}
	return series
}

func pointsOf(record *v1alpha1.Record, series []wire.Series) (points []wire.Point) {
	for _, p := range record.Points {
		point := wire.Point{At: p.At.Time, Set: percent(p.SetWeight), Actual: percent(p.ActualWeight), Pods: make([]int32, len(series))}
		for _, revision := range p.Revisions {
			point.Pods[slices.IndexFunc(series, func(s wire.Series) bool { return s.Hash == revision.Hash })] = revision.Available
		}
		points = append(points, point)
	}
	return points
}

// stepsOf goes backwards, since a step ends when the next one starts.
func stepsOf(record *v1alpha1.Record) []wire.Step {
	steps := make([]wire.Step, len(record.Steps))
	ended, passed := timeOf(record.EndedAt), record.Outcome == v1alpha1.OutcomePromoted
	for i, recorded := range slices.Backward(record.Steps) {
		step := wire.Step{Action: recorded.Action, Started: timeOf(recorded.StartedAt)}
		switch {
		case recorded.Skipped:
			step.State = wire.StepStateSkipped
		case passed:
			step.State = wire.StepStateDone
		case step.Started == nil:
			step.State = wire.StepStateAhead
		case record.Outcome == "":
			step.State = wire.StepStateNow
		default:
			step.State = wire.StepStateStopped
		}
		if step.Started != nil {
			step.Ended, ended, passed = ended, step.Started, true
		}
		steps[i] = step
	}
	return steps
}

// checksOf gathers each check's samples. runs, from the status, have the latest word on the current attempt.
func checksOf(record *v1alpha1.Record, runs []v1alpha1.CheckRun) (checks []wire.Check) {
	find := func(name string, step int32) *wire.Check {
		i := slices.IndexFunc(checks, func(c wire.Check) bool { return c.Name == name && c.Step == step })
		if i < 0 {
			i, checks = len(checks), append(checks, wire.Check{Name: name, Step: step})
		}
		return &checks[i]
	}
	sampleOf := func(s v1alpha1.Sample, decisive bool) wire.Sample {
		return wire.Sample{At: s.At.Time, Result: string(s.Result), Message: s.Message, Decisive: decisive}
	}
	for _, s := range record.Samples {
		check := find(s.Check, s.Step)
		check.Verdict, check.DryRun, check.Samples = string(s.Verdict), s.DryRun, append(check.Samples, sampleOf(s.Sample, s.Decisive))
	}
	for _, run := range runs {
		check := find(run.Name, run.Step+1)
		check.Verdict, check.DryRun = string(run.Verdict), run.DryRun
		if n := len(check.Samples); run.Last != nil && (n == 0 || run.Last.At.After(check.Samples[n-1].At)) {
			check.Samples = append(check.Samples, sampleOf(*run.Last, false))
		}
	}
	for i := range checks {
		if record.Outcome != "" && checks[i].Verdict == string(v1alpha1.VerdictRunning) {
			checks[i].Verdict = "Ended"
		}
	}
	slices.SortStableFunc(checks, func(a, b wire.Check) int { return cmp.Compare(a.Step, b.Step) })
	return checks
}
