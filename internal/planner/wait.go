package planner

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// wait is for a person, for a timer or for the cluster.
type wait struct {
	v1alpha1.Wait
	// onCluster puts the wait under the progress deadline.
	onCluster bool
	// progressed restarts that deadline.
	progressed bool
	// keepsDeadline leaves that deadline running through a wait for a timer.
	keepsDeadline bool
	// passing means that the awaited check has passed a sample since the canary last got its traffic.
	passing bool
	// unjudged is the check that the rollout goes past at that deadline, if any.
	unjudged *activeCheck
	// leastDeadline keeps a short deadline of another layer's from hurrying a required check to that end.
	leastDeadline time.Duration
}

func (w *wait) until(t time.Time) *wait {
	w.Deadline = &metav1.MicroTime{Time: t}
	return w
}

func (w *wait) of(hash string) *wait {
	w.Revision = hash
	return w
}

// waitFor returns a wait for a person, or with until for a timer.
func waitFor(reason v1alpha1.WaitReason, message string) *wait {
	return &wait{Wait: v1alpha1.Wait{Reason: reason, Message: message}}
}

func waitOnCluster(reason v1alpha1.WaitReason, message string) *wait {
	return &wait{Wait: v1alpha1.Wait{Reason: reason, Message: message}, onCluster: true}
}

// findObstacle returns what keeps any plan from being carried out.
func findObstacle(refusal string, pauseObserved bool, meshes []Mesh) *wait {
	if refusal != "" {
		return waitOnCluster(v1alpha1.WaitRefused, refusal)
	}
	if !pauseObserved {
		return waitOnCluster(v1alpha1.WaitHold, "the Deployment controller has yet to see that the Deployment is paused")
	}
	for _, mesh := range meshes {
		if mesh.Problem != "" {
			return waitOnCluster(v1alpha1.WaitMesh, mesh.Name+": "+mesh.Problem)
		}
	}
	return nil
}

// podsWait is for a revision that is short of pods.
func podsWait(reason v1alpha1.WaitReason, r *revision, wanted int32, all revisions, route plannedRoute) *wait {
	if w := route.drainWait(all); w != nil && r.Desired < wanted && r.Available >= r.Desired {
		// maxSurge holds it back until another revision has drained.
		return w
	}
	return missingPodsWait(reason, r, wanted, route)
}

func missingPodsWait(reason v1alpha1.WaitReason, r *revision, wanted int32, route plannedRoute) *wait {
	if route.serving(r) < r.Available {
		return waitOnCluster(v1alpha1.WaitTargets, fmt.Sprintf("%d of %s revision %s's %d available pods are healthy targets", r.routable, r.Role, r.Hash, r.Available)).of(r.Hash)
	}
	message := fmt.Sprintf("%s revision %s has %d of %d pods available", r.Role, r.Hash, r.Available, wanted)
	switch {
	case r.rs != nil && r.rs.Failure != "":
		message += ": " + r.rs.Failure
	case r.Desired < wanted && r.Available >= r.Desired:
		message += "; maxSurge leaves no room for more yet"
	}
	if route.stranded {
		message += "; no revision that may take traffic has a pod, so the weights stay as they are"
	}
	return waitOnCluster(reason, message).of(r.Hash)
}

// closingWait returns the first thing that keeps an attempt that is over from coming to rest.
func closingWait(all revisions, route plannedRoute, g goal, p *policy.Policy, clock *clock) *wait {
	if route.Preparing {
		return route.preparingWait()
	}
	if stable := all.stable(); route.serving(stable) < enough(p, g.replicas) {
		return podsWait(v1alpha1.WaitStablePods, stable, g.replicas, all, route)
	}
	if w := cmp.Or(route.openingWait(all, g, p.Strategy), route.drainWait(all)); w != nil {
		return route.explainOverwrites(w, g.endedAt)
	}
	var forPerson *wait
	for _, r := range all.outgoing() {
		switch delay, forever := scaleDownDelay(r, g, p); {
		case !r.hasPods():
		case !route.routed || r.Desired == 0 || r.IdleSince == nil || !keepsItsPods(r, g, p, clock):
			return waitOnCluster(v1alpha1.WaitOutgoingPods, "outgoing revision "+r.Hash+" still has pods").of(r.Hash)
		case forever:
			forPerson = waitFor(v1alpha1.WaitNewTemplate, "aborted revision "+r.Hash+" keeps its pods until a retry or a new template")
		default:
			return waitFor(v1alpha1.WaitScaleDownDelay, "outgoing revision "+r.Hash+" keeps its pods for "+delay.String()).until(r.IdleSince.Add(delay))
		}
	}
	if forPerson == nil && route.state.pinned() {
		return waitOnCluster(v1alpha1.WaitTargets, "the Service has fewer healthy targets than stable's own backend")
	}
	return forPerson
}
