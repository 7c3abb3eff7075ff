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

	var configMaps corev1.ConfigMapList
	if err := kube.List(ctx, &configMaps, kube.scope(everywhere), client.MatchingFields{"metadata.name": policy.ConfigMapName}); err != nil {
		return append(findings, skipped("policy", err)), nil
	}
	if len(configMaps.Items) == 0 {
		findings = append(findings, findingf(severityWarning, "policy", "there is no ConfigMap %q in %s; 'plimsoll init NAME' proposes one",
			policy.ConfigMapName, kube.scopeName(everywhere)))
		configMaps.Items = make([]corev1.ConfigMap, 1)
		configMaps.Items[0].Namespace = kube.namespace
	}
	examined := 0
	for _, configMap := range configMaps.Items {
		names := slices.Sorted(maps.Keys(configMap.Data))
		names = slices.DeleteFunc(names, func(name string) bool { return name == policy.DefaultsKey || only != "" && name != only })
		examined += len(names)
		findings = append(findings, a.examineNamespace(ctx, kube.in(configMap.Namespace), configMap.Data, names, controllers)...)
	}
	if only != "" && examined == 0 {
		findings = append(findings, findingf(severityError, "policy", "%s has no entry; 'plimsoll init %[1]s' proposes one", only))
	}
	return findings, ctx.Err()
}

func (a *app) examineNamespace(ctx context.Context, kube *cluster, entries map[string]string, names []string, controllers []appsv1.Deployment) []finding {
	var findings []finding
	var features []rbac.Feature
	var secrets []string
	for _, name := range names {
		var own []finding
		p, warnings, err := a.parser.Parse(name, entries[policy.DefaultsKey], entries[name])
		for _, warning := range warnings {
			own = append(own, findingf(severityWarning, "policy", "%s", warning))
		}
		if err != nil {
			own = append(own, findingf(severityError, "policy", "%v", err))
		} else {
			features, secrets = append(features, featuresOf(p)...), append(secrets, secretsOf(p)...)
			own = slices.Concat(own, []finding{findingf(severityOK, "policy", "the entry is valid")},
				kube.checkAnalysis(ctx, a.plugins.Providers, controllers, name, p), a.examineDeployment(ctx, kube, name, p))
		}
		for _, f := range own {
			f.Deployment = kube.key(name).String()
			findings = append(findings, f)
		}
	}
	if len(controllers) > 0 {
		findings = slices.Insert(findings, 0, kube.checkRights(ctx, controllers, a.rightsFor(features, secrets)))
	}
	return findings
}

func secretsOf(p *policy.Policy) []string {
	var names []string
	for _, check := range p.Checks {
		names = append(names, check.Secrets()...)
	}
	for _, notification := range p.Notifications {
		names = append(names, notification.Secret)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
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
	findings := slices.Concat([]finding{shift}, a.checkRoutes(ctx, kube, deployment, p, status), kube.checkPreStop(ctx, deployment), kube.checkAutoscalers(ctx, name))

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
