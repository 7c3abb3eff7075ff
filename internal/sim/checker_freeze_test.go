package sim

import (
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// frozen reports whether what the controller read must hold an attempt.
func (c *checker) frozen(rollout *v1alpha1.Rollout) bool {
	read := c.w.controller.cache.freezes
	holds := func(f planner.Freeze) bool {
		over := f.Lifted != nil || f.Until != nil && !f.Until.After(c.w.time())
		return !over && (len(f.LetThrough) == 0 || f.LetThrough[0].Revision != rollout.Revision)
	}
	return !rollout.Undo && (read.Unknown != "" || slices.ContainsFunc(read.All, holds))
}

// orderedUndo returns the order, as the controller read it, that asked for a new attempt's revision.
func (c *checker) orderedUndo(rollout *v1alpha1.Rollout) *v1alpha1.UndoOrder {
	undo, before := c.w.controller.cache.shift.spec.Undo, c.w.shift.status.Rollout.Attempt
	if undo == nil || undo.Attempt != before || undo.To != rollout.Revision || before.Revision == rollout.Revision {
		return nil
	}
	return undo
}

// checkFreeze is told of each status, before it lands and before the ledger of gates takes it in.
func (c *checker) checkFreeze(next *v1alpha1.ShiftStatus) {
	w, before, rollout := c.w, &c.w.shift.status.Rollout, &next.Rollout
	same := before.Attempt == rollout.Attempt
	if !same && rollout.Outcome == "" {
		c.checkUndoPasses(rollout)
	}
	if same && before.Frozen() && !rollout.Frozen() && before.Steps[before.Step].Pause != nil {
		// A timed pause owes the time that it was held.
		c.gates.enteredAt += w.now - max(c.gates.enteredAt, before.FrozenSince.Sub(epoch))
	}
	if rollout.Frozen() && rollout.StalledSince != nil {
		w.fail("freeze: the progress deadline runs")
	}
	if rollout.Frozen() && !c.gates.shiftLost {
		c.checkFrozenWeight(before, rollout)
	}
	switch {
	case !c.frozen(rollout) || same && before.Outcome != "":
	case rollout.Outcome == v1alpha1.OutcomePromoted:
		w.fail("freeze: %s is promoted", rollout.Revision)
	case same && rollout.Step > before.Step && !before.Full, !same && rollout.Step > 0 && !rollout.Full:
		w.fail("freeze: the rollout moves on to step %d", rollout.Step)
	case rollout.Outcome == v1alpha1.OutcomeAborted && strings.HasPrefix(rollout.Message, "no progress"):
		w.fail("freeze: the progress deadline aborts")
	}
}

// checkUndoPasses lets only an undo past a freeze, and demands that of one to a promoted revision.
func (c *checker) checkUndoPasses(rollout *v1alpha1.Rollout) {
	read := &c.w.controller.cache
	set, ordered := read.set(rollout.Revision), c.orderedUndo(rollout) != nil
	promoted := set != nil && set.Mark == planner.MarkPromoted
	switch {
	case rollout.Undo && (!ordered || !promoted):
		c.w.fail("freeze: %s would pass a freeze, but no order goes back to it", rollout.Revision)
	case !rollout.Undo && ordered && promoted && slices.Contains(c.gates.promoted, rollout.Revision):
		c.w.fail("freeze: an undo to the promoted revision %s would wait for a freeze", rollout.Revision)
	}
}

func (c *checker) checkFrozenWeight(before, rollout *v1alpha1.Rollout) {
	had, _ := c.had(rollout.Revision)
	most := had.Float()
	if set := c.w.controller.cache.set(rollout.Revision); set != nil && len(c.w.meshes) == 0 {
		most = float64(set.Size) / float64(max(1, c.demand()))
	}
	if before.Attempt == rollout.Attempt && before.Frozen() {
		most = before.FrozenWeight.Float()
	}
	if rollout.FrozenWeight.Float() > most+slack {
		c.w.fail("freeze: %s is held at %s, which is more than it had", rollout.Revision, rollout.FrozenWeight)
	}
}

// checkFrozenSize lets a held canary grow only for its share, for a restart's spare pods, or to stand in for stable.
func (c *checker) checkFrozenSize(set *replicaSet, size int32) {
	status := c.w.shift.status
	rollout := &status.Rollout
	if rollout.Outcome != "" || rollout.Revision != set.Hash || !c.frozen(rollout) {
		return
	}
	had, _ := c.had(set.Hash)
	excused := (set.Size > 0 || !had.IsZero()) && (status.Restart != nil || c.capacity(status.Stable) == 0)
	if size > max(set.Size, int32(rollout.FrozenWeight.Ceil(int64(c.demand())))) && !excused {
		c.w.fail("freeze: %s grows to %d", set.Hash, size)
	}
}
