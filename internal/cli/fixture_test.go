package cli

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/weights"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func templateOf(version string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: "web:" + version}}}}
}

// A fixture is a cluster's state. Each revision's hash is its version, v1 to v3.
type fixture struct {
	rolloutState
	marks map[string]planner.Mark
}

// atGate returns v3 at the first of two pauses in a row, with v2 stable and v1 promoted before it.
func atGate(changes ...func(*fixture)) view {
	s := &fixture{marks: map[string]planner.Mark{"v1": planner.MarkPromoted, "v2": planner.MarkStable}}
	s.deployment = &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Generation: 5},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(10)), Template: templateOf("v3")},
	}
	s.shift = &v1alpha1.Shift{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
		Status: v1alpha1.ShiftStatus{
			DeploymentGeneration: 5,
			Phase:                v1alpha1.PhasePaused,
			Replicas:             10,
			Stable:               "v2",
			Summary:              v1alpha1.Summary{Step: "2/5", SetWeight: "10%", ActualWeight: "10%"},
			Wait:                 &v1alpha1.Wait{Reason: v1alpha1.WaitPromotion, Message: "step 2/5 waits", Since: metav1.NewMicroTime(noon.Add(-time.Hour))},
			Revisions: []v1alpha1.Revision{
				{Hash: "v2", Number: 2, Role: v1alpha1.RoleStable, Desired: 10, Available: 10, Weight: weights.Percent(90)},
				{Hash: "v3", Number: 3, Role: v1alpha1.RoleCanary, Desired: 1, Available: 1, Weight: weights.Percent(10)},
			},
			Rollout: v1alpha1.Rollout{
				Attempt: v1alpha1.Attempt{Revision: "v3", Attempt: 3},
				Step:    1,
				Steps: []v1alpha1.Step{
					{SetWeight: new(weights.Percent(10))},
					{Pause: &v1alpha1.Pause{}},
					{Pause: &v1alpha1.Pause{}},
					{Analysis: &v1alpha1.Analysis{Checks: []string{"errors"}}},
					{SetWeight: new(weights.Whole)},
				},
			},
		},
	}
	for _, change := range changes {
		change(s)
	}
	var replicaSets []appsv1.ReplicaSet
	for _, version := range []string{"v1", "v2", "v3"} {
		rs := appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: templateOf(version)}}
		rs.Spec.Template.Labels = map[string]string{workload.HashLabel: version}
		rs.Annotations = map[string]string{workload.NumberAnnotation: version[1:], workload.MarkAnnotation: string(s.marks[version])}
		replicaSets = append(replicaSets, rs)
	}
	return view{s.rolloutState, historyOf(s.deployment, replicaSets)}
}

func atStep(index int32) func(*fixture) { return func(s *fixture) { s.rollout().Step = index } }

func aborted(s *fixture) {
	s.status().Phase, s.status().Wait = v1alpha1.PhaseAborted, nil
	s.rollout().Outcome, s.rollout().Message = v1alpha1.OutcomeAborted, "by order"
	s.marks["v3"] = planner.MarkAborted
}

func promoted(s *fixture) {
	s.status().Phase, s.status().Wait, s.status().Stable = v1alpha1.PhaseHealthy, nil, "v3"
	s.rollout().Outcome = v1alpha1.OutcomePromoted
	s.marks["v2"], s.marks["v3"] = planner.MarkPromoted, planner.MarkStable
}

// v4Applied changes the template before the controller has seen it.
func v4Applied(s *fixture) {
	s.deployment.Generation++
	s.deployment.Spec.Template = templateOf("v4")
}

func v4Started(s *fixture) {
	v4Applied(s)
	s.status().DeploymentGeneration++
	s.status().Phase = v1alpha1.PhasePaused
	s.rollout().Attempt, s.rollout().Outcome = v1alpha1.Attempt{Revision: "v4", Attempt: 4}, ""
}

func pauseOrdered(s *fixture) {
	s.shift.Spec.Pause = &v1alpha1.AttemptOrder{Attempt: s.rollout().Attempt}
}

// opened has a person open the gate at an index, some time before noon.
func opened(index int32, ago time.Duration) func(*fixture) {
	return func(s *fixture) {
		s.shift.Spec.Promote = &v1alpha1.PromoteOrder{Attempt: s.rollout().Attempt, Step: &index}
		s.shift.Annotations = map[string]string{promotedAtAnnotation: noon.Add(-ago).Format(time.RFC3339Nano)}
	}
}
