package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/rbac"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

// checkCRD returns an error only if the cluster cannot be asked at all.
func (c *cluster) checkCRD() (finding, error) {
	missing, err := v1alpha1.MissingKinds(c.RESTMapper())
	if slices.Contains(missing, "Shift") {
		return findingf(severityError, "crd", "the cluster does not serve Shifts; install the chart, or apply manifests/crds"), nil
	}
	if len(missing) > 0 {
		return findingf(severityError, "crd", "the cluster has no CRD for %s; %s", strings.Join(missing, ", "), steer.UpgradeAdvice), nil
	}
	return findingf(severityOK, "crd", "the cluster serves Shifts"), err
}

// checkControllers finds the controllers that the chart or the kustomize base installed.
func (c *cluster) checkControllers(ctx context.Context) ([]appsv1.Deployment, []finding) {
	const check = "controller"
	controllers, err := c.controllers(ctx)
	if err != nil {
		return nil, []finding{skipped(check, err)}
	}
	var findings []finding
	for _, controller := range controllers {
		level, advice := severityOK, ""
		if controller.Status.AvailableReplicas == 0 {
			level, advice = severityError, fmt.Sprintf("; see 'kubectl -n %s describe pods'", controller.Namespace)
		}
		findings = append(findings, findingf(level, check, "%s has %d of %d replicas available%s",
			client.ObjectKeyFromObject(&controller), controller.Status.AvailableReplicas, *controller.Spec.Replicas, advice))
	}
	if len(findings) == 0 {
		findings = append(findings, findingf(severityWarning, check,
			"no Deployment is labelled app.kubernetes.io/name=plimsoll; unless the controller runs outside the cluster, install the chart"))
	}
	return controllers, findings
}

func addsRules(step v1alpha1.Step) bool {
	return step.SetHeaderRoute != nil || step.SetMirrorRoute != nil
}

// everyNamespace, as the namespace of a right, stands for the whole cluster.
const everyNamespace = "*"

// featuresOf lists the sets of rights that a policy needs beyond the core.
func featuresOf(p *policy.Policy) []rbac.Feature {
	var features []rbac.Feature
	for _, mesh := range p.Meshes {
		features = append(features, rbac.Feature(mesh))
		if slices.ContainsFunc(p.Steps, addsRules) {
			features = append(features, rbac.StepsOf(mesh))
		}
	}
	for _, check := range p.Checks {
		features = append(features, rbac.ChecksOf(check.Provider))
	}
	return features
}

// checkRights asks the API server whether some controller may do its work in c's namespace.
func (c *cluster) checkRights(ctx context.Context, controllers []appsv1.Deployment, needs []authorizationv1.ResourceAttributes) finding {
	const check = "rbac"
	local := slices.DeleteFunc(slices.Clone(needs), func(need authorizationv1.ResourceAttributes) bool { return need.Namespace == everyNamespace })
	var closest []string
	var closestAccount client.ObjectKey
	for _, controller := range controllers {
		account := client.ObjectKey{Namespace: controller.Namespace, Name: cmp.Or(controller.Spec.Template.Spec.ServiceAccountName, "default")}
		if account == closestAccount {
			continue
		}
		refused, err := c.refused(ctx, account, local)
		if err != nil {
			return skipped(check, err)
		}
		if len(refused) == 0 && c.cannotReadClusterFreezes(ctx, &controller, account) {
			return findingf(severityError, check, "ServiceAccount %s may not watch clusterfreezes, so every rollout is held; "+
				"bind it to a ClusterRole that may list and watch them, or set the chart's clusterFreezes to false", account)
		}
		if len(refused) == 0 {
			return c.checkClusterRights(ctx, account, needs)
		}
		if closest == nil || len(refused) < len(closest) {
			closest, closestAccount = refused, account
		}
	}
	const shown = 5
	if len(closest) > shown {
		closest = append(closest[:shown], fmt.Sprintf("and %d more", len(closest)-shown))
	}
	return findingf(severityError, check, "in namespace %s, ServiceAccount %s may not: %s; check the chart's values namespaces, meshes, policy and analysis",
		c.namespace, closestAccount, strings.Join(closest, ", "))
}

// cannotReadClusterFreezes is false if the user may not ask. A held rollout then says so itself.
func (c *cluster) cannotReadClusterFreezes(ctx context.Context, controller *appsv1.Deployment, account client.ObjectKey) bool {
	need := authorizationv1.ResourceAttributes{Verb: "watch", Group: v1alpha1.GroupVersion.Group, Resource: steer.WholeCluster.Resource()}
	review := &authorizationv1.SubjectAccessReview{Spec: reviewOf(account, need)}
	return !slices.Contains(controller.Spec.Template.Spec.Containers[0].Args, "--cluster-freezes=false") && c.Create(ctx, review) == nil && !review.Status.Allowed
}

// checkClusterRights only warns, since a route that shares no gateway needs none of them.
func (c *cluster) checkClusterRights(ctx context.Context, account client.ObjectKey, needs []authorizationv1.ResourceAttributes) finding {
	const check = "rbac"
	var refused []string
	for _, need := range needs {
		if need.Namespace != everyNamespace {
			continue
		}
		need.Namespace = metav1.NamespaceAll
		review := &authorizationv1.SubjectAccessReview{Spec: reviewOf(account, need)}
		if err := c.Create(ctx, review); err != nil {
			return skipped(check, err)
		}
		if !review.Status.Allowed {
			refused = append(refused, need.Resource)
		}
	}
	if len(refused) > 0 {
		return findingf(severityWarning, check, "ServiceAccount %s may not read %s across the cluster, so header and mirror steps on a gateway's routes may be refused; "+
			"bind it to a ClusterRole that may get, list and watch them", account, strings.Join(slices.Compact(refused), ", "))
	}
	return findingf(severityOK, check, "ServiceAccount %s has the rights that it needs in namespace %s", account, c.namespace)
}

func reviewOf(account client.ObjectKey, need authorizationv1.ResourceAttributes) authorizationv1.SubjectAccessReviewSpec {
	return authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + account.Namespace + ":" + account.Name,
		Groups:             []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + account.Namespace},
		ResourceAttributes: &need,
	}
}

// rightsFor spells the features' rules out, one request each.
func (a *app) rightsFor(features []rbac.Feature, secrets []string) []authorizationv1.ResourceAttributes {
	var needs []authorizationv1.ResourceAttributes
	for _, feature := range slices.Compact(slices.Sorted(slices.Values(append(features, rbac.Core)))) {
		var namespace string
		if feature.ClusterWide() {
			namespace = everyNamespace
		}
		for _, rule := range rbac.Rules(a.plugins)[feature] {
			for _, about := range rbac.Resources(rule) {
				resource, subresource, _ := strings.Cut(about.Resource, "/")
				for _, verb := range rule.Verbs {
					needs = append(needs, authorizationv1.ResourceAttributes{
						Namespace: namespace, Verb: verb, Group: about.Group, Resource: resource, Subresource: subresource, Name: cmp.Or(rule.ResourceNames...),
					})
				}
			}
		}
	}
	return append(needs, secretRights(secrets)...)
}

func secretRights(secrets []string) (needs []authorizationv1.ResourceAttributes) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		needs = append(needs, authorizationv1.ResourceAttributes{Verb: "get", Resource: "secrets", Name: name})
	}
	return needs
}

func (c *cluster) refused(ctx context.Context, account client.ObjectKey, needs []authorizationv1.ResourceAttributes) ([]string, error) {
	var refused []string
	for _, need := range needs {
		need.Namespace = c.namespace
		review := &authorizationv1.LocalSubjectAccessReview{
			ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace},
			Spec:       reviewOf(account, need),
		}
		if err := c.Create(ctx, review); err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			refused = append(refused, strings.TrimSpace(fmt.Sprintf("%s %s %s", need.Verb, strings.TrimSuffix(need.Resource+"/"+need.Subresource, "/"), need.Name)))
		}
	}
	return refused, nil
}
