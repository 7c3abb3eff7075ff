package cli

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// layersForNewEntry returns what a Deployment would inherit, or an error if it has an entry already.
func (a *app) layersForNewEntry(ctx context.Context, kube *cluster, d *appsv1.Deployment, labelled bool) (policy.Layers, error) {
	controllers, hidden := kube.controllers(ctx)
	sources := kube.policySources(ctx, controllers)
	layers, err := sources.Gather(ctx, kube, d)
	switch {
	case err != nil:
		return layers, err
	case layers.Entry.Given():
		return layers, fmt.Errorf("%s already has an entry; change it with 'kubectl -n %s edit configmap %s'", d.Name, d.Namespace, policy.ConfigMapName)
	case len(layers.Labelled) > 0:
		return layers, fmt.Errorf("%s already has an entry, in the labelled ConfigMap %s; change it there", d.Name, layers.Labelled[0].ConfigMap.Name)
	case layers.Use != nil:
		return layers, fmt.Errorf("%s already has an entry, in its annotation %s; to set more fields, write use in a ConfigMap's entry, which wins over it", d.Name, policy.UseAnnotation)
	}
	if labelled && !sources.Labelled {
		a.stderr.Warnf("the controller reads no labelled ConfigMaps until the chart's policy.labelledConfigMaps is set")
	}
	// A key of the namespace's ConfigMap would win over any of those.
	layers.LabelledUnknown = ""
	const consequence = "so the proposal may override or not fit the cluster's defaults"
	if layers.ClusterUnknown != "" {
		a.stderr.Warnf("%s, %s", withReadersHint(layers), consequence)
		layers.Cluster, layers.ClusterUnknown = policy.Text{}, ""
	} else if hidden != nil && !layers.Cluster.Given() {
		a.stderr.Warnf("cannot look for the controller, %s: %s", consequence, hidden)
	}
	return layers, nil
}

// resolveWith returns the policy that an entry would give.
func (a *app) resolveWith(layers policy.Layers, entry string) (*policy.Policy, error) {
	layers.Entry = policy.Text{ConfigMap: types.NamespacedName{Name: policy.ConfigMapName}, Text: entry}
	resolved, err := a.parser.Resolve(layers)
	return resolved.Policy, err
}

func labelledConfigMap(namespace, name, entry string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name + "-rollout", Labels: map[string]string{policy.Label: "true"}},
		Data:       map[string]string{name: entry},
	}
}
