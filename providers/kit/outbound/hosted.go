package outbound

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// Hosted is the API of a service that its maker runs, such as Datadog.
type Hosted struct {
	// Address is the maker's own. A policy may choose among the maker's sites, but must never write it.
	Address string
	// Path is where the API lies under Address, or under the Secret's url.
	Path string
	// Secret has the keys.
	Secret string
	// Keys must be in the Secret, and OptionalKeys may be.
	Keys, OptionalKeys []string
}

// OpenHosted is Open for a hosted API, and also returns the Secret's keys by name. Send them only to that Server.
// It is the maker's own unless the Secret has a url. Either must be on the allow-list, or any namespace could
// send text out of a closed network, in queries to an account of its own.
func (g Gate) OpenHosted(ctx context.Context, api Hosted, values lang.Values) (*Server, map[string]string, error) {
	data, err := g.labelledData(ctx, values.Namespace, api.Secret)
	if err != nil {
		return nil, nil, err
	}
	keys, err := api.keysIn(data)
	if err != nil {
		return nil, nil, err
	}
	s, problem := g.newServer(values.Namespace), ""
	if s.secret, problem = parseSecret(data); problem != "" {
		return nil, nil, failure("Secret %s %s", api.Secret, problem)
	}
	// A token or password is for some other server.
	s.secret.name, s.secret.authorization = api.Secret, ""
	endpoint := Endpoint{Secret: api.Secret}
	if s.secret.url == "" {
		endpoint.Address = api.Address
	}
	if s, err = g.place(s, endpoint, values); err != nil {
		return nil, nil, err
	}
	s.address, s.keys = under(s.address, api.Path), slices.Collect(maps.Values(keys))
	return s, keys, g.admit(s, s.address)
}

// WithoutKeys returns a hosted API's own words without the keys that it was called with, which an error may repeat.
func (s *Server) WithoutKeys(text string) string {
	keys := slices.Clone(s.keys)
	if s.signer != nil {
		keys = append(keys, s.signer.used.AccessKeyID, s.signer.used.SecretAccessKey, s.signer.used.SessionToken)
	}
	// The longest first, since one may start with another.
	slices.SortFunc(keys, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, key := range keys {
		if key != "" {
			pairs = append(pairs, key, "[removed]", url.QueryEscape(key), "[removed]")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (api Hosted) keysIn(data map[string][]byte) (map[string]string, error) {
	keys := map[string]string{}
	for i, name := range slices.Concat(api.Keys, api.OptionalKeys) {
		switch keys[name] = strings.TrimSpace(textOf(data[name])); {
		case keys[name] == "" && i < len(api.Keys):
			return nil, Refusal("Secret %s has no key %s; it needs %s", api.Secret, name, strings.Join(api.Keys, " and "))
		case strings.ContainsFunc(keys[name], func(r rune) bool { return r <= ' ' || r > '~' }):
			return nil, Refusal("the key %s of Secret %s holds a space, a line break or a character that is not ASCII; paste it again", name, api.Secret)
		}
	}
	return keys, nil
}
