package outbound

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

func TestTheClustersSecretIsReadFromItsNamespaceAndGoesToItsAddress(t *testing.T) {
	platforms, tenants := newSite(t), newSite(t)
	platforms.Start()
	tenants.Start()
	values := lang.Values{Namespace: "shop", Service: "web", Args: []lang.Arg{{Name: "a", Value: "b"}}}
	gateWith := func(url string) Gate {
		platform := labelled("token", "platform", "key", "platform", "header.X-Key", "platform", "url", url)
		platform.Namespace = "platform"
		cluster := fake.NewClientBuilder().WithObjects(platform, labelled("token", "tenant", "key", "tenant", "url", tenants.URL)).Build()
		return NewGate(allow(t, platforms.URL+","+tenants.URL), Prometheus{}, cluster)
	}
	gate := gateWith(platforms.URL + "/x/{{namespace}}")
	for namespace, want := range map[string]string{"platform": "platform", "": "tenant"} {
		server, err := gate.WithSecretsOf(namespace).Open(t.Context(), Endpoint{Address: tenants.URL, Secret: "login"}, values)
		require.NoError(t, err)
		answer, err := server.Call(t.Context(), http.MethodGet, nil, nil)
		require.NoError(t, err)
		assert.Equal(t, "Bearer "+want, string(answer.Body))
		_, keys, err := gate.WithSecretsOf(namespace).OpenHosted(t.Context(), Hosted{Secret: "login", Keys: []string{"key"}}, values)
		require.NoError(t, err)
		assert.Equal(t, want, keys["key"])
	}
	assert.Equal(t, []int32{1, 1}, []int32{platforms.calls.Load(), tenants.calls.Load()})

	elsewhere, err := gate.WithSecretsOf("platform").Open(t.Context(), Endpoint{Address: tenants.URL}, values)
	require.NoError(t, err)
	assert.ErrorContains(t, elsewhere.AddHeadersFrom(t.Context(), "login", values), "go only to addresses under its url")

	// Open calls nothing.
	for _, url := range []string{"http://{{service}}.example/", "http://metrics.{{namespace}}.example/", "http://a.example{{args.a}}"} {
		_, err := gateWith(url).WithSecretsOf("platform").Open(t.Context(), Endpoint{Secret: "login"}, values)
		assert.ErrorContains(t, err, "has a placeholder in its host", url)
	}
	_, err = gate.WithSecretsOf("platform").OpenPrometheus(t.Context(), Endpoint{Secret: "login", Tenant: "{{args.a}}"}, values)
	assert.ErrorContains(t, err, "the tenant cannot come from an arg")
}
