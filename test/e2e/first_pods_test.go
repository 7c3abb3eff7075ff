package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// endlessDrain lets a pod that starts during the test be one that did not wait for the drain.
const endlessDrain = "drainSeconds: 3000\nprogressDeadlineSeconds: 9000\n"

func TestTheFirstPodsDoNotWaitForTheDrain(t *testing.T) {
	onMeshes(t, []routes.Mesh{routes.SMI, routes.Istio, routes.Gateway}, func(t *testing.T, mesh []routes.Mesh) {
		app := newApp(t, harness.Spec{Meshes: mesh, Policy: endlessDrain + gateAt(10)})
		app.RollToGate("v1 10/10 90%, v2 1/1 10%")
		app.PromoteFull()
		app.Await("v1 10/10 0%, v2 10/10 100%")
	})
}

func TestNoPodStartsEarlyBehindAServiceThatPrefersNearbyPods(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Policy: endlessDrain + gateAt(10), CustomizeService: func(s *corev1.Service) {
		s.Spec.TrafficDistribution = new(corev1.ServiceTrafficDistributionPreferSameZone)
	}})
	app.SetImage(v2)
	status := app.AwaitShift("the drain", func(s *v1alpha1.ShiftStatus) bool { return s.Wait != nil && s.Wait.Reason == v1alpha1.WaitDrain }).Status
	assert.Zero(t, status.Find(status.Rollout.Revision).Desired)
}
