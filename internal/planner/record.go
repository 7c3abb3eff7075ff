package planner

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// recorder adds to the record what is new in a status. All that it adds follows from a change
// to the rest of the status, so the record costs no status write of its own. No decision reads it.
//
// The stored status is shared, so a list is copied before it is changed.
type recorder struct {
	now        metav1.MicroTime
	before     *v1alpha1.ShiftStatus
	deployment Deployment
	sets       []ReplicaSet
	orders     *v1alpha1.ShiftSpec
	// unread means that the orders have changed, and verified that their names can be trusted.
	unread, verified bool
	freezes          Freezes
	stored           StoredRecords
	idle             bool
}

func newRecorder(s *Snapshot) recorder {
	return recorder{
		now: metav1.MicroTime{Time: s.Now}, before: s.Status, deployment: s.Deployment, sets: s.ReplicaSets, orders: s.Orders,
		unread: s.ShiftGeneration != s.Status.ObservedGeneration, verified: s.NamesVerified, freezes: s.Freezes, stored: s.Records, idle: s.Idle,
	}
}

// record returns the Recording for a status.
func (r recorder) record(status *v1alpha1.ShiftStatus) *v1alpha1.Recording {
	recording := v1alpha1.Recording{Unlisted: listEvery}
	if r.before.Recording != nil {
		recording = *unstored(r.before.Recording, r.stored.Written)
	}
	if r.stored.Listed {
		recording.Unlisted = 0
	}
	var open *v1alpha1.Record
	if recording.Open != nil {
		open = new(*recording.Open)
	}
	was, attempt := &r.before.Rollout, &status.Rollout
	var given []givenOrder
	recording.Seen, given = r.newOrders(recording.Seen, attempt)

	frozen := r.before.Freezes
	if attempt.Attempt != was.Attempt {
		var last []v1alpha1.Action
		last, given = takeOrdersOn(was.Attempt, given)
		if open != nil {
			addActions(open, last...)
			r.supersede(open, status)
		}
		closeRecord(&recording, r.orLater(open, was.Revision, r.before.Attempts, last))
		if open, frozen = nil, nil; attempt.Revision != "" && attempt.Attempt.Attempt > attemptsSoFar(r.before, r.stored) {
			open = r.open(status)
			addActions(open, r.undoThatBegan(attempt, recording.Seen)...)
		}
	} else if r.before.Recording == nil && attempt.Revision != "" && attempt.Outcome != v1alpha1.OutcomeStable {
		// A version that kept no record began this attempt.
		open, frozen = r.open(status), nil
	}

	actions := actionsOf(given)
	if open != nil {
		addActions(open, slices.Concat(actions, r.freezeActions(frozen, status.Freezes))...)
		r.follow(open, status)
	}
	if recording.Open = open; open == nil || open.Outcome != "" && (releaseOf(status) != nil || !othersServe(status)) {
		recording.Open = nil
		closeRecord(&recording, r.orLater(open, attempt.Revision, status.Attempts, actions))
	}
	return &recording
}

// orLater returns the open record, or else one that adds actions to an attempt whose own is closed, or nil.
func (r recorder) orLater(open *v1alpha1.Record, revision string, number int64, actions []v1alpha1.Action) *v1alpha1.Record {
	if open != nil || len(actions) == 0 {
		return open
	}
	return &v1alpha1.Record{Attempt: v1alpha1.Attempt{Revision: revision, Attempt: number}, StartedAt: r.now, Actions: actions, Later: true}
}

func othersServe(status *v1alpha1.ShiftStatus) bool {
	return slices.ContainsFunc(status.Revisions, func(r v1alpha1.Revision) bool { return r.Hash != status.Stable && serves(r) })
}

func serves(r v1alpha1.Revision) bool { return r.Desired > 0 || r.Available > 0 || !r.Weight.IsZero() }

func (r recorder) open(status *v1alpha1.ShiftStatus) *v1alpha1.Record {
	attempt := &status.Rollout
	record := &v1alpha1.Record{Attempt: attempt.Attempt, StartedAt: r.now, Images: r.imagesOf(attempt)}
	if attempt.StartedAt != nil {
		record.StartedAt = *attempt.StartedAt
	}
	r.takeChangeCause(record, attempt)
	if stable := cmp.Or(r.before.Stable, status.Stable); stable != attempt.Revision {
		record.Stable = stable
		if i := slices.IndexFunc(r.sets, func(rs ReplicaSet) bool { return rs.Hash == stable }); i >= 0 {
			record.StableImages = clipImages(r.sets[i].Images)
		}
	}
	return record
}

func (r recorder) takeChangeCause(record *v1alpha1.Record, attempt *v1alpha1.Rollout) {
	if attempt.Template == r.deployment.Template {
		record.ChangeCause = clip(r.deployment.ChangeCause, mostMessageBytes)
	}
}

// imagesOf returns nothing once the Deployment has moved on from the attempt's template.
func (r recorder) imagesOf(attempt *v1alpha1.Rollout) []string {
	if attempt.Revision != "" && attempt.Template != r.deployment.Template {
		return nil
	}
	return clipImages(r.deployment.Images)
}

// supersede ends the record of an attempt that has given way to status's.
func (r recorder) supersede(record *v1alpha1.Record, status *v1alpha1.ShiftStatus) {
	if record.Outcome != "" {
		return
	}
	record.Outcome, record.EndedAt = v1alpha1.OutcomeSuperseded, &r.now
	switch next := status.Rollout.Revision; {
	case r.orders.Abort != nil && r.orders.Abort.Attempt == record.Attempt:
		// The next template was read in the same pass, so no status shows this outcome.
		record.Outcome, record.Cause = v1alpha1.OutcomeAborted, r.abortCause(record, "by order")
	case next == "":
		record.Cause = "the Deployment was released"
	case next == r.before.Stable:
		record.Cause = "the template went back to stable revision " + next
	default:
		record.Cause = "revision " + next + " took its place"
	}
}

// follow brings the current attempt's record up to date.
func (r recorder) follow(record *v1alpha1.Record, status *v1alpha1.ShiftStatus) {
	attempt := &status.Rollout
	if entry := status.Find(attempt.Revision); entry != nil {
		record.Number = entry.Number
	}
	if record.Outcome == "" {
		if r.before.Rollout.Step == 0 {
			// People annotate just after `kubectl set image`. A later annotation is for the next template.
			r.takeChangeCause(record, attempt)
		}
		r.followSteps(record, attempt)
		r.followChecks(record, attempt)
		if attempt.Outcome != "" {
			record.Outcome, record.EndedAt, record.Cause = attempt.Outcome, attempt.EndedAt, ClipMessage(causeOf(status))
		}
		if attempt.Outcome == v1alpha1.OutcomeAborted {
			record.Cause = r.abortCause(record, record.Cause)
		}
	}
	addPoint(record, pointOf(status, r.now))
}

// abortCause names who has just ordered an abort, and why, if that is known.
func (r recorder) abortCause(record *v1alpha1.Record, otherwise string) string {
	for _, action := range record.Actions {
		if action.Kind == v1alpha1.ActionKind(v1alpha1.OrderAbort) && action.Time.Equal(&r.now) && action.By+action.Reason != "" {
			return ClipMessage("by order of " + action.Attribution.String())
		}
	}
	return otherwise
}

func causeOf(status *v1alpha1.ShiftStatus) string {
	switch attempt := &status.Rollout; {
	case attempt.Outcome == v1alpha1.OutcomeAborted:
		return attempt.Message
	case attempt.Outcome == v1alpha1.OutcomeStable && status.Ungated:
		return gatesSkipped(status)
	case attempt.Outcome == v1alpha1.OutcomeStable:
		return "the template is the stable revision's, so no step ran"
	case attempt.Full:
		return "it went to the last step and skipped the gates"
	case len(attempt.Unjudged()) > 0:
		return "its steps were done, unjudged by " + strings.Join(attempt.Unjudged(), " and ") + " for lack of data"
	}
	return "its steps were done"
}

// followSteps dates the steps that were entered since the last status. One pass may go through several.
func (r recorder) followSteps(record *v1alpha1.Record, attempt *v1alpha1.Rollout) {
	was := &r.before.Rollout
	if len(attempt.Steps) == 0 {
		return
	}
	same := was.Attempt == attempt.Attempt
	next, entered := int(was.Step)+1, &r.now
	switch replaced := !same || !reflect.DeepEqual(was.Steps, attempt.Steps) || attempt.Step < was.Step; {
	case replaced || len(record.Steps) != len(attempt.Steps):
		record.Steps = make([]v1alpha1.StepRecord, len(attempt.Steps))
		for i, step := range attempt.Steps {
			record.Steps[i].Action = clip(step.String(), mostStepBytes)
		}
		if next = 0; !replaced {
			// The record began in mid-attempt, and only the current step's time is known.
			next, entered = int(attempt.Step), attempt.StepStartedAt
		}
	case attempt.Step == was.Step:
		return
	default:
		record.Steps = slices.Clone(record.Steps)
	}
	for i := next; i <= int(attempt.Step); i++ {
		if record.Steps[i].Skipped = attempt.Full && i < int(attempt.Step); !record.Steps[i].Skipped {
			record.Steps[i].StartedAt = entered
		}
	}
}

func pointOf(status *v1alpha1.ShiftStatus, now metav1.MicroTime) v1alpha1.Point {
	attempt := &status.Rollout
	point := v1alpha1.Point{At: now, SetWeight: setWeightOf(attempt)}
	if attempt.Outcome == "" {
		point.Step = attempt.Step + 1
	}
	for _, r := range status.Revisions {
		if r.Hash == attempt.Revision {
			point.ActualWeight = r.Weight
		}
		if r.Hash == attempt.Revision || serves(r) && len(point.Revisions) < mostRevisions {
			point.Revisions = append(point.Revisions, v1alpha1.RevisionPoint{Hash: r.Hash, Weight: r.Weight, Desired: r.Desired, Available: r.Available})
		}
	}
	// The status lists them by role, which changes at a promotion.
	slices.SortFunc(point.Revisions, func(a, b v1alpha1.RevisionPoint) int { return strings.Compare(a.Hash, b.Hash) })
	return point
}

// attemptsSoFar returns the highest number that an attempt has had. The stored records know it after a Shift is deleted.
func attemptsSoFar(status *v1alpha1.ShiftStatus, stored StoredRecords) int64 {
	last := status.Rollout.Attempt.Attempt
	if last == 1 && status.Attempts == 0 && status.Rollout.Outcome == v1alpha1.OutcomeStable {
		// The first release counted taking the Deployment on as an attempt.
		last = 0
	}
	for _, record := range stored.All {
		last = max(last, record.Attempt)
	}
	return max(last, status.Attempts)
}

// countAttempts returns ShiftStatus.Attempts for a status.
func (r recorder) countAttempts(status *v1alpha1.ShiftStatus) int64 {
	count := attemptsSoFar(r.before, r.stored)
	if attempt := status.Rollout; attempt.Revision != "" && attempt.Attempt != r.before.Rollout.Attempt {
		return max(count, attempt.Attempt.Attempt)
	}
	return count
}

// finish gives a plan its part of the record.
func (r recorder) finish(plan *Plan) {
	if r.idle && r.before.Recording == nil {
		return
	}
	status := &plan.Status
	status.Attempts = r.countAttempts(status)
	status.Recording = r.record(status)
	plan.ExpiredRecords = expiredRecords(r.stored.All, r.now.Time)
}
