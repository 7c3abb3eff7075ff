package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/apiproxy"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// A policy that cannot work is reported once, touches nothing and costs nothing
// more. Mending it is enough to go on.
func TestABadPolicyIsReportedOnce(t *testing.T) {
	bad := func(policy, word string) func(*testing.T, managedNamespace) {
		return func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Meshes: noMesh, Unmanaged: true})
			app.SetPolicy(policy)
			assert.Contains(t, awaitCondition(app, v1alpha1.ConditionPolicyValid, metav1.ConditionFalse).Message, word)
			awaitEvents(t, app, v1alpha1.EventInvalidPolicy)
			s.awaitSilence(app)
			assert.Equal(t, "2 create events, 1 create shifts, 1 update shifts/status", s.Calls().Where(apiproxy.In(s.namespace), apiproxy.Call.IsWrite).String())

			app.SetPolicy("{}")
			app.AwaitRest()
		}
	}
	stories{
		"unknown field":               bad("maxSurg: 1", "maxSurg"),
		"setCanaryScale with no mesh": bad("steps: [{setCanaryScale: {replicas: 1}}]", "setCanaryScale"),
	}.runAll(t)
}

// At a gate and at rest the controller makes no call, and its successor finds
// nothing to do. Nor is it ever sent a ReplicaSet that it does not manage.
func TestNoCallAtRestAndNoUnrelatedReplicaSet(t *testing.T) {
	t.Parallel()
	s := ownController(t)
	sawUnrelated := s.LookFor("unrelated-")
	// Neither pods nor the ConfigMaps that they need are watched, and neither may be polled.
	app := s.app(t, harness.Spec{
		Meshes: []routes.Mesh{routes.SMI, routes.Istio, routes.Gateway, routes.ALB}, Unmanaged: true,
		Policy: "canaryMetadata: {labels: {role: canary}}\nstableMetadata: {labels: {role: stable}}\n" + gateAtHalf,
		Customize: func(d *appsv1.Deployment) {
			settings := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}
			d.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: settings}}
		},
	})
	app.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
	for i := range 20 {
		name := fmt.Sprint("unrelated-", i)
		labels, template := map[string]string{"app": name}, app.NewDeployment(v1).Spec.Template
		template.Labels = labels
		require.NoError(t, app.Client.Create(t.Context(), &appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name},
			Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: template},
		}))
	}
	app.TakeOn()
	app.AwaitRest()
	app.RollToGate(staticHalf)
	s.awaitSilence(app)
	finish(t, app)
	s.awaitSilence(app)

	before := s.Calls().Where(apiproxy.Call.IsWork)
	s.kill()
	s.start(t)
	app.Until("the new process to have made a pass", func() bool {
		metrics, err := s.process.Metrics(t.Context())
		return err == nil && strings.Contains(metrics, s.namespace)
	})
	app.Outlast(delays)
	assert.Empty(t, s.Calls().Where(apiproxy.Call.IsWork)[len(before):].Where(apiproxy.Call.IsWrite))
	assert.False(t, sawUnrelated())
}
