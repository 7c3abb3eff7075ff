package e2e

import (
	"encoding/json"
	"testing"
	"time"

	splitv1alpha2 "github.com/servicemeshinterface/smi-sdk-go/pkg/apis/split/v1alpha2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/observe"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// inventory lists what the namespace holds, without what the API server keeps for itself.
func inventory(t *testing.T, app *harness.App) map[string]map[string]any {
	objects := map[string]map[string]any{}
	for _, kind := range append(routes.Kinds(), appsv1.SchemeGroupVersion.WithKind("Deployment"), appsv1.SchemeGroupVersion.WithKind("ReplicaSet")) {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		require.NoError(t, app.Client.List(t.Context(), &list, client.InNamespace(app.Namespace)))
		for _, object := range list.Items {
			delete(object.Object, "status")
			for _, field := range []string{"resourceVersion", "generation", "managedFields"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			objects[kind.Kind+" "+object.GetName()] = object.Object
		}
	}
	return objects
}

func release(t *testing.T, app *harness.App) {
	app.RemovePolicy()
	app.Until("the Shift to go", func() bool {
		return apierrors.IsNotFound(app.Client.Get(t.Context(), app.Key(), &v1alpha1.Shift{}))
	})
	assert.False(t, app.Deployment().Spec.Paused)
}

// Taking on a live Deployment and releasing it restarts no pod, fails no
// request, and leaves every object as it was.
func TestTakeOnAndRelease(t *testing.T) {
	onMeshes(t, append([]routes.Mesh{routes.None}, everyMesh...), func(t *testing.T, mesh []routes.Mesh) {
		takeOnAndRelease(t, mesh, release)
	})
}

// The same by order, although the entry is still there.
func TestReleaseByOrder(t *testing.T) {
	t.Parallel()
	takeOnAndRelease(t, []routes.Mesh{routes.SMI}, func(_ *testing.T, app *harness.App) { app.Plimsoll("release", harness.Name) })
}

func takeOnAndRelease(t *testing.T, mesh []routes.Mesh, release func(*testing.T, *harness.App)) {
	app := newApp(t, harness.Spec{Meshes: mesh, Unmanaged: true, Drain: 4 * time.Second})
	before, pods := inventory(t, app), app.PodNames(v1)
	app.StartLoad(t, harness.Heavy)

	app.TakeOn()
	app.AwaitRest()
	assert.True(t, app.Deployment().Spec.Paused)
	release(t, app)

	assert.Equal(t, pods, app.PodNames(v1))
	assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.Equal(c, before, inventory(t, app)) }, time.Minute, 500*time.Millisecond)
}

// A Deployment released after a rollout works natively again, history included.
func TestAReleasedDeploymentCanUndo(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Replicas: 2})
	app.SetImage(v2)
	app.AwaitOnly(v2)
	pods := app.PodNames(v2)
	release(t, app)
	assert.Equal(t, pods, app.PodNames(v2))

	app.Excuse(checker.Drain, checker.Isolation)
	app.Kubectl("", "rollout", "undo", "deployment/web")
	app.Await("v1 2/2 100%")
	assert.Len(t, app.State().Revisions, 2)
}

// Somebody unpauses the Deployment at a gate, and the Deployment controller
// starts an update of its own. Plimsoll pauses it again, says so, and returns to
// the gate.
func TestALostHoldIsRecovered(t *testing.T) {
	t.Parallel()
	for name, unpause := range map[string]func(*testing.T, *harness.App){
		"rollout resume": func(_ *testing.T, app *harness.App) { app.Kubectl("", "rollout", "resume", "deployment/web") },
		"replace": func(t *testing.T, app *harness.App) {
			manifest, err := json.Marshal(app.NewDeployment(v2))
			require.NoError(t, err)
			app.Kubectl(string(manifest), "replace", "-f", "-")
		},
	} {
		for scaling, c := range map[string]struct{ policy, atGate string }{
			"static":  {gateAt(20), "v1 10/10 80%, v2 2/2 20%"},
			"dynamic": {dynamic + gateAt(20), "v1 8/8 80%, v2 2/2 20%"},
		} {
			t.Run(name+"/"+scaling, func(t *testing.T) {
				t.Parallel()
				app := newApp(t, harness.Spec{Policy: c.policy})
				app.RollToGate(c.atGate)
				lost := app.Mark()

				// The Deployment controller starts pods and shrinks v1 without waiting for anything.
				recovered := app.Excuse(checker.Drain, checker.Reach, checker.Isolation)
				unpause(t, app)
				app.AwaitShift("the lost hold to be reported", func(s *v1alpha1.ShiftStatus) bool {
					return meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionHoldLost)
				})
				app.Until("the Deployment to be paused", func() bool {
					d := app.Deployment()
					return d.Spec.Paused && d.Status.ObservedGeneration == d.Generation
				})
				app.AwaitGate()
				app.Await(c.atGate)
				recovered()
				assert.Equal(t, app.History().Since(lost)[0].Of(v1).Hash, app.Shift().Status.Stable)

				app.Promote()
				app.AwaitOnly(v2)
			})
		}
	}
}

// A Deployment taken on halfway through a native update is a rollout in
// progress: the old revision is stable and the new one faces the steps.
func TestTakingOnHalfwayThroughANativeUpdate(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Unmanaged: true, Policy: gateAt(20), Customize: func(d *appsv1.Deployment) {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0))}
	}})
	native := app.Excuse(checker.Drain)
	mixed := app.Excuse(checker.Isolation)
	app.Kubelet.Hold(app.Pods(v2))
	app.Kubelet.Admit(app.Pods(v2), 4)
	app.SetImage(v2)
	app.Await("v1 6/6 60%, v2 4/5 40%")
	native()

	app.TakeOn()
	status := app.AwaitGate().Status
	app.Await("v1 10/10 80%, v2 2/2 20%")
	mixed()
	assert.Equal(t, app.State().Of(v1).Hash, status.Stable)
	app.AwaitState("a pinned route", observe.State.Pinned)

	app.Kubelet.Release(app.Pods(v2))
	app.Promote()
	app.AwaitOnly(v2)
}

// SMI's backend for all pods is new at taking on, and a proxy that met the split first would find nothing behind it.
func TestTakingOnLetsTheFirstBackendSettle(t *testing.T) {
	t.Parallel()
	const settle = 3 * time.Second
	app := newApp(t, harness.Spec{Replicas: 1, Unmanaged: true, Drain: settle, Settle: settle})
	app.TakeOn()
	app.AwaitRest()

	var service corev1.Service
	var split splitv1alpha2.TrafficSplit
	require.NoError(t, app.Client.Get(t.Context(), client.ObjectKey{Namespace: app.Namespace, Name: "web-smi-all-pods"}, &service))
	require.NoError(t, app.Client.Get(t.Context(), app.Key(), &split))
	assert.GreaterOrEqual(t, split.CreationTimestamp.Sub(service.CreationTimestamp.Time), settle)
}
