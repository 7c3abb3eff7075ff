package alb_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/meshes/alb"
	"github.com/plimsoll-dev/plimsoll/meshes/conformance"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// These take the Service's name and its first port.
const (
	ingressForm = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: %%[1]s
  annotations:
    alb.ingress.kubernetes.io/target-type: ip
    %s
spec:
  ingressClassName: alb
  rules:
    - http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: %s}}
`
	actionForm = `alb.ingress.kubernetes.io/actions.main: '{"type": "forward", "forwardConfig": {"targetGroups": [{"serviceName": "%[1]s", "servicePort": %[2]d}]}}'`
)

func TestConformance(t *testing.T) {
	t.Parallel()
	plain := fmt.Sprintf(ingressForm, "", "{name: %[1]s, port: {number: %[2]d}}")
	action := fmt.Sprintf(ingressForm, actionForm, "{name: main, port: {name: use-annotation}}")
	for name, c := range map[string]struct {
		ingress     string
		credentials bool
		options     alb.PolicyOptions
	}{
		"StickyPlainBackend":    {ingress: plain, options: alb.PolicyOptions{StickinessSeconds: 60}},
		"ActionWithCredentials": {ingress: action, credentials: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := shared.Cluster(t)
			conformance.Suite{
				Mesh:      alb.Descriptor(),
				Adapter:   newAdapter(t, c.credentials),
				Exclusive: true,
				Client:    cluster.Client,
				Namespace: cluster.Namespace,
				Options:   route.OptionsFor("alb", c.options),
				Routes: func(service *corev1.Service) []*unstructured.Unstructured {
					var ingress unstructured.Unstructured
					require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, c.ingress, service.Name, service.Spec.Ports[0].Port), &ingress))
					return []*unstructured.Unstructured{&ingress}
				},
				Edit: func(ingress *unstructured.Unstructured) {
					rule := ingress.Object["spec"].(map[string]any)["rules"].([]any)[0].(map[string]any)
					rule["host"] = "shop.example"
				},
				Resolve: func(ctx context.Context, service *corev1.Service, request conformance.Request) (conformance.Outcome, error) {
					snapshot, err := routes.Load(ctx, cluster.Client, service.Namespace)
					if err != nil {
						return nil, err
					}
					return snapshot.Resolve(routes.ALB, routes.Entry{Gateway: service.Name},
						routes.Request{Method: request.Method, Path: request.Path, Headers: request.Headers}), nil
				},
			}.Run(t)
		})
	}
}
