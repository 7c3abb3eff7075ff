package steer

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// SameRevision reports whether two templates differ at most in the restartAnnotations of the policy in force.
func (s State) SameRevision(a, b *corev1.PodTemplateSpec) bool {
	inForce := planner.Recall(planner.LastGood{}, planner.Entry{}, s.Status(), false).Policy
	return workload.SameTemplate(a, b, inForce.RestartKeys()...)
}
