// Package conformance holds a mesh adapter to the rules that Plimsoll's own keep.
//
// It runs against a real API server that has the mesh's CRDs, and judges by
// where requests land. It needs no pods, and no garbage collector should run.
package conformance

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// Suite describes one way of using an adapter.
type Suite struct {
	// Mesh is the descriptor, which the adapter must agree with. It may be left out if Adapter is set.
	Mesh meshes.Descriptor
	// Adapter is made from Mesh if it is nil.
	Adapter meshes.Adapter
	// Client talks to the API server with no cache.
	Client client.Client
	// Namespace creates an empty namespace for one test.
	Namespace func(testing.TB) string
	// Resolve follows a request for service through the mesh's objects as they
	// are now. It should share no code with the adapter.
	Resolve func(ctx context.Context, service *corev1.Service, request Request) (Outcome, error)

	// Routes returns the objects that a user writes to send requests to the
	// first port of service, named after it. Leave it nil if they need none.
	Routes func(service *corev1.Service) []*unstructured.Unstructured
	// Edit changes one of Routes as a user might during a rollout, by adding a
	// timeout or a rule, without moving the requests for "/". It is optional.
	Edit func(route *unstructured.Unstructured)
	// Options is the policy's part for the adapter.
	Options route.Options
	// Creates lists the kinds that the adapter may create, Services aside. Creating another fails the story.
	Creates []schema.GroupVersionKind
	// HoldsAtRest excuses an adapter that keeps its objects and marks between rollouts.
	HoldsAtRest bool
	// Exclusive says that the adapter calls kit.Pass.Exclusive, so that an apply of the user's route conflicts while that is pinned.
	Exclusive bool
}

// Request is an HTTP request to the Service's first port.
type Request struct {
	Method, Path string
	Headers      http.Header
}

// Outcome says what becomes of such requests, in shares from 0 to 1.
type Outcome interface {
	// Reaching is the share sent to a set of pods that includes one with these labels.
	Reaching(pod map[string]string) float64
	// Mirrored is the share copied to such a set.
	Mirrored(pod map[string]string) float64
	// Failed is the share that reaches no pod.
	Failed() float64
}

// A story is one subtest. One with a reason to skip does not apply to the adapter.
type story struct {
	name, skip string
	play       func(*namespace)
}

func unless(applies bool, reason string) string {
	if applies {
		return ""
	}
	return reason
}

func (s Suite) stories() []story {
	can := s.Adapter.Capabilities()
	return []story{
		{"Rollout", "", onWeb(rollout)},
		{"NWaySplits", unless(!can.AllOrNothing, "the mesh is AllOrNothing"), onWeb(nWaySplits)},
		{"CutOff", "", onWeb(cutOff)},
		{"HeaderRoutes", unless(can.Headers, "the mesh lacks the capability Headers"), onWeb(headerRoutes)},
		{"Mirrors", unless(can.Mirrors, "the mesh lacks the capability Mirrors"), onWeb(mirrors)},

		{"UsersEdits", "", onWeb(usersEdits)},
		{"ForeignWeights", "", onWeb(foreignWeights)},
		{"OverwrittenKeepingMarks", "", onWeb(func(w *workload) { overwritten(w, true) })},
		{"OverwrittenDroppingMarks", "", onWeb(func(w *workload) { overwritten(w, false) })},
		{"Conflict", "", onWeb(conflict)},
		{"DeletedRoute", unless(s.Routes != nil, "the user writes no Routes"), onWeb(deletedRoute)},
		{"DeletedBackends", "", onWeb(deletedBackends)},
		{"RecreatedService", "", onWeb(recreatedService)},
		{"DeletedDeployment", "", onWeb(deletedDeployment)},
		{"RecreatedDeployment", "", onWeb(recreatedDeployment)},

		{"AppliedAtRest", "", onChart(appliedAtRest, helm)},
		{"AppliedMidRollout", "", onChart(appliedMidRollout, helm)},
		{"AppliedByTwoTools", "", onChart(appliedByTwoTools, helm, kubectl)},
		{"AppliedAndCutOff", "", onChart(appliedAndCutOff, helm)},
		{"PatchedByItsTool", "", onWeb(patchedByItsTool)},
		{"OwnedByAnEarlierVersion", "", onChart(ownedByAnEarlierVersion, helm)},

		{"LongAndDottedNames", "", longNames},
		{"Ports", "", ports},
		{"HeadlessService", "", headless},
		{"TwoDeploymentsBehindOneService", "", onWeb(twoDeployments)},
		{"NameTaken", "", onWeb(nameTaken)},
	}
}

// Run plays every story in a parallel subtest. It skips, with the reason, those
// that do not apply to the adapter, and fails any other that is skipped.
func (s Suite) Run(t *testing.T) {
	if s.Adapter == nil {
		s.Adapter = s.Mesh.New()
	}
	if s.Mesh.Name != "" {
		require.Equal(t, s.Mesh.Capabilities, s.Adapter.Capabilities(), "policies are checked against the descriptor's capabilities, so they must be the adapter's")
	}
	for _, story := range s.stories() {
		t.Run(story.name, func(t *testing.T) {
			if story.skip != "" {
				t.Skip(story.skip)
			}
			t.Parallel()
			ns := &namespace{Suite: s, t: t}
			t.Cleanup(func() {
				if t.Skipped() && !ns.createsNothing {
					t.Error("the story applies to the adapter, but was skipped")
				}
			})
			ns.name = s.Namespace(t)
			story.play(ns)
		})
	}
}
