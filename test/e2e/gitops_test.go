package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

func readManifest[T any](t *testing.T, path string) (value T) {
	t.Helper()
	data, err := os.ReadFile(manifests + path)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(data, &value))
	return value
}

func liveObject(t *testing.T, app *harness.App, apiVersion, kind string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	require.NoError(t, app.Client.Get(t.Context(), app.Key(), object))
	return object
}

// argoHealth runs our health check as Argo CD does: in gopher-lua, without the string library.
func argoHealth(t *testing.T, object *unstructured.Unstructured) string {
	t.Helper()
	return argoHealthBy(t, "gitops/argocd/argocd-cm.yaml", object)
}

func argoHealthBy(t *testing.T, path string, object *unstructured.Unstructured) string {
	t.Helper()
	kind := object.GroupVersionKind()
	script := readManifest[corev1.ConfigMap](t, path).Data["resource.customizations.health."+kind.Group+"_"+kind.Kind]
	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer vm.Close()
	require.NoError(t, vm.CallByParam(lua.P{Fn: vm.NewFunction(lua.OpenBase), Protect: true}))
	vm.SetGlobal("obj", toLua(vm, object.Object))
	require.NoError(t, vm.DoString(script))
	return vm.GetField(vm.Get(-1), "status").String()
}

func toLua(vm *lua.LState, value any) lua.LValue {
	table := vm.NewTable()
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(vm, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(vm, item))
		}
	default:
		return lua.LNil
	}
	return table
}

// fluxHealth is the verdict of kstatus, which Flux uses. test/flux runs Flux itself.
func fluxHealth(t *testing.T, deployment *unstructured.Unstructured) kstatus.Status {
	t.Helper()
	result, err := kstatus.Compute(deployment)
	require.NoError(t, err)
	return result.Status
}

// The health check replaces Argo CD's own for every Deployment, held or not.
func TestHealthOfDeployments(t *testing.T) {
	const (
		held    = `annotations: {plimsoll.dev/held: "{}"}`
		counts  = "observedGeneration: 1, replicas: 2, updatedReplicas: 2"
		rolling = "observedGeneration: 1, replicas: 2, availableReplicas: 2"
		aborted = rolling + ", conditions: [{type: Stalled, reason: Aborted, message: See plimsoll why web "
	)
	for _, c := range []struct{ metadata, spec, status, want string }{
		{"", "", counts + ", availableReplicas: 2", "Healthy"},
		{"", "", "", "Progressing"},
		{"", "", counts + ", availableReplicas: 1", "Progressing"},
		{"", "", "observedGeneration: 1, replicas: 3, updatedReplicas: 2, availableReplicas: 3", "Progressing"},
		{"", "", counts + ", conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]", "Degraded"},
		{"", "paused: true", counts + ", availableReplicas: 2", "Suspended"},
		{held, "paused: true", counts + ", availableReplicas: 2", "Healthy"},
		{held, "paused: true", rolling, "Progressing"},
		{held, "paused: true", aborted + "(generation 1)}]", "Degraded"},
		{held, "paused: true", aborted + "(generation 0)}]", "Progressing"},
	} {
		text := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, generation: 1, " + c.metadata + "}, spec: {replicas: 2, " + c.spec + "}, status: {" + c.status + "}}"
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(text), object))
		assert.Equal(t, c.want, argoHealth(t, object), text)
	}
}

// Kubernetes can read a new generation before the controller has, with the abort's condition still in place.
func TestAnOldAbortDoesNotFailItsFix(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Replicas: 2, Policy: gateAt(50)})
	health := func(deployment *unstructured.Unstructured) string {
		return argoHealth(t, deployment) + " " + fluxHealth(t, deployment).String()
	}
	awaitFailure := func() (deployment *unstructured.Unstructured) {
		app.Until("the abort to show", func() bool {
			deployment = liveObject(t, app, "apps/v1", "Deployment")
			return health(deployment) == "Degraded Failed"
		})
		return deployment
	}
	app.SetImage(v2)
	app.AwaitGate()
	app.Abort()
	awaitFailure()
	// Scaling raises the generation, and the abort is about that one too.
	app.Scale(3)
	next := awaitFailure()

	next.SetGeneration(next.GetGeneration() + 1)
	require.NoError(t, unstructured.SetNestedField(next.Object, next.GetGeneration(), "status", "observedGeneration"))
	assert.Equal(t, "Progressing", argoHealth(t, next))
}

// Argo CD and kstatus see a rollout as unfinished until it is promoted. Helm
// does not, as the manual warns, so the hook's command does the waiting.
func TestHealthFollowsARolloutStartedByHelm(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Replicas: 4, Policy: gateAt(25)})
	helm := func(args ...string) error {
		_, err := runTool(t.Context(), app.Harness, "helm", append(args, "web", "testdata/chart", "-n", app.Namespace, "--wait")...)
		return err
	}
	// Each of the two objects gets Argo CD's verdict, then that of kstatus, which Flux uses.
	awaitHealth := func(want string) {
		t.Helper()
		var last string
		app.Until(want, func() bool {
			var verdicts []string
			for _, object := range []*unstructured.Unstructured{liveObject(t, app, "apps/v1", "Deployment"), liveObject(t, app, "plimsoll.dev/v1alpha1", "Shift")} {
				result, err := kstatus.Compute(object)
				require.NoError(t, err)
				verdicts = append(verdicts, object.GetKind()+" "+argoHealth(t, object)+" "+result.Status.String())
			}
			if got := strings.Join(verdicts, ", "); got != last {
				last = got
				t.Log(got)
			}
			return last == want
		})
	}
	const healthy = "Deployment Healthy Current, Shift Healthy Current"
	require.NoError(t, helm("install", "--take-ownership", "--set", "image="+v1))
	awaitHealth(healthy)

	// The harness, not Helm, first wrote the image.
	require.NoError(t, helm("upgrade", "--force-conflicts", "--set", "image="+v2), "Helm passes over a paused Deployment")
	app.Kubectl("", "apply", "-f", manifests+"gitops/helm/wait-hook.yaml")
	hook := readManifest[batchv1.Job](t, "gitops/helm/wait-hook.yaml").Spec.Template.Spec
	runHook := func() error {
		account := "--as=system:serviceaccount:" + app.Namespace + ":" + hook.ServiceAccountName
		_, err := runTool(t.Context(), app.Harness, "plimsoll", append(hook.Containers[0].Args, account, "-n", app.Namespace)...)
		return err
	}
	app.AwaitGate()
	awaitHealth("Deployment Progressing InProgress, Shift Suspended InProgress")
	app.Abort()
	assert.ErrorContains(t, runHook(), "was aborted")
	awaitHealth("Deployment Degraded Failed, Shift Degraded Failed")
	app.Retry()
	app.AwaitGate()
	awaitHealth("Deployment Progressing InProgress, Shift Suspended InProgress")
	app.Promote()
	require.NoError(t, runHook())
	assert.Equal(t, v1alpha1.OutcomePromoted, app.AwaitRest().Status.Rollout.Outcome)
	awaitHealth(healthy)
}

// The Deployment had missed Kubernetes's own deadline before it was taken on.
func TestKubectlDescribeTellsTheStory(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Replicas: 2, Policy: gateAt(50), Unmanaged: true})
	app.Kubectl("", "patch", "deployment/web", `--patch={"spec": {"paused": true, "progressDeadlineSeconds": 2147483647}}`)
	app.Kubectl("", "patch", "deployment/web", "--subresource=status",
		`--patch={"status": {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}}`)
	describes := func(condition string, events ...string) (text string) {
		pattern := regexp.MustCompile(`(?s)Conditions:.*` + strings.ReplaceAll(condition, " ", " +") + `.*Events:`)
		app.Until(condition+" and the events "+strings.Join(events, ", "), func() bool {
			text = app.Kubectl("", "describe", "deployment/web")
			return pattern.MatchString(text) && !slices.ContainsFunc(events, func(event string) bool { return !strings.Contains(text, " "+event+" ") })
		})
		// The released health check knows nothing of the newer phases.
		object := liveObject(t, app, "apps/v1", "Deployment")
		assert.Equal(t, argoHealth(t, object), argoHealthBy(t, "../test/e2e/testdata/released-argocd-cm.yaml", object))
		return text
	}
	app.TakeOn()
	app.AwaitRest()
	assert.NotContains(t, describes("Shift True Healthy", "TakenOn"), "ProgressDeadlineExceeded")
	app.SetImage(v2)
	app.AwaitGate()
	describes("Shift Unknown Paused", "Started", "WaitingForPerson")
	app.Abort()
	app.AwaitOnly(v1)
	assert.Regexp(t, "Stalled +True +Aborted", describes("Shift False Aborted", "was aborted:"))
	app.Retry()
	app.Promote()
	app.AwaitOnly(v2)
	assert.NotContains(t, describes("Shift True Healthy", "Promoted"), "Stalled")
	app.RemovePolicy()
	assert.NotContains(t, describes("Available", "Released"), "Shift")
}
