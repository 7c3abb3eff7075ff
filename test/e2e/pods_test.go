package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

func patchPodTemplate(t *testing.T, app *harness.App, template string) {
	require.NoError(t, app.Client.Patch(t.Context(), app.Deployment(), client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, `{"spec":{"template":%s}}`, template))))
}

func livePods(t *testing.T, app *harness.App, image string) []corev1.Pod {
	var pods corev1.PodList
	require.NoError(t, app.Client.List(t.Context(), &pods, client.InNamespace(app.Namespace)))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Spec.Containers[0].Image != image
	})
}

// releaseAndKeepPods has Kubernetes's own controller show that it takes stable for the Deployment's template.
func releaseAndKeepPods(t *testing.T, app *harness.App, image string, args ...string) {
	pods := app.PodNames(image)
	app.Plimsoll(append([]string{"release", "web"}, args...)...)
	app.Until("Kubernetes to count every pod as up to date", func() bool {
		d := app.Deployment()
		return !d.Spec.Paused && d.Status.ObservedGeneration == d.Generation && int(d.Status.UpdatedReplicas) == len(pods) && d.Status.Replicas == d.Status.UpdatedReplicas
	})
	assert.Equal(t, pods, app.PodNames(image))
}

func TestReloadersAnnotationOnlyRestartsPods(t *testing.T) {
	t.Parallel()
	const key = "reloader.stakater.com/last-reloaded-from"
	app := newApp(t, harness.Spec{Replicas: 2, Policy: gateAt(50) + "abortScaleDownDelaySeconds: 1"})
	reload := func(value string, running ...string) *v1alpha1.Shift {
		patchPodTemplate(t, app, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value))
		shift := app.AwaitShift("the restart to end", func(s *v1alpha1.ShiftStatus) bool { return s.Restart != nil && s.Restart.Done })
		for _, image := range running {
			pods := livePods(t, app, image)
			assert.NotEmpty(t, pods)
			for _, pod := range pods {
				assert.Equal(t, value, pod.Annotations[key], "pod %s was not restarted", pod.Name)
			}
		}
		return shift
	}

	app.RollToGate("v1 2/2 50%, v2 1/1 50%")
	before := app.Shift().Status.Rollout
	after := reload("in mid-rollout", v1, v2).Status.Rollout
	assert.Equal(t, []any{before.Attempt, before.Step, before.StepStartedAt}, []any{after.Attempt, after.Step, after.StepStartedAt})

	app.Abort()
	app.AwaitOnly(v1)
	assert.Equal(t, v1alpha1.PhaseAborted, reload("after the abort", v1).Status.Phase)
	assert.Empty(t, app.PodNames(v2))
	app.AwaitOnly(v1)

	pods := app.PodNames(v1)
	app.Plimsoll("undo", "web")
	app.Plimsoll("wait", "web")
	assert.Equal(t, pods, app.PodNames(v1))
	assert.Contains(t, app.Plimsoll("wait", "web"), "nothing to roll out")

	assert.Equal(t, before.Attempt.Attempt+1, reload("at rest", v1).Status.Rollout.Attempt.Attempt)
	app.AwaitOnly(v1)
	releaseAndKeepPods(t, app, v1)
}

func TestStableKeepsItsPodsOnceItsConfigMapIsPruned(t *testing.T) {
	t.Parallel()
	mount := func(d *appsv1.Deployment) {
		source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}
		d.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "settings", VolumeSource: corev1.VolumeSource{ConfigMap: source}}}
	}
	app := newApp(t, harness.Spec{Replicas: 4, Meshes: []routes.Mesh{routes.None}, Policy: gateAt(50), Customize: mount})
	app.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings-7c9ft2bkm4}}")
	assert.Regexp(t, `warning .* config +ConfigMap settings is edited in place`, app.Plimsoll("doctor", "web"))
	pods := app.PodNames(v1)

	// The stand-in kubelet mounts nothing, so the order of these two does not matter to the pods. This one cannot race the controller.
	app.Kubectl("", "delete", "configmap", "settings")
	patchPodTemplate(t, app, `{"spec":{"containers":[{"name":"web","image":"web:v2"}],"volumes":[{"name":"settings","configMap":{"name":"settings-7c9ft2bkm4"}}]}}`)
	assert.True(t, meta.IsStatusConditionTrue(app.AwaitGate().Status.Conditions, v1alpha1.ConditionStableKept))
	app.Await("v1 4/4 66.7%, v2 2/2 33.3%")
	assert.Equal(t, pods, app.PodNames(v1))
	assert.Contains(t, app.Plimsoll("why", "web"), "cannot start a pod without ConfigMap settings, which is missing")

	app.Promote()
	assert.Nil(t, app.AwaitOnly(v2).Status.StableConfigMaps)
}

func TestPodsCarryTheirRolesMetadata(t *testing.T) {
	t.Parallel()
	const roles = "canaryMetadata: {labels: {role: canary, app: other}, annotations: {note: new}}\nstableMetadata: {labels: {role: stable}}\n"
	app := newApp(t, harness.Spec{Replicas: 2, Policy: gateAt(50), Customize: func(d *appsv1.Deployment) { d.Spec.Template.Labels["role"] = "own" }})
	awaitRole := func(image string, count int, role, note string) {
		app.Until(fmt.Sprintf("%d pods of %s to have the role %s", count, image, role), func() bool {
			pods := livePods(t, app, image)
			return len(pods) == count && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
				return pod.Labels["role"] != role || pod.Labels["app"] != "web" || pod.Annotations["note"] != note || role == "own" && len(pod.Annotations) > 0
			})
		})
	}
	first := app.PodNames(v1)
	app.SetPolicy(gateAt(50) + roles)
	awaitRole(v1, 2, "stable", "")
	refused := meta.FindStatusCondition(app.AwaitShift("the refusal", func(s *v1alpha1.ShiftStatus) bool {
		return meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionMetadataRefused)
	}).Status.Conditions, v1alpha1.ConditionMetadataRefused)
	assert.Contains(t, refused.Message, "canaryMetadata cannot set the label app, because Deployment web selects the pods by it")

	app.RollToGate("v1 2/2 50%, v2 1/1 50%")
	assert.Equal(t, first, app.PodNames(v1))
	canary := livePods(t, app, v2)[0]
	assert.Equal(t, "canary", canary.Labels["role"])
	for _, manager := range canary.ManagedFields {
		assert.NotEqual(t, "plimsoll", manager.Manager, "the canary's pod was not born with its metadata")
	}

	app.Plimsoll("undo", "web")
	app.AwaitOnly(v1)
	assert.Equal(t, app.NewDeployment(v1).Spec.Template.ObjectMeta, app.Deployment().Spec.Template.ObjectMeta)

	app.RollToGate("v1 2/2 50%, v2 1/1 50%")
	app.Promote()
	app.AwaitOnly(v2)
	app.Scale(3)
	awaitRole(v2, 3, "stable", "")
	app.Until("Kubernetes to count every pod as up to date", func() bool { return app.Deployment().Status.UpdatedReplicas == 3 })

	app.SetPolicy(gateAt(50))
	awaitRole(v2, 3, "own", "")
	app.SetPolicy(gateAt(50) + roles)
	awaitRole(v2, 3, "stable", "")
	app.AwaitOnly(v2)
	releaseAndKeepPods(t, app, v2)
	awaitRole(v2, 3, "own", "")
}
