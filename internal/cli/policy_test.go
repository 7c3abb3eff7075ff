package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

func shopWith(t *testing.T, objects ...client.Object) *cluster {
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	byName := func(o client.Object) []string { return []string{o.GetName()} }
	return &cluster{fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).WithIndex(&corev1.ConfigMap{}, "metadata.name", byName).Build(), "shop"}
}

func configMapOf(name, key, text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Data: map[string]string{key: text}}
}

func TestPolicyNamesLayersOnlyWhileTheyGiveThePolicyInForce(t *testing.T) {
	const entry = "maxSurge: 2\nprogressDeadlineSeconds: 90s\nanalysis: a\nchecks: {a: {query: \"up\\u202e\", max: 1}}"
	layers := policy.LayersOf("web", nil, nil, []corev1.ConfigMap{*configMapOf("plimsoll", "web", entry)})
	resolved, err := pluginstest.Parser.Resolve(layers)
	require.NoError(t, err)
	s := steer.State{
		Deployment: &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}},
		Shift:      &v1alpha1.Shift{Status: v1alpha1.ShiftStatus{Policy: planner.Store(resolved.Policy).Text}},
	}
	for now, want := range map[*corev1.ConfigMap]string{
		configMapOf("plimsoll", "web", entry):         `\nprogressDeadlineSeconds +entry +shop/plimsoll +90s\n`,
		configMapOf("plimsoll", "web", "maxSurge: 3"): `(?s)they now give another policy.*\nmaxSurge +2\n.*\nprogressDeadline +1m30s\n`,
		configMapOf("plimsoll", "web", "mesh: x"):     `(?s)they have an error now.*\nmaxSurge +2\n`,
		configMapOf("plimsoll", "api", ""):            `(?s)its entry is gone.*\nmaxSurge +2\n`,
	} {
		report, err := newApp(pluginstest.Set()).policyInForce(t.Context(), shopWith(t, now), s)
		require.NoError(t, err)
		assert.Equal(t, resolved.Policy, report.Policy)
		var text, document strings.Builder
		report.print(&printer{raw: &text})
		assert.Regexp(t, want, text.String())
		require.NoError(t, (&printer{raw: &document}).emit(formatYAML, report, nil))
		assert.NotContains(t, text.String(), "\u202e")
	}
}

// The chart always has a cluster's layer, and by default it is empty and no team may read it.
func TestAHiddenClusterLayerHidesOnlyWhatDependsOnIt(t *testing.T) {
	own := configMapOf("plimsoll", "web", "maxSurge: 2\nchecks: {idle: {query: up, max: 1}}")
	for text, named := range map[string]bool{"{}": true, "profiles: {unused: {}}": true, "progressDeadlineSeconds: 5": false} {
		platform := configMapOf("cluster", policy.DefaultsKey, text)
		platform.Namespace = "platform"
		resolved, err := pluginstest.Parser.Resolve(policy.LayersOf("web", nil, platform, []corev1.ConfigMap{*own}))
		require.NoError(t, err)
		name := metav1.ObjectMeta{Namespace: "shop", Name: "web"}
		s := steer.State{
			Deployment: &appsv1.Deployment{ObjectMeta: name},
			Shift:      &v1alpha1.Shift{ObjectMeta: name, Status: v1alpha1.ShiftStatus{Policy: planner.Store(resolved.Policy).Text}},
		}
		kube, a := shopWith(t, own, s.Deployment, s.Shift), newApp(pluginstest.Set())
		kube.WithWatch = interceptor.NewClient(kube.WithWatch, interceptor.Funcs{
			Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
				if key.Namespace != "shop" {
					return apierrors.NewForbidden(corev1.Resource("configmaps"), key.Name, errors.New("no role"))
				}
				return c.Get(ctx, key, object, options...)
			},
		})

		report, err := a.policyInForce(t.Context(), kube, s)
		require.NoError(t, err)
		_, findings := a.checkPolicy(t.Context(), kube, kube.policySources(t.Context(), nil), "web")
		if named {
			assert.Empty(t, report.LayersUnknown, text)
			assert.Len(t, report.Fields, 1, text)
			assert.Contains(t, fmt.Sprint(findings), "checks.idle: never runs", text)
		} else {
			assert.Contains(t, report.LayersUnknown, "policy.readers allows that")
			assert.Contains(t, fmt.Sprint(findings), "policy.readers allows that")
		}
	}
}

func TestOnlyOurOwnPauseCountsAsLeftPaused(t *testing.T) {
	deployment := func(name, annotation string, paused bool) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{annotation: "why"}}, Spec: appsv1.DeploymentSpec{Paused: paused}}
	}
	found := listed{
		shifts: []*v1alpha1.Shift{{ObjectMeta: metav1.ObjectMeta{Name: "managed"}}},
		deployments: []*appsv1.Deployment{
			deployment("managed", workload.HeldAnnotation, true), deployment("held", workload.HeldAnnotation, true),
			deployment("left", workload.LeftPausedAnnotation, true), deployment("resumed", workload.LeftPausedAnnotation, false),
			deployment("theirs", "other", true),
		},
	}
	var names []string
	for _, s := range found.leftPaused() {
		names = append(names, s.Name())
	}
	assert.Equal(t, []string{"held", "left"}, names)
}
