package planner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/scaler"
	"github.com/plimsoll-dev/plimsoll/weights"
)

const holdLostMessage = "the Deployment was unpaused, by kubectl rollout resume or replace or the like, and has been paused again"

// holdLost reports whether the Deployment has been unpaused since the recorded status.
func (r *report) holdLost() bool {
	return !r.deployment.Paused && r.before.HeldGeneration > 0 && r.before.DeploymentGeneration != r.deployment.Generation && !isReleasing(r.before)
}

func (r *report) conditions(status *v1alpha1.ShiftStatus) []metav1.Condition {
	list := make([]metav1.Condition, 0, 4)
	add := func(kind string, holds bool, reason, message string) {
		condition := metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message,
			ObservedGeneration: r.shiftGeneration, LastTransitionTime: r.conditionTime(),
		}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		if before := meta.FindStatusCondition(r.before.Conditions, kind); before != nil && before.Status == condition.Status {
			condition.LastTransitionTime = before.LastTransitionTime
		}
		list = append(list, condition)
	}

	phase := status.Phase
	add(v1alpha1.ConditionReady, phase == v1alpha1.PhaseHealthy || phase == v1alpha1.PhaseReleased, string(phase), "")
	switch phase {
	case v1alpha1.PhaseReleased:
		return list
	case v1alpha1.PhaseAborted:
		add(v1alpha1.ConditionStalled, true, string(phase), status.Rollout.Message)
	case v1alpha1.PhaseDegraded:
		reason := v1alpha1.EventStalled
		if r.policy.InForce == nil {
			reason = v1alpha1.EventInvalidPolicy
		}
		add(v1alpha1.ConditionStalled, true, string(reason), status.Wait.Message)
	case v1alpha1.PhaseProgressing, v1alpha1.PhasePaused, v1alpha1.PhaseReleasing:
		add(v1alpha1.ConditionReconciling, true, string(phase), "")
	}
	add(v1alpha1.ConditionPolicyValid, r.policy.Problem == "", policyReason(r.policy), r.policy.Problem)
	if message := overLine(status, r.before.Route.Confirmed); message != "" {
		add(v1alpha1.ConditionOverLine, true, "NoRoom", message)
	}
	if r.holdLost() || r.before.Rollout.Attempt == status.Rollout.Attempt && !status.AtRest() &&
		meta.IsStatusConditionTrue(r.before.Conditions, v1alpha1.ConditionHoldLost) {
		add(v1alpha1.ConditionHoldLost, true, string(v1alpha1.EventHoldLost), holdLostMessage)
	}
	if message := autoscalerFeedback(r.autoscaler, status); message != "" {
		add(v1alpha1.ConditionAutoscalerFeedback, true, "MetricCountsPods", message)
	}
	if p := r.policy.InForce; p != nil && p.Worker != nil {
		add(v1alpha1.ConditionNoService, true, "NoneSelectsPods", p.Worker.String())
	}
	if r.removal.warns() {
		add(v1alpha1.ConditionEntryRemoved, true, "NoEntry", entryRemovedMessage)
	}
	if status.Ungated {
		add(v1alpha1.ConditionGatesSkipped, true, "NothingElseToRun", gatesSkipped(status))
	}
	if message := uncontrolledTraffic(r.meshes); message != "" {
		add(v1alpha1.ConditionUncontrolledTraffic, true, "OtherWayToPods", message)
	}
	if problem := status.StableConfigMaps; problem != nil {
		add(v1alpha1.ConditionStableKept, true, configMapReason(problem), configMapMessage(status))
	}
	if r.metadataRefusal != "" {
		add(v1alpha1.ConditionMetadataRefused, true, "LabelSelectsPods", r.metadataRefusal)
	}
	if message := limitedMirrors(status); message != "" {
		add(v1alpha1.ConditionMirrorLimited, true, "NoSpareCapacity", message)
	}
	return list
}

// conditionTime is as exact as the API server stores it.
func (r *report) conditionTime() metav1.Time { return metav1.NewTime(r.now.Truncate(time.Second)) }

func policyReason(p PolicyState) string {
	switch {
	case p.ConfigMapMissing:
		return string(v1alpha1.EventPolicyMissing)
	case p.Problem != "":
		return string(v1alpha1.EventInvalidPolicy)
	}
	return "Valid"
}

// overLine names a revision on a pinned route that has more traffic than pods for it.
func overLine(status *v1alpha1.ShiftStatus, wasConfirmed bool) string {
	for _, r := range status.Revisions {
		weight, cause := r.Weight, "no other revision may take it"
		switch {
		case r.Wanted == nil:
		case wasConfirmed:
			// This pass is about to write the new weight.
			weight = *r.Wanted
		default:
			cause = "the route has not taken the weight of " + r.Wanted.String()
		}
		pods := min(r.Available, orNoLimit(r.Targets))
		if needed := scaler.PodsFor(status.Replicas, weight); storedState(status).pinned() && needed > pods {
			return fmt.Sprintf("%s revision %s has %s of the traffic on %d of the %d pods that it needs, and %s", r.Role, r.Hash, weight, pods, needed, cause)
		}
	}
	return ""
}

func gatesSkipped(status *v1alpha1.ShiftStatus) string {
	const cause = "the stable revision's ReplicaSet and template are gone, and nothing else can run"
	if status.Rollout.Revision == status.Stable && status.Rollout.Outcome == v1alpha1.OutcomeAborted {
		return fmt.Sprintf("revision %s WAS ABORTED, and gets all traffic anyway: %s; apply a good template, or accept this one with plimsoll retry", status.Stable, cause)
	}
	return fmt.Sprintf("revision %s is stable with no step run: %s", status.Stable, cause)
}

func uncontrolledTraffic(meshes []Mesh) string {
	const mostNamed = 5
	var ways []string
	for _, mesh := range meshes {
		ways = append(ways, mesh.Uncontrolled...)
	}
	slices.Sort(ways)
	if ways = slices.Compact(ways); len(ways) > mostNamed {
		ways = append(ways[:mostNamed], fmt.Sprintf("and %d more, which plimsoll doctor lists", len(ways)-mostNamed))
	}
	return strings.Join(ways, ". ")
}

// limitedMirrors names the mirrors that get less than the steps ask, once the canary has its pods.
func limitedMirrors(status *v1alpha1.ShiftStatus) string {
	canary := status.Find(status.Route.Canary)
	if canary == nil || !storedState(status).pinned() || canary.Available < canary.Desired {
		return ""
	}
	var limited []string
	for _, asked := range askedBy(&status.Rollout).mirrors {
		var share weights.Fraction
		if i := slices.IndexFunc(status.Route.Mirrors, func(m v1alpha1.MirrorRoute) bool { return m.Name == asked.Name }); i >= 0 {
			share = status.Route.Mirrors[i].Share
		}
		if share.Floor(weights.FineScale) < asked.Share.Floor(weights.FineScale) {
			limited = append(limited, fmt.Sprintf("mirror route %s copies %s of the matching requests, not %s", asked.Name, share, asked.Share))
		}
	}
	if len(limited) == 0 {
		return ""
	}
	return fmt.Sprintf("%s: the canary, with %d of %d pods and a weight of %s, has no capacity for more; add pods with setCanaryScale",
		strings.Join(limited, "; "), canary.Available, status.Replicas, canary.Asked())
}
