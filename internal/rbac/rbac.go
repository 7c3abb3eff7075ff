// Package rbac lists what the controller must be allowed to do. The chart's
// roles are generated from it, and doctor checks a cluster against it.
package rbac

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/plugins"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes"
)

// Feature names a set of rules. Each mesh is one, under its own name.
type Feature string

// The features that belong to no plugin.
const (
	Core    Feature = "core"
	Secrets Feature = "secrets"
	// LabelledPolicies is broad because RBAC cannot select by label.
	LabelledPolicies Feature = "labelledPolicies"
	ClusterFreezes   Feature = "clusterFreezes"
)

const stepsSuffix = "Steps"

// StepsOf returns the feature that a mesh's header and mirror steps need.
func StepsOf(mesh policy.Mesh) Feature { return Feature(mesh + stepsSuffix) }

// ChecksOf returns the feature that a provider's checks need. The chart finds it by its suffix.
func ChecksOf(provider string) Feature { return Feature(provider + "Checks") }

// ClusterWide reports whether a Role cannot grant f.
func (f Feature) ClusterWide() bool {
	return f == ClusterFreezes || strings.HasSuffix(string(f), stepsSuffix)
}

// Rules returns each feature's rules, which apply in every managed namespace unless it is [Feature.ClusterWide].
func Rules(set plugins.Set) map[Feature][]rbacv1.PolicyRule {
	shifts := v1alpha1.GroupVersion.Group
	policyMap := meshes.MayRead("", "configmaps")
	policyMap.ResourceNames = []string{policy.ConfigMapName}

	rules := map[Feature][]rbacv1.PolicyRule{
		Core: {
			meshes.MayEdit("apps", "deployments"),
			allow("apps", "deployments/status", "patch"),
			// Some clusters ask this of whoever names a Deployment as an owner.
			allow("apps", "deployments/finalizers", "update"),
			meshes.MayOwn("apps", "replicasets"),
			meshes.MayOwn("", "services"),
			policyMap,
			// To tell whether the ConfigMaps that stable's pods need still exist. Only their metadata is fetched.
			allow("", "configmaps", "get"),
			// Pods are patched only for canaryMetadata and stableMetadata.
			allow("", "pods", "list", "watch", "patch"),
			allow("", "pods/eviction", "create"),
			allow("autoscaling", "horizontalpodautoscalers", "list", "watch"),
			// With neither patch nor update, the controller cannot change an order.
			allow(shifts, "shifts", "get", "list", "watch", "create", "delete"),
			allow(shifts, "shifts/status", "update"),
			allow(shifts, "attemptrecords", "list", "create", "delete"),
			allow(shifts, "freezes", "list", "watch"),
			// Leader election records its own events, in the core group.
			allow("", "events", "create", "patch"),
			allow("events.k8s.io", "events", "create", "patch"),
		},
		ClusterFreezes:   {allow(shifts, "clusterfreezes", "list", "watch")},
		Secrets:          {allow("", "secrets", "get")},
		LabelledPolicies: {meshes.MayRead("", "configmaps")},
	}
	for _, mesh := range set.Meshes {
		// Never nil, which the chart could not join to other rules.
		rules[Feature(mesh.Name)] = append([]rbacv1.PolicyRule{}, mesh.Rules...)
		if len(mesh.StepRules) > 0 {
			rules[StepsOf(policy.Mesh(mesh.Name))] = mesh.StepRules
		}
	}
	for _, provider := range set.Providers {
		if len(provider.Rules) > 0 {
			rules[ChecksOf(provider.Name)] = provider.Rules
		}
	}
	return rules
}

// Resources lists what a rule is about. A subresource follows its resource and a slash.
func Resources(rule rbacv1.PolicyRule) (resources []schema.GroupResource) {
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			resources = append(resources, schema.GroupResource{Group: group, Resource: resource})
		}
	}
	return resources
}

func allow(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}
