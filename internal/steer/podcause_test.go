package steer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestWhyGivesAPodsOwnReason(t *testing.T) {
	for want, text := range map[string]string{
		"Unschedulable: no room": `status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no room}]}`,
		"ImagePullBackOff: container web: not found": `status: {containerStatuses: [
  {name: proxy, state: {running: {}}}, {name: web, state: {waiting: {reason: ImagePullBackOff, message: not found}}}]}`,
		"CrashLoopBackOff: container setup exited with code 137 (OOMKilled) after 4 restarts": `status: {
  containerStatuses: [{name: web, state: {waiting: {reason: PodInitializing}}}],
  initContainerStatuses: [{name: setup, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}`,
		"ReadinessGate: target-health is not met.": `{spec: {readinessGates: [{conditionType: target-health}]}, status: {phase: Running}}`,
		": ": `status: {conditions: [{type: Ready, status: "True"}]}`,
	} {
		var pod corev1.Pod
		require.NoError(t, yaml.UnmarshalStrict([]byte(text), &pod))
		reason, message := whyUnready(&pod)
		assert.Equal(t, want, reason+": "+message)
	}
}
