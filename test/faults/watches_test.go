package faults

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

// Admission keeps the ReplicaSet controller from reporting, as a long queue would.
func TestTheWeightFallsBeforeTheReplicaSetReportsALostPod(t *testing.T) {
	t.Parallel()
	app := ownController(t).app(t, harness.Spec{Replicas: 4, Policy: gateAtHalf})
	app.RollToGate("v1 4/4 50%, v2 2/2 50%")
	forbid(t, app, "replicasets/status")
	app.Break(v2, 1)
	app.AwaitWeight(v2, 25)
	for _, rs := range replicaSets(t, app) {
		assert.Equal(t, *rs.Spec.Replicas, rs.Status.AvailableReplicas)
	}
}

func TestANamespaceWithNoPolicySendsNoPodAndNoService(t *testing.T) {
	t.Parallel()
	own, other := namespaceFor(t), namespaceFor(t)
	s := managedNamespace{startController(t, []string{own, other}), own}
	app := s.app(t, harness.Spec{Policy: gateAtHalf})
	sawOther := s.LookFor("bystander")

	bystander := s.harness.Test(t, harness.Spec{Namespace: other, Replicas: 1, Unmanaged: true})
	meta := metav1.ObjectMeta{Namespace: other, Name: "bystander"}
	require.NoError(t, app.Client.Create(t.Context(), &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}))
	require.NoError(t, app.Client.Create(t.Context(), &corev1.Pod{ObjectMeta: meta, Spec: bystander.Deployment().Spec.Template.Spec}))
	app.RollToGate(staticHalf)
	assert.False(t, sawOther())
}
