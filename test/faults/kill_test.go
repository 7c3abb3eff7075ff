package faults

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/apiproxy"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// A controllerRun is one process of a controller, which gets one write in each namespace.
type controllerRun struct {
	mu    sync.Mutex
	wrote map[string]bool
	// due is signalled when the controller has reached the point at which to kill it.
	due chan struct{}
	// over is closed once it is dead.
	over chan struct{}
}

func newControllerRun() *controllerRun {
	return &controllerRun{wrote: map[string]bool{}, due: make(chan struct{}, 1), over: make(chan struct{})}
}

// admit lets a namespace's first write through. The controller then hangs until
// it is killed: for that write's reply, or if it hears the reply, before its next write.
func (r *controllerRun) admit(call apiproxy.Call, hearsReply bool) apiproxy.Fault {
	if !call.IsWork() || !call.IsWrite() {
		return apiproxy.Fault{}
	}
	hang := func(int) {
		select {
		case r.due <- struct{}{}:
		default:
		}
		<-r.over
	}
	r.mu.Lock()
	second := r.wrote[call.Namespace]
	r.wrote[call.Namespace] = true
	r.mu.Unlock()
	switch {
	case second:
		hang(0)
		return apiproxy.Fault{Stall: true}
	case hearsReply:
		return apiproxy.Fault{}
	}
	return apiproxy.Fault{After: hang}
}

// awaitOtherWrites gives the other namespaces some time for their write, which saves many restarts.
func (r *controllerRun) awaitOtherWrites(atMost time.Duration, namespaces func() int) {
	_ = wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, atMost, false, func(context.Context) (bool, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.wrote) >= namespaces(), nil
	})
}

// No controller lives to make a second write: each is killed just after its
// first or just before its next. So every write of taking on, of a canary, of
// an abort, of a blue-green switch and of a release is some process's last, and
// the following one starts from the cluster's state alone.
func TestKilledAtEveryWrite(t *testing.T) {
	// Not parallel: it starts some eighty processes, and would starve the other stories and be starved by them.
	canary := func(mesh []routes.Mesh) func(*testing.T, managedNamespace) {
		return func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Meshes: mesh, Policy: dynamic + gateAtHalf})
			app.RollToGate(dynamicHalf)
			finish(t, app)
			assert.EqualValues(t, 1, app.Shift().Status.Rollout.Attempt.Attempt, "no attempt was started over")
		}
	}
	abort := func(mesh []routes.Mesh) func(*testing.T, managedNamespace) {
		return func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Meshes: mesh, Policy: dynamic + gateAtHalf})
			pods := app.PodNames(v1)
			app.RollToGate(dynamicHalf)
			app.Abort()
			assertTidy(t, app, v1)
			assert.Equal(t, v1alpha1.PhaseAborted, app.Shift().Status.Phase)
			assert.Contains(t, app.History().Weights(v2), 50.0)
			assert.NotEqual(t, pods, app.PodNames(v1), "stable shrank and regrew")
		}
	}
	blueGreenThenRelease := func(mesh []routes.Mesh) func(*testing.T, managedNamespace) {
		return func(t *testing.T, s managedNamespace) {
			app := s.app(t, harness.Spec{Meshes: mesh, Policy: blueGreen})
			app.RollToGate("v1 2/2 100%, v2 2/2 0%")
			finish(t, app)
			assert.Equal(t, []float64{0, 100}, app.History().Weights(v2))

			pods := app.PodNames(v2)
			app.RemovePolicy()
			app.Until("the Shift to go", func() bool { return app.Shift().UID == "" })
			assert.False(t, app.Deployment().Spec.Paused)
			assert.Equal(t, pods, app.PodNames(v2))
			assert.Equal(t, []string{"Service web"}, app.History().Last().Backends)
		}
	}
	before := stories{"canary, before": canary(gateway), "abort, before": abort(smi), "blue-green, before": blueGreenThenRelease(istio)}
	all := stories{"canary, after": canary(smi), "abort, after": abort(istio), "blue-green, after": blueGreenThenRelease(noMesh)}
	for name, story := range before {
		all[name] = story
	}
	c, byStory := all.start(t)
	hearsReply := map[string]bool{}
	for name := range before {
		hearsReply[byStory[name].namespace] = true
	}
	begin := func() *controllerRun {
		r := newControllerRun()
		c.Intercept(func(call apiproxy.Call) apiproxy.Fault { return r.admit(call, hearsReply[call.Namespace]) })
		return r
	}

	current, runs, startup := begin(), 1, time.Second
	var running sync.WaitGroup
	var ended atomic.Int32
	for name, story := range all {
		running.Go(func() {
			defer ended.Add(1)
			t.Run(name, func(t *testing.T) { story(t, byStory[name]) })
		})
	}
	finished := make(chan struct{})
	go func() { running.Wait(); close(finished) }()
	defer func() { close(current.over); <-finished }()
	for {
		select {
		case <-finished:
			for _, s := range byStory {
				assert.LessOrEqual(t, len(c.writes().Where(apiproxy.In(s.namespace))), runs)
			}
			t.Logf("%d processes made %d writes", runs, len(c.writes()))
			return
		case <-current.due:
		}
		// A slow machine needs longer, or the same namespaces would always come too late.
		patience := 500*time.Millisecond + 2*startup
		if runs%8 == 0 {
			patience *= 4
		}
		current.awaitOtherWrites(patience, func() int { return len(all) - int(ended.Load()) })
		c.kill()
		close(current.over)
		current, runs = begin(), runs+1
		began := time.Now()
		c.start(t)
		startup = time.Since(began)
	}
}
