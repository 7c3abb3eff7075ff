package cli

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// releasedPaused returns a Deployment that an uninstall has released, and its ReplicaSet, which runs v1.
func releasedPaused(name, template string) []client.Object {
	labels := map[string]string{"app": name}
	d := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: steertest.TemplateOf(template)},
	}
	workload.PauseForUninstall(d)
	owner := metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))
	return []client.Object{d, &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: labels, OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(2)), Template: steertest.TemplateOf("v1")},
	}}
}

func TestAnUninstallResumesEveryDeploymentOrNone(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(appsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	for name, c := range map[string]struct {
		webTemplate string
		// refused says whether the API server refuses a write to web.
		refused     func(dryRun bool) bool
		fails       bool
		everResumed bool
	}{
		"nothing is wrong":          {"v1", func(bool) bool { return false }, false, true},
		"a template was applied":    {"v2", func(bool) bool { return false }, true, false},
		"a webhook refuses":         {"v1", func(bool) bool { return true }, true, false},
		"only the real write fails": {"v1", func(dryRun bool) bool { return !dryRun }, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			var everResumed atomic.Bool
			patch := func(ctx context.Context, api client.WithWatch, object client.Object, patch client.Patch, options ...client.PatchOption) error {
				dryRun := len(new(client.PatchOptions).ApplyOptions(options).DryRun) > 0
				if object.GetName() == "web" && c.refused(dryRun) {
					return errors.New("refused")
				}
				if !dryRun && !object.(*appsv1.Deployment).Spec.Paused {
					everResumed.Store(true)
				}
				return api.Patch(ctx, object, patch, options...)
			}
			kube := &cluster{fake.NewClientBuilder().WithScheme(scheme).
				WithObjects(releasedPaused("api", "v1")...).WithObjects(releasedPaused("web", c.webTemplate)...).
				WithInterceptorFuncs(interceptor.Funcs{Patch: patch}).Build(), "shop"}

			a := &app{stderr: &printer{raw: io.Discard}}
			err := a.finishUninstall(t.Context(), &installation{kube: kube, namespaces: []string{"shop"}})
			assert.Equal(t, c.fails, err != nil, err)
			assert.Equal(t, c.everResumed, everResumed.Load())
			for _, name := range []string{"api", "web"} {
				d, err := kube.deployment(t.Context(), name)
				require.NoError(t, err)
				assert.Equal(t, c.fails, d.Spec.Paused, name)
				assert.Equal(t, c.fails, metav1.HasLabel(d.ObjectMeta, workload.UninstallLabel), name)
			}
		})
	}
}
