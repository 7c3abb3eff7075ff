package cli

import (
	"context"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// entryNames has, by namespace, the names that may have an entry of any kind.
type entryNames map[string][]string

func (e entryNames) has(key client.ObjectKey) bool {
	return slices.Contains(e[key.Namespace], key.Name)
}

// findEntries looks for the name only, or for all. Its findings say where it could not look.
func (c *cluster) findEntries(ctx context.Context, deployments []*appsv1.Deployment, only string, everywhere bool) (found entryNames, findings []finding) {
	found = entryNames{}
	add := func(namespace, name string) {
		if only == "" || name == only {
			found[namespace] = append(found[namespace], name)
		}
	}
	for _, selector := range []client.ListOption{client.MatchingFields{metav1.ObjectNameField: policy.ConfigMapName}, client.MatchingLabels{policy.Label: "true"}} {
		var configMaps corev1.ConfigMapList
		if err := c.List(ctx, &configMaps, c.scope(everywhere), selector); err != nil {
			findings = append(findings, skipped("policy", err))
		}
		for _, configMap := range configMaps.Items {
			for _, name := range policy.Keys(&configMap) {
				if name != policy.DefaultsKey {
					add(configMap.Namespace, name)
				} else if configMap.Name != policy.ConfigMapName && only == "" {
					findings = append(findings, findingf(severityWarning, "policy", "the key %s of the labelled ConfigMap %s is not read; move it to the ConfigMap %s",
						name, client.ObjectKeyFromObject(&configMap), policy.ConfigMapName))
				}
			}
		}
	}
	for _, d := range deployments {
		if metav1.HasAnnotation(d.ObjectMeta, policy.UseAnnotation) {
			add(d.Namespace, d.Name)
		}
	}
	for namespace, names := range found {
		found[namespace] = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	return found, slices.Compact(findings)
}

// checkWithoutEntry reports the Deployments that Plimsoll holds, or has left paused, though they have no entry.
func checkWithoutEntry(found listed, entries entryNames, only string) (findings []finding) {
	const check = "entry"
	add := func(key client.ObjectKey, f finding) {
		if f.Deployment = key.String(); !entries.has(key) && (only == "" || key.Name == only) {
			findings = append(findings, f)
		}
	}
	for _, s := range found.leftPaused() {
		add(client.ObjectKeyFromObject(s.Shift), findingf(severityError, check, "it is left paused with no entry, so no template rolls out: %s", s.Status().Wait.Message))
	}
	for _, shift := range found.shifts {
		if removed := meta.FindStatusCondition(shift.Status.Conditions, v1alpha1.ConditionEntryRemoved); removed != nil {
			add(client.ObjectKeyFromObject(shift), findingf(severityWarning, check, "%s", removed.Message))
		} else if problem := policyProblem(&shift.Status); problem != "" {
			add(client.ObjectKeyFromObject(shift), findingf(severityWarning, check, "%s", problem))
		}
	}
	return findings
}

// checkClusterLayers checks the cluster's layer of each installation, though no Deployment may use it yet.
func (a *app) checkClusterLayers(ctx context.Context, kube *cluster, controllers []appsv1.Deployment) (findings []finding) {
	const check = "cluster policy"
	named := map[string]types.NamespacedName{}
	for _, controller := range controllers {
		if options, err := controllerOptions(&controller); err == nil && options.Policies.Cluster.Name != "" {
			named[options.Policies.Cluster.String()] = options.Policies.Cluster
		}
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		var configMap corev1.ConfigMap
		err := kube.Get(ctx, named[name], &configMap)
		if client.IgnoreNotFound(err) != nil {
			findings = append(findings, skipped(check, err))
			continue
		}
		if err == nil {
			layers := policy.LayersOf("", nil, &configMap, nil)
			if err = a.parser.CheckCluster(layers.Cluster); layers.ClusterUnknown != "" {
				err = errors.New(layers.ClusterUnknown)
			}
		}
		if err != nil {
			findings = append(findings, findingf(severityError, check, "%s cannot be used, so no edit of any policy takes effect: %v", name, err))
		} else {
			findings = append(findings, findingf(severityOK, check, "%s is valid", name))
		}
	}
	return findings
}

// checkPolicy returns a Deployment's policy, or nil if it has none that can be checked further.
func (a *app) checkPolicy(ctx context.Context, kube *cluster, sources policySources, name string) (*policy.Policy, []finding) {
	const check = "policy"
	d, err := kube.deployment(ctx, name)
	missing := apierrors.IsNotFound(err)
	if err != nil {
		d = &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: kube.namespace, Name: name}}
	}
	withLabelled := sources.PolicySources
	withLabelled.Labelled = true
	layers, err := withLabelled.Gather(ctx, kube, d)
	if err != nil {
		return nil, []finding{skipped(check, err)}
	}
	layers.NoService = layers.NoService && !missing
	var shift v1alpha1.Shift
	// checkShift reports one that cannot be read.
	_ = kube.Get(ctx, kube.key(name), &shift)
	stored := storedPolicy(&shift.Status)

	findings := checkUnreadEntries(layers, sources, stored)
	if !sources.Labelled {
		layers.Labelled, layers.LabelledUnknown = nil, ""
	}
	if !layers.Listed() {
		return nil, findings
	}
	layers = a.withoutUnusedCluster(layers, stored)
	if mayNotReadCluster(layers) || layers.LabelledUnknown != "" && !layers.Entry.Given() {
		findings = append(findings, skipped(check, withReadersHint(layers)))
		if problem := policyProblem(&shift.Status); problem != "" {
			findings = append(findings, findingf(severityError, check, "%s", problem))
		} else if stored != nil {
			findings = append(findings, findingf(severityOK, check, "the controller finds the entry valid"))
		}
		return stored, findings
	}
	resolved, err := a.parser.Resolve(layers)
	for _, warning := range resolved.Warnings {
		findings = append(findings, findingf(severityWarning, check, "%s", warning))
	}
	if err != nil {
		return nil, append(findings, findingf(severityError, check, "%v", err))
	}
	if findings = append(findings, findingf(severityOK, check, "the entry is valid")); resolved.Policy.Worker != nil {
		findings = append(findings, findingf(severityOK, check, "%s", resolved.Policy.Worker))
	}
	return resolved.Policy, findings
}

// checkUnreadEntries reports the entries that the controller passes over.
func checkUnreadEntries(layers policy.Layers, sources policySources, stored *policy.Policy) (findings []finding) {
	const check, fix = "policy", "set the chart's policy.labelledConfigMaps, which is the controller's --labelled-policies"
	for _, entry := range layers.Labelled {
		switch name := entry.ConfigMap.Name; {
		case layers.Entry.Given():
			findings = append(findings, findingf(severityWarning, check, "its entry in the labelled ConfigMap %s is ignored, because the key in the ConfigMap %s wins; keep one", name, policy.ConfigMapName))
		case !sources.Labelled:
			findings = append(findings, findingf(severityError, check, "its entry in the labelled ConfigMap %s is ignored, because the controller reads no labelled ConfigMaps; %s", name, fix))
		case !sources.known && (stored == nil || stored.From.Annotation):
			findings = append(findings, findingf(severityWarning, check, "its entry in the labelled ConfigMap %s is not in force; if the controller reads no labelled ConfigMaps, %s", name, fix))
		}
	}
	if layers.Use != nil && (layers.Entry.Given() || sources.Labelled && len(layers.Labelled) > 0) {
		findings = append(findings, findingf(severityWarning, check, "its annotation %s is ignored, because its entry in a ConfigMap wins; write use in that entry", policy.UseAnnotation))
	}
	return findings
}

// noteSecrets adds a policy's Secrets by namespace, which is empty for the Deployment's own.
func noteSecrets(p *policy.Policy, secrets map[string][]string) {
	add := func(namespace string, names ...string) {
		for _, name := range names {
			if name != "" {
				secrets[namespace] = append(secrets[namespace], name)
			}
		}
	}
	for _, check := range p.Checks {
		add(check.SecretNamespace, check.Secrets()...)
	}
	for _, notification := range p.Notifications {
		add(notification.SecretNamespace, notification.Secret)
	}
}

// clusterLayerRights is what the controller must be allowed in the namespace of the cluster's layer.
func clusterLayerRights(configMap string, secrets []string) (needs []authorizationv1.ResourceAttributes) {
	for _, verb := range []string{"list", "watch"} {
		needs = append(needs, authorizationv1.ResourceAttributes{Verb: verb, Resource: "configmaps", Name: configMap})
	}
	return append(needs, secretRights(secrets)...)
}
