package planner

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/weights"
)

var recordEpoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// recorded feeds the recorder one status after another, a minute apart. v1 is stable, and v2 is at its first step.
type recorded struct {
	Snapshot
}

func newRecorded() *recorded {
	r := &recorded{Snapshot{
		Now: recordEpoch, Orders: &v1alpha1.ShiftSpec{}, Deployment: Deployment{Template: "v2", Images: []string{"web:2"}, ChangeCause: "fix the cart"},
		ReplicaSets: []ReplicaSet{{Hash: "v1", Images: []string{"web:1"}}},
		Status:      &v1alpha1.ShiftStatus{Stable: "v1", Recording: &v1alpha1.Recording{}},
	}}
	r.pass(func(s *v1alpha1.ShiftStatus) {
		s.Rollout = v1alpha1.Rollout{
			Attempt: v1alpha1.Attempt{Revision: "v2", Attempt: 1}, Template: "v2", SetWeight: weights.Percent(50),
			Steps: []v1alpha1.Step{{SetWeight: new(weights.Percent(50))}, {Pause: &v1alpha1.Pause{}}, {Pause: &v1alpha1.Pause{}}, {SetWeight: new(weights.Whole)}},
		}
		s.Revisions = []v1alpha1.Revision{{Hash: "v1", Desired: 50, Available: 50}, {Hash: "v2", Desired: 10, Available: 10, Weight: weights.Percent(50)}}
	})
	return r
}

func (r *recorded) pass(change func(*v1alpha1.ShiftStatus)) {
	r.Now = r.Now.Add(time.Minute)
	plan := Plan{Status: *r.Status.DeepCopy()}
	change(&plan.Status)
	plan.Status.ObservedGeneration = r.ShiftGeneration
	newRecorder(&r.Snapshot).finish(&plan)
	r.Status = &plan.Status
}

func (r *recorded) order(kind v1alpha1.OrderKind, by, reason string, verified bool, edit func(*v1alpha1.ShiftSpec)) {
	edit(r.Orders)
	r.Orders.Sign(kind, v1alpha1.Origin{By: by, Reason: reason, At: &metav1.MicroTime{Time: r.Now}})
	r.ShiftGeneration, r.NamesVerified = r.ShiftGeneration+1, verified
}

func (r *recorded) sample(check string, result v1alpha1.SampleResult, verdict v1alpha1.Verdict, message string) func(*v1alpha1.ShiftStatus) {
	return func(s *v1alpha1.ShiftStatus) {
		s.Rollout.Checks = []v1alpha1.CheckRun{{
			Name: check, Step: v1alpha1.BackgroundStep, Verdict: verdict, Last: &v1alpha1.Sample{At: metav1.MicroTime{Time: r.Now}, Result: result, Message: message},
		}}
	}
}

func (r *recorded) open() *v1alpha1.Record { return r.Status.Recording.Open }

func unchanged(*v1alpha1.ShiftStatus) {}

func actionsIn(record *v1alpha1.Record) (texts []string) {
	for _, action := range record.Actions {
		texts = append(texts, action.String())
	}
	return texts
}

func TestEachOrderIsRecordedOnceAsItWasRead(t *testing.T) {
	r := newRecorded()
	attempt := r.Status.Rollout.Attempt
	r.order(v1alpha1.OrderPause, "alice", "lunch", false, func(s *v1alpha1.ShiftSpec) { s.Pause = &v1alpha1.AttemptOrder{Attempt: attempt} })
	r.pass(func(s *v1alpha1.ShiftStatus) { s.Wait = &v1alpha1.Wait{Reason: v1alpha1.WaitResume} })
	r.order(v1alpha1.OrderRestart, "bob", "", true, func(s *v1alpha1.ShiftSpec) { s.Restart = &v1alpha1.RestartOrder{ID: "a"} })
	r.pass(unchanged)
	r.Orders.Pause, r.ShiftGeneration = nil, r.ShiftGeneration+1
	r.pass(unchanged)
	r.order(v1alpha1.OrderAbort, "late", "", true, func(s *v1alpha1.ShiftSpec) { s.Abort = &v1alpha1.AbortOrder{Attempt: v1alpha1.Attempt{Revision: "v0"}} })
	r.pass(unchanged)
	r.order(v1alpha1.OrderPromote, "carol", "urgent", true, func(s *v1alpha1.ShiftSpec) { s.Promote = &v1alpha1.PromoteOrder{Attempt: attempt, Full: true} })
	r.pass(func(s *v1alpha1.ShiftStatus) { s.Rollout.Full, s.Rollout.Step = true, 3 })

	assert.Equal(t, []string{
		"pause by alice (claimed): lunch", "restart by bob", "resume by somebody (no name given)", "promote (all remaining steps) by carol: urgent",
	}, actionsIn(r.open()))
	steps := r.open().Steps
	assert.Equal(t, []bool{false, true, true, false}, []bool{steps[0].Skipped, steps[1].Skipped, steps[2].Skipped, steps[3].Skipped})
	assert.Equal(t, r.Now, steps[3].StartedAt.Time)
}

func TestAnAbortIsRecordedEvenIfTheNextTemplateComesWithIt(t *testing.T) {
	r := newRecorded()
	r.order(v1alpha1.OrderAbort, "alice", "slow", true, func(s *v1alpha1.ShiftSpec) { s.Abort = &v1alpha1.AbortOrder{Attempt: r.Status.Rollout.Attempt} })
	r.pass(func(s *v1alpha1.ShiftStatus) { s.Rollout.Attempt = v1alpha1.Attempt{Revision: "v3", Attempt: 2} })
	closed := r.Status.Recording.Closed[0]
	assert.Equal(t, "Aborted by order of alice: slow", fmt.Sprint(closed.Outcome, " ", closed.Cause))
	assert.Empty(t, r.open().Actions)
}

func TestAnUndoAtRestIsOnBothAttempts(t *testing.T) {
	r := newRecorded()
	r.pass(func(s *v1alpha1.ShiftStatus) {
		s.Rollout.Outcome, s.Stable, s.Revisions = v1alpha1.OutcomePromoted, "v2", s.Revisions[1:]
	})
	require.Nil(t, r.open())
	r.order(v1alpha1.OrderUndo, "alice", "slow", true, func(s *v1alpha1.ShiftSpec) { s.Undo = &v1alpha1.UndoOrder{Attempt: r.Status.Rollout.Attempt, To: "v1"} })
	r.pass(unchanged)
	r.NamesVerified = false
	r.pass(func(s *v1alpha1.ShiftStatus) {
		s.Rollout = v1alpha1.Rollout{Attempt: v1alpha1.Attempt{Revision: "v1", Attempt: 2}}
	})

	want, later := []string{"undo (to revision v1) by alice: slow"}, r.Status.Recording.Closed[1]
	assert.True(t, later.Later && later.Attempt.Attempt == 1)
	assert.Equal(t, want, actionsIn(&later))
	assert.Equal(t, want, actionsIn(r.open()))
	assert.Equal(t, "slow", newRecorder(&r.Snapshot).detail(v1alpha1.Notification{Event: v1alpha1.EventStarted}, r.Status).Action.Reason)
}

func TestFreezesAreRecorded(t *testing.T) {
	r := newRecorded()
	who := func(name string) v1alpha1.Attribution {
		return v1alpha1.Attribution{Origin: v1alpha1.Origin{By: name, Reason: "why"}, Verified: true}
	}
	r.pass(func(s *v1alpha1.ShiftStatus) {
		s.Freezes = []v1alpha1.FreezeStatus{
			{Scope: v1alpha1.ScopeCluster, Attribution: who("alice")},
			{Scope: v1alpha1.ScopeNamespace, Attribution: who("bob"), Until: &metav1.Time{Time: r.Now.Add(time.Minute)}},
		}
	})
	r.pass(func(s *v1alpha1.ShiftStatus) { s.Freezes[0].LetThrough = new(who("carol")) })
	r.Freezes.All = []Freeze{{Scope: v1alpha1.ScopeCluster, FreezeSpec: v1alpha1.FreezeSpec{Lifted: &v1alpha1.Origin{By: "dave"}}}}
	r.pass(func(s *v1alpha1.ShiftStatus) { s.Freezes = nil })
	assert.Equal(t, []string{
		"freeze (cluster) by alice: why", "freeze (namespace, until 2030-01-01T00:03:00Z) by bob: why", "let-through (cluster) by carol: why",
		"unfreeze (cluster) by dave (claimed)", "freeze-ended (namespace, its time ran out)",
	}, actionsIn(r.open()))
}

// longAttempt flaps for two days with the longest of texts, loses half of the canary once, and fails.
func longAttempt() *recorded {
	r := newRecorded()
	for i := range int32(3000) {
		if i%30 == 0 {
			r.order(v1alpha1.OrderRestart, strings.Repeat("n", 512), strings.Repeat("r", 500), true, func(s *v1alpha1.ShiftSpec) { s.Restart = &v1alpha1.RestartOrder{ID: fmt.Sprint(i)} })
		}
		r.pass(func(s *v1alpha1.ShiftStatus) {
			r.sample("errors", v1alpha1.SamplePass, v1alpha1.VerdictRunning, strings.Repeat("m", 1000))(s)
			s.Rollout.Step, s.Revisions[0].Available, s.Revisions[1].Available, s.Revisions[1].Weight = i/1000, 50-i%2, 10, weights.Percent(50)
			if i == 500 {
				r.sample("errors", v1alpha1.SampleFail, v1alpha1.VerdictRunning, "the first failure")(s)
				s.Revisions[1].Available, s.Revisions[1].Weight = 5, weights.Percent(25)
			}
		})
	}
	r.pass(func(s *v1alpha1.ShiftStatus) {
		r.sample("errors", v1alpha1.SampleFail, v1alpha1.VerdictFailed, "the last failure")(s)
		s.Rollout.Outcome = v1alpha1.OutcomeAborted
	})
	return r
}

func TestALongAttemptKeepsWhatDecidedIt(t *testing.T) {
	r := longAttempt()
	record := r.open()
	text, err := json.Marshal(record)
	require.NoError(t, err)
	t.Log(len(text), "bytes")
	assert.Less(t, len(text), 50_000)
	assert.Len(t, record.Points, mostPoints)
	assert.Equal(t, recordEpoch.Add(time.Minute), record.Points[0].At.Time)

	dip := slices.IndexFunc(record.Points, func(p v1alpha1.Point) bool { return p.ActualWeight == weights.Percent(25) })
	require.Positive(t, dip, "the lost pods are kept")
	assert.Equal(t, time.Minute, record.Points[dip+1].At.Sub(record.Points[dip].At.Time), "and so is their return")
	for i, step := range record.Steps[:3] {
		first := slices.IndexFunc(record.Points, func(p v1alpha1.Point) bool { return int(p.Step) == i+1 })
		assert.Equal(t, *step.StartedAt, record.Points[first].At)
	}
	var decisive []string
	for _, sample := range record.Samples {
		if sample.Decisive {
			decisive = append(decisive, sample.Message)
		}
	}
	assert.Equal(t, []string{"the first failure", "the last failure"}, decisive)
	assert.EqualValues(t, 3001, len(record.Samples)+int(record.Omitted.Samples))
	assert.EqualValues(t, 100, len(record.Actions)+int(record.Omitted.Actions))

	n := newRecorder(&r.Snapshot).detail(v1alpha1.Notification{Event: v1alpha1.EventAborted}, r.Status)
	assert.Equal(t, "the last failure", n.Sample.Message)
	assert.Equal(t, []string{"web:2", "web:1", "fix the cart"}, slices.Concat(n.Images, n.StableImages, []string{n.ChangeCause}))
}

// The status keeps the last sample of every check of every step, which may be more than the record holds.
func TestADroppedSampleIsNotAddedAgain(t *testing.T) {
	r := newRecorded()
	for i := range mostSamples + 5 {
		r.pass(func(s *v1alpha1.ShiftStatus) {
			s.Rollout.Checks = append(s.Rollout.Checks, v1alpha1.CheckRun{
				Name: fmt.Sprint("check", i), Verdict: v1alpha1.VerdictPassed, Last: &v1alpha1.Sample{At: metav1.MicroTime{Time: r.Now}, Result: v1alpha1.SamplePass},
			})
		})
	}
	before := r.Status
	r.pass(unchanged)
	assert.True(t, reflect.DeepEqual(before, r.Status), "a pass with no news changes the status")
	assert.EqualValues(t, 5, r.open().Omitted.Samples)
}

func TestWhichSamplesAreDecisive(t *testing.T) {
	const pass, fail, broken, none = v1alpha1.SamplePass, v1alpha1.SampleFail, v1alpha1.SampleError, v1alpha1.SampleNoData
	// The check has the verdict from the sample at that index on.
	decisive := func(verdict v1alpha1.Verdict, from int, results ...v1alpha1.SampleResult) (indexes []int) {
		r := newRecorded()
		for i, result := range results {
			if i < from {
				r.pass(r.sample("errors", result, v1alpha1.VerdictRunning, ""))
			} else {
				r.pass(r.sample("errors", result, verdict, ""))
			}
		}
		for i, sample := range r.open().Samples {
			if sample.Decisive {
				indexes = append(indexes, i)
			}
		}
		return indexes
	}
	assert.Equal(t, []int{0, 3}, decisive(v1alpha1.VerdictFailed, 3, fail, pass, broken, fail))
	assert.Equal(t, []int{2, 3}, decisive(v1alpha1.VerdictFailed, 3, broken, fail, broken, broken), "only errors in a row count")
	assert.Equal(t, []int{0, 2}, decisive(v1alpha1.VerdictFailed, 2, none, pass, none), "onNoData: fail")
	assert.Equal(t, []int{1}, decisive(v1alpha1.VerdictUnjudged, 1, none, none, none, none), "a background check is still sampled")
}

// An aborted revision may keep its pods for days, and the record stays open meanwhile.
func TestScalingAfterTheEndPushesOutNoPointOfTheAttempt(t *testing.T) {
	r := newRecorded()
	for i := range int32(20) {
		r.pass(func(s *v1alpha1.ShiftStatus) { s.Revisions[1].Available = 9 + i%2 })
	}
	r.pass(func(s *v1alpha1.ShiftStatus) { s.Rollout.Outcome = v1alpha1.OutcomeAborted })
	during := r.open().Points
	for i := range int32(100) {
		r.Now = r.Now.Add(time.Hour)
		r.pass(func(s *v1alpha1.ShiftStatus) { s.Revisions[0].Available = 25 + i%2*25 })
	}
	require.Len(t, r.open().Points, mostPoints)
	assert.True(t, reflect.DeepEqual(during, r.open().Points[:len(during)]))
}

func TestAChangeCauseMayFollowItsTemplate(t *testing.T) {
	r := newRecorded()
	r.Deployment.ChangeCause = "annotated just after set image"
	r.pass(func(s *v1alpha1.ShiftStatus) { s.Rollout.Step = 1 })
	r.Deployment.ChangeCause = "annotated just before the next"
	r.pass(unchanged)
	assert.Equal(t, "annotated just after set image", r.open().ChangeCause)
}

// BenchmarkAFullRecord is what a pass with no news pays for the largest record.
func BenchmarkAFullRecord(b *testing.B) {
	r := longAttempt()
	b.ReportAllocs()
	for b.Loop() {
		newRecorder(&r.Snapshot).finish(&Plan{Status: *r.Status})
	}
}

func TestWhichRecordsExpire(t *testing.T) {
	kept := func(count int, apart time.Duration, later int) (attempts int) {
		var all []StoredRecord
		for i := range count {
			all = append(all, StoredRecord{Name: fmt.Sprint(i), Attempt: int64(i), Created: recordEpoch.Add(-time.Duration(count-i) * apart)})
		}
		for i := range later {
			all = append(all, StoredRecord{Name: fmt.Sprint("later", i), Attempt: int64(count), Later: true, Created: recordEpoch})
		}
		for gone := expiredRecords(all, recordEpoch); len(gone) > 0; gone = expiredRecords(all, recordEpoch) {
			all = slices.DeleteFunc(all, func(r StoredRecord) bool { return slices.Contains(gone, r.Name) })
		}
		return len(slices.DeleteFunc(all, func(r StoredRecord) bool { return r.Later }))
	}
	const day = 24 * time.Hour
	assert.Equal(t, 140, kept(300, day/10, 0), "two weeks at ten a day")
	assert.Equal(t, 140, kept(300, day/10, 500), "whatever is ordered in between")
	assert.Equal(t, 10, kept(30, 30*day, 0))
	assert.Equal(t, 200, kept(500, time.Minute, 0))
}

func TestTheFirstReleasesTakingOnIsNoAttempt(t *testing.T) {
	status := &v1alpha1.ShiftStatus{Rollout: v1alpha1.Rollout{Attempt: v1alpha1.Attempt{Revision: "v1", Attempt: 1}, Outcome: v1alpha1.OutcomeStable}}
	assert.Zero(t, attemptsSoFar(status, StoredRecords{}))
	r := &recorded{Snapshot{Orders: &v1alpha1.ShiftSpec{}, Status: status}}
	r.pass(func(s *v1alpha1.ShiftStatus) { s.Rollout = v1alpha1.Rollout{Attempt: v1alpha1.Attempt{Attempt: 1}} })
	assert.Nil(t, r.open(), "nor is its release")
	status.Attempts = 1
	assert.EqualValues(t, 1, attemptsSoFar(status, StoredRecords{}))
}
