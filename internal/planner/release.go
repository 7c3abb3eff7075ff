package planner

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Release is the handing back of a whole Deployment, once its routes are restored.
type Release struct {
	// ReplicaSets has stable first, so that the Deployment has nothing else to scale up.
	ReplicaSets []string
	// Pods lists the revisions whose pods may have a role's metadata.
	Pods []string
	// LeavePaused says why the Deployment stays paused, if it does.
	LeavePaused string
	// StayPaused leaves it to an uninstall to resume the Deployment.
	StayPaused bool
	// Observed means that the Deployment controller has seen it released. Until
	// then it copies our annotations to the ReplicaSets, so their marks must stay.
	Observed bool
}

// releaseOf returns how far a release has come, or nil if none has begun.
// The first release of Plimsoll stored that only in the phase and the wait.
func releaseOf(status *v1alpha1.ShiftStatus) *v1alpha1.Release {
	switch wait := status.Wait; {
	case status.Release != nil:
		return status.Release
	case status.Phase == v1alpha1.PhaseReleased:
		return &v1alpha1.Release{Stage: v1alpha1.ReleaseDone}
	case status.Phase != v1alpha1.PhaseReleasing:
		return nil
	case wait == nil:
		return &v1alpha1.Release{Stage: v1alpha1.ReleaseStarted}
	case wait.Reason == v1alpha1.WaitDrain && wait.Deadline != nil:
		return &v1alpha1.Release{Stage: v1alpha1.ReleaseDraining, DrainUntil: wait.Deadline}
	}
	return &v1alpha1.Release{Stage: v1alpha1.ReleaseDraining}
}

func isReleased(status *v1alpha1.ShiftStatus) bool {
	release := releaseOf(status)
	return release != nil && release.Stage == v1alpha1.ReleaseDone
}

func isReleasing(status *v1alpha1.ShiftStatus) bool {
	return releaseOf(status) != nil && !isReleased(status)
}

// readyToRelease reports whether only stable is left, and the Deployment controls it.
func readyToRelease(plan *Plan) bool {
	return onlyStableIsLeft(&plan.Status) && plan.Status.Autoscaling == nil && plan.Template == "" && len(plan.ReplicaSets) == 0
}

func startRelease(status *v1alpha1.ShiftStatus) {
	status.Release, status.Wait = &v1alpha1.Release{Stage: v1alpha1.ReleaseStarted}, nil
	// The release deletes the backend for all pods. If it is called off, a new one must settle.
	status.Route.AllPods.ListedAt = nil
}

// releaseCalledOff reports whether a good entry is back, and no order stands,
// while the Deployment is still held. Going on would let a new template past its gates.
func releaseCalledOff(state PolicyState, d Deployment, orders orders) bool {
	return !orders.releasing && state.InForce != nil && state.Problem == "" && d.Paused && d.Held
}

// planRelease takes a release to its next stage.
//
// A mesh may send the traffic at rest through a backend of ours. Proxies learn late that its route
// is gone, and would call a deleted Service. So the route goes first, and the rest waits for the drain.
func planRelease(status v1alpha1.ShiftStatus, state PolicyState, meshes []Mesh, h *history, orders orders, clock *clock) Plan {
	release, plan := *releaseOf(&status), Plan{Status: status}
	restore := func(keepBackends bool) {
		for _, mesh := range meshes {
			plan.Restore = append(plan.Restore, Restore{Mesh: mesh.Name, KeepBackends: keepBackends, Required: true})
		}
	}
	// The meshes of a policy that has just been replaced may have had such a backend too.
	if state.InForce != nil && (state.Rerouted || slices.ContainsFunc(meshes, func(mesh Mesh) bool { return mesh.BackendAtRest })) {
		plan.Status.Release = &release
		drainEnd := &metav1.MicroTime{Time: clock.now.Add(state.InForce.Drain)}
		if release.Stage == v1alpha1.ReleaseStarted {
			restore(true)
			// The drain is timed from the next pass, which is certain to come after this write.
			release.Stage, clock.wake = v1alpha1.ReleaseDraining, clock.now
			plan.Status.Wait = &v1alpha1.Wait{Reason: v1alpha1.WaitMesh, Message: "the route is being removed", Deadline: drainEnd}
			return plan
		}
		if release.DrainUntil = cmp.Or(release.DrainUntil, drainEnd); !clock.reached(release.DrainUntil.Time) {
			plan.Status.Wait = &v1alpha1.Wait{Reason: v1alpha1.WaitDrain, Message: "proxies may still act on the route that was removed", Deadline: release.DrainUntil}
			return plan
		}
	}
	restore(false)
	plan.Release, plan.DeleteShift = handBack(h), orders.Release == nil || state.EntryRemoved
	plan.Release.StayPaused = !plan.DeleteShift && orders.Release.Uninstall
	plan.Events = []Event{releasedEvent(state.EntryRemoved && status.EntryRemovedAt != nil && orders.Release == nil, plan.Release.LeavePaused)}
	done := &v1alpha1.Release{Stage: v1alpha1.ReleaseDone, NoConfigMap: state.InForce != nil && state.InForce.From.NoConfigMap}
	plan.Status = v1alpha1.ShiftStatus{
		Release: done, Restart: status.Restart, Check: status.Check, Shard: status.Shard,
		// Attempts go on counting, so that an old order cannot fit a later one.
		Rollout: v1alpha1.Rollout{Attempt: v1alpha1.Attempt{Attempt: orders.last.Attempt}, Message: plan.Release.LeavePaused},
	}
	return plan
}

func handBack(h *history) *Release {
	release := &Release{Observed: !h.deployment.TakenOn && h.deployment.Observed}
	for _, rs := range h.sets {
		if rs.PodsMarked && !rs.podsHave("") {
			release.Pods = append(release.Pods, rs.Hash)
		}
		if rs.Hash == h.last.stable {
			release.ReplicaSets = slices.Insert(release.ReplicaSets, 0, rs.Hash)
		} else {
			release.ReplicaSets = append(release.ReplicaSets, rs.Hash)
		}
	}
	if rs := h.abortedTemplate(); rs != nil {
		release.LeavePaused = fmt.Sprintf("its template is the aborted revision %s, which resuming would roll out; apply a good template, then run kubectl rollout resume", rs.Hash)
	}
	return release
}
