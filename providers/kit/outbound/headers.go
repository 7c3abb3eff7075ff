package outbound

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// HeaderPrefix starts each key of a Secret that its owner lets be sent as a header. Any other may be a private key that is only for signing.
const HeaderPrefix = "header."

// AddHeadersFrom has every call send a Secret's headers, if the server lies under that Secret's url.
// So the Secret's owner chooses the headers' names and where they go, and the policy only the rest of the address.
func (s *Server) AddHeadersFrom(ctx context.Context, secret string, values lang.Values) error {
	data, err := s.gate.labelledData(ctx, s.namespace, secret)
	if err != nil {
		return err
	}
	header, err := headersIn(secret, data)
	if err != nil {
		return err
	}
	template := strings.TrimSpace(textOf(data["url"]))
	if template == "" {
		return Refusal("Secret %s has no url, so its headers go nowhere; add the start of the addresses that may get them as its key url", secret)
	}
	_, start, err := readURL("the url in Secret "+secret, template, values)
	switch {
	case err != nil:
		return err
	case !liesUnder(s.address, start):
		return Refusal("the headers in Secret %s go only to addresses under its url, and this check calls %s; correct one of the two", secret, s.Shown())
	case header.Get("Authorization") != "" && s.secret.authorization != "":
		return Refusal("Secrets %s and %s both set Authorization; keep one", s.secret.name, secret)
	}
	maps.Copy(s.header, header)
	return nil
}

func headersIn(secret string, data map[string][]byte) (http.Header, error) {
	header := http.Header{}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		name, isHeader := strings.CutPrefix(key, HeaderPrefix)
		switch value := strings.TrimSpace(textOf(data[key])); {
		case !isHeader || name == "":
		case strings.EqualFold(name, "Host"):
			return nil, Refusal("Secret %s has the key %s, but the host always comes from the address; remove that key", secret, key)
		case value == "" || strings.ContainsFunc(value, unicode.IsControl):
			return nil, Refusal("the key %s of Secret %s is empty or has several lines; put the header's value on one", key, secret)
		case header.Get(name) != "":
			return nil, Refusal("Secret %s has the header %s twice, in different cases; keep one", secret, name)
		default:
			header.Set(name, value)
		}
	}
	if len(header) == 0 {
		return nil, Refusal("Secret %s has no header; add a key header.NAME for each, such as header.Authorization", secret)
	}
	return header, nil
}

// liesUnder takes a start that has a query to allow only itself.
func liesUnder(address, start *url.URL) bool {
	if start.RawQuery != "" {
		return address.String() == start.String()
	}
	return address.Scheme == start.Scheme && strings.EqualFold(address.Hostname(), start.Hostname()) && portOf(address) == portOf(start) &&
		rule{path: strings.TrimRight(start.EscapedPath(), "/")}.covers(address)
}
