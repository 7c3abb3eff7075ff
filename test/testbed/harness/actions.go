package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/kubelet"
	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
	"github.com/plimsoll-dev/plimsoll/test/testbed/traffic"
)

// TakeOn adds the Spec's policy to the ConfigMap.
func (a *App) TakeOn() {
	a.t.Helper()
	if a.spec.Manifest != "" {
		a.applyManifest(true)
		return
	}
	a.SetPolicy(cmp.Or(a.spec.Policy, "{}"))
}

// SetPolicy replaces the App's entry in the ConfigMap.
func (a *App) SetPolicy(entry string) {
	a.t.Helper()
	quoted, err := json.Marshal(entry)
	a.must(err)
	a.patchEntry(string(quoted))
}

// RemovePolicy takes the App's entry out of the ConfigMap, which releases it.
func (a *App) RemovePolicy() {
	a.t.Helper()
	a.patchEntry("null")
}

func (a *App) patchEntry(value string) {
	a.t.Helper()
	_, err := a.Clientset.CoreV1().ConfigMaps(a.Namespace).Patch(a.ctx, "plimsoll", types.MergePatchType,
		fmt.Appendf(nil, `{"data":{%q:%s}}`, a.spec.Deployment, value), metav1.PatchOptions{})
	a.must(err)
}

// SetImage changes the Deployment's template.
func (a *App) SetImage(image string) {
	a.t.Helper()
	a.patchDeployment(`{"spec":{"template":{"spec":{"containers":[{"name":%q,"image":%q}]}}}}`, Name, image)
}

// RollToGate starts V2, and waits for its first gate and for a state as Await takes it.
func (a *App) RollToGate(state string) {
	a.t.Helper()
	a.SetImage(V2)
	a.AwaitGate()
	a.Await(state)
}

// Scale changes the Deployment's replicas.
func (a *App) Scale(replicas int) {
	a.t.Helper()
	a.patchDeployment(`{"spec":{"replicas":%d}}`, replicas)
}

func (a *App) patchDeployment(format string, args ...any) {
	a.t.Helper()
	_, err := a.Clientset.AppsV1().Deployments(a.Namespace).Patch(a.ctx, a.spec.Deployment, types.StrategicMergePatchType,
		fmt.Appendf(nil, format, args...), metav1.PatchOptions{})
	a.must(err)
}

// Order changes the Shift's spec, once its status describes the current template.
func (a *App) Order(give func(spec *v1alpha1.ShiftSpec, rollout v1alpha1.Rollout)) {
	a.t.Helper()
	shift := a.AwaitShift("the controller to see the template", func(*v1alpha1.ShiftStatus) bool { return true })
	before := shift.DeepCopy()
	give(&shift.Spec, shift.Status.Rollout)
	a.must(a.Client.Patch(a.ctx, shift, client.MergeFrom(before)))
	a.ordered = shift.ObjectMeta
}

// Promote waits for a gate that needs a person, and opens it.
func (a *App) Promote() {
	a.t.Helper()
	a.AwaitGate()
	a.Order(func(spec *v1alpha1.ShiftSpec, r v1alpha1.Rollout) {
		spec.Promote = &v1alpha1.PromoteOrder{Attempt: r.Attempt, Step: &r.Step}
	})
}

// PromoteFull skips the remaining steps.
func (a *App) PromoteFull() {
	a.t.Helper()
	a.Order(func(spec *v1alpha1.ShiftSpec, r v1alpha1.Rollout) {
		spec.Promote = &v1alpha1.PromoteOrder{Attempt: r.Attempt, Full: true}
	})
}

// Abort ends the current attempt.
func (a *App) Abort() {
	a.t.Helper()
	a.Order(func(spec *v1alpha1.ShiftSpec, r v1alpha1.Rollout) {
		spec.Abort = &v1alpha1.AbortOrder{Attempt: r.Attempt}
	})
}

// Retry starts an aborted revision again.
func (a *App) Retry() {
	a.t.Helper()
	a.Order(func(spec *v1alpha1.ShiftSpec, r v1alpha1.Rollout) {
		spec.Retry = &v1alpha1.AttemptOrder{Attempt: r.Attempt}
	})
}

// Pods picks the App's pods of one image, for the Kubelet's methods.
func (a *App) Pods(image string) kubelet.Pods {
	return kubelet.Pods{Namespace: a.Namespace, Image: image}
}

// Break makes n ready pods of an image unready, until Kubelet.Recover.
func (a *App) Break(image string, n int) {
	a.t.Helper()
	_, err := a.Kubelet.Break(a.ctx, a.Pods(image), n)
	a.must(err)
}

// PodNames lists an image's pods that are not terminating, sorted.
func (a *App) PodNames(image string) (names []string) {
	a.t.Helper()
	var pods corev1.PodList
	a.must(a.Client.List(a.ctx, &pods, client.InNamespace(a.Namespace)))
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && pod.Spec.Containers[0].Image == image {
			names = append(names, pod.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Network starts pod servers and a proxy on the first mesh. Namespace and Path
// are filled in; Lag defaults to a quarter of Settle.
func (a *App) Network(opts traffic.Options) *traffic.Network {
	a.t.Helper()
	opts.Namespace, opts.Path = a.Namespace, a.Paths[0]
	opts.Lag = cmp.Or(opts.Lag, a.spec.Settle/4)
	a.followALB(&opts)
	network, err := traffic.Start(a.ctx, a.Cluster, opts)
	a.must(err)
	return network
}

// Plimsoll runs the CLI in the App's namespace and returns what it printed.
func (a *App) Plimsoll(args ...string) string {
	a.t.Helper()
	return a.run(a.Binary, "", args)
}

// Kubectl runs the real kubectl in the App's namespace and returns what it printed.
func (a *App) Kubectl(stdin string, args ...string) string {
	a.t.Helper()
	path, err := tools.Find(a.ctx, "kubectl")
	a.must(err)
	return a.run(path, stdin, append(args, "--cache-dir="+a.Dir+"/kubectl-cache"))
}

func (a *App) run(program, stdin string, args []string) string {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.ctx, Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, append(args, "--kubeconfig="+a.Kubeconfig, "--namespace="+a.Namespace)...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		a.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
