// Package sim runs the real planner and the real order of writes against a
// model cluster on a virtual clock. Its tests check the promises at every write.
package sim

import (
	"fmt"
	"math"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

const (
	never = time.Duration(math.MaxInt64)
	// passLag is how long a change takes to reach the controller, and kubeLag Kubernetes's own controllers.
	passLag = 10 * time.Millisecond
	kubeLag = 10 * time.Millisecond
	// retryLag follows a failed pass.
	retryLag = 100 * time.Millisecond
	// mostEvents ends a story in which something never stops moving.
	mostEvents = 2_000_000
)

// epoch is when every story starts.
var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// world is the whole model. Times in it count from epoch.
type world struct {
	now    time.Duration
	events int
	// policy is the one last in force, and meshes those of installed that it drives.
	policy            *policy.Policy
	meshes, installed []*mesh

	// entry is the Deployment's in the ConfigMap.
	entry planner.Entry
	kube  kube
	shift shift
	// freezes is replaced, never changed, so the cache may share it.
	freezes    planner.Freezes
	records    []storedRecord
	controller controller
	observer   observer

	// answer takes a sample.
	answer func(providers.Probe) providers.ProbeResult
	// requests is nil unless the scenario has traffic.
	requests *requests

	// failure is the first broken promise or expectation.
	failure error
	// watch, if set, is called after every event.
	watch func()
}

// shift is the Shift object. It does not exist while uid is 0.
type shift struct {
	uid, version, generation int64
	spec                     v1alpha1.ShiftSpec
	// status is replaced, never changed, so copies may share it.
	status    *v1alpha1.ShiftStatus
	ownerless bool
}

func (s *shift) foreign(d *deployment) bool {
	return s.ownerless || planner.IsRestored(&s.spec, s.status, d.typedUID())
}

func newWorld(p *policy.Policy, replicas int32) *world {
	w := &world{observer: noObserver{}, installed: installMeshes(p), shift: shift{status: &v1alpha1.ShiftStatus{}}}
	w.kube.init(w, replicas)
	w.controller = controller{w: w, passAt: never, samples: samplesPass}
	w.answer = w.scriptedSample
	w.enforce(p)
	w.meshes = w.meshesFor(p)
	return w
}

func (w *world) time() time.Time { return epoch.Add(w.now) }

func (w *world) fail(format string, args ...any) {
	if w.failure == nil {
		w.failure = fmt.Errorf("at %s: %s", w.now, fmt.Sprintf(format, args...))
	}
}

// changed tells the controller that something it watches has changed.
func (w *world) changed() { w.controller.wake(w.now + passLag) }

// run plays events until done, which may be nil, or until the clock reads end. It reports whether done.
func (w *world) run(end time.Duration, done func() bool) bool {
	for w.failure == nil {
		if done != nil && done() {
			return true
		}
		next := min(w.kube.syncAt, w.controller.passAt)
		for _, m := range w.meshes {
			next = min(next, m.nextChange(w))
		}
		if next > end {
			w.now = end
			return false
		}
		if w.events++; w.events > mostEvents {
			w.fail("no hang: the cluster never stops changing")
		}
		w.now = next
		for _, m := range w.meshes {
			m.advance(w)
		}
		if w.kube.syncAt <= w.now {
			w.kube.sync()
		}
		if w.controller.passAt <= w.now {
			w.controller.pass()
		}
		if w.watch != nil {
			w.watch()
		}
	}
	return false
}

// informed reports whether the status has taken in the Deployment and the orders.
func (w *world) informed() bool {
	status := w.shift.status
	return !w.shift.foreign(&w.kube.deployment) && status.DeploymentGeneration == w.kube.deployment.generation && status.ObservedGeneration == w.shift.generation
}

func (w *world) waitsFor(reason v1alpha1.WaitReason) bool {
	return w.shift.status.Wait != nil && w.shift.status.Wait.Reason == reason
}

func (w *world) atRest() bool { return w.informed() && w.shift.status.AtRest() }

// takeOn adds the ConfigMap's entry, and waits for the Deployment to be at rest.
func (w *world) takeOn() {
	w.entry = planner.Entry{Listed: true, StoredPolicy: planner.Store(w.policy), Parser: parser}
	if w.changed(); !w.run(w.now+time.Hour, w.atRest) {
		w.fail("no hang: the Deployment is never taken on")
	}
}
