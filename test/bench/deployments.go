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
	// rested holds the attempt at which each Shift was last seen Healthy and at rest.
	rested map[types.NamespacedName]int64
}

func newDeployments(ctx context.Context, h *harness.Harness, count, unrelated int) (*deployments, error) {
	d := &deployments{Harness: h, rested: map[types.NamespacedName]int64{}}
	for len(d.apps) < count {
		apps, err := createApps(ctx, h, min(perNamespace, count-len(d.apps)), 2, rolloutPolicy)
		if err != nil {
			return nil, err
		}
		d.apps = append(d.apps, apps...)
	}
	if err := createUnrelated(ctx, h, unrelated); err != nil {
		return nil, err
	}
	return d, h.OnShift(ctx, func(shift *v1alpha1.Shift) {
		if shift.Status.Phase == v1alpha1.PhaseHealthy && shift.Status.AtRest() {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.rested[client.ObjectKeyFromObject(shift)] = shift.Status.Rollout.Attempt.Attempt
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
		return h.Client.Create(ctx, &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: selector.MatchLabels, Ports: []corev1.ServicePort{{Port: 80}}}})
	})
}

func createUnrelated(ctx context.Context, h *harness.Harness, count int) error {
	const perNamespace = 500
	for created := 0; created < count; created += perNamespace {
		namespace, err := h.CreateNamespace(ctx, "bench-")
		if err != nil {
			return err
		}
		err = inParallel(min(perNamespace, count-created), func(i int) error {
			meta := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("unrelated-%d", i)}
			selector, template := podTemplate(meta.Name)
			return h.Client.Create(ctx, &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Selector: selector, Template: template}})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func setImage(ctx context.Context, c client.Client, app types.NamespacedName, version int) error {
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}]`, image(version))
	return c.Patch(ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}}, client.RawPatch(types.JSONPatchType, patch))
}

func (d *deployments) push(ctx context.Context, version int) error {
	return inParallel(len(d.apps), func(i int) error { return setImage(ctx, d.Client, d.apps[i], version) })
}

// running counts the Deployments that have not come to rest after an attempt.
func (d *deployments) running(attempt int64) (count int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, app := range d.apps {
		if rested, seen := d.rested[app]; !seen || rested < attempt {
			count++
		}
	}
	return count
}

func (d *deployments) awaitRest(ctx context.Context, attempt int64) error {
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) { return d.running(attempt) == 0, nil })
	if err != nil {
		return fmt.Errorf("%d rollouts have not ended: %w", d.running(attempt), err)
	}
	return nil
}
