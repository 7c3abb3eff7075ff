package ownership

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// owner is one entry of managedFields, with its fields read.
type owner struct {
	metav1.ManagedFieldsEntry
	fields fields
}

// owners is a value: its methods return changed copies.
type owners []owner

func parseOwners(entries []metav1.ManagedFieldsEntry) (all owners) {
	for _, entry := range entries {
		set := fieldpath.NewSet()
		if entry.FieldsV1 != nil && set.FromJSON(entry.FieldsV1.GetRawReader()) == nil {
			all = append(all, owner{entry, set})
		}
	}
	return all
}

func (all owners) entries() []metav1.ManagedFieldsEntry {
	entries := []metav1.ManagedFieldsEntry{}
	for _, o := range all {
		text, _ := o.fields.ToJSON() // It was read from JSON.
		o.FieldsType, o.FieldsV1 = "FieldsV1", metav1.NewFieldsV1(string(bytes.TrimSpace(text)))
		entries = append(entries, o.ManagedFieldsEntry)
	}
	return entries
}

// readRecord returns the owners in an object's recordAnnotation. A damaged one names nobody.
func readRecord(annotations map[string]string) (recorded owners, found bool) {
	var entries []metav1.ManagedFieldsEntry
	text, found := annotations[recordAnnotation]
	if json.Unmarshal([]byte(text), &entries) != nil {
		return nil, found
	}
	return parseOwners(entries).where(func(o owner) bool {
		return o.APIVersion != "" && (o.applies() || o.Operation == metav1.ManagedFieldsOperationUpdate) && !o.isUs()
	}), found
}

func (all owners) record() string {
	entries := all.entries()
	for i := range entries {
		entries[i].Time = nil
	}
	text, _ := json.Marshal(entries) // They were read from JSON.
	return string(text)
}

func (o owner) applies() bool { return o.Operation == metav1.ManagedFieldsOperationApply }

func (o owner) isUs() bool { return IsOurs(o.ManagedFieldsEntry) }

// is tells entries apart as the API server does.
func (o owner) is(other owner) bool {
	return o.Manager == other.Manager && o.Operation == other.Operation && o.Subresource == other.Subresource && (o.applies() || o.APIVersion == other.APIVersion)
}

func (o owner) specFields() int {
	return where(o.fields, func(p path) bool { return len(p) > 1 && under(p, "spec") }).Size()
}

func (all owners) where(keep func(owner) bool) owners {
	return slices.DeleteFunc(slices.Clone(all), func(o owner) bool { return !keep(o) })
}

func (all owners) others() owners { return all.where(func(o owner) bool { return !o.isUs() }) }

func (all owners) union() fields {
	set := fieldpath.NewSet()
	for _, o := range all {
		set = set.Union(o.fields)
	}
	return set
}

func (all owners) of(wanted owner) fields { return all.where(wanted.is).union() }

// narrow leaves each owner a part of its fields, and drops those that have none left.
func (all owners) narrow(part func(owner) fields) (left owners) {
	for _, o := range all {
		if o.fields = part(o); !o.fields.Empty() {
			left = append(left, o)
		}
	}
	return left
}

func (all owners) plus(more ...owner) owners {
	all = slices.Clone(all)
	for _, o := range more {
		if i := slices.IndexFunc(all, o.is); i >= 0 {
			all[i].fields = all[i].fields.Union(o.fields)
		} else if !o.fields.Empty() {
			all = append(all, o)
		}
	}
	return all
}

func (all owners) minus(less owners) owners {
	return all.narrow(func(o owner) fields { return o.fields.Difference(less.of(o)) })
}

func (all owners) without(set fields) owners {
	return all.narrow(func(o owner) fields { return o.fields.Difference(set) })
}

func (all owners) equal(other owners) bool {
	return len(all.minus(other))+len(other.minus(all)) == 0
}

// shared returns the fields that have several owners.
func (all owners) shared() fields {
	set := fieldpath.NewSet()
	for i, o := range all {
		set = set.Union(o.fields.Intersection(all[:i].union()))
	}
	return set
}

// deployer returns, with the fields of set, the one owner that has more of the spec than any other. In a tie there is none.
func (all owners) deployer(set fields) owners {
	candidates := all.where(func(o owner) bool { return !o.isUs() && o.Subresource == "" })
	slices.SortFunc(candidates, func(a, b owner) int { return b.specFields() - a.specFields() })
	if len(candidates) == 0 || len(candidates) > 1 && candidates[0].specFields() == candidates[1].specFields() {
		return nil
	}
	return candidates[:1].narrow(func(owner) fields { return set })
}

// keyAt returns the key of the label or annotation at p, or "".
func keyAt(p path) string {
	if len(p) == 3 && p[2].FieldName != nil && (under(p, "metadata", "annotations") || under(p, "metadata", "labels")) {
		return *p[2].FieldName
	}
	return ""
}

// isOwnKey reports whether we made a label or an annotation up. The last form is for a key under another program's prefix.
func isOwnKey(key string) bool {
	return strings.HasPrefix(key, "plimsoll.dev/") || isMark(key) || strings.Contains(key, "-plimsoll-")
}

// isMark reports whether no user would write such a key.
func isMark(key string) bool {
	return key == recordAnnotation || strings.Contains(key, ".plimsoll.dev/")
}
