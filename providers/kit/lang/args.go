package lang

import (
	"regexp"
	"strings"
)

// Arg is the value of {{args.NAME}}, which a policy may set without restating the check.
type Arg struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const argPrefix = "args."

// quantity fits a number or a duration, which cannot change what surrounds it in PromQL.
var quantity = regexp.MustCompile(`^([0-9]+(\.[0-9]+)?|([0-9]+(ms|[smhdwy]))+)$`)

func isArg(name string) bool { return strings.HasPrefix(name, argPrefix) }

// ArgsIn returns the names of the args that text uses.
func ArgsIn(text string) (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		if name, found := strings.CutPrefix(match[1], argPrefix); found {
			names = append(names, name)
		}
	}
	return names
}

// IsPlain reports whether a value can neither leave a path nor end a string, whatever language it lands in.
func IsPlain(value string) bool {
	return value == "" || plainText.MatchString(value) && !strings.Contains(value, "..")
}

// HasPlaceholderInHost reports whether a placeholder could decide which server a URL leads to.
func HasPlaceholderInHost(url string) bool {
	before, _, found := strings.Cut(url, "{{")
	return found && !pastHost.MatchString(before)
}

func (v Values) arg(placeholder string) (string, error) {
	name := strings.TrimPrefix(placeholder, argPrefix)
	for _, arg := range v.Args {
		if arg.Name == name {
			return arg.Value, nil
		}
	}
	if v.example {
		return "1", nil
	}
	return "", noValue(placeholder, "the check has no such arg; add it under args, with a default")
}
