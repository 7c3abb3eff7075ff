package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/traffic"
)

// The other tests pass when the testbed finds nothing wrong. These show that it can.

const splitToNowhere = `
apiVersion: split.smi-spec.io/v1alpha2
kind: TrafficSplit
metadata: {name: web}
spec: {service: web, backends: [{service: missing, weight: 1}]}
`

func TestTheCheckerCatchesWrongWrites(t *testing.T) {
	t.Parallel()
	app := shared.Get(t).NewApp(t, harness.Spec{Replicas: 2, Unmanaged: true, Drain: time.Hour})
	require.Empty(t, app.Violations())

	app.SetImage(v2) // A native update mixes revisions and does not drain.
	app.Await("v2 2/2 100%")
	app.Apply(splitToNowhere)

	assert.ElementsMatch(t, []checker.Promise{checker.Drain, checker.Isolation, checker.Reach}, brokenPromises(app))
}

// The checker is told of a longer drain than the controller is, and a forced
// abort crosses the line on purpose.
func TestTheCheckerCatchesTheController(t *testing.T) {
	t.Parallel()
	app := shared.Get(t).NewApp(t, harness.Spec{
		Replicas: 5, Drain: time.Hour, Settle: time.Second, Policy: dynamic + gateAt(80) + "drainSeconds: 1",
	})
	app.RollToGate("v1 1/1 20%, v2 4/4 80%")
	require.Equal(t, []checker.Promise{checker.Drain}, brokenPromises(app))

	app.Kubelet.Hold(app.Pods(v1))
	app.Plimsoll("abort", harness.Name, "--force")
	app.AwaitWeight(v1, 100)
	assert.Contains(t, brokenPromises(app), checker.Line)

	// On the route from before the pin, one pod of three gets more than 10%.
	early := shared.Get(t).NewApp(t, harness.Spec{Replicas: 2, Drain: time.Hour, Settle: time.Second, Policy: gateAt(10) + "drainSeconds: 1"})
	early.RollToGate("v1 2/2 90%, v2 1/1 10%")
	assert.Contains(t, brokenPromises(early), checker.Isolation)
}

func brokenPromises(app *harness.App) (broken []checker.Promise) {
	for _, violation := range app.Violations() {
		broken = append(broken, violation.Promise)
	}
	return broken
}

func call(t *testing.T, network *traffic.Network, times int) (statuses map[int]int) {
	statuses = map[int]int{}
	for range times {
		resp, err := http.Get(network.URL)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		statuses[resp.StatusCode]++
	}
	return statuses
}

func TestPodsShedLoadAndReturnErrors(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Replicas: 2, Unmanaged: true})
	// These pods earn no capacity in a test's time, so each takes only its queue of 16.
	network := app.Network(traffic.Options{PodCapacity: 1e-6})
	network.SetFault(v1, traffic.Fault{ErrorRate: 0.25})

	assert.Equal(t, map[int]int{http.StatusOK: 24, http.StatusInternalServerError: 8, http.StatusServiceUnavailable: 8}, call(t, network, 40))
	for _, pod := range app.PodNames(v1) {
		source := traffic.Source{Pod: pod, Revision: app.State().Of(v1).Hash, Image: v1, Status: http.StatusOK}
		assert.Equal(t, 12, network.Counts()[source])
	}
}

func TestTheProxyFollowsTheRouteLate(t *testing.T) {
	t.Parallel()
	app := shared.Get(t).NewApp(t, harness.Spec{Replicas: 1, Unmanaged: true})
	prompt := app.Network(traffic.Options{PodCapacity: 1000, Lag: time.Millisecond})
	late := app.Network(traffic.Options{PodCapacity: 1000, Lag: time.Hour})
	load := prompt.Send(20)

	app.Apply(splitToNowhere)
	app.Until("a request to fail", func() bool { return load.Totals().Failed > 0 })
	assert.Contains(t, load.Stop().Reasons, `503 there is no Service "missing"`)
	assert.Equal(t, map[int]int{http.StatusOK: 5}, call(t, late, 5))
}

// An errorRecorder is a test that notes its errors and does not fail.
type errorRecorder struct {
	testing.TB
	errors string
}

func (w *errorRecorder) Errorf(format string, args ...any) { w.errors += fmt.Sprintf(format, args...) }

func TestAFailedRequestFailsATestUnderLoad(t *testing.T) {
	t.Parallel()
	app, w := newApp(t, harness.Spec{Replicas: 1, Unmanaged: true}), &errorRecorder{TB: t}
	network := app.StartLoad(w, harness.Light)
	network.SetFault(v1, traffic.Fault{ErrorRate: 1})
	app.Until("an answer with another status", func() bool { return len(network.Counts()) == 2 })
	app.StopLoad()
	assert.Contains(t, w.errors, "requests failed: map[500 web:v1")
}
