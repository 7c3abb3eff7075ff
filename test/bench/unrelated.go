package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

// unrelated names the workloads that have no policy. Each is a ReplicaSet, its pod, a Service and a ConfigMap.
type unrelated []metav1.ObjectMeta

func createUnrelated(ctx context.Context, h *harness.Harness, count int) (all unrelated, err error) {
	const perNamespace = 500
	var namespace string
	for i := range count {
		if i%perNamespace == 0 {
			if namespace, err = h.CreateNamespace(ctx, "unrelated-"); err != nil {
				return nil, err
			}
		}
		all = append(all, metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("unrelated-%d", i)})
	}
	return all, inParallel(count, func(i int) error {
		selector, template := podTemplate(all[i].Name)
		return errors.Join(
			h.Client.Create(ctx, &appsv1.ReplicaSet{ObjectMeta: all[i], Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}}),
			h.Client.Create(ctx, newService(all[i], selector)),
			h.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: all[i], Data: map[string]string{"name": all[i].Name}}))
	})
}

// delayReplicaSets keeps the ReplicaSet controller that far behind, until ctx ends.
// Each change of a ReplicaSet costs it one call, and it makes perSecond of those.
func (u unrelated) delayReplicaSets(ctx context.Context, c client.Client, behind time.Duration, perSecond int, reached func()) error {
	queued := int(behind.Seconds()) * perSecond
	if queued > len(u) {
		return fmt.Errorf("to be %s behind, the ReplicaSet controller needs -unrelated=%d", behind, queued)
	}
	change := func(n int) error {
		patch := fmt.Appendf(nil, `{"spec":{"minReadySeconds":%d}}`, 1+n/len(u))
		return c.Patch(ctx, &appsv1.ReplicaSet{ObjectMeta: u[n%len(u)]}, client.RawPatch(types.MergePatchType, patch))
	}
	began := time.Now()
	for n := 0; ctx.Err() == nil; n++ {
		if ahead := time.Duration(n-queued)*time.Second/time.Duration(perSecond) - time.Since(began); ahead > 0 {
			reached()
			_ = idle(ctx, ahead)
		}
		if err := change(n); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}
