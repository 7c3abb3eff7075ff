package policy

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/form"
)

// The fields that say how layers combine.
const (
	useField      = "use"
	profilesField = "profiles"
	requiredField = "required"
)

// ProfileShape describes a profile, which has the fields of a policy.
var ProfileShape = &form.Shape{Label: "[policy](#policy)", Types: []string{"object"}}

func layerFields() form.Table[draft] {
	// What a profile says is read later, and only if it is picked.
	profile := form.Form[struct{}]{Shape: ProfileShape, Read: func(form.Value) struct{} { return struct{}{} }}
	profiles := form.Dictionary(form.Label, profile, MaxProfiles)
	return form.Table[draft]{
		form.Define(useField, form.Label, func(d *draft) *string { return &d.use },
			"The [profile](#profiles) to lay over the defaults.").Unset("none"),
		{FieldShape: form.FieldShape{Name: profilesField, Default: "none", Shape: profiles.Shape,
			Doc: "Named sets of fields for `use` to pick from. Only in the cluster's or the namespace's `defaults`."},
			Read: func(_ *draft, v form.Value) { profiles.Read(v) }},
		form.Define(requiredField, requirementsForm, func(d *draft) *requirements { return &d.required },
			"What [no other layer can drop or redefine](#required-checks-and-notifications). Only in the cluster's `defaults`.").Unset("none"),
	}
}

// checkLayerFields refuses those fields where they have no place, and checks each profile by itself.
func (r *report) checkLayerFields(root form.Value) {
	inProfile, key := root.At.Path != "", root.At.Key
	if v := root.Field(requiredField); v.Given() && (inProfile || key != ClusterKey) {
		v.Fail("is only for the cluster's defaults, and no other layer can change it; remove it")
	}
	if v := root.Field(useField); v.Given() && inProfile {
		v.Fail("cannot stand in a profile; write the other profile's fields out, or move what they share to the defaults")
	}
	switch v := root.Field(profilesField); {
	case !v.Given():
	case inProfile || key != ClusterKey && key != DefaultsKey:
		v.Fail("is only for the namespace's or the cluster's defaults; move it there, and pick one with use")
	case v.IsReset():
		v.Fail("cannot be null; to do without a profile, write use: null")
	case len(v.Pairs) <= MaxProfiles:
		for _, pair := range v.Pairs {
			r.checkAlone(v.Child(pair))
		}
	}
}

// stack is the layers of one policy. A later one wins.
type stack []form.Value

// field returns the value that wins, which may be a reset.
func (s stack) field(name string) (v form.Value) {
	for _, layer := range s {
		v = layer.Field(name).Or(v)
	}
	return v
}

// sets reports whether the field has a value.
func (s stack) sets(name string) bool {
	v := s.field(name)
	return v.Given() && !v.IsReset()
}

// withProfile puts the profile that use picks between the defaults and the entry. Both defaults may have a part of it.
func withProfile(defaults stack, entry form.Value) stack {
	all := append(slices.Clone(defaults), entry)
	if !all.sets(useField) {
		return all
	}
	use := all.field(useField)
	name := form.Label.Read(use)
	var parts stack
	var defined []string
	for _, layer := range defaults {
		profiles := layer.Field(profilesField)
		if part := profiles.Field(name); part.Given() {
			parts = append(parts, part)
		}
		for _, pair := range profiles.Fields() {
			defined = append(defined, pair.Key)
		}
	}
	slices.Sort(defined)
	switch defined = slices.Compact(defined); {
	case len(parts) > 0:
	case len(defined) == 0:
		use.Fail("there is no profile %s; add it under profiles, in the namespace's or the cluster's defaults", name)
	case form.Closest(name, defined) != "":
		use.Fail("there is no profile %s; did you mean %s?", name, form.Closest(name, defined))
	default:
		use.Fail("there is no profile %s; use %s", name, form.Alternatives(defined))
	}
	return slices.Concat(defaults, parts, stack{entry})
}

// mergeChecks joins the layers' checks by name. One that has only args sets those of the check beneath it.
func (d *draft) mergeChecks() {
	d.checks = nil
	for _, layer := range d.layers {
		switch written := layer.Field("checks"); {
		case !written.Given():
		case written.IsReset():
			d.checks = nil
		default:
			d.layChecks(d.report.parser.checks.Read(written))
		}
	}
	d.completeChecks()
}

func (d *draft) layChecks(checks []form.Named[writtenCheck]) {
	var added []form.Named[writtenCheck]
	for _, c := range checks {
		i := slices.IndexFunc(d.checks, func(below form.Named[writtenCheck]) bool { return below.Name == c.Name })
		switch {
		case d.cluster.redefinedBy(c):
			c.Value.at.Fail("is required by the cluster, so no other layer can change it; remove it, or give your own check another name")
		case c.Value.setsOnlyArgs() && i < 0:
			c.Value.at.Fail("has only args, but inherits no check of this name; correct the name, or say what it measures")
		case c.Value.setsOnlyArgs():
			d.checks[i].Value.setArgs(c.Value.args)
		case i >= 0:
			d.checks = slices.Delete(d.checks, i, i+1)
			fallthrough
		default:
			added = append(added, c)
		}
	}
	d.checks = append(added, d.checks...)
}
