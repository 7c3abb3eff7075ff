package steer_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
)

var (
	web = client.ObjectKey{Namespace: "shop", Name: "web"}
	sre = v1alpha1.Origin{By: "sre", Reason: "INC-4211"}
)

// clusterOf holds a rollout and some ClusterFreezes. No controller runs.
func clusterOf(t *testing.T, v steer.View, freezes ...string) client.WithWatch {
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	require.NoError(t, appsv1.AddToScheme(scheme))
	v.Deployment.Namespace, v.Deployment.Name = web.Namespace, web.Name
	objects := []client.Object{v.Shift, v.Deployment}
	for _, name := range freezes {
		objects = append(objects, &v1alpha1.ClusterFreeze{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.FreezeSpec{Origin: sre}})
	}
	return fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()
}

func storedFreeze(t *testing.T, c client.Reader, name string) *v1alpha1.FreezeSpec {
	var freeze v1alpha1.ClusterFreeze
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: name}, &freeze))
	return &freeze.Spec
}

func frozenForNewYear(s *fixture) {
	steertest.Frozen(s)
	s.Status().Freezes[0].Name = "new-year"
}

func TestTheEndOfAnIncidentLeavesAFreezeThatWasApplied(t *testing.T) {
	v := atGate(frozenForNewYear)
	c := clusterOf(t, v, "plimsoll", "new-year")
	result, err := steer.Unfreeze(t.Context(), c, steer.WholeCluster, sre)
	require.NoError(t, err)
	assert.False(t, storedFreeze(t, c, "plimsoll").InForce(time.Now()))
	assert.True(t, storedFreeze(t, c, "new-year").InForce(time.Now()))
	assert.Equal(t, []string{"the cluster is still frozen; 'kubectl delete clusterfreeze new-year' lifts that"}, result.Warnings)
	assert.Contains(t, v.Explain(noon).Next, "after 'kubectl delete clusterfreeze new-year'")
}

func TestAFreezeThatNoControllerObeysIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := clusterOf(t, atGate())
		_, err := steer.Freeze(t.Context(), c, steer.WholeCluster, 0, sre)
		require.ErrorContains(t, err, "rollouts may still move")
		assert.True(t, storedFreeze(t, c, "plimsoll").InForce(time.Now()), "a controller that comes back must find it")
	})
}

func TestARestartThatAFreezeHoldsCanBeLetThrough(t *testing.T) {
	assert.ErrorContains(t, atGate(promoted, steertest.Covered).CheckLetThrough(""), "apply the fix first")
	held := func(s *fixture) { s.Status().Restart = &v1alpha1.Restart{ForTemplate: true} }
	assert.NoError(t, atGate(promoted, steertest.Covered, held).CheckLetThrough(""))
}

func TestLettingThroughSaysWhatGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, err := steer.LetThrough(t.Context(), clusterOf(t, atGate(steertest.Frozen), "plimsoll"), web, "", sre)
		require.NoError(t, err)
		assert.Equal(t, "letting revision 3 (v3) through, with web:v3; any other template still waits", result.Done)

		result, err = steer.LetThrough(t.Context(), clusterOf(t, atGate(aborted, steertest.Covered), "plimsoll"), web, "", sre)
		require.NoError(t, err)
		assert.Contains(t, result.Warnings[0], "plimsoll retry web")
	})
}

func TestOnlyARefusalToLetThroughIsBlamedOnRights(t *testing.T) {
	c := interceptor.NewClient(clusterOf(t, atGate(steertest.Frozen), "plimsoll"), interceptor.Funcs{
		Patch: func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
			return apierrors.NewServiceUnavailable("etcd is down")
		},
	})
	_, err := steer.LetThrough(t.Context(), c, web, "", sre)
	assert.EqualError(t, err, "etcd is down")
}
