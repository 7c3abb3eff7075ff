package planner

import (
	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// orders is what people have asked for.
type orders struct {
	*v1alpha1.ShiftSpec
	// unread means that they have changed since the status was written.
	unread bool
	// releasing means that the Deployment should go back to Kubernetes once it is at rest.
	releasing bool
	// verified means that the names on unread orders are true.
	verified bool
	freezes  freezes
	// last is the attempt in the stored status, and lastStable that status's stable revision.
	last       v1alpha1.Attempt
	lastStable string
}

func readOrders(spec *v1alpha1.ShiftSpec, generation int64, entryRemoved bool, status *v1alpha1.ShiftStatus) orders {
	return orders{
		ShiftSpec: spec, unread: generation != status.ObservedGeneration, releasing: entryRemoved || spec.Release != nil,
		last: status.Rollout.Attempt, lastStable: status.Stable,
	}
}

// givenBy returns who gave the standing order of a kind and why, or nil if it does not say. before is the last answer, if any.
func (o orders) givenBy(kind v1alpha1.OrderKind, before *v1alpha1.Attribution) *v1alpha1.Attribution {
	if origin := o.Order(kind).Origin; origin.By != "" || origin.Reason != "" {
		return attribute(origin, o.verified, before)
	}
	return nil
}

// byOrder ends "aborted" or "paused".
func byOrder(given *v1alpha1.Attribution) string {
	if given == nil {
		return "by order"
	}
	return "by order of " + given.String()
}

// undoesTo returns the undo order that has made a revision the Deployment's template, or nil.
func (o orders) undoesTo(hash string) *v1alpha1.UndoOrder {
	if o.Undo == nil || o.Undo.Attempt != o.last || o.Undo.To != hash || o.last.Revision == hash {
		return nil
	}
	return o.Undo
}

func (o orders) aborts(attempt v1alpha1.Attempt) bool {
	return o.Abort != nil && o.Abort.Attempt == attempt
}

// abortedLast reports whether an order aborts the stored attempt of a revision.
// It counts even if the next template is read in the same pass, so that no status ever shows the outcome.
func (o orders) abortedLast(hash string) bool {
	return hash == o.last.Revision && hash != o.lastStable && o.aborts(o.last)
}

// retries reports whether an order starts an aborted attempt again.
func (o orders) retries(attempt *v1alpha1.Rollout) bool {
	return attempt.Outcome == v1alpha1.OutcomeAborted && attempt.Attempt == o.last &&
		(o.Retry.Names(attempt.Attempt) || o.unread && o.keeps(attempt.Revision))
}

// approves reports whether a person has opened the current step's gate.
func (o orders) approves(attempt *v1alpha1.Rollout) bool {
	return o.Promote != nil && o.Promote.Attempt == attempt.Attempt && o.Promote.Step != nil && *o.Promote.Step == attempt.Step
}

// skipsGates is false under a freeze, where skipping to the end would only stop the checks.
func (o orders) skipsGates(attempt *v1alpha1.Rollout) bool {
	ordered := o.keeps(attempt.Revision) || o.Promote != nil && o.Promote.Full && o.Promote.Attempt == attempt.Attempt
	return ordered && o.freezes.hold(attempt) == nil
}

func (o orders) pauses(attempt v1alpha1.Attempt) bool {
	return o.Pause.Names(attempt) && !o.keeps(attempt.Revision)
}

// keeps reports whether a release order asks to end on a revision.
func (o orders) keeps(hash string) bool { return o.Release != nil && o.Release.Keep == hash }

// goesBackTo returns the revision whose template an undo, or a release that keeps stable, asks for.
func (o orders) goesBackTo(p *progress) string {
	switch {
	case o.keeps(p.stable):
		return p.stable
	case o.Undo != nil && o.Undo.Attempt == p.attempt.Attempt:
		return o.Undo.To
	}
	return ""
}
