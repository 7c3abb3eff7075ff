// Package lang holds the two small languages that checks are written in:
// {{placeholders}} and conditions. It does no I/O.
package lang

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/plimsoll-dev/plimsoll/form"
)

// MaxTemplateBytes bounds a query, address, header or body.
const MaxTemplateBytes = form.MaxTextBytes

// Context says where text is going, and so how values are escaped.
type Context int

// The contexts.
const (
	PromQL Context = iota
	URL
	JSON
	Header
	Datadog
	NRQL
	// CloudWatch is a list of queries in JSON, or one expression.
	CloudWatch
)

// Duration writes d as PromQL does.
func Duration(d time.Duration) string {
	if d%time.Second == 0 {
		return fmt.Sprintf("%ds", int64(d/time.Second))
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}

// Check reports an unknown, unclosed or misplaced placeholder in text.
func Check(context Context, text string) error {
	_, err := Expand(context, text, Example)
	return err
}

// pastHost fits the start of a URL once its host and port have ended.
var pastHost = regexp.MustCompile(`^[^/?#]*//[^/?#]+[/?#]`)

// Expand fills in text's placeholders so that each value stays one piece of text in that context.
func Expand(context Context, text string, values Values) (string, error) {
	if len(text) > MaxTemplateBytes {
		return "", fmt.Errorf("it is %d bytes long; the limit is %d", len(text), MaxTemplateBytes)
	}
	var out strings.Builder
	var query queryPosition
	for {
		literal, rest, found := strings.Cut(text, "{{")
		out.WriteString(literal)
		query.advance(literal)
		if !found {
			break
		}
		name, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return "", errors.New("a {{ is never closed; write placeholders like {{namespace}}")
		}
		name, text = strings.TrimSpace(name), after
		value, err := values.lookUp(name)
		if err != nil {
			return "", err
		}
		switch context {
		case PromQL:
			if query.comment {
				continue
			}
			if isArg(name) && query.quote == 0 && !quantity.MatchString(value) {
				return "", fmt.Errorf("{{%s}} stands outside quotes, so it must be a number or a duration, such as 0.05 or 5m", name)
			}
			if !isNumber(name) && (query.quote == 0 && !isArg(name) || query.quote == '`') {
				return "", fmt.Errorf(`{{%s}} must stand inside double or single quotes, as in label="{{%[1]s}}"`, name)
			}
			value = query.escape(value)
		case URL:
			if ofPods.MatchString(name) && !pastHost.MatchString(out.String()) {
				return "", fmt.Errorf("{{%s}} cannot stand in a URL's host, where a pod template could send the call elsewhere; put it in the path or the query", name)
			}
			if isArg(name) && !pastHost.MatchString(out.String()) {
				return "", fmt.Errorf("{{%s}} cannot stand in a URL's host, where another layer could send the call elsewhere; put it in the path or the query", name)
			}
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		case JSON:
			quoted, _ := json.Marshal(value) // A string always marshals.
			value = string(quoted[1 : len(quoted)-1])
		case Datadog, NRQL, CloudWatch:
			if value, err = forHosted(context, out.String(), name, value, values.Window); err != nil {
				return "", err
			}
		case Header:
		}
		out.WriteString(value)
	}
	if context == Header && strings.ContainsFunc(out.String(), unicode.IsControl) {
		return "", fmt.Errorf("a header cannot hold a line break or other control character")
	}
	return out.String(), nil
}

// queryPosition follows enough of PromQL to know what surrounds a placeholder.
type queryPosition struct {
	quote            rune // the open quote, or 0
	escaped, comment bool
	// regex is set after =~ and !~, where the dot in "web.v2" would match "web-v2".
	regex bool
}

func (p *queryPosition) advance(text string) {
	for _, r := range text {
		switch {
		case p.comment:
			p.comment = r != '\n'
		case p.escaped:
			p.escaped = false
		case p.quote != 0:
			p.escaped = r == '\\' && p.quote != '`'
			if r == p.quote {
				p.quote, p.regex = 0, false
			}
		case r == '#':
			p.comment = true
		case r == '"' || r == '\'' || r == '`':
			p.quote = r
		case !unicode.IsSpace(r):
			p.regex = r == '~'
		}
	}
}

func (p *queryPosition) escape(value string) string {
	if p.regex {
		value = regexp.QuoteMeta(value)
	}
	quoted := strconv.Quote(value)
	value = quoted[1 : len(quoted)-1]
	if p.quote == '\'' {
		return strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(value)
	}
	return value
}
