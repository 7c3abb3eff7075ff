package planner

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// Freezes is what could be read of the freezes that cover a Deployment.
type Freezes struct {
	// All has the cluster's first, and those that are over too.
	All []Freeze
	// Unknown says why there may be others.
	Unknown string
}

// Freeze is a Freeze or a ClusterFreeze.
type Freeze struct {
	Scope v1alpha1.FreezeScope
	Name  string
	// FreezeSpec lets through only revisions of the snapshot's Deployment.
	v1alpha1.FreezeSpec
	// Verified means that the API server refuses a false name on it.
	Verified bool
}

// LiftedBy returns who lifted a freeze, or nil if nobody has.
func (f Freezes) LiftedBy(shown v1alpha1.FreezeStatus) *v1alpha1.Attribution {
	for _, freeze := range f.All {
		if freeze.Scope == shown.Scope && freeze.Name == shown.Name && freeze.Lifted != nil {
			return &v1alpha1.Attribution{Origin: *freeze.Lifted, Verified: freeze.Verified}
		}
	}
	return nil
}

// GoesBack reports whether an undo to a revision with that mark passes a freeze.
// If any other did, undo --to-revision would ship the very template that waits.
func GoesBack(mark Mark) bool { return mark == MarkPromoted }

// freezes is those in force.
type freezes struct {
	inForce []Freeze
	unknown string
	// before is what the stored status shows.
	before []v1alpha1.FreezeStatus
	now    metav1.MicroTime
}

func readFreezes(found Freezes, before []v1alpha1.FreezeStatus, clock *clock) freezes {
	f := freezes{unknown: found.Unknown, before: before, now: *clock.stamp()}
	for _, freeze := range found.All {
		if freeze.Lifted == nil && (freeze.Until == nil || !clock.reached(freeze.Until.Time)) {
			f.inForce = append(f.inForce, freeze)
		}
	}
	return f
}

// shown returns the freezes as a status shows them, when the Deployment's template is that revision.
func (f freezes) shown(revision string) (list []v1alpha1.FreezeStatus) {
	for _, freeze := range f.inForce {
		was := v1alpha1.FreezeStatus{Since: f.now}
		if i := slices.IndexFunc(f.before, func(s v1alpha1.FreezeStatus) bool { return s.Scope == freeze.Scope && s.Name == freeze.Name }); i >= 0 {
			was = f.before[i]
		}
		next := v1alpha1.FreezeStatus{
			Scope: freeze.Scope, Name: freeze.Name, Attribution: *attribute(freeze.Origin, freeze.Verified, &was.Attribution), Since: was.Since, Until: freeze.Until,
		}
		if was.Until.Equal(next.Until) {
			// The same time in another zone would count as a change to the status.
			next.Until = was.Until
		}
		if i := slices.IndexFunc(freeze.LetThrough, func(through v1alpha1.LetThrough) bool { return through.Revision == revision }); i >= 0 {
			next.LetThrough = attribute(freeze.LetThrough[i].Origin, freeze.Verified, was.LetThrough)
		}
		list = append(list, next)
	}
	return list
}

// attribute keeps the first finding about an origin. An admission policy that came later has verified nothing.
func attribute(origin v1alpha1.Origin, verified bool, before *v1alpha1.Attribution) *v1alpha1.Attribution {
	if before != nil && before.By == origin.By && before.Reason == origin.Reason && before.At.Equal(origin.At) {
		return before
	}
	return &v1alpha1.Attribution{Origin: origin, Verified: verified && origin.By != ""}
}

// hold returns what a running attempt waits for because of a freeze, or nil.
func (f freezes) hold(attempt *v1alpha1.Rollout) *wait {
	if attempt.Outcome != "" || attempt.Undo {
		return nil
	}
	holding := slices.DeleteFunc(f.shown(attempt.Revision), func(s v1alpha1.FreezeStatus) bool { return s.LetThrough != nil })
	switch {
	case len(holding) == 0 && f.unknown != "":
		return waitFor(v1alpha1.WaitFreezeUnknown, "the controller cannot tell whether there is a freeze: "+f.unknown)
	case len(holding) == 0:
		return nil
	}
	last := slices.MaxFunc(holding, func(a, b v1alpha1.FreezeStatus) int { return endOf(a).Compare(endOf(b)) })
	w := waitFor(v1alpha1.WaitFrozen, last.Describe())
	if last.Until != nil {
		w.until(last.Until.Time)
	}
	return w
}

func endOf(f v1alpha1.FreezeStatus) time.Time {
	if f.Until == nil {
		return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return f.Until.Time
}

// underFreeze notes when a freeze begins to hold the attempt, and the share that the canary then has. When it ends,
// a timed pause gets back the time that it lost: it is for people to watch the canary, and they were busy.
func (p progress) underFreeze(held bool, share weights.Fraction, clock *clock) progress {
	if held {
		// Opening the attempt again would take its canary down.
		p.deferral = deferral{}
	}
	switch attempt := &p.attempt; {
	case held && attempt.FrozenSince == nil:
		attempt.FrozenSince, attempt.FrozenWeight = clock.stamp(), share
	case !held && attempt.FrozenSince != nil:
		if started := attempt.StepStartedAt; started != nil && attempt.Steps[attempt.Step].Pause != nil {
			attempt.StepStartedAt = &metav1.MicroTime{Time: clock.now.Add(-max(0, attempt.FrozenSince.Sub(started.Time)))}
		}
		attempt.FrozenSince, attempt.FrozenWeight = nil, weights.Fraction{}
	}
	return p
}

// shareOf returns a revision's recorded weight, or with no mesh its share of the replicas.
func shareOf(hash string, h *history, recorded *recordedRoute, replicas int32, p *policy.Policy) weights.Fraction {
	if rs := h.find(hash); rs != nil && !p.Routed() && replicas > 0 {
		return weights.Ratio(int64(min(rs.Size, replicas)), int64(replicas))
	}
	i := slices.IndexFunc(recorded.revisions, func(entry v1alpha1.Revision) bool { return entry.Hash == hash })
	if i < 0 || !recorded.Pinned && !recorded.Relisting {
		return weights.Fraction{}
	}
	return recorded.revisions[i].Weight
}

// withObstacle names an obstacle in a freeze's wait. As a wait of its own it would run the progress deadline.
func (w *wait) withObstacle(obstacle *wait) *wait {
	if obstacle != nil && obstacle.Reason != v1alpha1.WaitHold {
		w.Message += "; also, " + obstacle.Message
	}
	return w
}

// summariseFreezes fills in kubectl's column.
func summariseFreezes(status *v1alpha1.ShiftStatus) string {
	switch holding := status.Holding(); {
	case holding != nil:
		return string(holding.Scope)
	case len(status.Freezes) > 0:
		return "let-through"
	}
	return ""
}

// freezeEvents tells of a running attempt that a freeze begins or ceases to hold.
func freezeEvents(before, status *v1alpha1.ShiftStatus) []Event {
	frozen := func(s *v1alpha1.ShiftStatus) bool { return s.Rollout.Frozen() && s.Holding() != nil }
	rollout := &status.Rollout
	switch was := frozen(before) && before.Rollout.Attempt == rollout.Attempt; {
	case frozen(status) && !was:
		return []Event{{Reason: v1alpha1.EventFrozen, Message: "revision " + rollout.Revision + " is held: " + status.Holding().Describe()}}
	case was && !rollout.Frozen() && rollout.Outcome != v1alpha1.OutcomeAborted:
		return []Event{{Reason: v1alpha1.EventUnfrozen, Message: "no freeze holds revision " + rollout.Revision + " any more"}}
	}
	return nil
}

// keptFromStarting reports whether a freeze holds a template that has nothing yet. The route can then stay as it is.
func keptFromStarting(all revisions, g goal) bool {
	return g.frozen && !slices.ContainsFunc(all[1:], func(r *revision) bool { return r.hasPods() || r.Backend != nil })
}

// holdRestart returns what a restart waits for because of a freeze, or nil. One that a template
// asked for ships an edited ConfigMap or Secret to every pod, and so waits like any new template.
func (o orders) holdRestart(restart *v1alpha1.Restart, attempt *v1alpha1.Rollout) *wait {
	if !isRestarting(restart) || !restart.ForTemplate || restart.Ordered || o.releasing {
		return nil
	}
	return o.freezes.hold(&v1alpha1.Rollout{Attempt: attempt.Attempt})
}
