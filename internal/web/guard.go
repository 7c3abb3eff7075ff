package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
)

// contentPolicy lets the page load only from this server, run no inline script, parse no text as HTML, and sit in no frame.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// requireLoopbackHost refuses a site that has pointed its own name at 127.0.0.1 to pass for this server.
// The port is free, so that a tunnel may have another.
func requireLoopbackHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, (&url.URL{Host: r.Host}).Hostname()) {
			refuse(w, http.StatusForbidden, "the dashboard answers only as 127.0.0.1 or localhost")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// requireOwnPage refuses another page, and anybody without the token.
func requireOwnPage(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
		switch {
		case origin != "" && origin != "http://"+r.Host, site != "" && site != "same-origin":
			refuse(w, http.StatusForbidden, "the dashboard answers only its own page")
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			refuse(w, http.StatusUnauthorized, "the token is missing or old; open the address that 'plimsoll dashboard' printed")
		default:
			next.ServeHTTP(w, r)
		}
	})
}
