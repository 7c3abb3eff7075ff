package ownership

import (
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// This file reads an object by the paths of its managedFields. It needs no schema, so it serves any CRD.

type (
	path   = fieldpath.Path
	fields = *fieldpath.Set
	// tree is an object, or a part of one, as JSON.
	tree = map[string]any
)

func pathTo(names ...string) (p path) {
	for _, name := range names {
		p = append(p, fieldpath.PathElement{FieldName: &name})
	}
	return p
}

// under reports whether p starts with names.
func under(p path, names ...string) bool {
	return len(p) >= len(names) && p[:len(names)].Equals(pathTo(names...))
}

func where(set fields, keep func(path) bool) fields {
	kept := fieldpath.NewSet()
	set.Iterate(func(p path) {
		if keep(p) {
			kept.Insert(p.Copy())
		}
	})
	return kept
}

// selects reports whether step names an item of a list.
func selects(step fieldpath.PathElement, item any) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	node, isMap := item.(tree)
	return step.Key != nil && isMap && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(node[key.Name]))
	})
}

func lookUp(node any, p path) (found any, exists bool) {
	for _, step := range p {
		if step.FieldName != nil {
			parent, _ := node.(tree)
			if node, exists = parent[*step.FieldName]; !exists {
				return nil, false
			}
			continue
		}
		items, _ := node.([]any)
		i := slices.IndexFunc(items, func(item any) bool { return selects(step, item) })
		if i < 0 {
			return nil, false
		}
		node = items[i]
	}
	return node, true
}

func has(object tree, p path) bool {
	_, exists := lookUp(object, p)
	return exists
}

// copyField gives to the field that from has, or lacks. It does nothing where to lacks the field's parent.
func copyField(to, from tree, p path) {
	found, _ := lookUp(to, p[:len(p)-1])
	parent, isMap := found.(tree)
	name := p[len(p)-1].FieldName
	if !isMap || name == nil {
		return
	}
	if content, exists := lookUp(from, p); exists {
		parent[*name] = content
	} else {
		delete(parent, *name)
	}
}

// changed returns the fields of set that differ between two objects. whole holds the fields that are one value to the API server.
func changed(set, whole fields, a, b tree) fields {
	return where(set, func(p path) bool {
		x, inA := lookUp(a, p)
		y, inB := lookUp(b, p)
		return inA != inB || whole.Has(p) && !reflect.DeepEqual(x, y)
	})
}

// extract returns what the owner of some fields would apply to leave node as it is.
// all holds every manager's fields, which tell an owned value from an owned map that others have filled.
func extract(node any, owned, all fields) any {
	if owned.Empty() && all.Empty() {
		return node
	}
	steps := slices.Concat(slices.Collect(owned.Members.All()), slices.Collect(owned.Children.All()))
	part := func(child any, step fieldpath.PathElement) any {
		return extract(child, owned.WithPrefix(step), all.WithPrefix(step))
	}
	switch node := node.(type) {
	case tree:
		kept := tree{}
		for _, step := range steps {
			if child, exists := lookUp(node, path{step}); exists {
				kept[*step.FieldName] = part(child, step)
			}
		}
		return kept
	case []any:
		kept := []any{}
		for _, item := range node {
			i := slices.IndexFunc(steps, func(step fieldpath.PathElement) bool { return selects(step, item) })
			if i < 0 {
				continue
			}
			step := steps[i]
			extracted := part(item, step)
			// Whoever applied the whole item owns the keys that they gave. The others, such as a port's protocol, are defaults.
			if applied := owned.Members.Has(step) && !owned.WithPrefix(step).Empty(); step.Key != nil && !applied {
				for _, key := range *step.Key {
					extracted.(tree)[key.Name] = key.Value.Unstructured()
				}
			}
			kept = append(kept, extracted)
		}
		return kept
	}
	return node
}
