package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// A full promotion at 10% asks for all of v2's pods at once, but v2's weight
// rises only as they arrive. With dynamicStableScale v1 shrinks behind it.
func TestFullPromotionFollowsThePods(t *testing.T) {
	t.Parallel()
	for name, scaling := range map[string]string{"static": "", "dynamic": dynamic} {
		t.Run(name, func(t *testing.T) {
			onMeshes(t, everyMesh, func(t *testing.T, mesh []routes.Mesh) {
				promoteFully(t, harness.Spec{Meshes: mesh, Policy: scaling + gateAt(10)}, scaling == dynamic)
			})
		})
	}
}

// The same story with a load balancer at the edge and a mesh inside.
func TestAListOfMeshesMovesTogether(t *testing.T) {
	t.Parallel()
	promoteFully(t, harness.Spec{Meshes: []routes.Mesh{routes.ALB, routes.Istio}, Policy: dynamic + gateAt(10)}, true)
}

func promoteFully(t *testing.T, spec harness.Spec, stableShrinks bool) {
	app := newApp(t, spec)
	app.SetImage(v2)
	app.AwaitGate()
	app.Kubelet.Hold(app.Pods(v2))

	app.PromoteFull()
	awaitPods(app, v2, 10)
	status := app.AwaitShift("a set weight of 100", func(s *v1alpha1.ShiftStatus) bool { return s.Rollout.SetWeight == weights.Whole }).Status
	assert.Equal(t, "10%", status.Summary.ActualWeight)
	for ready := 2; ready <= 10; ready++ {
		if ready == 7 && stableShrinks {
			app.Await("v1 4/4 40%, v2 6/10 60%")
		} else if ready == 7 {
			app.Await("v1 10/10 40%, v2 6/10 60%")
		}
		app.Kubelet.Admit(app.Pods(v2), 1)
		app.AwaitWeight(v2, float64(10*ready))
	}
	app.AwaitOnly(v2)

	for _, path := range app.Paths {
		history := app.HistoryOn(path)
		// Before the pin, the first pod may have been one of eleven.
		pinned := slices.DeleteFunc(history.Weights(v2), func(weight float64) bool { return weight == 9.1 })
		assert.Equal(t, []float64{0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100}, slices.Compact(pinned), path.Mesh)
		assert.Equal(t, []int{0, 1, 10}, history.Sizes(v2))
	}
}

// The main job, as a user does it: kubectl changes the image, the CLI opens the
// gate, and kubectl sees the end. No request fails meanwhile.
func TestAnImageChangedWithKubectlRollsOut(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Drain: 4 * time.Second, Policy: `
steps:
  - setWeight: 20
  - pause: {duration: 2s}
  - setWeight: 50
  - pause: {}
`})
	network := app.StartLoad(t, harness.Heavy)

	app.Kubectl("", "set", "image", "deployment/web", "web="+v2)
	app.AwaitGate()
	app.Await("v1 10/10 50%, v2 5/5 50%")
	assert.Regexp(t, `web +Paused +4/5 +50% +50% +Promotion`, app.Kubectl("", "get", "shifts"))
	app.Until("v2 to answer a request", func() bool { return network.Answered(v2) > 0 })

	app.Plimsoll("promote", "web")
	app.AwaitOnly(v2)
	assert.Contains(t, app.Kubectl("", "rollout", "status", "deployment/web"), "successfully rolled out")

	history := app.History()
	at20 := history.From(func(m checker.Entry) bool { return m.Of(v2).Percent() == 20 })
	assertLasted(t, 2*time.Second, at20, at20.From(func(m checker.Entry) bool { return m.Of(v2).Desired > 2 }))
	assert.IsIncreasing(t, history.From(checker.Entry.Pinned).Weights(v2))
}
