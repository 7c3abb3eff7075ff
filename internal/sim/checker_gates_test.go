package sim

import (
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// gates is the checker's own ledger of what the current attempt has earned. It
// tells attempts apart by what happened, never by the status's counter.
type gates struct {
	earned
	// promoted lists the revisions that were stable and have not since been aborted
	// or made to run their steps again, the latest last.
	promoted []string
	// image is that of the last status's attempt.
	image string
	// abortedImage must not roll out again without a retry or another template.
	abortedImage string
	// mustBeNoted means that a whole pass has seen the abort since the Deployment was last written afresh.
	mustBeNoted bool
	// shiftLost and routeLost excuse what cannot be known after a Shift is deleted, and after the route was too.
	shiftLost, routeLost bool
}

// earned belongs to one attempt.
type earned struct {
	approved []int32
	full     bool
	// excused means that a person's order, and not only rollbackWindow, may have made it full, or that it was full before any check was required.
	excused bool
	// undoneTo is the revision that an undo order names.
	undoneTo string
	retried  bool
	paused   bool
	// enteredAt is when the current step began.
	enteredAt time.Duration
	passes    []pass
	// noData holds the samples that had none, and decided the checks that a status has shown as unjudged or passed.
	noData, decided []pass
}

type pass struct {
	step  int32
	check string
	at    time.Duration
	// counted is nil unless the check counts requests. Then any sample may have passed, and number is its key's.
	counted *providers.Counted
	number  int32
}

func (g *gates) marked(image string) {
	if !g.retried {
		g.abortedImage = image
	}
}

func (c *checker) shiftDeleted() {
	c.forgetUnstored()
	c.gates.earned, c.gates.shiftLost, c.stable.kept = earned{}, true, false
	c.stable.recreated = c.stable.recreated || !c.w.kube.deployment.held
	for _, m := range c.w.meshes {
		c.gates.routeLost = c.gates.routeLost || m.written().foreign
	}
}

func (c *checker) sampled(probe providers.Probe, result providers.ProbeResult) {
	status := c.w.shift.status
	canary := status.Find(status.Rollout.Revision)
	if set := status.Rollout.SetWeight; !set.IsZero() && canary.Asked().IsZero() {
		c.w.fail("gates: check %s is sampled while the canary has no traffic", probe.Key.Check)
	}
	key := probe.Key
	c.checkSampleIsUndisturbed(probe, result)
	if result.Counted != nil {
		c.checkInterval(key, result.Counted)
	}
	if result.Sample.Result == v1alpha1.SamplePass || result.Counted != nil {
		c.gates.passes = append(c.gates.passes, pass{key.Step, key.Check, c.w.now, result.Counted, key.Number})
	}
	if result.Sample.Result == v1alpha1.SampleNoData {
		c.gates.noData = append(c.gates.noData, pass{step: key.Step, check: key.Check, at: c.w.now})
	}
}

// saving is told of each status, before it lands.
func (c *checker) saving(next *v1alpha1.ShiftStatus) {
	w, g := c.w, &c.gates
	before, rollout := &w.shift.status.Rollout, &next.Rollout
	if !c.abortIsOnRecord(g.abortedImage) {
		g.abortedImage = ""
	}
	c.checkStable(next)
	c.checkCounting(next)
	c.checkDemand(next)
	// A route that the controller has no wish to pin, as at 0 replicas, is not one that it has yet to repair.
	c.reapplied.unpinned = c.reapplied.unpinned && (next.Route.Pinned || next.Route.Relisting)
	if rollout.Revision == "" {
		return
	}
	// Only the lost Shift knew of a pin on a mesh that the policy has left.
	g.routeLost = g.routeLost || g.shiftLost && slices.ContainsFunc(w.installed, func(m *mesh) bool {
		return m.written().Backends[0].Weight.IsZero() && !slices.Contains(w.meshes, m)
	})
	c.checkFreeze(next)
	image := w.controller.cache.deployment.image
	if abort := w.controller.cache.shift.spec.Abort; abort != nil && abort.Attempt == before.Attempt && before.Outcome == "" {
		// The order counts even if the next template is read in the same pass, and no status shows the outcome.
		g.demote(before.Revision)
	}
	c.checkSameRevision(before, rollout, image)
	var from int32
	if before.Revision != rollout.Revision || before.Outcome != "" && before.Outcome != rollout.Outcome {
		g.earned = earned{full: c.checkReturn(rollout), enteredAt: w.now, excused: g.undoneTo == rollout.Revision}
	} else if before.Outcome != "" {
		return
	} else {
		from = c.checkContinuity(before, rollout)
	}
	if c.isKept(rollout) {
		g.full, g.excused = g.full || rollout.Full, g.excused || rollout.Full
	}
	if g.abortedImage == image && (rollout.Outcome == "" || rollout.Outcome == v1alpha1.OutcomePromoted) {
		w.fail("gates: the aborted image %s rolls out again with no retry", image)
	}
	if g.abortedImage != image {
		g.abortedImage = ""
	}
	if rollout.Full && len(w.entry.Cluster.Impose(&policy.Policy{}, false).Checks) == 0 {
		g.excused = true
	}
	c.checkVerdicts(before, rollout)
	to := rollout.Step
	switch rollout.Outcome {
	case v1alpha1.OutcomePromoted:
		to = int32(len(rollout.Steps))
		if c.capacity(rollout.Revision) < 1 && c.demand() > 0 && w.policy.ReplicaProgressThreshold == nil {
			w.fail("gates: %s is promoted without its pods", rollout.Revision)
		}
		for _, name := range rollout.Background {
			c.requirePasses(v1alpha1.BackgroundStep, name, 1)
		}
		c.checkSampleAge(rollout)
		c.checkRequired(rollout)
	case v1alpha1.OutcomeAborted:
		g.demote(rollout.Revision)
		if set := w.kube.set(rollout.Revision); set != nil && set.Mark == planner.MarkAborted {
			g.marked(image)
		}
		to = from
	}
	g.demote(next.Stable)
	if !next.Ungated {
		g.promoted = append(g.promoted, next.Stable)
	}
	for step := from; step < to; step++ {
		c.checkGate(rollout.Steps[step], step)
		g.enteredAt = w.now
	}
}

func (g *gates) demote(revision string) {
	g.promoted = slices.DeleteFunc(g.promoted, func(hash string) bool { return hash == revision })
}

// checkReturn is for a new attempt. It reports whether the revision has earned
// its way back without steps, and holds the status to that either way.
func (c *checker) checkReturn(rollout *v1alpha1.Rollout) bool {
	g, read := &c.gates, &c.w.controller.cache
	set, place := read.set(rollout.Revision), slices.Index(g.promoted, rollout.Revision)
	fast := set != nil && place >= 0
	if fast {
		var back int32
		for _, later := range g.promoted[place+1:] {
			// History is what still has a ReplicaSet.
			if read.set(later) != nil {
				back++
			}
		}
		fast = max(back, 1) <= c.w.policy.RollbackWindow || g.undoneTo == rollout.Revision && set.Size > 0
	}
	switch undo := c.orderedUndo(rollout); {
	case undo != nil && undo.Full && set != nil:
		if !rollout.Full && rollout.Outcome == "" {
			c.w.fail("gates: %s runs its steps after undo --full", rollout.Revision)
		}
		return true
	case rollout.Full && c.isKept(rollout):
		return true
	case rollout.Full && place < 0 && g.shiftLost && set != nil && set.Mark == planner.MarkPromoted && read.deployment.uid != 0:
		// The abort was lost with the Deployment and its Shift, before the ReplicaSet could be marked.
		return true
	case rollout.Full && !fast:
		c.w.fail("gates: %s skips its steps from outside rollbackWindow", rollout.Revision)
	case fast && !rollout.Full && rollout.Outcome == "" && set.Mark == planner.MarkPromoted && !g.shiftLost:
		// A lost Shift may have known of a promotion that no ReplicaSet shows yet.
		c.w.fail("gates: %s runs its steps from inside rollbackWindow", rollout.Revision)
	}
	return fast
}

// isKept reports whether a release order names the attempt's revision, which was stable when it was given.
func (c *checker) isKept(rollout *v1alpha1.Rollout) bool {
	release := c.w.controller.cache.shift.spec.Release
	return release != nil && release.Keep == rollout.Revision
}

// checkContinuity is for an attempt that nobody has ended. It returns the step that the attempt goes on from.
func (c *checker) checkContinuity(before, rollout *v1alpha1.Rollout) (from int32) {
	w, g := c.w, &c.gates
	if before.Attempt != rollout.Attempt {
		w.fail("gates: a new attempt drops the orders, with no new template and no retry")
	}
	if from = before.Step; rollout.Outcome != v1alpha1.OutcomeStable && !before.StartedAt.Equal(rollout.StartedAt) {
		if step := before.Steps[from]; !g.full && (from > 0 || step.Pause != nil || step.Analysis != nil) {
			w.fail("gates: the steps are replaced after an approval may have named one")
		}
		from, g.passes, g.enteredAt = 0, nil, w.now
	}
	if g.paused && (rollout.Outcome == v1alpha1.OutcomePromoted || rollout.Step > from && !g.full) {
		w.fail("gates: the rollout moves on while it is paused")
	}
	return from
}

// checkPause lets a paused canary grow only for a restart's spare pods, or to stand in for stable.
func (c *checker) checkPause(set *replicaSet, size int32) {
	status := c.w.shift.status
	running := status.Rollout.Outcome == "" && status.Rollout.Revision == set.Hash
	if c.gates.paused && running && size > set.Size && status.Restart == nil && c.capacity(status.Stable) > 0 {
		c.w.fail("gates: %s grows to %d while it is paused", set.Hash, size)
	}
}

func (c *checker) checkGate(step v1alpha1.Step, index int32) {
	g := &c.gates
	switch {
	case g.full || slices.Contains(g.approved, index):
	case step.Pause != nil && (step.Pause.Duration == nil || c.w.now-g.enteredAt < step.Pause.Duration.Duration):
		c.w.fail("gates: the pause at step %d is passed with no approval for this attempt", index)
	case step.Analysis != nil:
		for _, name := range step.Analysis.Checks {
			c.requirePasses(index, name, c.w.policy.Check(name).Count)
		}
	}
}

func (c *checker) requirePasses(step int32, name string, count int32) {
	if c.gates.full || slices.Contains(c.w.policy.NotRun(), name) {
		return
	}
	c.requireSamples(step, name, count)
}

func (c *checker) requireSamples(step int32, name string, count int32) {
	if c.w.policy.Check(name).DryRun || len(samplesOf(c.gates.decided, step, name)) > 0 {
		return
	}
	passes := samplesOf(c.gates.passes, step, name)
	if len(passes) < int(count) {
		c.w.fail("gates: check %s at step %d is passed with too few samples from this attempt", name, step)
	}
	c.requireEvidence(passes)
}

func samplesOf(all []pass, step int32, name string) []pass {
	return slices.DeleteFunc(slices.Clone(all), func(p pass) bool { return p.step != step || p.check != name })
}
