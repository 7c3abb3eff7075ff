package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// policySources is where the controller of a namespace reads policies.
type policySources struct {
	workload.PolicySources
	// known means that they are from the controller's flags. Otherwise they are what the namespace's Shifts suggest.
	known bool
}

// controllers lists the controllers that the chart or the kustomize base installed.
func (c *cluster) controllers(ctx context.Context) ([]appsv1.Deployment, error) {
	var controllers appsv1.DeploymentList
	err := c.List(ctx, &controllers, client.MatchingLabels{nameLabel: "plimsoll"})
	return controllers.Items, err
}

// policySources goes by the first controller that may manage c's namespace, since the shards of one installation agree.
func (c *cluster) policySources(ctx context.Context, controllers []appsv1.Deployment) policySources {
	for _, controller := range controllers {
		if options, err := controllerOptions(&controller); err == nil && (len(options.Namespaces) == 0 || slices.Contains(options.Namespaces, c.namespace)) {
			return policySources{options.Policies, true}
		}
	}
	guess := policySources{PolicySources: workload.PolicySources{Labelled: true}}
	var shifts v1alpha1.ShiftList
	// With no Shifts to read there is no better guess.
	_ = c.List(ctx, &shifts, c.scope(false))
	for _, shift := range shifts.Items {
		if stored := storedPolicy(&shift.Status); stored != nil && stored.From.Cluster != "" {
			guess.Cluster = sourcesOf(stored.From).Cluster
		}
	}
	return guess
}

// sourcesOf returns the sources that a stored policy was made from.
func sourcesOf(from policy.Places) workload.PolicySources {
	namespace, name, _ := strings.Cut(from.Cluster, "/")
	return workload.PolicySources{Cluster: types.NamespacedName{Namespace: namespace, Name: name}, Labelled: from.Labelled != ""}
}

// mayNotReadCluster tells a user's own lack of rights from a fault that the controller has too.
func mayNotReadCluster(layers policy.Layers) bool {
	return strings.Contains(layers.ClusterUnknown, " is forbidden: ")
}

// withoutUnusedCluster leaves out a cluster's layer that the user may not read, if the others give the stored policy.
func (a *app) withoutUnusedCluster(layers policy.Layers, stored *policy.Policy) policy.Layers {
	if stored == nil || !mayNotReadCluster(layers) {
		return layers
	}
	without := layers
	without.ClusterUnknown = ""
	if resolved, err := a.parser.Resolve(without); err == nil && planner.Store(resolved.Policy).Text == planner.Store(stored).Text {
		return without
	}
	return layers
}

// withReadersHint says why a layer is unknown, and how a user who may not read the cluster's gets to.
func withReadersHint(layers policy.Layers) error {
	if mayNotReadCluster(layers) {
		return fmt.Errorf("you may not read the cluster's ConfigMap %s; the chart's value policy.readers allows that", layers.Cluster.ConfigMap)
	}
	return errors.New(cmp.Or(layers.ClusterUnknown, layers.LabelledUnknown, string(layers.Unknown())))
}
