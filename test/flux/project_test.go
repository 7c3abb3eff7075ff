package flux

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/netns"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

const (
	replicas = 4
	drain    = 400 * time.Millisecond

	workload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: %d
  progressDeadlineSeconds: 300
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      automountServiceAccountToken: false
      containers: [{name: web, image: %q}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: plimsoll}
data:
  web: %q
---
`
)

// A project is an App whose every object Flux has created.
type project struct {
	*harness.App
	t *testing.T
	// policy and route are what the next commit holds.
	policy, route string
}

// newProject takes more fields of the Kustomization's spec, and returns at rest on v1.
func newProject(t *testing.T, mesh routes.Mesh, policy, route, kustomization string) *project {
	netns.Require(t)
	h := shared.Get(t)
	p := &project{
		App: h.Test(t, harness.Spec{Existing: true, Namespace: h.Namespace(t), Replicas: replicas, Meshes: []routes.Mesh{mesh}, Drain: drain}),
		t:   t, route: route,
		policy: fmt.Sprintf("mesh: %s\ndrainSeconds: %s\nsettleSeconds: %s\nscaleDownDelaySeconds: 0\n%s", mesh, drain, drain/2, policy),
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("Flux's log:\n" + controller.Tail(20))
		}
	})
	// The route leads to no pod until the first ones are ready.
	end := p.Excuse(allPromises...)
	defer end()
	first := p.commit(v1)
	p.Apply(fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: web},
		spec: {sourceRef: {kind: GitRepository, name: web}, targetNamespace: %s, prune: true, %s}}`, p.Namespace, kustomization))
	if mesh == routes.Gateway {
		p.Until("Flux to create the route", func() bool { return p.Client.Get(t.Context(), p.Key(), p.blankRoute()) == nil })
		p.Accept(p.liveRoute())
	}
	require.Equal(t, metav1.ConditionTrue, p.awaitVerdict(first).Status)
	p.AwaitOnly(v1)
	return p
}

func (p *project) commit(image string) (revision string) {
	revision, err := controller.Commit(p.t.Context(), p.Key(), fmt.Sprintf(workload, replicas, image, p.policy)+p.route)
	require.NoError(p.t, err)
	return revision
}

// rollOut commits an image, and waits until Flux has applied it.
func (p *project) rollOut(image string) (revision string) {
	revision = p.commit(image)
	p.Until("Flux to apply "+image, func() bool { return p.Deployment().Spec.Template.Spec.Containers[0].Image == image })
	return revision
}

func (p *project) blankRoute() *unstructured.Unstructured {
	first, _, _ := strings.Cut(p.route, "\n---\n")
	route := &unstructured.Unstructured{}
	require.NoError(p.t, yaml.Unmarshal([]byte(first), route))
	return route
}

func (p *project) liveRoute() *unstructured.Unstructured {
	route := p.blankRoute()
	require.NoError(p.t, p.Client.Get(p.t.Context(), p.Key(), route))
	return route
}

// verdict returns the Kustomization's Ready condition, which is Unknown until Flux has finished with revision.
func (p *project) verdict(revision string) metav1.Condition {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"}}
	require.NoError(p.t, client.IgnoreNotFound(p.Client.Get(p.t.Context(), p.Key(), object)))
	var kustomization struct {
		Status struct {
			LastAttemptedRevision string             `json:"lastAttemptedRevision"`
			Conditions            []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	require.NoError(p.t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &kustomization))
	ready := meta.FindStatusCondition(kustomization.Status.Conditions, "Ready")
	if ready == nil || kustomization.Status.LastAttemptedRevision != revision {
		return metav1.Condition{Status: metav1.ConditionUnknown}
	}
	return *ready
}

func (p *project) awaitVerdict(revision string) (ready metav1.Condition) {
	p.Until("Flux to finish with "+revision, func() bool {
		ready = p.verdict(revision)
		return ready.Status != metav1.ConditionUnknown
	})
	p.t.Log(ready.Reason, ready.Message)
	return ready
}
