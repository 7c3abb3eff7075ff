package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// podEvents returns what is new about restarts, stable's ConfigMaps and the roles' metadata.
func (r *report) podEvents(status *v1alpha1.ShiftStatus, restartAsked bool) (list []Event) {
	if restartAsked {
		list = append(list, Event{Reason: v1alpha1.EventRestarting, Message: "the template changed only in restartAnnotations, so the running pods are restarted and no rollout starts"})
	}
	if now, was := status.StableConfigMaps, r.before.StableConfigMaps; now != nil && len(now.Missing) > 0 && (was == nil || !slices.Equal(was.Missing, now.Missing)) {
		list = append(list, Event{Reason: v1alpha1.EventConfigMapMissing, Warning: true, Message: configMapMessage(status)})
	}
	if was := meta.FindStatusCondition(r.before.Conditions, v1alpha1.ConditionMetadataRefused); r.metadataRefusal != "" && (was == nil || was.Message != r.metadataRefusal) {
		list = append(list, Event{Reason: v1alpha1.EventMetadataRefused, Warning: true, Message: r.metadataRefusal})
	}
	return list
}
