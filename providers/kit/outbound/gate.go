// Package outbound makes the HTTP calls that policies ask for. The controller can
// reach more than a policy's author can, so it calls only allowed addresses, sends
// a credential only where its owner said, and follows no redirect.
package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// Rules are what the operator has decided about calls, for every namespace.
type Rules struct {
	// Allowed is where checks and notifications may send requests.
	Allowed AllowList
	// Prometheus serves the queries that name no other, and is closed to every other call.
	Prometheus Prometheus
}

// Gate applies the operator's rules to every call that a check or a notification makes.
type Gate struct {
	// Warn, if set, is told when a call would not go where its policy says.
	Warn func(message string)

	allowed    AllowList
	prometheus Prometheus
	role       aws.CredentialsProvider
	cluster    client.Reader
	network    network
	// secrets is the namespace whose Secrets are read, if it is not the caller's.
	secrets string
}

// NewGate returns a Gate. cluster must not be a cache, which would hold every Secret of the cluster.
func NewGate(allowed AllowList, prometheus Prometheus, cluster client.Reader) Gate {
	return Gate{allowed: allowed, prometheus: prometheus, role: ownRole(prometheus.AWSRegion), cluster: cluster, network: realNetwork}
}

// Open checks that values.Namespace may call endpoint. It reads the Secret, and calls nothing.
func (g Gate) Open(ctx context.Context, endpoint Endpoint, values lang.Values) (*Server, error) {
	s, err := g.locate(ctx, endpoint, values)
	if err != nil {
		return nil, err
	}
	if s.address == nil {
		return nil, failure("Secret %s has no url; add the address to call as its key url", endpoint.Secret)
	}
	return s, g.admit(s, s.address)
}

// OpenPrometheus is Open for a Prometheus check, which may also ask the operator's Prometheus.
func (g Gate) OpenPrometheus(ctx context.Context, endpoint Endpoint, values lang.Values) (*Server, error) {
	s, err := g.locate(ctx, endpoint, values)
	if err != nil {
		return nil, err
	}
	if lang.ReadsPods(endpoint.Tenant) {
		return nil, Refusal("the tenant cannot come from a label or an image, or a pod template could choose whose series are read; write it out")
	}
	if len(lang.ArgsIn(endpoint.Tenant)) > 0 {
		return nil, Refusal("the tenant cannot come from an arg, or another layer could choose whose series are read; write it out")
	}
	tenant, err := lang.Expand(lang.Header, endpoint.Tenant, values)
	if err != nil {
		return nil, fmt.Errorf("tenant: %w", err)
	}
	if s.address == nil || g.prometheus.isAt(s.address) {
		return s, g.admitToOperators(s, tenant, endpoint.TenantHeader)
	}
	if tenant != "" {
		s.header.Set(cmp.Or(endpoint.TenantHeader, DefaultTenantHeader), tenant)
	}
	return s, g.admit(s, queryURL(s.address))
}

// locate leaves the address nil if neither the policy nor the Secret has one.
func (g Gate) locate(ctx context.Context, endpoint Endpoint, values lang.Values) (s *Server, err error) {
	s = g.newServer(values.Namespace)
	if endpoint.Secret != "" {
		if s.secret, err = g.readSecret(ctx, values.Namespace, endpoint.Secret); err != nil {
			return nil, err
		}
	}
	if s.secret.authorization != "" {
		s.header.Set("Authorization", s.secret.authorization)
	}
	return g.place(s, endpoint, values)
}

func (g Gate) newServer(namespace string) *Server {
	return &Server{gate: g, namespace: namespace, header: http.Header{"User-Agent": {"plimsoll"}}}
}

// place gives s its Secret's url, or else the endpoint's address.
func (g Gate) place(s *Server, endpoint Endpoint, values lang.Values) (*Server, error) {
	written, err := lang.Expand(lang.URL, endpoint.Address, values)
	switch {
	case err != nil:
		return nil, fmt.Errorf("address: %w", err)
	case s.secret.url != "":
		s.name = "the url in Secret " + endpoint.Secret
		var address string
		if address, s.address, err = readURL(s.name, s.secret.url, values); err != nil {
			return nil, err
		}
		if g.Warn != nil && written != "" && strings.TrimRight(written, "/") != strings.TrimRight(address, "/") {
			g.Warn("its Secret's url is called, and not the policy's address; remove that address, or correct the Secret")
		}
	case written != "":
		if s.address, err = parseURL(written); err != nil {
			return nil, failure("the address is not a URL")
		}
		s.name = origin(s.address)
	}
	for _, service := range values.Withheld {
		if s.address != nil && namesService(s.address.Hostname(), service, values.Namespace) {
			return nil, lang.Withheld(service)
		}
	}
	return s, nil
}

func namesService(host, service, namespace string) bool {
	host, short := strings.ToLower(strings.TrimSuffix(host, ".")), service+"."+namespace
	return host == short || strings.HasPrefix(host+".", short+".svc.")
}

// readURL fills in a Secret's url, which its errors call name and never quote.
func readURL(name, template string, values lang.Values) (text string, address *url.URL, err error) {
	text, err = lang.Expand(lang.URL, template, values)
	_, withheld := errors.AsType[lang.Withheld](err)
	if _, wellWritten := errors.AsType[lang.NoValue](err); wellWritten || withheld {
		return "", nil, fmt.Errorf("%s: %w", name, err)
	}
	if err != nil {
		return "", nil, failure("%s has an unknown, unclosed or misplaced placeholder, or is too long", name)
	}
	if address, err = parseURL(text); err != nil {
		return "", nil, failure("%s is not a URL", name)
	}
	return text, address, nil
}

// asBrowsersDo escapes what a query in some other language often has, and a request's first line cannot.
var asBrowsersDo = strings.NewReplacer(" ", "%20", `"`, "%22", "<", "%3C", ">", "%3E")

func parseURL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err == nil {
		address.RawQuery = asBrowsersDo.Replace(address.RawQuery)
	}
	return address, err
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }

// admitToOperators points s at the operator's Prometheus, which need not be on the allow-list.
func (g Gate) admitToOperators(s *Server, tenant, tenantHeader string) error {
	if s.address = g.prometheus.url(); s.address == nil {
		return Refusal("there is no address; set one in the policy or as a Secret's url, or ask the operator to set --prometheus-address")
	}
	given, header := g.prometheus.Tenants.of(s.namespace), cmp.Or(g.prometheus.TenantHeader, DefaultTenantHeader)
	if tenant != "" && (tenant != given || !strings.EqualFold(cmp.Or(tenantHeader, header), header)) {
		return Refusal("a policy cannot choose its tenant on the controller's Prometheus; "+
			"remove tenant and tenantHeader, and ask the operator to set --prometheus-tenant=%s=TENANT", s.namespace)
	}
	if given != "" {
		s.header.Set(header, given)
	}
	if region := g.prometheus.AWSRegion; region != "" {
		s.signer = &signer{service: "aps", region: region, keys: g.role}
	}
	s.name, s.shared = origin(s.address), given == ""
	return nil
}

// admit checks a call to any other address.
func (g Gate) admit(s *Server, called *url.URL) error {
	trusted, err := g.allowed.judge(s.namespace, called)
	if err != nil {
		return Refusal("%s %v", s.name, err)
	}
	if s.secret.provesIdentity() && s.secret.url == "" {
		return Refusal("Secret %s has no url, so its credentials go only to the controller's Prometheus; "+
			"move the whole address from the policy to the Secret's key url", s.secret.name)
	}
	s.limits.wildcard = trusted == byWildcard

	prometheus := g.prometheus.url()
	switch {
	case prometheus == nil, g.allowed.setsApart(s.namespace, called, prometheus):
	case shortHost(called) == shortHost(prometheus) && samePort(called, prometheus):
		return s.explain(context.Background(), errPrometheus)
	// HTTPS sites often share a load balancer's address, and there the certificate proves the name that the operator listed.
	case s.limits.wildcard, samePort(called, prometheus) && (called.Scheme != "https" || isIP(called.Hostname())):
		s.limits.avoid = prometheus
	}
	return nil
}
