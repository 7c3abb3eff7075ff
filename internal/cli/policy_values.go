package cli

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// writtenValue is a field's value as its layer has it.
type writtenValue struct{ *yamltree.Node }

// MarshalJSON keeps the order of a map's keys.
func (v writtenValue) MarshalJSON() ([]byte, error) {
	return []byte(v.inline(func(text string) string {
		quoted, _ := json.Marshal(text) // Any string can be marshalled.
		return string(quoted)
	})), nil
}

var plainWord = regexp.MustCompile(`^[\w/][\w./%-]*$`)

// String is the value as one line of YAML.
func (v writtenValue) String() string {
	return v.inline(func(text string) string {
		if plainWord.MatchString(text) && text != "null" {
			return text
		}
		return strconv.Quote(text)
	})
}

func (v writtenValue) inline(quote func(string) string) string {
	var parts []string
	switch v.Kind {
	case yamltree.Null:
		return "null"
	case yamltree.List:
		for _, item := range v.Items {
			parts = append(parts, writtenValue{item}.inline(quote))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yamltree.Map:
		for _, pair := range v.Pairs {
			parts = append(parts, quote(pair.Key)+": "+writtenValue{pair.Value}.inline(quote))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if slices.Contains([]string{"!!int", "!!float", "!!bool"}, v.Tag) && json.Valid([]byte(v.Text)) {
		return v.Text
	}
	return quote(v.Text)
}

// valueRows puts a value after the first cells of a row. A list of maps, such as the steps, gets a row for each.
func valueRows(v writtenValue, first ...string) (rows [][]safe) {
	if !slices.ContainsFunc(v.Items, func(item *yamltree.Node) bool { return item.Kind == yamltree.Map }) {
		return [][]safe{cells(append(first, v.String())...)}
	}
	for _, item := range v.Items {
		rows = append(rows, cells(append(first, "- "+writtenValue{item}.String())...))
		first = make([]string, len(first))
	}
	return rows
}

// storedFields returns the fields of a policy's stored form, with durations for its nanoseconds.
func storedFields(p *policy.Policy) []yamltree.Pair {
	documents, err := yamltree.Read(strings.NewReader(planner.Store(p).Text))
	if err != nil {
		return []yamltree.Pair{{Key: "-", Value: &yamltree.Node{Kind: yamltree.Scalar, Text: "too large to list; use -o json"}}}
	}
	spellDurations[policy.Policy](documents[0])
	for _, check := range documents[0].Get("checks").List() {
		spellDurations[providers.Check](check)
	}
	return documents[0].Pairs
}

// spellDurations rewrites the durations in the JSON of a T.
func spellDurations[T any](object *yamltree.Node) {
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value, isDuration := object.Get(name), field.Type == reflect.TypeFor[time.Duration]() || field.Type == reflect.TypeFor[*time.Duration]()
		if nanoseconds, err := strconv.ParseInt(value.String(), 10, 64); isDuration && err == nil {
			value.Text, value.Tag = policy.FormatDuration(time.Duration(nanoseconds)), "!!str"
		}
	}
}
