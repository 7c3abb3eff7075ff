package upgrade

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

const v1, v2 = harness.V1, harness.V2

func TestMain(m *testing.M) {
	// The tests mostly wait. -parallel on the command line still wins.
	if err := flag.Set("test.parallel", "256"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A checkServer passes every sample, and counts them by namespace.
type checkServer struct {
	mu      sync.Mutex
	samples map[string]int32
}

func (c *checkServer) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.samples[r.URL.Path[1:]]++
}

func (c *checkServer) samplesOf(namespace string) int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.samples[namespace]
}

// An upgraded is a fixture under today's controller.
type upgraded struct {
	*harness.App
	t      *testing.T
	stored *stored
	shifts *ShiftLog
	check  *checkServer
}

func TestTheControllerCarriesOnWithWhatAReleaseStored(t *testing.T) {
	h := harness.StartForTest(t, harness.Options{Cluster: testbed.Options{CRDs: harness.AllMeshes}, WithoutController: true})
	check := &checkServer{samples: map[string]int32{}}
	server := httptest.NewServer(check)
	t.Cleanup(server.Close)
	shifts, err := StartShiftLog(t.Context(), h)
	require.NoError(t, err)

	paths, err := filepath.Glob("testdata/*/*/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	fixtures := make([]*stored, len(paths))
	for i, path := range paths {
		fixtures[i], err = read(h, path, server.URL)
		require.NoError(t, err)
	}
	forEach(t, fixtures, (*stored).create)

	for _, fixture := range fixtures {
		t.Run(fixture.name, func(t *testing.T) {
			spec := fixture.setup.Spec(fixture.state, fixture.Drain.Duration)
			spec.Namespace, spec.Existing = fixture.namespace, true
			u := upgraded{h.Test(t, spec), t, fixture, shifts, check}
			if fixture.setup.Mesh == routes.ALB {
				u.AwaitLoadBalancer(u.Paths[0])
			}
			// The rest runs once the parent has started the controller and returned.
			t.Parallel()
			u.carryOn()
		})
	}

	// The statuses come last, so that their timers are still running when the controller starts.
	forEach(t, fixtures, (*stored).writeStatuses)
	h.ControllerOptions.Flags = append(h.ControllerOptions.Flags, "--allow-address="+server.URL)
	_, err = h.StartController(t.Context(), h.ControllerOptions)
	require.NoError(t, err)
}

func forEach(t *testing.T, fixtures []*stored, do func(*stored, context.Context) error) {
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(16)
	for _, fixture := range fixtures {
		group.Go(func() error {
			if err := do(fixture, ctx); err != nil {
				return fmt.Errorf("loading %s: %w", fixture.name, err)
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}

func (u upgraded) carryOn() {
	switch state := u.stored.state; state {
	case "at-rest":
		assert.Equal(u.t, v1alpha1.PhaseHealthy, u.awaitController().Phase)
		u.SetImage(v2)
		u.finishRollout(0)
	case "opening", "pinning", "paused", "mid-analysis", "draining", "halted":
		u.awaitController()
		if rollout := u.stored.status.Rollout; rollout.Outcome == v1alpha1.OutcomePromoted {
			u.finishRollout(slices.Max(u.stored.setup.Gates) + 1)
		} else {
			u.finishRollout(rollout.Step)
		}
	case "aborting", "aborted":
		u.awaitController()
		status := u.AwaitOnly(v1).Status
		assert.Equal(u.t, v1alpha1.PhaseAborted, status.Phase)
		assert.Equal(u.t, u.stored.status.Stable, status.Stable)
		u.assertNoPodRestarted(v1, v2)
	case "restarting":
		u.finishRestart()
	case "released":
		u.awaitController()
		u.finishRelease()
	default:
		require.True(u.t, strings.HasPrefix(state, "releasing"), "nothing says how the state %s ends", state)
		u.finishRelease()
	}
	u.assertNoStepRepeated()
	u.assertDrainWasKept()
}

// awaitController gives an order that fits no attempt, to know that the new controller has read the Shift.
func (u upgraded) awaitController() v1alpha1.ShiftStatus {
	order := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"retry": {"revision": "none", "attempt": 0}}}`))
	shift := &v1alpha1.Shift{ObjectMeta: metav1.ObjectMeta{Namespace: u.Namespace, Name: harness.Name}}
	require.NoError(u.t, u.Client.Patch(u.t.Context(), shift, order))
	u.Until("the new controller", func() bool { return u.Shift().Status.ObservedGeneration >= shift.Generation })
	return u.Shift().Status
}

// finishRollout expects every gate and sample from a step on, and none before it.
func (u upgraded) finishRollout(from int32) {
	setup := u.stored.setup
	for _, gate := range setup.Gates {
		if gate < from {
			continue
		}
		rollout := u.AwaitShift("a gate", func(s *v1alpha1.ShiftStatus) bool {
			return s.Rollout.Outcome != "" || s.Wait != nil && s.Wait.Reason == v1alpha1.WaitPromotion
		}).Status.Rollout
		require.Empty(u.t, rollout.Outcome, "the rollout ended before the gate at step %d: %s", gate, rollout.Message)
		require.Equal(u.t, gate, rollout.Step, "the rollout waits at the wrong gate")
		if setup.Mesh != routes.None {
			u.AwaitWeight(v2, 100*rollout.SetWeight.Float())
		}
		u.Promote()
	}
	status := u.AwaitOnly(v2).Status
	assert.Equal(u.t, v1alpha1.OutcomePromoted, status.Rollout.Outcome)
	assert.Equal(u.t, u.State().Of(v2).Hash, status.Stable)
	history := u.History()
	if pinned := history.From(checker.Entry.Pinned); pinned != nil {
		// The pin gives no weight to a first pod that its ReplicaSet has yet to count.
		history = pinned
	}
	assert.IsNonDecreasing(u.t, history.Weights(v2))
	u.assertNoPodRestarted(v2, v1)

	if samples := u.check.samplesOf(u.Namespace); from > setup.Analysis {
		assert.Zero(u.t, samples, "the analysis ran again")
	} else {
		assert.GreaterOrEqual(u.t, samples, Samples-passed(u.stored.status.Rollout), "samples were skipped")
	}
}

func (u upgraded) finishRestart() {
	u.AwaitShift("the restart to end", func(s *v1alpha1.ShiftStatus) bool { return s.Restart != nil && s.Restart.Done })
	u.AwaitOnly(v1)
	for _, pod := range u.PodNames(v1) {
		assert.NotContains(u.t, u.stored.podsBeforeTheRestart, pod)
	}
	started, _ := podChanges(u.History(), v1)
	assert.LessOrEqual(u.t, started, len(u.stored.podsBeforeTheRestart)-1, "a pod that was already new was replaced")
}

// finishRelease expects the user's own objects alone, with no mark of ours.
func (u upgraded) finishRelease() {
	ordered := u.stored.state != "releasing" // That one's entry was removed, so its Shift goes too.
	u.Until("the release to end", func() bool {
		shift := u.Shift()
		return ordered && shift.Status.Phase == v1alpha1.PhaseReleased || !ordered && shift.UID == ""
	})
	assert.False(u.t, u.Deployment().Spec.Paused)
	objects, err := List(u.t.Context(), u.Client, u.Namespace, "")
	require.NoError(u.t, err)
	for _, object := range objects {
		if object.GetKind() != "Shift" {
			assert.NotContains(u.t, fmt.Sprint(object.Object), "plimsoll.dev/", "%s %s", object.GetKind(), object.GetName())
		}
	}
	assert.Equal(u.t, "v1 2/2 100%", u.History().Last().String())
	u.assertNoPodRestarted(v1, v2)
}

// podChanges counts the pods of an image that were started and stopped.
func podChanges(history checker.History, image string) (started, stopped int) {
	for i := 1; i < len(history); i++ {
		change := history[i].Of(image).Pods - history[i-1].Of(image).Pods
		started, stopped = started+max(change, 0), stopped+max(-change, 0)
	}
	return started, stopped
}

func (u upgraded) assertNoPodRestarted(staying, leaving string) {
	history := u.History()
	_, stopped := podChanges(history, staying)
	assert.Zero(u.t, stopped, "pods of %s were stopped", staying)
	started, _ := podChanges(history, leaving)
	assert.Zero(u.t, started, "pods of %s were started", leaving)
}

func passed(rollout v1alpha1.Rollout) (samples int32) {
	for _, run := range rollout.Checks {
		samples += run.Passed
	}
	return samples
}

// assertNoStepRepeated checks that the stored attempt kept its number, its step, that step's clock and its samples.
func (u upgraded) assertNoStepRepeated() {
	was := u.stored.status.Rollout
	if was.Revision == "" || was.Outcome == v1alpha1.OutcomeStable {
		return // No attempt was stored.
	}
	step := was.Step
	for _, shift := range u.shifts.In(u.Namespace) {
		rollout := shift.Status.Rollout
		if shift.Status.Phase == "" {
			continue // The fixture's status was yet to be written.
		}
		require.Equal(u.t, was.Attempt, rollout.Attempt)
		if was.Outcome != "" {
			require.Equal(u.t, was.Outcome, rollout.Outcome)
		}
		if rollout.Outcome != "" {
			continue
		}
		require.GreaterOrEqual(u.t, rollout.Step, step)
		if step = rollout.Step; step == was.Step && was.StepStartedAt != nil {
			require.True(u.t, was.StepStartedAt.Equal(rollout.StepStartedAt), "step %d started again", step)
			require.GreaterOrEqual(u.t, passed(rollout), passed(was))
		}
	}
}

// assertDrainWasKept checks that no pod or backend went before the end of a drain that was running.
func (u upgraded) assertDrainWasKept() {
	wait := u.stored.status.Wait
	if wait == nil || wait.Reason != v1alpha1.WaitDrain && u.stored.state != "releasing-route-removed" {
		return
	}
	history := u.History()
	for _, later := range history {
		if later.Latest.Before(wait.Deadline.Time) {
			require.GreaterOrEqual(u.t, later.Total().Desired, history[0].Total().Desired, "pods went during the drain")
			require.Subset(u.t, later.Backends, history[0].Backends, "a backend went during the drain")
		}
	}
}
