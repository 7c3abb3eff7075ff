// Package ownership changes a user's object and leaves its fields with the tool that deploys it.
//
// The API server gives a field to whoever last changed it, and refuses a server-side apply, such as
// Helm 4's, that would change somebody else's. So a field that one tool applies is written by an apply
// under that tool's name. Any other is patched, and managedFields is put right in a second write.
package ownership

import (
	"cmp"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Manager is the field manager under which we write what is our own.
	Manager = "plimsoll"
	// recordAnnotation lists the owners that have yet to get their fields back, in the form of managedFields.
	recordAnnotation = "plimsoll.dev/owners"
)

// Stage is how far an object is from what its user wrote.
type Stage int

// The stages.
const (
	// Restored: it is as its user wrote it, and every owner gets its fields back.
	Restored Stage = iota
	// Resting: it stays changed between rollouts.
	Resting
	// Changing: a rollout will write it again soon.
	Changing
	// Exclusive: we own what we have changed, so that an apply of the user's values conflicts.
	Exclusive
)

// Terms says who should own the fields that a write changes.
type Terms struct {
	Stage Stage
	// Users, with Exclusive, is the object as its user wrote it. We also take what earlier writes changed under their name.
	Users client.Object
	// Deployment says that the object is one, and Paused that its pause is ours.
	Deployment, Paused bool
}

// Live is an option of Get that a client with a cache must pass on to the API server.
type Live struct{}

// ApplyToGet changes nothing, so that every client accepts the option.
func (Live) ApplyToGet(*client.GetOptions) {}

// IsOurs reports whether an entry of managedFields holds what we have written, a status aside.
func IsOurs(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == Manager && entry.Subresource == ""
}

// Holds reports whether we own a field of the user's in object. Only Terms.Paused matters.
func Holds(object client.Object, terms Terms) bool {
	var ours []metav1.ManagedFieldsEntry
	for _, entry := range object.GetManagedFields() {
		if IsOurs(entry) {
			ours = append(ours, entry)
		}
	}
	return !(&plan{Terms: terms}).held(parseOwners(ours)).Empty()
}

// Due reports whether [Write] would correct the owners of object even with an empty patch.
func Due(object client.Object, terms Terms) bool {
	marked := false
	for key := range object.GetAnnotations() {
		marked = marked || isMark(key)
	}
	if !marked && !Holds(object, terms) {
		return false
	}
	before, errBefore := asTree(object)
	users, errUsers := asTree(terms.Users)
	if cmp.Or(errBefore, errUsers) != nil {
		return false
	}
	p := newPlan(before, runtime.DeepCopyJSON(before), users, object.GetManagedFields(), terms)
	return len(p.current.others())+len(p.previous) > 0 && (!reflect.DeepEqual(p.before, p.after) || !p.wanted(p.current, "").equal(p.current))
}

// asTree returns a copy of the parts of object that we may change, or nil for nil.
//
// Its labels and annotations are never null, so that a patch removes them key by key.
// "annotations: null" would also wipe kubectl's last-applied annotation, which the cache hides.
func asTree(object client.Object) (tree, error) {
	if object == nil {
		return nil, nil
	}
	whole, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	return normalized(whole), nil
}

func normalized(object tree) tree {
	metadata, _ := object["metadata"].(tree)
	if metadata == nil {
		metadata = tree{}
	}
	for _, name := range []string{"labels", "annotations"} {
		if _, isMap := metadata[name].(tree); !isMap {
			metadata[name] = tree{}
		}
	}
	delete(metadata, "managedFields")
	delete(metadata, "resourceVersion")
	delete(object, "status")
	object["metadata"] = metadata
	return object
}
