package sim

import (
	"strconv"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// act carries out what a person or a fault does, and reports whether it knows the verb.
func (w *world) act(a story.Action) bool {
	return w.changeWorkload(a) || w.giveOrder(a) || w.changeFreeze(a) || w.troublePods(a) || w.troubleMeshes(a) || w.troubleController(a)
}

func (w *world) changeWorkload(a story.Action) bool {
	k := &w.kube
	switch d := &k.deployment; a.Verb {
	case story.Apply:
		d.image = a.Image
	case story.Annotate:
		d.stamp = k.nextVersion()
	case story.Scale:
		d.replicas = a.Count
	case story.Unpause:
		d.paused = false
	case story.Replace:
		d.paused, d.held, d.aborted = false, false, ""
	default:
		return false
	}
	k.edit()
	return true
}

// giveOrder names the attempt and step that the status shows, as the CLI does.
func (w *world) giveOrder(a story.Action) bool {
	spec, rollout := w.shift.spec, &w.shift.status.Rollout
	switch attempt := rollout.Attempt; a.Verb {
	case story.Promote:
		spec.Promote = &v1alpha1.PromoteOrder{Attempt: attempt, Step: new(rollout.Step), Full: a.Word != ""}
	case story.Abort:
		spec.Abort = &v1alpha1.AbortOrder{Attempt: attempt, Force: a.Word != ""}
	case story.Retry:
		if rollout.Outcome == v1alpha1.OutcomeAborted {
			spec.Retry = &v1alpha1.AttemptOrder{Attempt: attempt}
		}
	case story.Pause:
		spec.Pause = &v1alpha1.AttemptOrder{Attempt: attempt}
	case story.Resume:
		spec.Pause = nil
	case story.Undo:
		if set := w.kube.setOf(a.Image); set != nil {
			spec.Undo = &v1alpha1.UndoOrder{Attempt: attempt, To: set.Hash, Full: a.Word != ""}
		}
	case story.Restart:
		spec.Restart = &v1alpha1.RestartOrder{ID: strconv.FormatInt(w.kube.nextVersion(), 10)}
	case story.HandBack:
		switch spec.Release = (&v1alpha1.ReleaseOrder{}); a.Word {
		case "--keep=stable":
			spec.Release.Keep = w.shift.status.Stable
		case "withdrawn":
			spec.Release = nil
		}
	default:
		return false
	}
	if w.takesOrders() {
		w.shift.spec, w.shift.generation, w.shift.version = spec, w.shift.generation+1, w.kube.nextVersion()
		w.changed()
	}
	return true
}

// takesOrders is false for a deleted Shift. Nor does the CLI steer an earlier Deployment's.
func (w *world) takesOrders() bool {
	return w.shift.uid != 0 && !w.shift.status.IsBlank() && !w.shift.foreign(&w.kube.deployment)
}

func (w *world) troublePods(a story.Action) bool {
	switch k := &w.kube; a.Verb {
	case story.Start:
		k.start = a.Span
	case story.Spread:
		k.spread = a.Span
	case story.SetsLate:
		k.setsLateUntil = w.now + a.Span
	case story.Hold:
		k.hold(a.Image)
	case story.Admit:
		k.image(a.Image).admitted += a.Count
		k.startHeld(a.Image)
	case story.Release:
		k.image(a.Image).held = false
		k.startHeld(a.Image)
	case story.Break:
		k.breakPods(a.Image, a.Count)
	case story.Recover:
		k.recoverPods(a.Image)
	case story.Evict:
		k.evict(a.Image, a.Count)
	case story.DeleteSet:
		if set := k.setOf(a.Image); set != nil {
			k.removeSet(set)
		}
	case story.ConfigMap:
		k.image(a.Image).configMap = configMap(a.Word)
		k.startHeld(a.Image)
		w.changed()
	case story.Churn:
		k.image(a.Image).churning = true
		k.stir()
	default:
		return false
	}
	return true
}

func (w *world) troubleMeshes(a story.Action) bool {
	switch a.Verb {
	case story.ProxyLag, story.ConfirmLag, story.RegisterLag, story.Overwrite, story.NewBackends, story.RouteWrites, story.RouteReads:
	default:
		return false
	}
	for _, m := range w.installed {
		switch {
		case a.Verb == story.ProxyLag:
			m.proxyLag = a.Span
		case a.Verb == story.ConfirmLag && m.balancer:
			m.confirmLag = a.Span
		case a.Verb == story.RegisterLag && m.balancer:
			m.registerLag = a.Span
			w.changed()
		case a.Verb == story.NewBackends:
			m.refusing = a.Word == "refused"
			w.changed()
		case a.Verb == story.RouteWrites:
			m.refusingRoutes, m.refusingRules = a.Word == "refused", a.Word == "rules-refused"
			w.changed()
		case a.Verb == story.RouteReads:
			m.unreadable = a.Word == "failing"
			w.changed()
		case a.Verb == story.Overwrite && len(w.meshes) > 0 && m == w.meshes[0] && !m.written().AtRest():
			m.write(w, version{Route: route.Rest(), foreign: true})
		}
	}
	return true
}

func (w *world) troubleController(a story.Action) bool {
	switch c := &w.controller; a.Verb {
	case story.DeleteShift:
		w.deleteShift()
	case story.Checks:
		c.samples = samples(a.Word)
		w.changed()
	case story.Kill:
		c.fault = writeFault{countdown: a.Count, commits: a.Word == "after", kills: true, outage: a.Span}
	case story.FailWrite:
		c.fault = writeFault{countdown: a.Count, commits: a.Word == "unanswered"}
	case story.Refuse:
		c.refusedUntil[kindNamed[a.Word]] = w.now + a.Span
	case story.StaleReads:
		// A controller that is starting lists everything afresh.
		if w.now > c.downUntil {
			c.staleUntil = w.now + a.Span
		}
	default:
		return false
	}
	return true
}
