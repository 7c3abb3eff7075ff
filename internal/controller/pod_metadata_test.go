package controller

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

const manyPods = 200

// labelPods gives a role to the pods of an adopted ReplicaSet, which the Deployment's selector misses. Each patch gets that answer.
func labelPods(t *testing.T, answer error) (patches int32, err error) {
	own := map[string]string{"app": "old", workload.HashLabel: "abc"}
	rs := appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", UID: "set"}, Spec: appsv1.ReplicaSetSpec{Selector: metav1.SetAsLabelSelector(own)}}
	rs.Spec.Template.Labels = own
	builder, owner := fake.NewClientBuilder(), metav1.NewControllerRef(&rs, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
	for i := range manyPods {
		builder.WithObjects(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("web-", i), Labels: own, OwnerReferences: []metav1.OwnerReference{*owner}}})
	}
	var calls atomic.Int32
	kube := builder.WithInterceptorFuncs(interceptor.Funcs{Patch: func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
		calls.Add(1)
		return answer
	}}).Build()
	deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Selector: metav1.SetAsLabelSelector(map[string]string{"app": "web"})}}
	w := writer{&objects{cached: kube, live: kube, deployment: deployment, replicaSets: []appsv1.ReplicaSet{rs}, patched: &patchedPods{}}, t.Context()}
	err = w.WritePodMetadata(planner.PodChange{Hash: "abc", Metadata: podmeta.Metadata{Labels: map[string]string{"role": "stable"}}.Encode()})
	assert.Equal(t, err == nil, len(w.patched.sets) == 1, "only a success is remembered")
	return calls.Load(), err
}

func TestEveryPodOfAReplicaSetGetsItsRole(t *testing.T) {
	patches, err := labelPods(t, nil)
	assert.NoError(t, err)
	assert.EqualValues(t, manyPods, patches)
}

func TestAPodThatHasChangedHoldsUpNoOther(t *testing.T) {
	patches, err := labelPods(t, apierrors.NewConflict(corev1.Resource("pods"), "web", errors.New("it has changed")))
	assert.ErrorIs(t, err, apply.ErrStale)
	assert.EqualValues(t, manyPods, patches)
}

// A refused pass is tried again every few seconds.
func TestARefusedPatchIsNotSentForEveryPod(t *testing.T) {
	patches, err := labelPods(t, apierrors.NewForbidden(corev1.Resource("pods"), "web", errors.New("a webhook denied it")))
	assert.ErrorAs(t, err, &apply.Refused{})
	assert.LessOrEqual(t, patches, int32(parallelPatches))
}
