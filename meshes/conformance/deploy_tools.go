package conformance

import (
	"bytes"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/plimsoll-dev/plimsoll/internal/ownership"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// Two field managers that apply server-side and force nothing.
const (
	helm    = "helm"
	kubectl = "kubectl"
)

// chart is a workload whose Service and routes were created by a server-side apply.
type chart struct {
	*workload
	manifests []*unstructured.Unstructured
}

// onChart plays a story on the usual workload, as each of tools has applied it.
func onChart(play func(chart), tools ...string) func(*namespace) {
	return func(ns *namespace) {
		c := chart{workload: &workload{namespace: ns, deployment: newDeployment("web", "web"), service: newService("web")}}
		ns.create(c.deployment)
		c.service.Namespace, c.service.Annotations = ns.name, nil
		service, err := runtime.DefaultUnstructuredConverter.ToUnstructured(c.service)
		ns.must(err)
		delete(service, "status")
		c.manifests = []*unstructured.Unstructured{{Object: service}}
		c.manifests[0].SetGroupVersionKind(serviceKind)
		if ns.Routes != nil {
			c.routes = ns.Routes(c.service.DeepCopy())
		}
		for _, route := range c.routes {
			route.SetNamespace(ns.name)
			c.manifests, ns.kinds = append(c.manifests, route), append(ns.kinds, route.GroupVersionKind())
		}
		for i, tool := range tools {
			if ns.must(c.applyAs(tool)); i == 0 {
				c.addLastApplied()
			}
			c.original = ns.inventory()
			if len(tools) > 1 {
				// Two tools can share a list only if they spell out its defaults.
				for _, route := range c.routes {
					route.Object["spec"] = c.original[keyOf(route)].DeepCopy().Object["spec"]
				}
			}
		}
		play(c)
	}
}

// addLastApplied leaves what remains of a client-side apply on an object that has since moved to another tool.
func (c chart) addLastApplied() {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"`+corev1.LastAppliedConfigAnnotation+`":"{}"}}}`))
	for _, manifest := range c.manifests {
		c.must(c.Client.Patch(c.t.Context(), manifest.DeepCopy(), patch, client.FieldOwner("kubectl-client-side-apply")))
	}
}

func keyOf(object *unstructured.Unstructured) string {
	return object.GetKind() + "/" + object.GetName()
}

func (c chart) applyAs(tool string, options ...client.ApplyOption) error {
	for _, manifest := range c.manifests {
		if err := c.Client.Apply(c.t.Context(), client.ApplyConfigurationFromUnstructured(manifest.DeepCopy()), append(options, client.FieldOwner(tool))...); err != nil {
			return err
		}
	}
	return nil
}

// moveBeside makes a move, before each write of which tool's apply must be able to go through.
func (c chart) moveBeside(tool string, want route.Route) {
	c.t.Helper()
	couldApply := func(client.Object, bool) error {
		require.NoError(c.t, c.applyAs(tool, client.DryRunAll), "on the way to %v, the fields must stay with the tool that deploys them", want.Backends)
		return nil
	}
	c.must(c.Adapter.Apply(c.t.Context(), c.target(couldApply), want))
	c.must(couldApply(nil, false))
	c.requireReached(want)
}

// owners returns the fields that others own in the user's objects, by object and manager.
func (w *workload) owners(all inventory) map[string]string {
	owned := map[string]string{}
	for key := range w.original {
		for _, entry := range all[key].GetManagedFields() {
			if set := fieldpath.NewSet(); !ownership.IsOurs(entry) {
				w.must(set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())))
				owned[key+" "+entry.Manager+" "+string(entry.Operation)+" "+entry.Subresource] = set.String()
			}
		}
	}
	return owned
}

func (w *workload) requireOwnersOf(before inventory) {
	w.t.Helper()
	now := w.inventory()
	require.Equal(w.t, w.owners(before), w.owners(now), "at rest the tool that deploys an object must own what it owned before")
	for key := range w.original {
		require.False(w.t, ownership.Holds(now[key], ownership.Terms{}), "at rest an apply that changes %s would conflict", key)
	}
}

// appliedAtRest has an upgrade reach the route at any time until that is pinned, and afterwards too unless the adapter is Exclusive.
func appliedAtRest(c chart) {
	c.moveBeside(helm, route.Rest())
	c.requireOwnersOf(c.original)
	c.moveBeside(helm, split(0, 0))
	for _, want := range []route.Route{split(1, 0), c.midway(), v3ForV2(), split(0, 0), route.Rest()} {
		if !c.Exclusive {
			c.moveBeside(helm, want)
			continue
		}
		c.move(want)
		for _, manifest := range c.manifests {
			result := manifest.DeepCopy()
			err := c.Client.Apply(c.t.Context(), client.ApplyConfigurationFromUnstructured(result), client.FieldOwner(helm), client.DryRunAll)
			if !apierrors.IsConflict(err) {
				c.must(err)
				require.Equal(c.t, formOf(c.inventory()[keyOf(manifest)]), formOf(result), "the adapter is Exclusive, so at %v an apply must conflict or change nothing", want.Backends)
			}
		}
	}
	c.requireOwnersOf(c.original)
	c.finish()
	c.requireOwnersOf(c.original)
}

// appliedMidRollout changes the route in the chart. That is the user's route from then on.
func appliedMidRollout(c chart) {
	c.move(c.midway())
	for _, manifest := range c.manifests {
		if c.Edit != nil && manifest.GroupVersionKind() != serviceKind {
			c.Edit(manifest)
		}
	}
	var options []client.ApplyOption
	if c.Exclusive {
		options = append(options, client.ForceOwnership)
	}
	c.must(c.applyAs(helm, options...))
	if len(c.routes) > 0 {
		require.Len(c.t, c.requireDiffers(c.midway()).Written, 1, "Report.Written must show that the backends have gone, so that they are listed again")
	}
	c.moveBeside(helm, split(0, 0))
	c.move(c.midway())
	c.move(route.Rest())
	c.release()

	restored := c.inventory()
	require.ElementsMatch(c.t, slices.Collect(maps.Keys(c.original)), slices.Collect(maps.Keys(restored)))
	c.must(c.applyAs(helm))
	c.requireInventory(restored)
	c.requireOwnersOf(restored)
}

// appliedByTwoTools has two tools share every field. Either may apply in mid-rollout, and both own them again afterwards.
func appliedByTwoTools(c chart) {
	c.move(split(0, 0))
	for _, tool := range []string{helm, kubectl} {
		c.must(c.applyAs(tool, client.DryRunAll))
	}
	c.move(c.midway())
	c.finish()
	c.requireOwnersOf(c.original)
}

// appliedAndCutOff kills the controller after every write. Its successor still gives the fields back.
func appliedAndCutOff(c chart) {
	for _, want := range []route.Route{split(0, 0), c.midway(), v3ForV2(), route.Rest()} {
		for done := false; !done; {
			done = c.applyOnly(1, want)
			c.resolve(plain)
		}
		c.requireReached(want)
	}
	c.requireOwnersOf(c.original)
}

// patchedByItsTool is for Helm 3 and client-side apply, which would meet our fields once they moved to server-side apply.
func patchedByItsTool(w *workload) {
	w.move(split(0, 0))
	w.move(w.midway())
	w.move(route.Rest())
	w.requireOwnersOf(w.original)
}

// ownedByAnEarlierVersion has a rollout's fields stay ours at rest, as the first release left them.
func ownedByAnEarlierVersion(c chart) {
	c.move(c.midway())
	midway := c.inventory()
	c.move(route.Rest())
	rest := c.inventory()
	for key := range c.original {
		c.replace(midway[key], client.FieldOwner(ownership.Manager))
		c.replace(rest[key], client.FieldOwner(ownership.Manager))
	}
	c.move(route.Rest())
	c.requireOwnersOf(c.original)
}
