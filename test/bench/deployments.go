package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

const (
	perNamespace  = 200
	rolloutPolicy = "mesh: smi\ndrainSeconds: 2\nscaleDownDelaySeconds: 2\nsteps: [{setWeight: 25}, {setWeight: 50}]\n"
)

// deployments are those that are rolled out together.
type deployments struct {
	*harness.Harness
	apps []types.NamespacedName

	mu sync.Mutex
	// pushed is each Deployment's generation after the last push, and rested the one at which its Shift was last Healthy and at rest.
	pushed, rested map[types.NamespacedName]int64
}

func newDeployments(ctx context.Context, h *harness.Harness, count int, replicas int32, defaults string) (*deployments, error) {
	d := &deployments{Harness: h, pushed: map[types.NamespacedName]int64{}, rested: map[types.NamespacedName]int64{}}
	for len(d.apps) < count {
		apps, err := createApps(ctx, h, min(perNamespace, count-len(d.apps)), replicas, defaults)
		if err != nil {
			return nil, err
		}
		d.apps = append(d.apps, apps...)
	}
	return d, h.OnShift(ctx, func(shift *v1alpha1.Shift) {
		if shift.Status.Phase == v1alpha1.PhaseHealthy && shift.Status.AtRest() {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.rested[client.ObjectKeyFromObject(shift)] = shift.Status.DeploymentGeneration
		}
	})
}

// inParallel calls do for 0 to n-1, a few at a time.
func inParallel(n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func podTemplate(name string) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := map[string]string{"app": name}
	return &metav1.LabelSelector{MatchLabels: labels}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.PodSpec{AutomountServiceAccountToken: new(false), Containers: []corev1.Container{{Name: "app", Image: image(1)}}},
	}
}

func image(version int) string { return fmt.Sprintf("app:v%d", version) }

// createApps fills a new namespace with Deployments, their Services and one policy for all.
func createApps(ctx context.Context, h *harness.Harness, count int, replicas int32, defaults string) ([]types.NamespacedName, error) {
	namespace, err := h.CreateNamespace(ctx, "bench-")
	if err != nil {
		return nil, err
	}
	entries := map[string]string{policy.DefaultsKey: defaults}
	apps := make([]types.NamespacedName, count)
	for i := range apps {
		apps[i] = types.NamespacedName{Namespace: namespace, Name: fmt.Sprintf("app-%d", i)}
		entries[apps[i].Name] = ""
	}
	if err := h.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: policy.ConfigMapName}, Data: entries}); err != nil {
		return nil, err
	}
	return apps, inParallel(count, func(i int) error {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: apps[i].Name}
		selector, template := podTemplate(meta.Name)
		if err := h.Client.Create(ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template}}); err != nil {
			return err
		}
		return h.Client.Create(ctx, newService(meta, selector))
	})
}

func newService(meta metav1.ObjectMeta, selector *metav1.LabelSelector) *corev1.Service {
	return &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: selector.MatchLabels, Ports: []corev1.ServicePort{{Port: 80}}}}
}

// setImage returns the Deployment's new generation.
func setImage(ctx context.Context, c client.Client, app types.NamespacedName, version int) (int64, error) {
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}]`, image(version))
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}}
	err := c.Patch(ctx, deployment, client.RawPatch(types.JSONPatchType, patch))
	return deployment.Generation, err
}

func (d *deployments) push(ctx context.Context, version int) error {
	return inParallel(len(d.apps), func(i int) error {
		generation, err := setImage(ctx, d.Client, d.apps[i], version)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.pushed[d.apps[i]] = generation
		return err
	})
}

// running counts the Deployments that have not come to rest since the last push.
func (d *deployments) running() (count int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, app := range d.apps {
		if d.rested[app] < max(1, d.pushed[app]) {
			count++
		}
	}
	return count
}

func (d *deployments) awaitRest(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) { return d.running() == 0, nil })
	if err != nil {
		return fmt.Errorf("%d rollouts have not ended: %w", d.running(), err)
	}
	return nil
}

// awaitNative waits until kubectl rollout status would find each of them rolled out.
func (d *deployments) awaitNative(ctx context.Context) error {
	for _, app := range d.apps {
		err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			var got appsv1.Deployment
			if err := d.Client.Get(ctx, app, &got); err != nil {
				return false, err
			}
			s, wanted := got.Status, *got.Spec.Replicas
			return s.ObservedGeneration == got.Generation && s.UpdatedReplicas == wanted && s.Replicas == wanted && s.AvailableReplicas == wanted, nil
		})
		if err != nil {
			return fmt.Errorf("the rolling update of %s has not ended: %w", app, err)
		}
	}
	return nil
}
