package sim

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// finish lets the checks pass, plays the person who opens every gate, and
// checks where the Deployment ends up.
func (w *world) finish() {
	c := &w.controller
	w.do(story.Action{Verb: story.Checks, Word: "pass"})
	w.do(story.Action{Verb: story.Resume})
	w.do(story.Action{Verb: story.Unfreeze})
	w.do(story.Action{Verb: story.FreezeReads, Word: "working"})
	for end := w.now + patience; w.run(end, func() bool { return w.informed() && w.waitsFor(v1alpha1.WaitPromotion) }); {
		w.do(story.Action{Verb: story.Promote})
	}
	if status := w.shift.status; status.Phase == v1alpha1.PhaseDegraded && slices.ContainsFunc(status.Rollout.Checks, isSuspect) {
		// Many failures in one sample may take days of good requests to outweigh. It is held and reported meanwhile.
		return
	}
	writes := c.writes
	c.pass()
	if w.kube.syncAt != never || c.passAt != never || c.writes != writes {
		w.fail("safe to kill: the controller is still busy with nothing to do: %s", w.describe())
	}
	w.test().checkRecords()
	if problem := w.unfinished(); problem != "" {
		w.fail("no hang: %s: %s", problem, w.describe())
	}
}

func isSuspect(run v1alpha1.CheckRun) bool { return run.Evidence != nil && run.Evidence.Suspect }

// unfinished says what is wrong with a Deployment on which nothing moves any more.
func (w *world) unfinished() string {
	k, status := &w.kube, w.shift.status
	d, goal := &k.deployment, k.set(status.Stable)
	switch {
	case w.waitsFor(v1alpha1.WaitPolicy), w.waitsFor(v1alpha1.WaitReplicas) && d.replicas == 0:
		return ""
	case len(status.Unsent) > 0:
		return "a notification was never sent"
	case w.shift.uid == 0, status.Phase == v1alpha1.PhaseReleased:
		return w.unreleased()
	case w.excused():
		return ""
	case goal == nil || goal.image.name != d.image && status.Phase != v1alpha1.PhaseAborted:
		return "the template is not stable"
	case w.test().entry.state == entryAbsent || w.shift.spec.Release != nil:
		return "the Deployment is not released"
	case status.Autoscaling != nil && w.waitsFor(v1alpha1.WaitNewTemplate) && goal.readyBy(w.now) == status.Replicas:
		return ""
	case !d.paused || !d.held || !goal.Controlled || goal.readyBy(w.now) != d.replicas:
		return "stable is not held, controlled and whole"
	case w.waitsFor(v1alpha1.WaitNewTemplate):
		return ""
	case w.entry.Policy != nil && w.entry.Text != status.Policy:
		return "the entry is not the policy in force"
	case !status.AtRest():
		return "it is not at rest"
	}
	return w.leftOver(goal)
}

// excused reports whether the rollout is stuck on pods that cannot start, and says so.
func (w *world) excused() bool {
	status := w.shift.status
	if status.Wait == nil || status.Wait.Deadline == nil || status.Wait.Deadline.After(w.time()) {
		return false
	}
	stable := w.kube.set(status.Stable)
	stableSick := stable != nil && w.kube.sick(stable.image.name)
	switch {
	case status.Rollout.Outcome != "":
		return stableSick
	case w.kube.sick(w.kube.deployment.image):
		return true
	case status.Wait.Reason == v1alpha1.WaitNoData:
		// One replica and no surge leave no room for a canary to be measured.
		surge, _ := w.test().budget()
		return w.kube.deployment.replicas == 1 && surge == 0
	}
	// With stable unable to take over, the revisions that serve keep their backends and blue-green has nobody to pin to.
	return stableSick && (status.Wait.Reason == v1alpha1.WaitSlot || w.policy.Strategy == policy.BlueGreen && !status.Route.Pinned)
}

func (w *world) unreleased() string {
	for _, set := range w.kube.sets {
		// One that a restore brought after the release was never ours.
		if !set.Controlled && !set.Inherited {
			return set.Hash + " was not handed back"
		}
	}
	if w.kube.deployment.held {
		return "the Deployment is still held"
	}
	return ""
}

func (w *world) leftOver(stable *replicaSet) string {
	history := 0
	for _, set := range w.kube.sets {
		if set != stable && (len(set.pods) > 0 || set.Controlled) {
			return set.Hash + " still has pods, or is not borrowed"
		}
		if set != stable && set.image.name != w.kube.deployment.image {
			history++
		}
	}
	if problem := w.unfinishedPods(stable); problem != "" {
		return problem
	}
	if history > historyLimit {
		return "the history is not pruned"
	}
	for _, m := range w.installed {
		if !m.written().AtRest() {
			return "the route is not as the user wrote it"
		}
	}
	return ""
}
