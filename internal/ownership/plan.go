package ownership

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

var (
	pausedPath = pathTo("spec", "paused")
	recordPath = pathTo("metadata", "annotations", recordAnnotation)
)

// plan is who should own what after one change. Making it needs no API server.
type plan struct {
	Terms
	before, after tree
	current       owners
	// whole holds the owned fields that are one value to the API server, such as a route's rules.
	whole fields
	// previous are the owners of the user's fields that this change or an earlier one has touched.
	previous owners
	// keep says that we own those fields for now, and taken which of them we must own even if they stay as they are.
	keep  bool
	taken fields
	// wasRecorded says that before has the recordAnnotation.
	wasRecorded bool
}

// newPlan sets or removes the recordAnnotation of after. users is Terms.Users as JSON, or nil.
func newPlan(before, after, users tree, entries []metav1.ManagedFieldsEntry, terms Terms) *plan {
	p := &plan{Terms: terms, before: before, after: after, current: parseOwners(entries), taken: fieldpath.NewSet()}
	p.whole = p.current.union().Leaves().Difference(fieldpath.NewSet(pathTo("metadata", "annotations"), pathTo("metadata", "labels")))
	others := p.current.others()
	if users != nil {
		// The cache hides the last-applied annotation's text, so it may differ without our having changed it.
		compared := p.current.union().Difference(fieldpath.NewSet(lastAppliedPath))
		p.taken = p.usersOnly(changed(compared, p.whole, users, after).Union(changedLists(users, after)))
	}
	losing := others.narrow(func(o owner) fields {
		return p.usersOnly(changed(o.fields, p.whole, before, after)).Union(o.fields.Intersection(p.taken))
	})

	annotations := (&unstructured.Unstructured{Object: before}).GetAnnotations()
	if p.previous, p.wasRecorded = readRecord(annotations); !p.wasRecorded {
		// Earlier versions kept what they wrote, and no note of whose it had been.
		p.previous = p.current.deployer(where(p.held(p.current), func(field path) bool { return !p.Deployment || inTemplate(field) }))
	}
	// Whoever has written a field since we took it is its owner now. One that was shared stays so.
	p.previous = p.previous.without(others.union().Difference(p.previous.shared())).plus(losing...)

	applied := slices.ContainsFunc(others.plus(p.previous...), func(o owner) bool { return o.applies() && o.specFields() > 0 })
	// Only a server-side apply can conflict, so other owners wait for the end of the rollout, which saves a write each time.
	p.keep = p.Stage == Exclusive || p.Stage == Changing && !applied

	unstructured.RemoveNestedField(after, "metadata", "annotations", recordAnnotation)
	if !p.Deployment && (p.keep && (p.wasRecorded || p.changesUsersFields() || len(losing) > 0 || !p.taken.Difference(p.held(p.current)).Empty()) || !p.unowned().Empty()) {
		_ = unstructured.SetNestedField(after, p.previous.record(), "metadata", "annotations", recordAnnotation) // asTree made the maps.
	}
	return p
}

func inTemplate(p path) bool { return under(p, "spec", "template") }

// changedLists returns the lists of the spec that differ. They may have no owner.
func changedLists(a, b tree) fields {
	set := fieldpath.NewSet()
	spec, _ := b["spec"].(tree)
	for name, content := range spec {
		if _, isList := content.([]any); isList {
			set.Insert(pathTo("spec", name))
		}
	}
	return changed(set, set, a, b)
}

// isOwn reports whether a field is ours and never the user's.
func (p *plan) isOwn(field path) bool {
	if key := keyAt(field); key != "" {
		return isOwnKey(key)
	}
	return under(field, "metadata") || p.Paused && field.Equals(pausedPath)
}

func (p *plan) usersOnly(set fields) fields {
	return where(set, func(field path) bool { return !p.isOwn(field) })
}

// held returns the user's fields that we own.
func (p *plan) held(all owners) fields { return p.usersOnly(all.where(owner.isUs).union()) }

// ownChanges returns the fields of our own that the change adds, alters or removes.
func (p *plan) ownChanges() fields {
	set := fieldpath.NewSet(pausedPath)
	for _, object := range []tree{p.before, p.after} {
		for _, kind := range []string{"labels", "annotations"} {
			for key := range object["metadata"].(tree)[kind].(tree) {
				set.Insert(pathTo("metadata", kind, key))
			}
		}
	}
	return changed(where(set, p.isOwn), set, p.before, p.after)
}

// partly returns the object with only the fields of set changed.
func (p *plan) partly(set fields) tree {
	object := runtime.DeepCopyJSON(p.before)
	set.Iterate(func(field path) { copyField(object, p.after, field) })
	return object
}

func (p *plan) changesUsersFields() bool {
	return !reflect.DeepEqual(p.partly(p.ownChanges()), p.after)
}

func (p *plan) removed(field path) bool { return !has(p.after, field) }

// unowned returns the shared fields that cannot go back to all of their owners yet.
// While such a field has a value of ours, each owner's apply would conflict with the others.
func (p *plan) unowned() fields {
	if p.keep || p.Stage == Restored {
		return fieldpath.NewSet()
	}
	return p.previous.shared()
}

// applier returns the owner whose server-side apply can make the whole change, if there is one.
func (p *plan) applier() (applier owner, found bool) {
	if p.keep {
		return owner{}, false
	}
	for _, o := range p.current.others().plus(p.previous...) {
		changes := p.usersOnly(changed(o.fields, p.whole.Union(p.previous.union().Leaves()), p.before, p.after))
		// An apply removes nothing that has another owner.
		if o.applies() && o.Subresource == "" && where(changes, p.removed).Empty() && reflect.DeepEqual(p.partly(changes.Union(p.ownChanges())), p.after) {
			return o, true
		}
	}
	return owner{}, false
}

// wanted returns the owners that the object should have, given those that it has.
func (p *plan) wanted(all owners, apiVersion string) owners {
	us := func(set fields) owner {
		return owner{metav1.ManagedFieldsEntry{Manager: Manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: apiVersion}, set}
	}
	// An apply that owned a mark would remove it.
	own := where(all.others().where(owner.applies).union(), func(field path) bool { return isMark(keyAt(field)) && !p.removed(field) })
	all = all.without(own).plus(us(own))
	if p.Paused {
		// No apply removes a field that somebody else owns too.
		all = all.plus(us(fieldpath.NewSet(pausedPath)))
	}
	if p.keep {
		taken := where(p.taken, func(field path) bool { return !p.removed(field) })
		return all.narrow(func(o owner) fields {
			if o.isUs() {
				return o.fields
			}
			return o.fields.Difference(taken)
		}).plus(us(taken.Difference(p.held(all))))
	}
	held, back := p.held(all), p.previous
	if p.Deployment {
		// The next apply must be able to remove what an older template has brought back.
		back = back.plus(all.plus(back...).deployer(where(held.Difference(back.union()), inTemplate))...)
	}
	back = back.narrow(func(o owner) fields { return where(o.fields, func(field path) bool { return !p.removed(field) }) })
	unowned := p.unowned()
	appliers := back.where(owner.applies)
	soleApplier := appliers.without(appliers.shared())
	all = all.minus(all.where(owner.isUs).narrow(func(owner) fields { return held }))
	return all.without(unowned).plus(back.without(unowned)...).plus(soleApplier...)
}
