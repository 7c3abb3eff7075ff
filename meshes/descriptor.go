package meshes

import (
	"context"
	"encoding/json"

	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// Descriptor is all that Plimsoll knows of a mesh. The policy's parser, schema and
// reference, the flags, doctor, the chart and the GitOps rules are derived from it.
// Only Name and New are required.
type Descriptor struct {
	// Name is the word after `mesh:`, a DNS label of at most 20 characters.
	// It goes into names and marks, so it must never change.
	Name string
	// Doc is a sentence for the reference, if Name does not say enough.
	Doc string
	// New is called once, after the flags have been read.
	New func() Adapter
	// Flags adds flags to the commands that drive routes. Each starts with Name and a hyphen.
	Flags func(*pflag.FlagSet)

	// Capabilities are the adapter's. Policies are checked against them.
	Capabilities route.Capabilities
	// Options is the mesh's own field in a policy.
	Options *OptionsField
	Steps   StepLimits
	// Subsets reports whether, with these options, the mesh reaches every revision through the user's Service.
	Subsets func(route.Options) bool
	// NeedsRoute means that the adapter has a Problem until a user's route leads
	// to the Service. `plimsoll init` takes such a route as a sign that the mesh is in use.
	NeedsRoute bool

	// Rules are what the controller needs in each managed namespace. After a
	// restart it looks for the adapter's marks on the resources that they may patch.
	Rules []rbacv1.PolicyRule
	// StepRules are what header and mirror steps need across the cluster.
	StepRules []rbacv1.PolicyRule
	// Writes lists the fields of users' objects that the adapter changes, for the GitOps rules.
	Writes []Written

	// Doctor returns warnings for `plimsoll doctor`, each with its fix. It writes nothing.
	Doctor func(context.Context, Target) ([]string, error)
	// IndexKeys returns more keys under which a List with kit.Concerning finds an object of any kind.
	IndexKeys func(client.Object) []string
}

// FoundFromService is the usual default of an option that names a route.
const FoundFromService = "found from the Service"

// OptionsField is the field of a policy that holds a mesh's options. It has the mesh's name.
type OptionsField struct {
	// Doc says what the options are for, and Default what holds without them.
	Doc, Default string
	Form         form.Form[json.RawMessage]
}

// DefineOptions makes the field from the form of a T. Shifts store that T as
// JSON, so give its fields tags with omitempty, and never change one.
func DefineOptions[T any](options form.Form[T], doc, unset string) *OptionsField {
	return &OptionsField{Doc: doc, Default: unset, Form: form.JSON(options)}
}

// StepLimits is what a mesh accepts of header and mirror steps, whatever the user's own
// routes are. Those may leave less room, which only the adapter can see.
type StepLimits struct {
	// Doc is the mesh's row in the reference's table of limits.
	Doc string
	// CheckMatch, unless nil, refuses a match. Its error follows "mesh NAME", and gives the fix.
	CheckMatch func(v1alpha1.RequestMatch) error
	// MaxOpen is how many header routes and mirrors there may be at once. 0 is no limit.
	MaxOpen int
}

// Written is the fields that an adapter changes in one kind of object.
type Written struct {
	Group, Kind string
	// Pointers are JSON pointers, for a Service named web.
	Pointers []string
	// AtRest means that they stay changed between rollouts.
	AtRest bool
	// DeletesBackends means that putting the fields back in mid-rollout deletes
	// backends that are in use. Only such fields get an ignore rule for Flux.
	DeletesBackends bool
	// Ours are jq paths for Argo CD, which deletes them in order from the object and from what Git
	// has. The two must then be equal, with as much as possible left. With none, it ignores Pointers.
	Ours []string
	// SharedWeights is one more path, for users whose rule divides its traffic between web and something else.
	SharedWeights string
}

// MayRead returns the rule for a resource that an adapter only reads.
func MayRead(group, resource string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: []string{"get", "list", "watch"}}
}

// MayEdit returns the rule for a resource that an adapter reads and patches.
func MayEdit(group, resource string) rbacv1.PolicyRule {
	rule := MayRead(group, resource)
	rule.Verbs = append(rule.Verbs, "patch")
	return rule
}

// MayOwn returns the rule for a resource that an adapter also creates and deletes.
func MayOwn(group, resource string) rbacv1.PolicyRule {
	rule := MayEdit(group, resource)
	rule.Verbs = append(rule.Verbs, "create", "delete")
	return rule
}
