package reference

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

//go:embed policy.md.tmpl
var pageTemplate string

// Page returns docs/policy.md.
func Page(parser *policy.Parser) ([]byte, error) {
	page, err := template.New("policy.md").Delims("<<", ">>").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var tables sections
	tables.add(parser.Reference())
	var out bytes.Buffer
	err = page.Execute(&out, struct {
		Fields                                        string
		Meshes                                        []meshes.Descriptor
		KiB, AliasKiB, TextKiB, ConditionKiB, FileMiB int
		Depth, FileDepth, Steps, Checks, List, Days   int
		Profiles, ArgBytes                            int
		Marks, FileMarks, FileCostMiB                 int
	}{
		strings.Join(tables.texts, "\n"), parser.Meshes(),
		policy.MaxBytes >> 10, yamltree.MaxAliasBytes >> 10, lang.MaxTemplateBytes >> 10, lang.MaxConditionBytes >> 10, yamltree.MaxFileBytes >> 20,
		policy.MaxDepth, yamltree.MaxFileDepth, policy.MaxSteps, policy.MaxChecks, form.MaxListed, form.MaxDays,
		policy.MaxProfiles, policy.MaxArgBytes,
		yamltree.MaxMarks, yamltree.MaxFileMarks, policy.MaxFileCost >> 20,
	})
	return out.Bytes(), err
}

// sections holds a table for each object, in the order in which they are first met.
type sections struct{ titles, texts []string }

func (s *sections) add(shape *form.Shape) {
	if shape == nil {
		return
	}
	if shape.Fields != nil && !slices.Contains(s.titles, shape.Title) {
		s.titles, s.texts = append(s.titles, shape.Title), append(s.texts, section(shape))
		for _, field := range shape.Fields {
			s.add(field.Shape)
		}
	}
	for _, inner := range append([]*form.Shape{shape.Items, shape.Values}, shape.AnyOf...) {
		s.add(inner)
	}
}

func section(shape *form.Shape) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### %s%s\n\n", strings.ToUpper(shape.Title[:1]), shape.Title[1:])
	if shape.Doc != "" {
		out.WriteString(shape.Doc + "\n\n")
	}
	out.WriteString("| Field | Value | Default | Meaning |\n|---|---|---|---|\n")
	for _, field := range shape.Fields {
		unset := field.Default
		if field.Required {
			unset = "required"
		} else if field.Choice {
			unset = "give one"
		}
		fmt.Fprintf(&out, "| `%s` | %s | %s | %s |\n", field.Name, describe(field.Shape), unset, meaning(field))
	}
	return out.String()
}

func describe(shape *form.Shape) string {
	switch {
	case shape.Fields != nil:
		return fmt.Sprintf("[%s](#%s)", shape.Title, anchor(shape.Title))
	case shape.Items != nil:
		return "list of " + describe(shape.Items)
	case shape.Values != nil:
		return "map of " + describe(shape.Values)
	case shape.Label != "":
		return shape.Label
	case shape.AnyOf[0].Items == shape.AnyOf[1]:
		// That one item needs no brackets is said once, for all lists.
		return describe(shape.AnyOf[0])
	}
	return describe(shape.AnyOf[0]) + ", or " + describe(shape.AnyOf[1])
}
