package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/rbac"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// examine checks the installation, then the entry called only, or every entry.
func (a *app) examine(ctx context.Context, kube *cluster, only string, everywhere bool) ([]finding, error) {
	crd, err := kube.checkCRD()
	if err != nil {
		return nil, err
	}
	controllers, findings := kube.checkControllers(ctx)
	findings = slices.Insert(findings, 0, crd)

	findings = append(findings, a.checkClusterLayers(ctx, kube, controllers)...)

	found, err := kube.shiftsAndDeployments(ctx, everywhere)
	entries, unread := kube.findEntries(ctx, found.deployments, only, everywhere)
	if err != nil {
		unread = append(unread, skipped("entry", err))
	}
	findings = append(findings, unread...)
	for _, namespace := range slices.Sorted(maps.Keys(entries)) {
		findings = append(findings, a.examineNamespace(ctx, kube.in(namespace), entries[namespace], controllers)...)
	}
	if len(entries) == 0 {
		findings = append(findings, a.examineNamespace(ctx, kube, nil, controllers)...)
	}
	switch {
	case slices.ContainsFunc(unread, func(f finding) bool { return f.Severity == severitySkipped }):
		// An entry may be among what was not read.
		return findings, ctx.Err()
	case len(entries) > 0:
	case only != "":
		findings = append(findings, findingf(severityError, "policy", "%s has no entry; 'plimsoll init %[1]s' proposes one", only))
	default:
		findings = append(findings, findingf(severityWarning, "policy", "no Deployment in %s has an entry; 'plimsoll init NAME' proposes one", kube.scopeName(everywhere)))
	}
	return append(findings, checkWithoutEntry(found, entries, only)...), ctx.Err()
}

func (c *cluster) shiftsAndDeployments(ctx context.Context, everywhere bool) (found listed, err error) {
	var shifts v1alpha1.ShiftList
	var deployments appsv1.DeploymentList
	// The CRD may have been deleted, and every Shift with it.
	if err = c.List(ctx, &shifts, c.scope(everywhere)); meta.IsNoMatchError(err) {
		err = nil
	}
	err = errors.Join(err, c.List(ctx, &deployments, c.scope(everywhere)))
	return listedOf(shifts, deployments), err
}

func (a *app) examineNamespace(ctx context.Context, kube *cluster, names []string, controllers []appsv1.Deployment) []finding {
	var findings []finding
	var features []rbac.Feature
	sources, secrets := kube.policySources(ctx, controllers), map[string][]string{}
	for _, name := range names {
		p, own := a.checkPolicy(ctx, kube, sources, name)
		if p != nil {
			features = append(features, featuresOf(p)...)
			noteSecrets(p, secrets)
			own = slices.Concat(own, kube.checkAnalysis(ctx, a.plugins.Providers, controllers, name, p), a.examineDeployment(ctx, kube, name, p))
		}
		for _, f := range own {
			f.Deployment = kube.key(name).String()
			findings = append(findings, f)
		}
	}
	if len(controllers) == 0 {
		return findings
	}
	if sources.known && sources.Labelled {
		features = append(features, rbac.LabelledPolicies)
	}
	rights := []finding{kube.checkRights(ctx, controllers, a.rightsFor(features, secrets[""]))}
	if layer := sources.Cluster; sources.known && layer.Name != "" {
		rights = append(rights, kube.in(layer.Namespace).checkRights(ctx, controllers, clusterLayerRights(layer.Name, secrets[layer.Namespace])))
	}
	return append(rights, findings...)
}

func (a *app) examineDeployment(ctx context.Context, kube *cluster, name string, p *policy.Policy) []finding {
	deployment, err := kube.deployment(ctx, name)
	if apierrors.IsNotFound(err) {
		return []finding{findingf(severityWarning, "shift", "there is no Deployment of this name, so the entry does nothing")}
	}
	if err != nil {
		return []finding{skipped("shift", err)}
	}
	shift, status := kube.checkShift(ctx, name)
	findings := slices.Concat([]finding{shift}, a.checkRoutes(ctx, kube, deployment, p, status), kube.checkPreStop(ctx, deployment), kube.checkAutoscalers(ctx, name),
		a.checkTemplate(ctx, kube, deployment, p, status))

	var budgets policyv1.PodDisruptionBudgetList
	if err := kube.List(ctx, &budgets, kube.scope(false)); err != nil {
		return append(findings, skipped("budget", err))
	}
	return append(findings, checkBudgets(deployment, budgets.Items, p.Routed())...)
}

// checkShift also returns the status, which is empty if there is none.
func (c *cluster) checkShift(ctx context.Context, name string) (finding, *v1alpha1.ShiftStatus) {
	const check = "shift"
	s, err := c.readState(ctx, name)
	if err == nil {
		s, err = steer.AwaitController(ctx, c, s)
	}
	_, unmanaged := errors.AsType[steer.NotManagedError](err)
	switch {
	case err != nil && !unmanaged:
		return skipped(check, err), &v1alpha1.ShiftStatus{}
	case unmanaged:
		return findingf(severityError, check, "no controller has taken it on; check that one runs, and that its namespaces or shard cover %s", c.namespace), &v1alpha1.ShiftStatus{}
	case s.ChangeUnread():
		return findingf(severityError, check, "no controller has read its latest change; check the controller's log"), s.Status()
	case s.Released():
		return findingf(severityWarning, check, "it was released by order; remove its entry, or delete the Shift to take it on again"), s.Status()
	case steer.Stuck(s.Status(), time.Now()):
		return findingf(severityWarning, check, "%s and stuck; run 'plimsoll why %s'", s.Status().Phase, name), s.Status()
	}
	return findingf(severityOK, check, "%s", s.Status().Phase), s.Status()
}

func (c *cluster) checkAutoscalers(ctx context.Context, name string) []finding {
	const check = "autoscaler"
	var autoscalers autoscalingv2.HorizontalPodAutoscalerList
	if err := c.List(ctx, &autoscalers, c.scope(false)); err != nil {
		return []finding{skipped(check, err)}
	}
	var findings []finding
	for _, autoscaler := range autoscalers.Items {
		if workload.ScaledDeployment(&autoscaler) != name {
			continue
		}
		if workload.DescribeAutoscaler(&autoscaler) != nil {
			findings = append(findings, findingf(severityOK, check,
				"HorizontalPodAutoscaler %s scales on memory or a Value target; rollouts leave out the replicas that it adds for their extra pods", autoscaler.Name))
		} else {
			findings = append(findings, findingf(severityOK, check, "HorizontalPodAutoscaler %s will not take extra pods for demand", autoscaler.Name))
		}
	}
	return findings
}

// service returns the Service that the controller drives, given the one that it has found before.
func (c *cluster) service(ctx context.Context, deployment *appsv1.Deployment, p *policy.Policy, before string) (*corev1.Service, error) {
	name, err := workload.FindService(ctx, c, deployment, p, before)
	if err != nil {
		return nil, err
	}
	var service corev1.Service
	if err := c.Get(ctx, c.key(name), &service); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if !workload.Selects(&service, deployment) {
		return nil, fmt.Errorf("there is no Service %s that selects the pods of Deployment %s; check its name and selector", name, deployment.Name)
	}
	return &service, nil
}
