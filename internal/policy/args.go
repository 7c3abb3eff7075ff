package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

const argsField = "args"

// MaxArgBytes keeps a query within bounds however often it uses an arg.
const MaxArgBytes = 256

// writtenArg is an arg's value, where it is written.
type writtenArg = form.Named[form.Value]

var argsForm = form.Dictionary(form.Label, form.Form[form.Value]{Shape: form.Line.Shape, Read: func(v form.Value) form.Value {
	if len(v.String()) > MaxArgBytes {
		v.Fail("is %d bytes long; the limit is %d", len(v.Text), MaxArgBytes)
	} else if isEmptyText := v.Kind == yamltree.Scalar && v.Text == ""; !isEmptyText {
		form.Line.Read(v)
	}
	return v
}}, form.MaxListed)

const wholeArgPattern = `\{\{\s*args\.([^{}\s]+)\s*\}\}`

var wholeArg = regexp.MustCompile("^" + wholeArgPattern + "$")

// boundOrArg is a limit, or an arg that holds one.
var boundOrArg = form.Form[*limit]{
	Shape: &form.Shape{Label: bound.Shape.Label, AnyOf: []*form.Shape{bound.Shape, {Types: []string{"string"}, Pattern: wholeArg.String()}}},
	Read: func(v form.Value) *limit {
		if wholeArg.MatchString(v.String()) {
			return &limit{}
		}
		return bound.Read(v)
	},
}

func (c *writtenCheck) setsOnlyArgs() bool {
	return c.at.Field(argsField).Given() && len(c.at.Pairs) == 1
}

func (c *writtenCheck) argIndex(name string) int {
	return slices.IndexFunc(c.args, func(arg writtenArg) bool { return arg.Name == name })
}

func (c *writtenCheck) setArgs(args []writtenArg) {
	for _, arg := range args {
		if i := c.argIndex(arg.Name); i >= 0 {
			c.args[i] = arg
		} else {
			arg.Value.Fail("is not an arg of this check; %s", c.adviseOnArg(arg.Name))
		}
	}
}

func (c *writtenCheck) adviseOnArg(unknown string) string {
	var names []string
	for _, arg := range c.args {
		names = append(names, arg.Name)
	}
	if match := form.Closest(unknown, names); match != "" {
		return "did you mean " + match + "?"
	} else if len(names) == 0 {
		return "it has none"
	}
	return "use " + form.Alternatives(names)
}

// limitAt returns a limit and where it is written, which for {{args.NAME}} is at that arg.
func (c *writtenCheck) limitAt(field string, written *limit) (*limit, form.Value) {
	at := c.at.Field(field)
	match := wholeArg.FindStringSubmatch(at.String())
	if match == nil {
		return written, at
	}
	i := c.argIndex(match[1])
	if i < 0 {
		c.failOnUndeclared(match[1])
		return nil, at
	}
	return bound.Read(c.args[i].Value), c.args[i].Value
}

func (c *writtenCheck) failOnUndeclared(name string) {
	c.at.Fail("uses {{args.%.64s}}, which is not under its args; add it there with a default", name)
}

// storeArgs keeps the args with the check, and makes sure that each can stand where it is used.
func (c *writtenCheck) storeArgs() {
	c.Args = nil
	for _, arg := range c.args {
		c.Args = append(c.Args, lang.Arg{Name: arg.Name, Value: arg.Value.String()})
	}
	slices.SortFunc(c.Args, func(a, b lang.Arg) int { return strings.Compare(a.Name, b.Name) })
	for _, name := range lang.ArgsIn(c.Templates()) {
		if c.argIndex(name) < 0 {
			c.failOnUndeclared(name)
		}
	}
	for i, arg := range c.Args {
		values := lang.Example
		values.Args = c.Args[i : i+1]
		for _, query := range []string{c.Query, c.BadQuery, c.RequestsQuery} {
			if query == "" || c.provider == nil || lang.Check(c.provider.Language, query) != nil {
				continue
			}
			if _, err := lang.Expand(c.provider.Language, query, values); err != nil {
				c.args[c.argIndex(arg.Name)].Value.Fail("%v", err)
			}
		}
	}
}

// guardArgs is for a check that has the cluster's Secret. A URL or a body may hold a
// query in a language that we do not know, which another layer must not be able to rewrite.
func (c *writtenCheck) guardArgs() {
	inOptions := lang.ArgsIn(string(c.Options))
	for _, arg := range c.args {
		unescaped := c.provider.Kind != providers.Metrics || slices.Contains(inOptions, arg.Name)
		if unescaped && !inCluster(arg.Value) && !lang.IsPlain(strings.TrimPrefix(arg.Value.String(), "/")) {
			arg.Value.Fail(`goes into a request that has the cluster's Secret, so it may have only letters, digits and _-.:/@, and no ".."`)
		}
	}
}
