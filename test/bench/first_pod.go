package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// firstPodPolicy has the default delays.
const firstPodPolicy = "mesh: smi\nsteps: [{setWeight: 10}, {pause: {}}]\n"

// timeFirstPods gives each Deployment a new template and then promotes it fully. It times both until a new pod is created.
func timeFirstPods(ctx context.Context, d *deployments) (string, error) {
	var afterTemplate, afterPromotion []time.Duration
	for _, app := range d.apps {
		first, err := untilNewPod(ctx, d, app, func() error {
			_, err := setImage(ctx, d.Client, app, 2)
			return err
		})
		if err != nil {
			return "", err
		}
		shift := &v1alpha1.Shift{}
		if err := d.Client.Get(ctx, app, shift); err != nil {
			return "", err
		}
		next, err := untilNewPod(ctx, d, app, func() error {
			before := shift.DeepCopy()
			shift.Spec.Promote = &v1alpha1.PromoteOrder{Attempt: shift.Status.Rollout.Attempt, Full: true}
			return d.Client.Patch(ctx, shift, client.MergeFrom(before))
		})
		if err != nil {
			return "", err
		}
		afterTemplate, afterPromotion = append(afterTemplate, first), append(afterPromotion, next)
		// The rest of its pods would be in the next one's way.
		if err := idle(ctx, 3*time.Second); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("after a new template %s; after promote --full %s (%d of each)", spread(afterTemplate), spread(afterPromotion), len(d.apps)), nil
}

func untilNewPod(ctx context.Context, d *deployments, app types.NamespacedName, cause func() error) (time.Duration, error) {
	pods, options := d.Clientset.CoreV1().Pods(app.Namespace), metav1.ListOptions{LabelSelector: "app=" + app.Name}
	existing, err := pods.List(ctx, options)
	if err != nil {
		return 0, err
	}
	options.ResourceVersion = existing.ResourceVersion
	changes, err := pods.Watch(ctx, options)
	if err != nil {
		return 0, err
	}
	defer changes.Stop()
	began := time.Now()
	if err := cause(); err != nil {
		return 0, err
	}
	for change := range changes.ResultChan() {
		if _, isPod := change.Object.(*corev1.Pod); isPod && change.Type == watch.Added {
			return time.Since(began), nil
		}
	}
	return 0, fmt.Errorf("%s got no new pod", app)
}
