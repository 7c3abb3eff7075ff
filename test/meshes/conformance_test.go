package meshes_test

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/plimsoll-dev/plimsoll/meshes/conformance"
	"github.com/plimsoll-dev/plimsoll/meshes/gateway"
	"github.com/plimsoll-dev/plimsoll/meshes/istio"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/meshes/selector"
	"github.com/plimsoll-dev/plimsoll/meshes/smi"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

func TestConformance(t *testing.T) {
	cluster := shared.Cluster(t)
	t.Parallel()
	istioRoutes := map[string]string{
		"VirtualService":  `{hosts: [$], http: [{name: main, retries: {attempts: 2}, route: [{destination: {host: $, port: {number: 80}}}]}]}`,
		"DestinationRule": `{host: $, trafficPolicy: {tls: {mode: ISTIO_MUTUAL}}}`,
	}
	istioEdit := func(object *unstructured.Unstructured) {
		if object.GetKind() == "VirtualService" {
			editRules(t, object, "http", `{timeout: 3s}`, `{match: [{uri: {prefix: /docs}}], route: [{destination: {host: docs}}]}`)
		} else {
			appendTo(t, object, "subsets", `{name: arm, labels: {arch: arm}}`)
		}
	}
	for name, setup := range map[string]struct {
		conformance.Suite
		mesh  routes.Mesh
		entry routes.Entry
		// specs is by kind, with $ for the Service's name.
		specs map[string]string
	}{
		"selector": {Suite: conformance.Suite{Adapter: selector.New()}, mesh: routes.None},
		"smi":      {Suite: conformance.Suite{Mesh: smi.Descriptor(), HoldsAtRest: true}, mesh: routes.SMI},
		"smi-adopted": {
			Suite: conformance.Suite{Mesh: smi.Descriptor(), HoldsAtRest: true}, mesh: routes.SMI,
			specs: map[string]string{"TrafficSplit": `{service: $, backends: [{service: $, weight: 1000}]}`},
		},
		"gateway": {
			Suite: conformance.Suite{Mesh: gateway.Descriptor(), Edit: func(object *unstructured.Unstructured) {
				if object.GetKind() == "HTTPRoute" {
					editRules(t, object, "rules", `{timeouts: {request: 3s}}`, `{matches: [{path: {value: /docs}}], backendRefs: [{name: docs, port: 80}]}`)
				}
			}, Creates: []schema.GroupVersionKind{kindNamed("BackendTLSPolicy")}},
			mesh: routes.Gateway, entry: routes.Entry{Gateway: "edge"},
			specs: map[string]string{"HTTPRoute": `{parentRefs: [{name: edge-$}], rules: [{backendRefs: [{name: $, port: 80, weight: 7}]}]}`},
		},
		"istio-subsets":   {Suite: conformance.Suite{Mesh: istio.Descriptor(), Edit: istioEdit, Exclusive: true}, mesh: routes.Istio, specs: istioRoutes},
		"istio-generated": {Suite: conformance.Suite{Mesh: istio.Descriptor()}, mesh: routes.Istio},
		"istio-hosts": {
			Suite: conformance.Suite{Mesh: istio.Descriptor(), Edit: istioEdit, Options: route.OptionsFor("istio", istio.Options{Hosts: true})},
			mesh:  routes.Istio, specs: istioRoutes,
		},
	} {
		suite := setup.Suite
		suite.Client, suite.Namespace = cluster.Client, cluster.Namespace
		for _, kind := range kindsOf[setup.mesh] {
			suite.Creates = append(suite.Creates, kindNamed(kind))
		}
		if setup.specs != nil {
			suite.Routes = func(service *corev1.Service) (objects []*unstructured.Unstructured) {
				if setup.mesh == routes.Gateway {
					// The suite would take these for routes, and delete them.
					s := &fixture{t: t, client: cluster.Client, namespace: service.Namespace}
					s.addGateway("edge-"+service.Name, someGateway, allFeatures...)
					s.add("BackendTLSPolicy/"+service.Name, `{targetRefs: [{group: "", kind: Service, name: `+service.Name+`}],
						validation: {hostname: shop.example, wellKnownCACertificates: System}}`)
				}
				for kind, spec := range setup.specs {
					objects = append(objects, object(t, kind+"/"+service.Name+"-route", strings.ReplaceAll(spec, "$", service.Name)))
				}
				return objects
			}
		}
		suite.Resolve = func(ctx context.Context, service *corev1.Service, request conformance.Request) (conformance.Outcome, error) {
			entry := routes.Entry{Service: service.Name}
			if setup.entry.Gateway != "" {
				entry = routes.Entry{Gateway: setup.entry.Gateway + "-" + service.Name}
			}
			return resolve(ctx, cluster.Client, setup.mesh, service.Namespace, entry, routes.Request{Method: request.Method, Path: request.Path, Headers: request.Headers})
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			suite.Run(t)
		})
	}
}

// editRules adds fields to the last rule under list, and puts a new rule first.
func editRules(t testing.TB, object *unstructured.Unstructured, list, fields, first string) {
	spec := object.Object["spec"].(map[string]any)
	rules := spec[list].([]any)
	for key, value := range parse(t, fields) {
		rules[len(rules)-1].(map[string]any)[key] = value
	}
	spec[list] = append([]any{parse(t, first)}, rules...)
}

func appendTo(t testing.TB, object *unstructured.Unstructured, list, item string) {
	spec := object.Object["spec"].(map[string]any)
	items, _ := spec[list].([]any)
	spec[list] = append(items, parse(t, item))
}
