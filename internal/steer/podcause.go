package steer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PodCause is one reason for which some of a revision's pods are not available.
type PodCause struct {
	Revision string `json:"revision"`
	Pods     int    `json:"pods"`
	// Example names one of the pods. It is empty when they could not be created.
	Example string `json:"example,omitempty"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

func (c PodCause) String() string {
	text := fmt.Sprintf("%s of %s: %s", Count(c.Pods, "pod"), c.Revision, c.Reason)
	if c.Message != "" {
		text += ": " + c.Message
	}
	if c.Example != "" {
		text += " (see pod " + c.Example + ")"
	}
	return text
}

// PodCauses explains every revision that is short of pods.
func PodCauses(ctx context.Context, c client.Reader, v View) ([]PodCause, error) {
	var causes []PodCause
	for _, r := range v.Status().Revisions {
		known := v.History.Find(Ref(r.Hash))
		if r.Available >= r.Desired || known == nil {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(known.ReplicaSet.Spec.Selector)
		if err != nil {
			return causes, err
		}
		var pods corev1.PodList
		if err := c.List(ctx, &pods, client.InNamespace(v.Shift.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return causes, err
		}
		causes = append(causes, causesOf(r.Hash, known.ReplicaSet, pods.Items)...)
	}
	return causes, nil
}

func causesOf(hash string, replicaSet *appsv1.ReplicaSet, pods []corev1.Pod) []PodCause {
	var causes []PodCause
	for _, condition := range replicaSet.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
			missing := int(*replicaSet.Spec.Replicas - replicaSet.Status.Replicas)
			causes = append(causes, PodCause{Revision: hash, Pods: missing, Reason: condition.Reason, Message: condition.Message})
		}
	}
	for _, pod := range pods {
		reason, message := whyUnready(&pod)
		if reason == "" {
			continue
		}
		if i := slices.IndexFunc(causes, func(c PodCause) bool { return c.Reason == reason }); i >= 0 {
			causes[i].Pods++
		} else {
			causes = append(causes, PodCause{Revision: hash, Pods: 1, Example: pod.Name, Reason: reason, Message: message})
		}
	}
	return causes
}

// whyUnready follows a pod's start in order and returns the first thing that
// has not happened. It returns nothing for a pod that is ready or has ended.
func whyUnready(pod *corev1.Pod) (reason, message string) {
	condition := func(kind corev1.PodConditionType) corev1.PodCondition {
		if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
			return pod.Status.Conditions[i]
		}
		return corev1.PodCondition{}
	}
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || condition(corev1.PodReady).Status == corev1.ConditionTrue {
		return "", ""
	}
	if scheduled := condition(corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return scheduled.Reason, scheduled.Message
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if reason, message := whyStopped(container); reason != "" {
			return reason, message
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if container.State.Running != nil && !container.Ready {
			return "NotReady", fmt.Sprintf("container %s is running, but has not finished or passed its probes", container.Name)
		}
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if state := condition(gate.ConditionType); pod.Status.Phase == corev1.PodRunning && state.Status != corev1.ConditionTrue {
			return "ReadinessGate", strings.TrimSpace(fmt.Sprintf("%s is not met. %s", gate.ConditionType, state.Message))
		}
	}
	if pod.Spec.NodeName == "" {
		return "Pending", "not given a node yet"
	}
	return "NotReady", condition(corev1.PodReady).Message
}

func whyStopped(container corev1.ContainerStatus) (reason, message string) {
	exit := func(ended *corev1.ContainerStateTerminated) string {
		return fmt.Sprintf("container %s exited with code %d (%s) after %s",
			container.Name, ended.ExitCode, ended.Reason, Count(int(container.RestartCount), "restart"))
	}
	waiting, ended := container.State.Waiting, container.State.Terminated
	switch {
	case ended != nil && ended.ExitCode != 0:
		return "Crashed", exit(ended)
	case waiting == nil || waiting.Reason == "PodInitializing":
		return "", ""
	case waiting.Reason == "CrashLoopBackOff" && container.LastTerminationState.Terminated != nil:
		return waiting.Reason, exit(container.LastTerminationState.Terminated)
	case waiting.Message == "":
		return waiting.Reason, "container " + container.Name
	}
	return waiting.Reason, fmt.Sprintf("container %s: %s", container.Name, waiting.Message)
}
