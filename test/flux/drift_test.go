package flux

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

const (
	httpRoute = `apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{group: "", kind: Service, name: web, port: 80}]
  rules: [{timeouts: {request: 11s}, backendRefs: [{name: web, port: 80}]}]
`
	virtualService = `apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: web}
spec: {hosts: [web], http: [{timeout: 11s, route: [{destination: {host: web}}]}]}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: web}
spec: {host: web, subsets: [{name: arm, labels: {arch: arm}}]}
`
	ingress = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    alb.ingress.kubernetes.io/target-type: ip
    alb.ingress.kubernetes.io/load-balancer-name: 11s
spec:
  ingressClassName: alb
  rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
`
	twoGates = "steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}, {pause: {}}]\n"
)

var allPromises = []checker.Promise{checker.Line, checker.Drain, checker.Reach, checker.Isolation, checker.Budget}

// corrections counts the writes that took a pinned route back to all pods.
func corrections(h checker.History) (n int) {
	for i := 1; i < len(h); i++ {
		if h[i-1].Pinned() && !h[i].Pinned() {
			n++
		}
	}
	return n
}

// shippedIgnoreRules returns the field of the Kustomization that the manual gives for ALB and for Istio's subsets.
func shippedIgnoreRules(t *testing.T) string {
	text, err := os.ReadFile(manifests + "gitops/flux/kustomization-ignore.yaml")
	require.NoError(t, err)
	var kustomization struct {
		Spec struct{ Ignore json.RawMessage }
	}
	require.NoError(t, yaml.Unmarshal(text, &kustomization))
	return "ignore: " + string(kustomization.Spec.Ignore)
}

// Flux puts the route back every two seconds, from before the rollout until after it.
func TestARolloutFinishesWhileFluxCorrectsDrift(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mesh                  routes.Mesh
		route, policy, ignore string
	}{
		"gateway":       {mesh: routes.Gateway, route: httpRoute},
		"istio hosts":   {mesh: routes.Istio, route: virtualService, policy: "istio: {hosts: true}"},
		"istio subsets": {mesh: routes.Istio, route: virtualService, ignore: shippedIgnoreRules(t)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.mesh, twoGates+c.policy, c.route, "interval: 2s, "+c.ignore)
			// After each correction the user's Service leads to both revisions for a moment.
			p.Excuse(checker.Isolation)
			p.rollOut(v2)
			p.AwaitGate()
			p.Until("four corrections", func() bool { return corrections(p.History()) >= 4 })
			p.changeRoute()
			p.Await("v1 4/4 75%, v2 1/1 25%")
			assert.Equal(t, 25.0, slices.Max(p.History().Weights(v2)))

			p.Promote()
			p.AwaitGate()
			p.Await("v1 4/4 50%, v2 2/2 50%")
			assert.Equal(t, 50.0, slices.Max(p.History().Weights(v2)))

			// A correction may land just as v1 shrinks. Its pods then have a share until they are told to stop.
			p.Excuse(checker.Drain, checker.Line)
			p.Promote()
			status := p.AwaitOnly(v2).Status
			assert.Equal(t, v1alpha1.OutcomePromoted, status.Rollout.Outcome)
			assert.False(t, meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionHoldLost))
			assert.Contains(t, fmt.Sprint(p.liveRoute()), "22s")
		})
	}
}

// A correction would delete ALB's target groups, or send requests to a preview, so our rules must leave Flux none to make.
func TestTheIgnoreRulesKeepTheRoutePinned(t *testing.T) {
	t.Parallel()
	for mesh, policy := range map[routes.Mesh]string{routes.ALB: twoGates, routes.None: "strategy: blueGreen\nautoPromotionEnabled: false"} {
		t.Run(string(mesh), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, mesh, policy, ingress, "interval: 2s, "+shippedIgnoreRules(t))
			p.rollOut(v2)
			p.AwaitGate()
			p.changeRoute()
			assert.Zero(t, corrections(p.History()))
			p.PromoteFull()
			p.AwaitOnly(v2)
		})
	}
}

// changeRoute commits a change to the route in mid-rollout, and waits until it has arrived.
func (p *project) changeRoute() {
	p.route = strings.Replace(p.route, "11s", "22s", 1)
	p.commit(v2)
	p.Until("the change to the route", func() bool { return strings.Contains(fmt.Sprint(p.liveRoute()), "22s") })
}
