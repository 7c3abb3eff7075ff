// Package steertest builds the states of a rollout that tests start from.
package steertest

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/weights"
)

var Noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// TemplateOf returns a pod template whose image has that tag.
func TemplateOf(version string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: "web:" + version}}}}
}

// A Fixture is a cluster's state. Each revision's hash is its version, v1 to v3.
type Fixture struct {
	steer.State
	Marks map[string]planner.Mark
}

// AtGate returns v3 at the first of two pauses in a row, with v2 stable and v1 promoted before it.
func AtGate(changes ...func(*Fixture)) steer.View {
	s := &Fixture{Marks: map[string]planner.Mark{"v1": planner.MarkPromoted, "v2": planner.MarkStable}}
	s.Deployment = &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Generation: 5},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(10)), Template: TemplateOf("v3")},
	}
	s.Shift = &v1alpha1.Shift{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
		Status: v1alpha1.ShiftStatus{
			DeploymentGeneration: 5,
			Phase:                v1alpha1.PhasePaused,
			Replicas:             10,
			Stable:               "v2",
			Summary:              v1alpha1.Summary{Step: "2/5", SetWeight: "10%", ActualWeight: "10%"},
			Wait:                 &v1alpha1.Wait{Reason: v1alpha1.WaitPromotion, Message: "step 2/5 waits", Since: metav1.NewMicroTime(Noon.Add(-time.Hour))},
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
		rs := appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Template: TemplateOf(version)}}
		rs.Spec.Template.Labels = map[string]string{workload.HashLabel: version}
		rs.Annotations = map[string]string{workload.NumberAnnotation: version[1:], workload.MarkAnnotation: string(s.Marks[version])}
		replicaSets = append(replicaSets, rs)
	}
	return steer.ViewOf(s.State, steer.HistoryOf(s.Deployment, replicaSets))
}

func AtStep(index int32) func(*Fixture) { return func(s *Fixture) { s.Rollout().Step = index } }

func Aborted(s *Fixture) {
	s.Status().Phase, s.Status().Wait = v1alpha1.PhaseAborted, nil
	s.Rollout().Outcome, s.Rollout().Message = v1alpha1.OutcomeAborted, "by order"
	s.Marks["v3"] = planner.MarkAborted
}

func Promoted(s *Fixture) {
	s.Status().Phase, s.Status().Wait, s.Status().Stable = v1alpha1.PhaseHealthy, nil, "v3"
	s.Rollout().Outcome = v1alpha1.OutcomePromoted
	s.Marks["v2"], s.Marks["v3"] = planner.MarkPromoted, planner.MarkStable
}

// V4Applied changes the template before the controller has seen it.
func V4Applied(s *Fixture) {
	s.Deployment.Generation++
	s.Deployment.Spec.Template = TemplateOf("v4")
}

func V4Started(s *Fixture) {
	V4Applied(s)
	s.Status().DeploymentGeneration++
	s.Status().Phase = v1alpha1.PhasePaused
	s.Rollout().Attempt, s.Rollout().Outcome = v1alpha1.Attempt{Revision: "v4", Attempt: 4}, ""
}

func PauseOrdered(s *Fixture) {
	s.Shift.Spec.Pause = &v1alpha1.AttemptOrder{Attempt: s.Rollout().Attempt}
}

// Opened has a person open the gate at an index, some time before noon.
func Opened(index int32, ago time.Duration) func(*Fixture) {
	return func(s *Fixture) {
		s.Shift.Spec.Promote = &v1alpha1.PromoteOrder{Attempt: s.Rollout().Attempt, Step: &index}
		s.Shift.Annotations = map[string]string{steer.PromotedAtAnnotation: Noon.Add(-ago).Format(time.RFC3339Nano)}
	}
}

// Covered has alice freeze the cluster an hour before Noon.
func Covered(s *Fixture) {
	alice := v1alpha1.Attribution{Origin: v1alpha1.Origin{By: "alice", Reason: "checkout is down"}, Verified: true}
	s.Status().Freezes = []v1alpha1.FreezeStatus{{Scope: v1alpha1.ScopeCluster, Name: "plimsoll", Attribution: alice, Since: metav1.NewMicroTime(Noon.Add(-time.Hour))}}
}

// Frozen has that freeze hold the rollout.
func Frozen(s *Fixture) {
	Covered(s)
	freeze := s.Status().Freezes[0]
	s.Rollout().FrozenSince, s.Status().Wait = &freeze.Since, &v1alpha1.Wait{Reason: v1alpha1.WaitFrozen, Message: freeze.Describe(), Since: freeze.Since}
}
