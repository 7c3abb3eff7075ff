package web

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ownHost = "127.0.0.1:7546"

// call sends a request as the page would, but for what edit changes. The server has no
// client, so a request that gets as far as the cluster panics.
func call(s *Server, route, body string, edit func(*http.Request)) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequest(method, "http://"+ownHost+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Origin", "http://"+ownHost)
	request.Header.Set("Sec-Fetch-Site", "same-origin")
	if edit != nil {
		edit(request)
	}
	response := httptest.NewRecorder()
	s.handler().ServeHTTP(response, request)
	return response
}

func newTestServer(readOnly bool) *Server {
	return New(Options{Context: "private-name", ReadOnly: readOnly, Explain: func(err error) error { return err }})
}

func header(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

func host(name string) func(*http.Request) {
	return func(r *http.Request) {
		r.Host = name
		r.Header.Set("Origin", "http://"+name)
	}
}

const orderRoute, freezeRoute = "POST /api/rollouts/shop/web/orders", "POST /api/freeze"

func TestOnlyThePageWithTheTokenReadsOrSteers(t *testing.T) {
	s := newTestServer(false)
	for name, c := range map[string]struct {
		edit func(*http.Request)
		want int
	}{
		"no token":           {func(r *http.Request) { r.Header.Del("Authorization") }, http.StatusUnauthorized},
		"an empty token":     {header("Authorization", "Bearer "), http.StatusUnauthorized},
		"most of the token":  {header("Authorization", "Bearer "+s.token[:len(s.token)-1]), http.StatusUnauthorized},
		"another server's":   {header("Authorization", "Bearer "+newTestServer(false).token), http.StatusUnauthorized},
		"another site":       {header("Origin", "https://example.com"), http.StatusForbidden},
		"another local port": {header("Origin", "http://127.0.0.1:3000"), http.StatusForbidden},
		"a sandbox or file":  {header("Origin", "null"), http.StatusForbidden},
		"a tag on a page":    {header("Sec-Fetch-Site", "same-site"), http.StatusForbidden},
		"a rebound name":     {host("example.com:7546"), http.StatusForbidden},
		"a name like ours":   {host("127.0.0.1.example.com:7546"), http.StatusForbidden},
		"no name":            {host(""), http.StatusForbidden},
	} {
		for _, route := range []string{"GET /api/rollouts", "GET /api/rollouts/shop/web", "GET /api/freeze", orderRoute, freezeRoute, "OPTIONS /api/freeze"} {
			response := call(s, route, `{"reason": "why not"}`, c.edit)
			assert.Equal(t, c.want, response.Code, "%s: %s", name, route)
			assert.NotContains(t, response.Body.String(), s.Context)
			assert.Empty(t, response.Header().Get("Access-Control-Allow-Origin"))
		}
	}
}

func TestATunnelMayHaveAnotherPort(t *testing.T) {
	for _, name := range []string{ownHost, "localhost:9000", "[::1]:9000"} {
		assert.Equal(t, http.StatusOK, call(newTestServer(true), "GET /api/freeze", "", host(name)).Code, name)
	}
}

func TestThePageNeedsNoTokenAndHoldsNoSecret(t *testing.T) {
	s := newTestServer(false)
	for _, route := range []string{"GET /", "GET /rollouts/shop/web", "GET /static/app.js", "GET /static/app.css"} {
		response := call(s, route, "", func(r *http.Request) { clear(r.Header) })
		require.Equal(t, http.StatusOK, response.Code, route)
		assert.Contains(t, response.Header().Get("Content-Security-Policy"), "default-src 'none'")
		assert.Contains(t, response.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'")
		assert.False(t, strings.Contains(response.Body.String(), s.token) || strings.Contains(response.Body.String(), s.Context))
		assert.Equal(t, http.StatusForbidden, call(s, route, "", host("example.com")).Code)
	}
}

func TestTheScriptCarriesItsLibrarysLicence(t *testing.T) {
	file, err := static.Open("static/app.js")
	require.NoError(t, err)
	start, err := io.ReadAll(io.LimitReader(file, 2000))
	require.NoError(t, err)
	assert.Contains(t, string(start), "Permission is hereby granted")
}

func TestReadOnlyRefusesInTheServer(t *testing.T) {
	for _, route := range []string{orderRoute, freezeRoute} {
		response := call(newTestServer(true), route, `{"reason": "why not"}`, nil)
		assert.Equal(t, http.StatusForbidden, response.Code)
		assert.Contains(t, response.Body.String(), "--read-only")
	}
}

func TestABadOrderNeverReachesTheCluster(t *testing.T) {
	const pin = `"pin": {"uid": "u", "revision": "v2", "attempt": 1, "step": 2}`
	for body, want := range map[string]string{
		`{"kind": "abort"`: "cannot read the order",
		`{"kind": "abort", "force": true, "reason": "x", ` + pin + `}`:                 "unknown field",
		`{"kind": "release", "reason": "x", ` + pin + `}`:                              "there is no order",
		`{"kind": "abort", "reason": "x"}`:                                             "what was on the screen",
		`{"kind": "undo", "reason": "x", ` + pin + `}`:                                 "what was on the screen",
		`{"kind": "abort", "reason": " \n", ` + pin + `}`:                              "give a reason",
		`{"kind": "abort", "reason": "` + strings.Repeat("é", 501) + `", ` + pin + `}`: "the most is 500",
		`{"reason": "` + strings.Repeat("x", maxOrderBytes) + `"}`:                     "too large",
	} {
		response := call(newTestServer(false), orderRoute, body, nil)
		assert.GreaterOrEqual(t, response.Code, http.StatusBadRequest)
		assert.Contains(t, response.Body.String(), want)
	}
}
