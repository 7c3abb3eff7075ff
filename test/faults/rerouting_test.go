package faults

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

const plainVirtualService = `
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: web}
spec: {hosts: [web], http: [{route: [{destination: {host: web}}]}]}
`

const secondService = `
apiVersion: v1
kind: Service
metadata: {name: second}
spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: 8080}]}
`

// awaitOn waits for a state on a path that the App's checker does not follow.
func awaitOn(t *testing.T, app *harness.App, mesh routes.Mesh, service, want string) {
	app.Until(want+" through "+service+" on "+string(mesh), func() bool {
		snapshot, err := routes.Load(t.Context(), app.Client, app.Namespace)
		require.NoError(t, err)
		return app.State().Routed(snapshot.Resolve(mesh, routes.Entry{Service: service}, routes.Request{})).String() == want
	})
}

func TestRoutesChangeUnderARollout(t *testing.T) {
	// A change of mesh or Service waits for the rollout's end. The next rollout
	// uses the new one, and leaves the old route to spread requests by pods.
	moved := func(entry string, mesh routes.Mesh, service string, midRollout bool) func(*testing.T, managedNamespace) {
		const policy = "abortScaleDownDelaySeconds: 1\nsteps: [{setWeight: 25}, {pause: {}}]\n"
		return func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Policy: policy + "service: web"})
			app.Apply(plainVirtualService + "\n---\n" + secondService)
			if midRollout {
				app.RollToGate("v1 2/2 75%, v2 1/1 25%")
			}
			app.SetPolicy(policy + entry)
			if midRollout {
				assert.Contains(t, awaitCondition(app, v1alpha1.ConditionPolicyValid, metav1.ConditionFalse).Message, "until this rollout has ended")
				assert.Equal(t, "v1 2/2 75%, v2 1/1 25%", app.History().Last().String())
				app.Abort()
			}
			app.AwaitShift("the new policy", func(s *v1alpha1.ShiftStatus) bool {
				return s.AtRest() && s.Service == service && s.Route.Meshes[0].Name == string(mesh)
			})

			app.Excuse(checker.Isolation)
			app.SetImage(v3)
			app.AwaitGate()
			awaitOn(t, app, mesh, service, "v1 2/2 75%, v3 1/1 25%")
			app.Await("v1 2/2 66.7%, v3 1/1 33.3%")
		}
	}
	stories{
		"mesh, at rest":           moved("service: web\nmesh: istio", routes.Istio, "web", false),
		"mesh, in mid-rollout":    moved("service: web\nmesh: istio", routes.Istio, "web", true),
		"Service, at rest":        moved("service: second", routes.SMI, "second", false),
		"Service, in mid-rollout": moved("service: second", routes.SMI, "second", true),

		"mesh, and then the Shift is deleted": func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Policy: gateAtHalf})
			app.Apply(plainVirtualService)
			app.RollToGate(staticHalf)
			app.SetPolicy(gateAtHalf + "mesh: istio")
			awaitCondition(app, v1alpha1.ConditionPolicyValid, metav1.ConditionFalse)
			deleteShift(t, app)
			app.AwaitGate()
			assert.Equal(t, string(routes.SMI), app.Shift().Status.Route.Meshes[0].Name)
			app.Await(staticHalf)
		},

		"a discovered Service, and then the Shift is deleted": func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Policy: gateAtHalf})
			app.RollToGate(staticHalf)
			app.Apply(secondService)
			app.SetPolicy(gateAtHalf + "service: second")
			awaitCondition(app, v1alpha1.ConditionPolicyValid, metav1.ConditionFalse)
			deleteShift(t, app)
			assert.Equal(t, "web", app.AwaitGate().Status.Service)
			app.Await(staticHalf)
		},

		// As a GitOps tool does that corrects drift.
		"overwritten again and again": func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Meshes: istio, Policy: gateAtHalf})
			app.RollToGate(staticHalf)
			app.Excuse(routePromises...)
			for range 3 {
				app.Apply(plainVirtualService)
				app.Until("the repair", func() bool { return app.History().Last().Pinned() })
				assert.Equal(t, 50.0, app.History().Last().Of(v2).Percent())
			}
			app.AwaitGate()
			app.Promote()
			app.AwaitOnly(v2)
		},
	}.runAll(t)
}
