package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// awaitEndpoints waits until the EndpointSlices of Service web hold this many ready pods of v1 and of v2.
func awaitEndpoints(t *testing.T, app *harness.App, ofV1, ofV2 int) {
	t.Helper()
	app.Until(fmt.Sprintf("Service web to have %d endpoints of v1 and %d of v2", ofV1, ofV2), func() bool {
		var list discoveryv1.EndpointSliceList
		require.NoError(t, app.Client.List(t.Context(), &list, client.InNamespace(app.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: "web"}))
		images := map[string]string{}
		for _, image := range []string{v1, v2} {
			for _, pod := range app.PodNames(image) {
				images[pod] = image
			}
		}
		ready := map[string]int{v1: 0, v2: 0}
		for _, slice := range list.Items {
			for _, endpoint := range slice.Endpoints {
				if ptr.Deref(endpoint.Conditions.Ready, true) {
					ready[images[endpoint.TargetRef.Name]]++
				}
			}
		}
		return maps.Equal(ready, map[string]int{v1: ofV1, v2: ofV2})
	})
}

func upgradeToVersion2(app *harness.App) {
	app.Kubectl("", "patch", "deployment", "web", "-p",
		`{"spec":{"template":{"metadata":{"labels":{"version":"2"}},"spec":{"containers":[{"name":"web","image":"`+v2+`"}]}}}}`)
}

func serviceForVersion(version string) string {
	return `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web, version: "` + version + `"}, ports: [{name: http, port: 80, targetPort: 8080}]}}`
}

// selectVersion2 applies the Service, does the rest, and waits until Plimsoll has answered.
// What the Service selects until then is the user's doing.
func selectVersion2(t *testing.T, app *harness.App, rest ...func(*harness.App)) {
	defer app.Excuse(checker.Reach, checker.Line, checker.Drain, checker.Isolation)()
	app.Apply(serviceForVersion("2"))
	for _, do := range rest {
		do(app)
	}
	app.Until("the label to be held back", func() bool { return serviceNamed(t, app, "web").Spec.Selector["version"] == "" })
}

func assertSelects(t *testing.T, app *harness.App, selector string) {
	t.Helper()
	app.Until("Service web to be its user's again", func() bool { return len(serviceNamed(t, app, "web").Annotations) == 0 })
	assert.Equal(t, selector, labels.Set(serviceNamed(t, app, "web").Spec.Selector).String())
}

// These need Kubernetes's EndpointSlice controller, which the shared cluster does without.
func TestStableServesThroughAnEditOfTheSelector(t *testing.T) {
	t.Parallel()
	h := harness.StartForTest(t, harness.Options{Cluster: testbed.Options{CRDs: []testbed.CRDSet{testbed.SMI, testbed.Istio}, EndpointSlices: true}})
	t.Run("label added", func(t *testing.T) { addALabel(t, h) })
	t.Run("value changed", func(t *testing.T) { changeALabel(t, h) })
}

// The Service is applied first, as Helm does. The rollout is then synced again, aborted, and released or undone.
func addALabel(t *testing.T, h *harness.Harness) {
	onMeshes(t, []routes.Mesh{routes.None, routes.Istio}, func(t *testing.T, mesh []routes.Mesh) {
		app := h.Test(t, harness.Spec{Replicas: 4, Meshes: mesh, Policy: gateAt(25) + "abortScaleDownDelaySeconds: 1"})
		stablePods := map[routes.Mesh]int{routes.None: 3, routes.Istio: 4}[mesh[0]]
		selectVersion2(t, app, upgradeToVersion2)
		app.AwaitGate()
		awaitEndpoints(t, app, stablePods, 1)
		app.AwaitWeight(v2, 25)

		selectVersion2(t, app)
		awaitEndpoints(t, app, stablePods, 1)
		assert.Contains(t, app.Plimsoll("status", "web"), "Service web does not select by version=2")

		app.Abort()
		// AwaitOnly would wait for ever: after an abort, the Service selects only stable.
		app.Await("v1 4/4 100%")
		assert.Zero(t, app.AwaitRest().Status.Route.Repairs)
		awaitEndpoints(t, app, 4, 0)

		if mesh[0] == routes.None {
			app.RemovePolicy()
		} else {
			app.Plimsoll("undo", "web")
		}
		assertSelects(t, app, "app=web")
		awaitEndpoints(t, app, 4, 0)
	})
}

// The Deployment is applied first, and the rollout is promoted.
func changeALabel(t *testing.T, h *harness.Harness) {
	t.Parallel()
	for name, c := range map[string]struct {
		mesh   routes.Mesh
		policy string
		v1, v2 int
	}{
		"no mesh":    {routes.None, gateAt(50), 1, 1},
		"smi":        {routes.SMI, gateAt(50), 2, 1},
		"blue-green": {routes.None, "strategy: blueGreen\nautoPromotionEnabled: false", 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := h.Test(t, harness.Spec{
				Replicas: 2, Meshes: []routes.Mesh{c.mesh}, Policy: c.policy,
				Customize:        func(d *appsv1.Deployment) { d.Spec.Template.Labels["version"] = "1" },
				CustomizeService: func(s *corev1.Service) { s.Spec.Selector["version"] = "1" },
			})
			upgradeToVersion2(app)
			app.AwaitShift("the canary to wait for the Service", func(s *v1alpha1.ShiftStatus) bool {
				return s.Wait != nil && strings.Contains(s.Wait.Message, "version=1")
			})
			assert.Empty(t, app.PodNames(v2))

			selectVersion2(t, app)
			app.AwaitGate()
			awaitEndpoints(t, app, c.v1, c.v2)

			app.Promote()
			assert.Zero(t, app.AwaitOnly(v2).Status.Route.Repairs)
			assertSelects(t, app, "app=web,version=2")
			awaitEndpoints(t, app, 0, 2)
			app.Until("Plimsoll to give up the selector", func() bool {
				return !slices.ContainsFunc(serviceNamed(t, app, "web").ManagedFields, func(f metav1.ManagedFieldsEntry) bool { return f.Manager == "plimsoll" })
			})
			// With no --force-conflicts, as Helm 4 applies the next upgrade.
			app.Kubectl(serviceForVersion("3"), "apply", "--server-side", "--field-manager=user", "--dry-run=server", "-f", "-")
		})
	}
}
