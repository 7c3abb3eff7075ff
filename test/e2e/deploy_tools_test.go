package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

var upgrades = flag.Int("upgrades", 1, "how many rollouts TestUpgradesNeverConflict starts from rest, for each route and tool")

var routePromises = []checker.Promise{checker.Line, checker.Drain, checker.Reach, checker.Isolation}

// chartRoute is one way of routing in testdata/routed.
type chartRoute struct {
	name string
	mesh routes.Mesh
	// kinds are the API versions and kinds that hold the chart's change.
	kinds [][2]string
	// exclusive means that an apply conflicts while the route is pinned.
	exclusive bool
}

var (
	istioKinds  = [][2]string{{"networking.istio.io/v1", "VirtualService"}, {"networking.istio.io/v1", "DestinationRule"}}
	chartRoutes = []chartRoute{
		{name: "gateway", mesh: routes.Gateway, kinds: [][2]string{{"gateway.networking.k8s.io/v1", "HTTPRoute"}, {"gateway.networking.k8s.io/v1", "GRPCRoute"}}},
		{name: "smi", mesh: routes.SMI, kinds: [][2]string{{"split.smi-spec.io/v1alpha2", "TrafficSplit"}}},
		{name: "selector", mesh: routes.None, kinds: [][2]string{{"v1", "Service"}}},
		{name: "istio-hosts", mesh: routes.Istio, kinds: istioKinds},
		{name: "istio-subsets", mesh: routes.Istio, kinds: istioKinds, exclusive: true},
		{name: "alb", mesh: routes.ALB, kinds: [][2]string{{"networking.k8s.io/v1", "Ingress"}}, exclusive: true},
	}
)

// chartApp is the chart, as one tool deploys it.
type chartApp struct {
	*harness.App
	chartRoute
	t    *testing.T
	tool string
	// change is a number in the route and the Deployment's progressDeadlineSeconds, which each deploy raises.
	change int
	port   string
}

func installChart(t *testing.T, tool string, route chartRoute) *chartApp {
	h := shared.Get(t)
	namespace, err := h.CreateNamespace(t.Context(), testbed.NamespacePrefix(t))
	require.NoError(t, err)
	c := &chartApp{App: &harness.App{Harness: h, Namespace: namespace}, chartRoute: route, t: t, tool: tool, change: 1000, port: "8080"}
	require.NoError(t, c.deploy(v1))
	spec := harness.Spec{Existing: true, Namespace: namespace, Replicas: 2, Meshes: []routes.Mesh{route.mesh}, Drain: 200 * time.Millisecond}
	if route.mesh == routes.None {
		spec.Policy = "strategy: blueGreen"
	}
	c.App = h.Test(t, spec)
	// The checker has started before the first pod.
	end := c.Excuse(checker.Reach)
	if route.mesh == routes.Gateway {
		c.Accept(c.live(route.kinds[0]))
		c.Accept(c.live(route.kinds[1]))
	}
	c.AwaitOnly(v1)
	end()
	return c
}

// deploy runs "helm" with its defaults, "kubectl" for a server-side apply, or "kubectl-client".
func (c *chartApp) deploy(image string, flags ...string) error {
	c.change++
	values := map[string]string{"route": c.name, "mesh": string(c.mesh), "image": image, "change": strconv.Itoa(c.change), "port": c.port, "settle": "100ms"}
	if c.exclusive {
		// The tool must reach the route before that is pinned, on a busy machine too.
		values["settle"] = "4s"
	}
	program, args := "helm", []string{"upgrade", "--install", "web", "testdata/routed"}
	if c.tool == "helm" {
		for key, value := range values {
			args = append(args, "--set-string", key+"="+value)
		}
	} else {
		var text strings.Builder
		require.NoError(c.t, template.Must(template.ParseFiles("testdata/routed/templates/web.yaml")).Execute(&text, map[string]map[string]string{"Values": values}))
		file := filepath.Join(c.t.TempDir(), "web.yaml")
		require.NoError(c.t, os.WriteFile(file, []byte(text.String()), 0o600))
		program, args = "kubectl", []string{"apply", "--server-side=" + strconv.FormatBool(c.tool == "kubectl"), "-f", file}
	}
	_, err := runTool(c.t.Context(), c.Harness, program, append(append(args, flags...), "-n", c.Namespace)...)
	return err
}

func (c *chartApp) live(kind [2]string) *unstructured.Unstructured {
	return liveObject(c.t, c.App, kind[0], kind[1])
}

// requireChange finds the last deploy's change in the route. A TrafficSplit keeps the user's backends in its mark.
func (c *chartApp) requireChange() {
	c.t.Helper()
	for _, kind := range c.kinds {
		object := c.live(kind)
		text, err := json.Marshal(object.Object["spec"])
		require.NoError(c.t, err)
		require.Contains(c.t, string(text)+object.GetAnnotations()["smi.plimsoll.dev/web"], strconv.Itoa(c.change), kind[1])
	}
	require.True(c.t, c.Deployment().Spec.Paused)
}

// owners returns the fields of the spec that each manager owns, in the route and the Deployment.
func (c *chartApp) owners() map[string]string {
	owned := map[string]string{}
	for _, kind := range append([][2]string{{"apps/v1", "Deployment"}}, c.kinds...) {
		for _, entry := range c.live(kind).GetManagedFields() {
			var fields struct {
				Spec map[string]json.RawMessage `json:"f:spec"`
			}
			require.NoError(c.t, json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields))
			for field := range fields.Spec {
				owned[kind[1]+" "+field] += entry.Manager + "/" + string(entry.Operation) + " "
			}
		}
	}
	return owned
}

// upgrade deploys, and waits for the rollout's gate. From the apply of the route to the next pin, the pod counts are the weights.
func (c *chartApp) upgrade(image string, flags ...string) {
	c.t.Helper()
	defer c.Excuse(routePromises...)()
	require.NoError(c.t, c.deploy(image, flags...), "upgrade to %s", image)
	// State may be behind, but History replays every write, which is too slow to poll after many upgrades.
	c.Until("the route to be pinned", func() bool { return c.State().Pinned() && c.History().Last().Pinned() })
	c.AwaitGate()
	c.requireChange()
}

func (c *chartApp) finishRollout(image string) {
	c.Promote()
	c.AwaitOnly(image)
	c.requireChange()
}

func onChartRoutes(t *testing.T, story func(c *chartApp)) {
	t.Parallel()
	for _, tool := range []string{"helm", "kubectl"} {
		for _, route := range chartRoutes {
			t.Run(tool+"/"+route.name, func(t *testing.T) {
				t.Parallel()
				story(installChart(t, tool, route))
			})
		}
	}
}

// Each upgrade changes the image, the route and the deadline, and so races with the rollout's first write to the route.
// The last is followed by one in mid-rollout.
func TestUpgradesNeverConflict(t *testing.T) {
	onChartRoutes(t, func(c *chartApp) {
		t, installed := c.t, c.owners()
		assert.Equal(t, "plimsoll/Update ", installed["Deployment f:paused"])
		assert.Equal(t, c.tool+"/Apply ", installed["Deployment f:progressDeadlineSeconds"])
		for i := range *upgrades {
			image := fmt.Sprintf("web:v%d", i+2)
			c.upgrade(image)
			if i == *upgrades-1 {
				upgradeMidRollout(c, image)
			}
			c.finishRollout(image)
			require.Equal(t, installed, c.owners(), "after upgrade %d", i+1)
		}

		c.RemovePolicy()
		c.Until("the release", func() bool { return !c.Deployment().Spec.Paused })
		assert.EqualValues(t, c.change, *c.Deployment().Spec.ProgressDeadlineSeconds, "a release restores the chart's last deadline")
	})
}

func upgradeMidRollout(c *chartApp, image string) {
	share := c.History().Last().Of(image).Percent()
	var flags []string
	if c.exclusive {
		require.ErrorContains(c.t, c.deploy(image), `conflict with "plimsoll"`)
		assert.Equal(c.t, share, c.History().Last().Of(image).Percent(), "nothing of the route has changed")
		assert.Zero(c.t, c.History().Last().Route.Failed())
		flags = []string{"--force-conflicts"}
	}
	c.upgrade(image, flags...)
	c.AwaitWeight(image, share)
}

// An undo writes the template, which stays the chart's: the next upgrade changes it, and removes what the undo brought back.
func TestAnUpgradeFollowsAnUndo(t *testing.T) {
	t.Parallel()
	c := installChart(t, "helm", chartRoutes[0])
	c.upgrade(v2)
	c.finishRollout(v2)
	c.Plimsoll("undo", harness.Name)
	c.Until("the old template", func() bool { return c.Deployment().Spec.Template.Spec.Containers[0].Image == v1 })
	require.NotEmpty(t, c.Deployment().Spec.Template.Spec.Containers[0].Env)

	c.Excuse(routePromises...)
	require.NoError(t, c.deploy(v3))
	container := c.Deployment().Spec.Template.Spec.Containers[0]
	assert.Equal(t, v3, container.Image)
	assert.Empty(t, container.Env)
}

// An upgrade that moves the port has the Service name it until the old pods have gone. The next one may come meanwhile.
func TestUpgradesFollowAMovedPort(t *testing.T) {
	t.Parallel()
	c := installChart(t, "helm", chartRoutes[0])
	c.Excuse(routePromises...)
	targetPort := func() string { return serviceNamed(t, c.App, "web").Spec.Ports[0].TargetPort.String() }
	c.port = "9090"
	for range 2 {
		c.upgrade(v2)
		c.Until("the port to be named", func() bool { return targetPort() == "http" })
	}
	c.finishRollout(v2)
	c.Until("the chart's port", func() bool { return targetPort() == "9090" })

	// This is the write that takes back what an autoscaler has added.
	c.Until("the replicas to be written", func() bool {
		return workload.Edit(t.Context(), c.Client, c.Deployment(), func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(1)) }) == nil
	})
	c.port = "8080"
	require.NoError(t, c.deploy(v3))
	assert.EqualValues(t, 2, *c.Deployment().Spec.Replicas)
}

// The first release wrote the deadline and the route's rules under its own name, and kept them.
func TestWhatAnEarlierReleaseOwnedIsGivenBack(t *testing.T) {
	t.Parallel()
	c := installChart(t, "helm", chartRoutes[0])
	installed := c.owners()
	for kind, field := range map[[2]string]string{c.kinds[0]: "f:rules", {"apps/v1", "Deployment"}: "f:progressDeadlineSeconds"} {
		c.Until("the field to be taken", func() bool {
			object := c.live(kind)
			entries, _, _ := unstructured.NestedSlice(object.Object, "metadata", "managedFields")
			ours := map[string]any{"manager": "plimsoll", "operation": "Update", "apiVersion": kind[0], "fieldsType": "FieldsV1"}
			kept := []any{ours}
			for _, entry := range entries {
				entry := entry.(map[string]any)
				if unstructured.RemoveNestedField(entry, "fieldsV1", "f:spec", field); entry["manager"] == "plimsoll" && entry["subresource"] == nil {
					ours["fieldsV1"] = entry["fieldsV1"]
				} else {
					kept = append(kept, entry)
				}
			}
			require.NoError(t, unstructured.SetNestedMap(ours, map[string]any{}, "fieldsV1", "f:spec", field))
			patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": object.GetResourceVersion(), "managedFields": kept}})
			require.NoError(t, err)
			return c.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, patch)) == nil
		})
	}
	// Nothing shows whether the chart has the deadline, so that goes to nobody until it is applied.
	delete(installed, "Deployment f:progressDeadlineSeconds")
	c.Until("the fields to be given back", func() bool { return assert.ObjectsAreEqual(installed, c.owners()) })
	c.upgrade(v2)
	c.finishRollout(v2)
}

// A client-side apply gets its fields back too, so it can move to server-side apply, and back.
func TestMovingBetweenKindsOfApply(t *testing.T) {
	t.Parallel()
	c := installChart(t, "kubectl-client", chartRoutes[0])
	installed := c.owners()
	for i, tool := range []string{"kubectl-client", "kubectl", "kubectl-client"} {
		image := fmt.Sprintf("web:v%d", i+2)
		if c.tool = tool; tool == "kubectl" {
			// The move is made with no change to the route: kubectl itself conflicts on a list that the API server has added defaults to.
			c.change--
			require.NoError(t, c.deploy(fmt.Sprintf("web:v%d", i+1), "--force-conflicts"))
		}
		c.upgrade(image)
		if c.finishRollout(image); i == 0 {
			assert.Equal(t, installed, c.owners())
		}
	}
}
