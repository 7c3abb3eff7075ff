package planner

import (
	"cmp"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// resume returns the stable revision and the attempt for the Deployment's template, after the orders.
func resume(h *history, state PolicyState, orders orders, clock *clock) (p progress) {
	p.stable, p.ungated = findStable(h)
	current := findCurrent(h, p.stable)
	p.stable, p.attempt = cmp.Or(p.stable, current), h.last.attempt
	attempt := &p.attempt
	start := func(number int64) {
		*attempt = v1alpha1.Rollout{
			Attempt: v1alpha1.Attempt{Revision: current, Attempt: number}, Template: h.deployment.Template, StartedAt: clock.stamp(),
			Steps: Steps(state.InForce), Background: state.InForce.Background, BackgroundFrom: state.InForce.BackgroundFrom,
		}
	}
	switch aborted := attempt.Outcome == v1alpha1.OutcomeAborted; {
	case attempt.Revision != current || attempt.Outcome != "" && !aborted && current != p.stable:
		start(nextAttempt(h, current == p.stable))
		attempt.Full = mayReturnFast(h, current, state.InForce.RollbackWindow, orders)
		if undo, target := orders.undoesTo(current), h.find(current); undo != nil && target != nil {
			attempt.Full = attempt.Full || undo.Full
			attempt.Undo = GoesBack(target.verdict)
		}
		attempt.Reached = h.startedBefore(current)
		if h.last.stable == "" && h.abortedEarlier(current) {
			end(attempt, v1alpha1.OutcomeAborted, "it was aborted before this Shift was created", clock)
		}
	case state.Rerouted && attempt.Outcome == "" && stepsAreReplaceable(attempt), takesEdit(attempt, state.InForce):
		// Steps written for one mesh may mean nothing on another.
		start(restartedNumber(orders.last))
		was := &h.last.attempt
		attempt.Full, attempt.Undo, attempt.PausedBy, attempt.FrozenSince, attempt.FrozenWeight = was.Full, was.Undo, was.PausedBy, was.FrozenSince, was.FrozenWeight
	}
	if current != p.stable && orders.retries(attempt) {
		start(h.attempts + 1)
	}
	if orders.aborts(attempt.Attempt) {
		end(attempt, v1alpha1.OutcomeAborted, byOrder(orders.givenBy(v1alpha1.OrderAbort, nil)), clock)
	}
	pausedBy := attempt.PausedBy
	if attempt.PausedBy = nil; orders.pauses(attempt.Attempt) {
		attempt.PausedBy = orders.givenBy(v1alpha1.OrderPause, pausedBy)
	}
	switch {
	case current == p.stable:
		return p.withNothingToRollOut(orders, clock)
	case attempt.Outcome == "":
		if attempt.Full = attempt.Full || orders.skipsGates(attempt); attempt.Full && attempt.Step != lastStep(attempt) {
			enterStep(attempt, lastStep(attempt))
		}
		followRequired(attempt, &h.last.attempt, state.InForce, orders)
		p.deferral = deferralOf(attempt, state, h.deployment, clock)
	}
	return p
}

// nextAttempt numbers the attempt for a new template. A new Shift that finds
// nothing to roll out uses up no number, so the first rollout is attempt 1.
func nextAttempt(h *history, isStable bool) int64 {
	if isStable && h.last.attempt.Attempt == (v1alpha1.Attempt{}) {
		return h.attempts
	}
	return h.attempts + 1
}

// restartedNumber keeps an attempt's number when its steps are replaced, because people's orders name it.
func restartedNumber(last v1alpha1.Attempt) int64 { return last.Attempt }

// withNothingToRollOut ends the attempt of a template that is the stable one.
func (p progress) withNothingToRollOut(orders orders, clock *clock) progress {
	switch p.attempt.Outcome {
	case v1alpha1.OutcomePromoted, v1alpha1.OutcomeStable:
		return p
	case v1alpha1.OutcomeAborted:
		// An ungated one serves because nothing else can, and stays aborted until a person accepts it.
		if p.ungated = p.ungated && !orders.retries(&p.attempt); p.ungated {
			return p
		}
	}
	p.attempt = v1alpha1.Rollout{Attempt: p.attempt.Attempt, Template: p.attempt.Template, StartedAt: p.attempt.StartedAt}
	end(&p.attempt, v1alpha1.OutcomeStable, "", clock)
	return p
}

// findCurrent returns the revision of the Deployment's template. If it was
// unpaused, two ReplicaSets may have that template; the one that we know wins.
func findCurrent(h *history, stable string) string {
	if rs := h.find(stable); rs != nil && rs.Current {
		return stable
	}
	if h.last.attempt.Template == h.deployment.Template {
		return h.last.attempt.Revision
	}
	if rs := h.abortedTemplate(); rs != nil {
		return rs.Hash
	}
	var best *replicaSet
	for i := range h.sets {
		if rs := &h.sets[i]; rs.Current && (best == nil || rs.Labelled && !best.Labelled) {
			best = rs
		}
	}
	if best == nil {
		return h.unusedHash()
	}
	return best.Hash
}

// mayReturnFast reports whether a revision may come back without steps: it was
// promoted, and is within rollbackWindow or is undone to while it still has pods.
func mayReturnFast(h *history, hash string, window int32, orders orders) bool {
	target := h.find(hash)
	if target == nil || target.verdict != MarkPromoted {
		return false
	}
	if orders.undoesTo(hash) != nil && target.Size > 0 {
		return true
	}
	return revisionsBack(h, target) <= window
}

// revisionsBack counts the promotions since a revision's own.
func revisionsBack(h *history, target *replicaSet) (newer int32) {
	for _, rs := range h.sets {
		if rs.verdict.IsStable() || rs.Hash == h.last.stable || rs.Number > target.Number && rs.verdict == MarkPromoted {
			newer++
		}
	}
	return max(newer, 1)
}

// end closes a running attempt.
func end(attempt *v1alpha1.Rollout, outcome v1alpha1.Outcome, message string, clock *clock) {
	if attempt.Outcome != "" {
		return
	}
	attempt.Outcome, attempt.Message, attempt.EndedAt = outcome, message, clock.stamp()
	attempt.StepStartedAt, attempt.StalledSince, attempt.MostAvailable = nil, nil, 0
}
