// Package template fills in a webhook's body and a notification's link.
//
// A body comes from a tenant and runs in a shared controller. So there are only {{placeholders}},
// with no loop or function, and the time and memory that one takes are linear in its limited size.
package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/form"
)

const (
	maxPlaceholders = 50
	maxBodyBytes    = 128 << 10
)

// Fields are the placeholders of a body: the fields of the body that a webhook gets by default.
var Fields = []string{
	"id", "time", "event", "warning", "cluster", "namespace", "deployment", "message", "phase", "attempt", "revision", "stable",
	"images", "stableImages", "changeCause", "step", "setWeight", "actualWeight", "action", "by", "verified", "who", "reason", "check", "sample", "link",
}

var linkFields = []string{"cluster", "namespace", "deployment", "attempt", "revision"}

// Values holds each field as JSON.
type Values map[string]json.RawMessage

// text returns a field as it reads inside other text.
func (v Values) text(name string) string {
	var one string
	var many []string
	switch {
	case json.Unmarshal(v[name], &one) == nil:
		return one
	case json.Unmarshal(v[name], &many) == nil:
		return strings.Join(many, ", ")
	}
	return string(v[name])
}

// example's values fit nowhere in JSON but as a value or in a string. After a backslash, x is a mistake.
func example() Values {
	values := Values{}
	for _, name := range Fields {
		values[name] = json.RawMessage(`"x"`)
	}
	return values
}

// expand calls fill for each placeholder, with the text since the one before.
func expand(text string, names []string, fill func(before, name string) string) (string, error) {
	if count := strings.Count(text, "{{"); count > maxPlaceholders {
		return "", fmt.Errorf("has %d placeholders; the limit is %d", count, maxPlaceholders)
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "{{")
		if out.WriteString(before); out.Len() > maxBodyBytes {
			return "", fmt.Errorf("is over %d bytes once it is filled in; use fewer placeholders", maxBodyBytes)
		}
		if !found {
			return out.String(), nil
		}
		name, after, closed := strings.Cut(rest, "}}")
		if name, text = strings.TrimSpace(name), after; !closed {
			return "", errors.New("has a {{ that is never closed; write placeholders like {{deployment}}")
		}
		if !slices.Contains(names, name) {
			if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, strings.TrimPrefix(name, ".")) }); i >= 0 {
				names = names[i : i+1]
			}
			return "", fmt.Errorf("has the unknown placeholder {{%.40s}}; use %s", name, form.Alternatives(names))
		}
		out.WriteString(fill(before, name))
	}
}

// Body fills in a JSON document. Inside a string a placeholder adds escaped text, and elsewhere it is a whole value.
func Body(text string, values Values) ([]byte, error) {
	var quoted, escaped bool
	body, err := expand(text, Fields, func(before, name string) string {
		for _, r := range before {
			quoted, escaped = quoted != (r == '"' && !escaped), r == '\\' && !escaped
		}
		if !quoted {
			return string(values[name])
		}
		value, _ := json.Marshal(values.text(name)) // A string always marshals.
		return string(value[1 : len(value)-1])
	})
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(body), new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf(`is not JSON (%w); write one such as {"text": "{{deployment}}: {{message}}"}`, err)
	}
	return []byte(body), nil
}

// CheckBody says what is wrong with a body.
func CheckBody(text string) error {
	_, err := Body(text, example())
	return err
}

// Link fills in a URL.
func Link(text string, values Values) (string, error) {
	return expand(text, linkFields, func(_, name string) string {
		return strings.ReplaceAll(url.QueryEscape(values.text(name)), "+", "%20")
	})
}

// maxLinkBytes keeps a link that is filled in within what Slack and browsers take.
const maxLinkBytes = 1000

// CheckLink says what is wrong with a link.
func CheckLink(text string) error {
	link, err := Link(text, example())
	if err != nil {
		return err
	}
	if parsed, err := url.Parse(link); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" || strings.Contains(link, " ") {
		return errors.New("is not an http or https URL; write one such as https://grafana.example.com/d/plimsoll?var-deployment={{deployment}}")
	}
	if len(text) > maxLinkBytes {
		return fmt.Errorf("is %d bytes long; the limit is %d", len(text), maxLinkBytes)
	}
	return nil
}
