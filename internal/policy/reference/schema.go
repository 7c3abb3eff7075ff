// Package reference writes the JSON Schema and the manual page of a policy
// from the table that the parser reads with.
package reference

import (
	"encoding/json"
	"strings"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// schema is the part of JSON Schema draft 7, which editors support best, that shapes need.
type schema struct {
	Dialect              string             `json:"$schema,omitempty"`
	Title                string             `json:"title,omitempty"`
	Description          string             `json:"description,omitempty"`
	Ref                  string             `json:"$ref,omitempty"`
	Type                 []string           `json:"type,omitempty"`
	Enum                 []string           `json:"enum,omitempty"`
	Pattern              string             `json:"pattern,omitempty"`
	Minimum              *float64           `json:"minimum,omitempty"`
	Maximum              *float64           `json:"maximum,omitempty"`
	Items                *schema            `json:"items,omitempty"`
	MaxItems             int                `json:"maxItems,omitempty"`
	Properties           map[string]*schema `json:"properties,omitempty"`
	AdditionalProperties json.RawMessage    `json:"additionalProperties,omitempty"`
	MaxProperties        int                `json:"maxProperties,omitempty"`
	Required             []string           `json:"required,omitempty"`
	AnyOf                []*schema          `json:"anyOf,omitempty"`
	OneOf                []*schema          `json:"oneOf,omitempty"`
	Definitions          definitions        `json:"definitions,omitempty"`
}

type definitions map[string]*schema

// Schema returns the JSON Schema of one entry.
func Schema(parser *policy.Parser) ([]byte, error) {
	defs := definitions{}
	root := defs.object(parser.Reference())
	root.Dialect, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", "Plimsoll policy", defs
	root.Type = append(root.Type, "null")
	for _, property := range root.Properties {
		// null undoes what the defaults say.
		value := *property
		value.Description = ""
		*property = schema{Description: property.Description, AnyOf: []*schema{&value, {Type: []string{"null"}}}}
	}
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

func anchor(title string) string { return strings.ToLower(strings.ReplaceAll(title, " ", "-")) }

func (defs definitions) of(shape *form.Shape) *schema {
	if shape == policy.ProfileShape {
		return &schema{Ref: "#"}
	}
	if shape.Fields != nil {
		defs[anchor(shape.Title)] = defs.object(shape)
		return &schema{Ref: "#/definitions/" + anchor(shape.Title)}
	}
	s := &schema{Type: shape.Types, Enum: shape.Enum, Pattern: shape.Pattern, Minimum: shape.Minimum, Maximum: shape.Maximum}
	if shape.Items != nil {
		s.Items, s.MaxItems = defs.of(shape.Items), shape.MaxItems
	}
	if shape.Values != nil {
		s.AdditionalProperties, _ = json.Marshal(defs.of(shape.Values)) // A schema always marshals.
		s.MaxProperties = shape.MaxItems
	}
	for _, alternative := range shape.AnyOf {
		s.AnyOf = append(s.AnyOf, defs.of(alternative))
	}
	return s
}

func (defs definitions) object(shape *form.Shape) *schema {
	s := &schema{Description: shape.Doc, Type: []string{"object"}, Properties: map[string]*schema{}, AdditionalProperties: json.RawMessage("false")}
	for _, field := range shape.Fields {
		property := defs.of(field.Shape)
		if property.Ref != "" {
			// Draft 7 ignores whatever stands beside a $ref.
			property = &schema{AnyOf: []*schema{property}}
		}
		property.Description = meaning(field)
		if field.Default != "" {
			property.Description += " Default: " + field.Default + "."
		}
		s.Properties[field.Name] = property
		if field.Required {
			s.Required = append(s.Required, field.Name)
		}
		if field.Choice {
			s.OneOf = append(s.OneOf, &schema{Required: []string{field.Name}})
		}
	}
	return s
}

func meaning(field form.FieldShape) string {
	if field.Scope == "" {
		return field.Doc
	}
	return field.Doc + " Only for " + field.Scope + "."
}
