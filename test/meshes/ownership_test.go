package meshes_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes/istio"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// interrupted calls interrupt before the patch that has this number, counting from 0. An error stands for a kill.
type interrupted struct {
	client.Client
	patch     int
	interrupt func() error
}

func (c *interrupted) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	if c.patch--; c.patch == -1 {
		if err := c.interrupt(); err != nil {
			return err
		}
	}
	return c.Client.Patch(ctx, object, patch, options...)
}

// beforeEachPatch plays a story once for each patch that it makes through the client, and once more.
func beforeEachPatch(t *testing.T, s *fixture, story func(*fixture, *interrupted)) {
	for patch, reached := 0, true; reached; patch++ {
		t.Logf("before patch %d", patch)
		c := &interrupted{Client: s.client, patch: patch}
		story(s.in(shared.Cluster(t).Namespace(t)), c)
		reached = c.patch < 0
	}
}

// applyAs is a server-side apply that forces nothing.
func (s *fixture) applyAs(tool, key, spec string) error {
	manifest := object(s.t, key, spec)
	manifest.SetNamespace(s.namespace)
	return s.client.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(manifest), client.FieldOwner(tool))
}

// Without its annotation a paused Deployment is not guarded, and its pause would be taken for the user's.
func TestNoUpgradeRemovesTheHold(t *testing.T) {
	beforeEachPatch(t, emptyFixture(t, nil, routes.None), func(s *fixture, c *interrupted) {
		upgrade := func(deadline int) *appsv1.Deployment {
			require.NoError(t, s.applyAs("helm", "Deployment/web", fmt.Sprintf(`{progressDeadlineSeconds: %d, selector: {matchLabels: {app: web}},
				template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}`, deadline)))
			return new(throughJSON[appsv1.Deployment](t, s.get("Deployment/web")))
		}
		require.NoError(t, workload.Edit(t.Context(), s.client, upgrade(700), workload.Hold))
		killed := errors.New("killed")
		c.interrupt = func() error { return killed }
		if err := workload.Edit(t.Context(), c, upgrade(800), workload.Hold); !errors.Is(err, killed) {
			require.NoError(t, err)
		}
		upgraded := upgrade(900)
		require.True(t, upgraded.Spec.Paused)
		require.True(t, workload.IsHeld(upgraded))
	})
}

// When one canary replaces another, a pass writes the DestinationRule before the route and again after it.
func TestAWriteBetweenTwoOfOursIsKept(t *testing.T) {
	const (
		rule = "DestinationRule/web"
		spec = `{"host": "web", "subsets": [{"name": "%s"}]}`
	)
	listing := func(revision string) route.Route {
		return route.Route{Canary: revision, Backends: []route.Backend{{Weight: weights.Whole}, {Revision: stable}, {Revision: revision}}}
	}
	for name, c := range map[string]struct {
		tool string
		// upgrades is false for a write that leaves the spec alone, as a controller's does.
		upgrades bool
	}{"helm": {"helm", true}, "kubectl": {"kubectl", true}, "a label beside kubectl": {"kubectl", false}} {
		t.Run(name, func(t *testing.T) {
			beforeEachPatch(t, emptyFixture(t, istio.New(), routes.Istio), func(s *fixture, racing *interrupted) {
				s = s.of("web")
				s.add("Service/web", `{selector: {app: web}, ports: [{name: http, port: 80}]}`)
				users, lastApplied := fmt.Sprintf(spec, "before"), "{}"
				require.NoError(t, s.applyAs(c.tool, rule, users))
				s.edit(rule, `{op: add, path: /metadata/annotations, value: {`+corev1.LastAppliedConfigAnnotation+`: "{}"}}`)
				s.move(listing(canary))

				racing.interrupt = func() error {
					if !c.upgrades {
						s.edit(rule, `{op: add, path: /metadata/labels, value: {team: shop}}`)
						return nil
					}
					users = fmt.Sprintf(spec, "after")
					require.NoError(t, s.applyAs(c.tool, rule, users))
					lastApplied = s.get(rule).GetAnnotations()[corev1.LastAppliedConfigAnnotation]
					return nil
				}
				target := s.target()
				target.Client = racing
				if err := s.adapter.Apply(t.Context(), target, listing("69bd8c475f")); !apierrors.IsConflict(err) {
					require.NoError(t, err)
				}
				s.move(route.Rest())
				require.JSONEq(t, users, s.spec(rule))
				require.Equal(t, map[string]string{corev1.LastAppliedConfigAnnotation: lastApplied}, s.get(rule).GetAnnotations())
			})
		})
	}
}
