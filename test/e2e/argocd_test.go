package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/checker"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

const (
	argoWorkload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {automountServiceAccountToken: false, containers: [{name: web, image: "web:v1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, sessionAffinity: None, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: plimsoll}
data: {web: %q}`

	// Argo CD's client-side diff needs the CRD's defaults to be written out, with or without Plimsoll.
	argoHTTPRoute = `
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{group: "", kind: Service, name: web, port: 80}]
  rules:
    - matches: [{path: {type: PathPrefix, value: /}}]
      timeouts: {request: 11s}
      backendRefs: [{group: "", kind: Service, name: web, port: 80, weight: 7}, {group: "", kind: Service, name: old, port: 80, weight: 0}]
    - matches: [{path: {type: PathPrefix, value: /docs}}]
      backendRefs: [{group: "", kind: Service, name: web-gateway-db, port: 80, weight: 2}, {group: "", kind: Service, name: wiki, port: 80, weight: 3}]`
	argoVirtualService = `
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: web}
spec:
  hosts: [web]
  http:
    - {name: docs, match: [{uri: {prefix: /docs}}], route: [{destination: {host: web-istio-db}, weight: 2}, {destination: {host: wiki}, weight: 3}]}
    - {timeout: 11s, route: [{destination: {host: web}}]}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: web}
spec: {host: web, subsets: [{name: arm, labels: {arch: arm}}]}`
	argoIngress = `
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    alb.ingress.kubernetes.io/target-type: ip
    alb.ingress.kubernetes.io/actions.web: '{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"web","servicePort":80,"weight":100}]}}'
spec:
  ingressClassName: alb
  defaultBackend: {service: {name: web, port: {number: 80}}}
  rules:
    - http:
        paths:
          - {path: /cart, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {name: use-annotation}}}}`
	argoSplit = `
---
apiVersion: split.smi-spec.io/v1alpha2
kind: TrafficSplit
metadata: {name: web}
spec: {service: web, backends: [{service: web, weight: 100}]}`

	headerStep = "{setCanaryScale: {replicas: 1}}, {setHeaderRoute: {name: testers, match: [{headerName: X-Canary, headerValue: {exact: 'yes'}}]}}, "
	mirrorStep = "{setMirrorRoute: {name: copy, match: [{method: {exact: POST}}]}}, "
)

func stepsTo50(first string) string { return "steps: [" + first + "{setWeight: 50}, {pause: {}}]\n" }

// An argoStory is what Git holds beside the workload, and what its user changes there.
type argoStory struct {
	mesh          routes.Mesh
	route, policy string
	// edits are pairs of old and new text. Each must show in the diff, and the first is synced.
	edits [][2]string
	// betweenRollouts syncs it at rest, as the manual asks where applying the route does harm.
	betweenRollouts bool
	sharedWeights   bool
}

// With our rules, Argo CD sees nothing of a rollout but the new template, and sees all of a user's changes.
func TestArgoCDIgnoresOnlyOurBackends(t *testing.T) {
	t.Parallel()
	routeEdits := [][2]string{{"11s", "22s"}, {"weight: 2", "weight: 5"}, {"-db", "-cache"}, {"/docs", "/help"}}
	gateway := argoStory{
		mesh: routes.Gateway, route: argoHTTPRoute, policy: stepsTo50(headerStep + mirrorStep),
		edits: append(routeEdits[:4:4], [2]string{"weight: 0", "weight: 1"}, [2]string{"port: 80, weight: 7", "port: 81, weight: 7"}),
	}
	stories := map[string]argoStory{
		"gateway": gateway, "gateway, server-side": gateway,
		"istio hosts, server-side": {mesh: routes.Istio, route: argoVirtualService, policy: stepsTo50(headerStep+mirrorStep) + "istio: {hosts: true}", edits: routeEdits},
		"istio subsets in a shared rule": {
			mesh: routes.Istio, policy: stepsTo50(headerStep), betweenRollouts: true, sharedWeights: true,
			route: strings.Replace(argoVirtualService, "{destination: {host: wiki}, weight: 3}", "{destination: {host: web}, weight: 3}", 1),
			edits: [][2]string{{"11s", "22s"}, {"arch: arm", "arch: amd"}, {"-db", "-cache"}},
		},
		"alb":              {mesh: routes.ALB, route: argoIngress, policy: stepsTo50(headerStep), betweenRollouts: true, edits: [][2]string{{"/cart", "/basket"}, {"type: ip", "type: instance"}}},
		"smi, server-side": {mesh: routes.SMI, route: argoSplit, policy: stepsTo50(""), edits: [][2]string{{"{name: web}\nspec: {service", "{name: web, labels: {team: shop}}\nspec: {service"}}},
		"blue-green, server-side": {
			mesh: routes.None, policy: "strategy: blueGreen\nautoPromotionEnabled: false", betweenRollouts: true,
			edits: [][2]string{{"Affinity: None", "Affinity: ClientIP"}, {"selector: {app: web},", "selector: {app: web, tier: front},"}},
		},
	}
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story.play(t, strings.HasSuffix(name, "server-side"))
		})
	}
}

func (s argoStory) play(t *testing.T, serverSide bool) {
	h := shared.Get(t)
	app := h.Test(t, harness.Spec{Existing: true, Namespace: h.Namespace(t), Replicas: 2, Meshes: []routes.Mesh{s.mesh}, Policy: s.policy})
	argo := argoCD{t, app, serverSide, shippedArgoRules(t, s.sharedWeights)}
	git := fmt.Sprintf(argoWorkload, fmt.Sprintf("mesh: %s\ndrainSeconds: 1\nsettleSeconds: 500ms\nscaleDownDelaySeconds: 0\n%s", s.mesh, s.policy)) + s.route
	edited := func(edit [2]string) string {
		require.Contains(t, git, edit[0])
		return strings.Replace(git, edit[0], edit[1], 1)
	}
	syncEdit := func() {
		git = edited(s.edits[0])
		assert.Len(t, argo.sync(git), 1)
	}

	// The route leads to no pod until the first ones are ready.
	end := app.Excuse(checker.Line, checker.Reach)
	argo.sync(git)
	if s.mesh == routes.Gateway {
		app.Accept(liveObject(t, app, "gateway.networking.k8s.io/v1", "HTTPRoute"))
	}
	app.AwaitOnly(v1)
	end()
	assert.Empty(t, argo.outOfSync(git))

	git = edited([2]string{v1, v2})
	assert.Equal(t, []string{"Deployment"}, argo.sync(git))
	app.AwaitGate()
	assert.Empty(t, argo.outOfSync(git))
	assert.NotEmpty(t, argoCD{t, app, serverSide, nil}.outOfSync(git), "the rules are needed")
	for _, edit := range s.edits {
		assert.Len(t, argo.outOfSync(edited(edit)), 1, edit)
	}
	if !s.betweenRollouts {
		// For a moment the user's Service leads to both revisions.
		app.Excuse(checker.Isolation)
		syncEdit()
		app.Await("v1 2/2 50%, v2 1/1 50%")
		assert.Empty(t, argo.outOfSync(git))
	}

	git = edited([2]string{"replicas: 2", "replicas: 2\n  revisionHistoryLimit: 3"})
	assert.Equal(t, []string{"Deployment"}, argo.sync(git))
	assert.False(t, meta.IsStatusConditionTrue(app.AwaitGate().Status.Conditions, v1alpha1.ConditionHoldLost), "a later sync has removed the pause")
	app.Promote()
	app.AwaitOnly(v2)
	if s.betweenRollouts {
		syncEdit()
	}
	assert.Empty(t, argo.outOfSync(git))
}

// The first release's rules had Argo CD apply the pause as if Git held it. The changelog gives the way out.
func TestThePauseSurvivesLeavingTheOldArgoCDRules(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Replicas: 2})
	git, _, _ := strings.Cut(argoWorkload, "\n---\n")
	pausedAfterSync := func() string {
		return app.Kubectl(git, "apply", "--filename=-", "--dry-run=server", "--output=jsonpath=paused={.spec.paused}.")
	}
	app.Kubectl(git+"\n  paused: true\n  progressDeadlineSeconds: 2147483647", "apply", "--filename=-", "--field-manager="+argoManager)
	require.Contains(t, pausedAfterSync(), "paused=.")
	app.Kubectl(git, "apply", "set-last-applied", "--filename=-")
	assert.Contains(t, pausedAfterSync(), "paused=true.")
}
