package faults

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/observe"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

var routePromises = []checker.Promise{checker.Line, checker.Drain, checker.Reach, checker.Isolation}

// outage is for a story that takes away what requests need: the pods or their backends.
func outage(t *testing.T, app *harness.App) (over func()) {
	app.StopLoad()
	end := app.Excuse(routePromises...)
	return func() {
		end()
		app.StartLoad(t, harness.Light)
	}
}

func deleteShift(t *testing.T, app *harness.App) {
	old := app.Shift()
	require.NoError(t, app.Client.Delete(t.Context(), old))
	app.Until("a new Shift", func() bool { return !slices.Contains([]string{"", string(old.UID)}, string(app.Shift().UID)) })
}

func deleteConfigMap(t *testing.T, app *harness.App) {
	require.NoError(t, app.Clientset.CoreV1().ConfigMaps(app.Namespace).Delete(t.Context(), "plimsoll", metav1.DeleteOptions{}))
	assert.Contains(t, awaitCondition(app, v1alpha1.ConditionPolicyValid, metav1.ConditionFalse).Message, "missing")
}

// The Shift or the ConfigMap is deleted. No pod or request is lost, no gate is
// skipped, and an aborted revision stays aborted.
func TestTheShiftOrConfigMapIsDeleted(t *testing.T) {
	midRollout := func(mesh []routes.Mesh, remove func(*testing.T, *harness.App)) func(*testing.T, managedNamespace) {
		return func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Meshes: mesh, Policy: dynamic + gateAtHalf})
			app.RollToGate(dynamicHalf)
			pods, deleted := slices.Concat(app.PodNames(v1), app.PodNames(v2)), app.Mark()
			remove(t, app)
			app.AwaitGate()
			app.Outlast(delays)
			app.Await(dynamicHalf)
			assert.Equal(t, pods, slices.Concat(app.PodNames(v1), app.PodNames(v2)))
			assert.Equal(t, []float64{50}, app.History().Since(deleted).Weights(v2))
			finish(t, app)
		}
	}
	afterAbort := func(remove func(*testing.T, *harness.App)) func(*testing.T, managedNamespace) {
		return func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Policy: dynamic + gateAtHalf})
			app.RollToGate(dynamicHalf)
			app.Abort()
			app.AwaitShift("the abort", func(s *v1alpha1.ShiftStatus) bool { return s.Phase == v1alpha1.PhaseAborted })
			deleted := app.Mark()
			remove(t, app)
			assertTidy(t, app, v1)
			assert.Equal(t, v1alpha1.PhaseAborted, app.Shift().Status.Phase)
			assert.IsDecreasing(t, app.History().Since(deleted).Weights(v2))
		}
	}
	stories{
		"Shift in mid-rollout":     midRollout(istio, deleteShift),
		"ConfigMap in mid-rollout": midRollout(smi, deleteConfigMap),
		"Shift after an abort":     afterAbort(deleteShift),
		"ConfigMap after an abort": afterAbort(deleteConfigMap),
	}.runAll(t)
}

// assertNothingLeft waits until the namespace has only the user's Service, and routes that lead to it.
func assertNothingLeft(t *testing.T, app *harness.App) {
	t.Helper()
	app.AwaitState("all that Plimsoll made to go", func(s observe.State) bool {
		return len(s.Revisions) == 0 && slices.Equal(s.Backends, []string{"Service web"}) && s.Route.Failed() == 0 && !s.Pinned()
	})
	app.Until("the Shift to go", func() bool { return app.Shift().UID == "" })
	assert.NotContains(t, app.Kubectl("", "get", "services,virtualservices,destinationrules,httproutes,ingresses,trafficsplits", "--output=yaml"), "plimsoll.dev/")
}

// recreate deletes the Deployment and at once creates another of its name.
func recreate(t *testing.T, app *harness.App, next *appsv1.Deployment) {
	require.NoError(t, app.Client.Delete(t.Context(), app.Deployment()))
	create(t, app, next)
}

func create(t *testing.T, app *harness.App, next *appsv1.Deployment) {
	app.Until("the name to be free", func() bool {
		err := app.Client.Create(t.Context(), next.DeepCopy())
		require.NoError(t, client.IgnoreAlreadyExists(err))
		return err == nil
	})
	app.Until("a Shift for the new Deployment", func() bool { return metav1.IsControlledBy(app.Shift(), app.Deployment()) })
}

// assertFreshStart checks that a new Deployment at v2 is stable with no step run, and can roll out.
func assertFreshStart(t *testing.T, app *harness.App, restored func()) {
	t.Helper()
	assertTidy(t, app, v2)
	shift := app.Shift()
	assert.Equal(t, v1alpha1.PhaseHealthy, shift.Status.Phase)
	assert.Zero(t, shift.Spec)
	app.AwaitState("the old ReplicaSets to go", func(s observe.State) bool { return len(s.Revisions) == 1 })
	app.Outlast(delays)
	restored()
	app.SetImage(v3)
	app.AwaitGate()
	app.Await("v2 2/2 50%, v3 1/1 50%")
}

func TestDeletionsInMidRollout(t *testing.T) {
	atGate := func(t *testing.T, s managedNamespace, meshes []routes.Mesh) *harness.App {
		app := s.app(t, harness.Spec{Meshes: meshes, Policy: gateAtHalf})
		app.RollToGate(staticHalf)
		return app
	}
	replicaSetOf := func(t *testing.T, app *harness.App, image string) *appsv1.ReplicaSet {
		sets := replicaSets(t, app)
		i := slices.IndexFunc(sets, func(rs appsv1.ReplicaSet) bool { return rs.Spec.Template.Spec.Containers[0].Image == image })
		require.GreaterOrEqual(t, i, 0, "no ReplicaSet runs %s", image)
		return &sets[i]
	}
	stories{
		"the Deployment": func(t *testing.T, s managedNamespace) {
			app := atGate(t, s, slices.Concat(smi, istio, gateway, alb))
			outage(t, app)
			require.NoError(t, app.Client.Delete(t.Context(), app.Deployment(), client.PropagationPolicy(metav1.DeletePropagationForeground)))
			assertNothingLeft(t, app)
			s.awaitSilence(app)
		},
		"the namespace, and then recreated": func(t *testing.T, s managedNamespace) {
			app := atGate(t, s, slices.Concat(smi, istio))
			outage(t, app)
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
			require.NoError(t, app.Client.Delete(t.Context(), namespace))
			app.Until("the namespace to go", func() bool {
				return apierrors.IsNotFound(app.Client.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace))
			})
			app.Until("its metrics to go", func() bool {
				metrics, err := s.process.Metrics(t.Context())
				return err == nil && !strings.Contains(metrics, s.namespace)
			})
			s.awaitSilence(app)

			again := atGate(t, s, slices.Concat(smi, istio))
			assert.EqualValues(t, 1, again.Shift().Status.Rollout.Attempt.Attempt, "its first rollout")
		},
		// The new one has the template that the old one had just aborted.
		"the Deployment, recreated": func(t *testing.T, s managedNamespace) {
			app := atGate(t, s, slices.Concat(smi, gateway))
			restored := outage(t, app)
			app.Abort()
			recreate(t, app, app.NewDeployment(v2))
			assertFreshStart(t, app, restored)
		},
		// This is how people change a field that cannot be changed. The pods live on, and are the new one's.
		"the Deployment, recreated over its orphans": func(t *testing.T, s managedNamespace) {
			app := atGate(t, s, istio)
			outage(t, app)
			pods, next := allPods(app), app.NewDeployment(v2)
			next.Spec.Paused = true
			require.NoError(t, app.Client.Delete(t.Context(), app.Deployment(), client.PropagationPolicy(metav1.DeletePropagationOrphan)))
			app.Until("both ReplicaSets to be free for adoption", func() bool {
				var sets appsv1.ReplicaSetList
				require.NoError(t, app.Client.List(t.Context(), &sets, client.InNamespace(s.namespace), client.MatchingLabels(next.Spec.Selector.MatchLabels)))
				return len(sets.Items) == 2
			})
			create(t, app, next)
			app.AwaitGate()
			app.Await(staticHalf)
			assert.Equal(t, pods, allPods(app))
			finish(t, app)
		},
		"the backend Services": func(t *testing.T, s managedNamespace) {
			app := atGate(t, s, smi)
			restored := outage(t, app)
			backends := app.State().Backends
			for _, image := range []string{v1, v2} {
				require.NoError(t, app.Clientset.CoreV1().Services(s.namespace).Delete(t.Context(), "web-smi-"+app.State().Of(image).Hash, metav1.DeleteOptions{}))
			}
			app.Until("them to be back", func() bool { return slices.Equal(backends, app.History().Last().Backends) })
			restored()
			finish(t, app)
		},
		// It comes back as the same attempt, still at its gate.
		"the canary's ReplicaSet": func(t *testing.T, s managedNamespace) {
			app := atGate(t, s, smi)
			restored := outage(t, app)
			attempt, old := app.Shift().Status.Rollout.Attempt, replicaSetOf(t, app, v2)
			require.NoError(t, app.Client.Delete(t.Context(), old))
			app.Until("another", func() bool { return app.History().Last().String() == staticHalf })
			restored()
			assert.NotEqual(t, old.UID, replicaSetOf(t, app, v2).UID)
			assert.Equal(t, attempt, app.AwaitGate().Status.Rollout.Attempt)
			finish(t, app)
		},
		// The selector fits only stable, because a borrowed ReplicaSet has lost its labels.
		"stable's ReplicaSet, after an abort": func(t *testing.T, s managedNamespace) {
			app := atGate(t, s, smi)
			app.Abort()
			app.AwaitOnly(v1)
			outage(t, app)
			old, deleted := replicaSetOf(t, app, v1), app.Mark()
			app.Kubectl("", "delete", "replicasets", "--selector=app=web")
			awaitEvents(t, app, v1alpha1.EventStableReplaced)
			app.Until("another ReplicaSet", func() bool { return len(replicaSets(t, app)) == 2 })
			assertTidy(t, app, v1)
			assert.Equal(t, old.Spec.Template, replicaSetOf(t, app, v1).Spec.Template)
			assert.Equal(t, v1alpha1.PhaseAborted, app.Shift().Status.Phase)
			assert.Equal(t, []int{0}, app.History().Since(deleted).Sizes(v2))
		},
	}.runAll(t)
}

// With no controller running, one Deployment is deleted and another recreated.
// The next controller has only the marks on the routes to go by.
func TestDeletionsWhileNoControllerRuns(t *testing.T) {
	t.Parallel()
	namespaces := []string{namespaceFor(t), namespaceFor(t)}
	c := startController(t, namespaces)
	spec := harness.Spec{Meshes: slices.Concat(istio, gateway), Policy: gateAtHalf}
	deleted, recreated := managedNamespace{c, namespaces[0]}.app(t, spec), managedNamespace{c, namespaces[1]}.app(t, spec)
	deleted.SetImage(v2)
	recreated.RollToGate(staticHalf)
	deleted.Await(staticHalf)
	c.kill()

	outage(t, deleted)
	restored := outage(t, recreated)
	require.NoError(t, deleted.Client.Delete(t.Context(), deleted.Deployment()))
	require.NoError(t, recreated.Client.Delete(t.Context(), recreated.Deployment()))
	require.NoError(t, recreated.Client.Create(t.Context(), recreated.NewDeployment(v2)))
	recreated.Until("the old Shift to go", func() bool { return recreated.Shift().UID == "" })
	c.start(t)
	assertNothingLeft(t, deleted)
	assertFreshStart(t, recreated, restored)
}
