package workload

import (
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// Our conditions on a Deployment. An annotation would raise its generation.
const (
	// shiftCondition has the phase as its reason.
	shiftCondition appsv1.DeploymentConditionType = "Shift"
	// stalledCondition is the one that kstatus, and so Flux, reads as a failure on any object.
	stalledCondition appsv1.DeploymentConditionType = v1alpha1.ConditionStalled

	// A Deployment's conditions have no field for the generation. The chart's admission
	// policy and the health check for Argo CD match this text.
	stalledMessage = "See plimsoll why %s (generation %d)"
)

func conditionOf(d *appsv1.Deployment) (shown planner.Condition) {
	for _, c := range d.Status.Conditions {
		switch c.Type {
		case shiftCondition:
			shown.Phase = v1alpha1.Phase(c.Reason)
		case stalledCondition:
			// Any other text leaves 0, as if there were no such condition.
			_, _ = fmt.Sscanf(c.Message, stalledMessage, new(string), &shown.Failed)
		}
	}
	return shown
}

// A conditionEntry sets or deletes one condition in a strategic merge patch.
type conditionEntry struct {
	appsv1.DeploymentCondition
	Directive string `json:"$patch,omitempty"`
}

// ConditionPatch sets our conditions on d's status, or removes them. It names only our own
// entries. Only a failure is conditional on d's version, so that it never lands on a later template.
func ConditionPatch(d *appsv1.Deployment, c planner.Condition) client.Patch {
	now := metav1.Now()
	entry := func(kind appsv1.DeploymentConditionType, present bool, status corev1.ConditionStatus, message string) conditionEntry {
		if !present {
			return conditionEntry{appsv1.DeploymentCondition{Type: kind}, "delete"}
		}
		return conditionEntry{DeploymentCondition: appsv1.DeploymentCondition{
			Type: kind, Status: status, Reason: string(c.Phase), Message: message, LastUpdateTime: now, LastTransitionTime: now,
		}}
	}
	var precondition metav1.ObjectMeta
	healthy := corev1.ConditionUnknown
	if c.Failed != 0 {
		healthy, precondition.ResourceVersion = corev1.ConditionFalse, d.ResourceVersion
	} else if c.Phase == v1alpha1.PhaseHealthy {
		healthy = corev1.ConditionTrue
	}
	list := []conditionEntry{
		entry(shiftCondition, c.Phase != "", healthy, "See plimsoll why "+d.Name),
		entry(stalledCondition, c.Failed != 0, corev1.ConditionTrue, fmt.Sprintf(stalledMessage, d.Name, c.Failed)),
	}
	// Kubernetes no longer tracks a held Deployment's progress, so a deadline that it missed before would fail it for ever.
	if c.Phase != "" && slices.ContainsFunc(d.Status.Conditions, func(old appsv1.DeploymentCondition) bool { return old.Reason == "ProgressDeadlineExceeded" }) {
		list = append(list, entry(appsv1.DeploymentProgressing, false, "", ""))
	}
	// These types always marshal.
	metadata, _ := json.Marshal(precondition)
	entries, _ := json.Marshal(list)
	return client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, `{"metadata":%s,"status":{"conditions":%s}}`, metadata, entries))
}
