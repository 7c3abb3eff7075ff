package policy

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// providerList is the providers of one build.
type providerList []providers.Descriptor

// fieldsOf returns the fields that the providers of some kinds add to a check.
func (l providerList) fieldsOf(kinds ...providers.Kind) (fields form.Table[writtenCheck]) {
	for _, provider := range l {
		if !slices.Contains(kinds, provider.Kind) {
			continue
		}
		for _, own := range provider.Fields {
			field := form.Field[writtenCheck]{
				FieldShape: form.FieldShape{Name: own.Name, Doc: own.Doc, Shape: own.Form.Shape},
				Read:       func(c *writtenCheck, v form.Value) { c.provider, c.Options = &provider, own.Form.Read(v) },
			}
			if l.isImplied(&provider) {
				field.Default = "the policy's"
			}
			fields = append(fields, field)
		}
	}
	return fields
}

// sourceNames lists the fields of which a check has one.
func (l providerList) sourceNames() []string {
	return namesOf(slices.Concat(queryFields, l.fieldsOf(providers.Call, providers.Task)))
}

// forQueries returns the provider of a query that names none, or nil.
func (l providerList) forQueries() *providers.Descriptor {
	return l.first(func(p providers.Descriptor) bool { return p.Kind == providers.Metrics })
}

func (l providerList) first(matches func(providers.Descriptor) bool) *providers.Descriptor {
	if i := slices.IndexFunc(l, matches); i >= 0 {
		return &l[i]
	}
	return nil
}

// isImplied reports whether a check can use a provider without naming it.
func (l providerList) isImplied(p *providers.Descriptor) bool {
	return p.Kind == providers.Metrics && (len(p.Flavors) > 0 || p.Name == l.forQueries().Name)
}

// flavors lists each flavor that passes keep, once.
func (l providerList) flavors(keep func(providers.Flavor) bool) (names []string) {
	for _, provider := range l {
		for _, flavor := range provider.Flavors {
			if keep(flavor) && !slices.Contains(names, flavor.Name) {
				names = append(names, flavor.Name)
			}
		}
	}
	return names
}

// flavorOf returns the meshes' default flavor, or "" if they have none or several. The first provider
// that has any decides: with mesh: [alb, istio], Istio's metrics see the requests from inside the cluster too.
func (l providerList) flavorOf(meshes []Mesh) string {
	for i := range l {
		switch found := l[i : i+1].flavors(func(f providers.Flavor) bool { return slices.Contains(meshes, Mesh(f.Mesh)) }); {
		case len(found) == 1:
			return found[0]
		case len(found) > 1:
			return ""
		}
	}
	return ""
}

func anyFlavor(providers.Flavor) bool { return true }

func (l providerList) flavorForm() form.Form[string] { return form.OneOf(l.flavors(anyFlavor)...) }

// server is a provider's options for the checks that have none, and where they are written.
type server struct {
	provider string
	options  json.RawMessage
	at       form.Value
}

// policyFields returns the top-level fields from which checks take their defaults.
func (l providerList) policyFields() (fields form.Table[draft]) {
	var byMesh []string
	for _, provider := range l {
		if !l.isImplied(&provider) {
			continue
		}
		for _, own := range provider.Fields {
			fields = append(fields, form.Field[draft]{
				FieldShape: form.FieldShape{Name: own.Name, Doc: "The server for checks that name none of their own.", Default: "the controller's default", Shape: own.Form.Shape},
				Read: func(d *draft, v form.Value) {
					d.servers = append(d.servers, server{provider.Name, own.Form.Read(v), v})
				},
			})
		}
		for _, flavor := range provider.Flavors {
			if flavor.Mesh != "" {
				byMesh = append(byMesh, fmt.Sprintf("`%s` for `%s`", flavor.Name, flavor.Mesh))
			}
		}
	}
	return append(fields, form.Define("flavor", l.flavorForm(), func(d *draft) *string { return &d.flavor },
		"Whose request metrics the built-in checks read.").Unset(strings.Join(byMesh, ", ")))
}

func namesOf(fields form.Table[writtenCheck]) (names []string) {
	for _, field := range fields {
		names = append(names, field.Name)
	}
	return names
}
