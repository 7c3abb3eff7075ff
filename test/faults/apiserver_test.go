package faults

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/apiproxy"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/observe"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// The API server crashes while a drain is running, and stays down until it is
// over. The same process then finishes the rollout. This test needs a control
// plane to itself.
func TestTheAPIServerRestarts(t *testing.T) {
	t.Parallel()
	h := harness.StartForTest(t, harness.Options{Cluster: testbed.Options{CRDs: []testbed.CRDSet{testbed.SMI}}})
	app := loadedApp(t, h, harness.Spec{Replicas: 2, Policy: dynamic + gateAtHalf})
	app.SetImage(v2)
	app.AwaitGate()
	app.History() // Waits for the checker to have seen all so far.

	h.StopAPIServer()
	app.Outlast(delays)
	require.NoError(t, h.StartAPIServer(t.Context()))
	app.Await(dynamicHalf)
	app.StopLoad()

	// The watches of the checker and the proxy broke too, and would miss what
	// comes next. The one is back once it has seen a change of each kind; the other is replaced.
	app.Kubectl("", "annotate", "--all", "deployments,replicasets,pods,services,trafficsplits", "seen=again")
	app.History()
	app.StartLoad(t, harness.Light)
	finish(t, app)
}

// faultOften gives a fault to the first try at every write, and to one read in seven.
func faultOften(fault apiproxy.Fault) func(apiproxy.Call) apiproxy.Fault {
	var mu sync.Mutex
	reads, failed := 0, map[string]bool{}
	return func(call apiproxy.Call) apiproxy.Fault {
		mu.Lock()
		defer mu.Unlock()
		switch kind := call.Verb + call.Resource + call.Name; {
		case !call.IsWork():
		case call.IsWrite():
			if failed[kind] = !failed[kind]; failed[kind] {
				return fault
			}
		default:
			if reads++; reads%7 == 1 {
				return fault
			}
		}
		return apiproxy.Fault{}
	}
}

func TestAnUnreliableAPIServer(t *testing.T) {
	// Taking on, a rollout and its end all get through, with no request lost.
	throughout := func(mesh []routes.Mesh, decide func(apiproxy.Call) apiproxy.Fault) func(*testing.T, managedNamespace) {
		return func(t *testing.T, s managedNamespace) {
			s.disturb(decide)
			app := s.app(t, harness.Spec{Meshes: mesh, Policy: dynamic + gateAtHalf})
			app.RollToGate(dynamicHalf)
			finish(t, app)
			status := app.Shift().Status
			assert.EqualValues(t, 1, status.Rollout.Attempt.Attempt, "no attempt was started over")
			assert.Zero(t, status.Route.Repairs, "no write of ours was taken for somebody else's")
		}
	}
	stories{
		"429": throughout(smi, faultOften(apiproxy.Fault{Status: http.StatusTooManyRequests})),
		"500": throughout(istio, faultOften(apiproxy.Fault{Status: http.StatusInternalServerError})),
		"every write's reply is lost": throughout(gateway, func(call apiproxy.Call) apiproxy.Fault {
			return apiproxy.Fault{LoseReply: call.IsWork() && call.IsWrite()}
		}),

		// The status says so, and the pods stay for the weight that is still in effect.
		"500 for every route write": func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Policy: dynamic + gateAtHalf})
			app.RollToGate(dynamicHalf)
			end := s.disturb(func(call apiproxy.Call) (fault apiproxy.Fault) {
				if call.Resource == "trafficsplits" && call.IsWrite() {
					fault.Status = http.StatusInternalServerError
				}
				return fault
			})
			app.Abort()
			awaitReason(app, "TrafficSplit web", "injected by the testbed")
			app.Outlast(delays)
			app.Await(staticHalf)
			end()
			assertTidy(t, app, v1)
		},
	}.runAll(t)
}

// The watches break in mid-rollout and stay down while a canary pod is lost.
// The controller learns of it when they are back, and moves the traffic.
func TestDroppedWatches(t *testing.T) {
	t.Parallel()
	s := ownController(t)
	app := s.app(t, harness.Spec{Replicas: 4, Policy: dynamic + gateAtHalf})
	app.SetImage(v2)
	app.AwaitState("the route to be pinned", observe.State.Pinned)
	s.DropWatches()
	app.AwaitGate()
	app.Await("v1 2/2 50%, v2 2/2 50%")

	end := s.disturb(func(call apiproxy.Call) (fault apiproxy.Fault) {
		if !call.IsWrite() {
			fault.Status = http.StatusInternalServerError
		}
		return fault
	})
	s.DropWatches()
	blind := app.Excuse(checker.Line)
	app.Break(v2, 1)
	app.Await("v1 2/2 50%, v2 1/2 50%")
	end()
	app.Await("v1 3/3 75%, v2 1/2 25%")
	blind()

	app.Kubelet.Recover(app.Pods(v2))
	finish(t, app)
}
