package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// PolicySources says where policies are read, beside each namespace's own ConfigMap and each Deployment's annotation.
type PolicySources struct {
	// Cluster is the ConfigMap with the cluster's layer, if there is one.
	Cluster types.NamespacedName
	// Labelled turns on the ConfigMaps with policy.Label.
	Labelled bool
}

// BindFlags adds the controller's flags for them.
func (s *PolicySources) BindFlags(flags *pflag.FlagSet) {
	flags.Var((*configMapName)(&s.Cluster), "cluster-policy",
		"ConfigMap whose key "+policy.DefaultsKey+" has the defaults, profiles and requirements of every namespace (default none)")
	flags.BoolVar(&s.Labelled, "labelled-policies", false,
		"also read entries from ConfigMaps labelled "+policy.Label+"=true, which needs the right to read all ConfigMaps")
}

// configMapName is a pflag.Value.
type configMapName types.NamespacedName

func (n *configMapName) Set(text string) error {
	namespace, name, _ := strings.Cut(strings.TrimSpace(text), "/")
	if text != "" && (len(validation.IsDNS1123Label(namespace)) > 0 || !form.IsObjectName(name)) {
		return errors.New("write a ConfigMap's NAMESPACE/NAME, such as plimsoll-system/cluster-policy")
	}
	*n = configMapName{Namespace: namespace, Name: name}
	return nil
}

func (n *configMapName) String() string {
	return strings.TrimPrefix(types.NamespacedName(*n).String(), "/")
}

func (*configMapName) Type() string { return "namespace/name" }

// Gather reads the layers of a Deployment's policy. Of d it needs only the name, the annotations and the pods' labels.
// The cluster's and the labelled ConfigMaps, if they cannot be read, are unknown in the result, and no error.
func (s PolicySources) Gather(ctx context.Context, reader client.Reader, d *appsv1.Deployment) (policy.Layers, error) {
	var own corev1.ConfigMap
	if err := reader.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: policy.ConfigMapName}, &own, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return policy.Layers{}, fmt.Errorf("reading the ConfigMap: %w", err)
	}
	labelled, labelledUnknown := s.readLabelled(ctx, reader, d)
	cluster, clusterUnknown := s.readCluster(ctx, reader)
	layers := policy.LayersOf(d.Name, d.Annotations, cluster, append(labelled, own))
	if layers.LabelledUnknown = labelledUnknown; clusterUnknown != "" {
		layers.Cluster.ConfigMap, layers.ClusterUnknown = s.Cluster, clusterUnknown
	}
	var err error
	layers.NoService, err = hasNoService(ctx, reader, d, layers.Listed())
	return layers, err
}

func (s PolicySources) readLabelled(ctx context.Context, reader client.Reader, d *appsv1.Deployment) (found []corev1.ConfigMap, unknown string) {
	if !s.Labelled {
		return nil, ""
	}
	var list corev1.ConfigMapList
	if err := reader.List(ctx, &list, client.InNamespace(d.Namespace), client.MatchingLabels{policy.Label: "true"}, kit.Concerning{d.Name}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Sprintf("the ConfigMaps labelled %s cannot be read: %v", policy.Label, err)
	}
	// The namespace's own may have the label too, and has been read already.
	return slices.DeleteFunc(list.Items, func(configMap corev1.ConfigMap) bool { return configMap.Name == policy.ConfigMapName }), ""
}

func (s PolicySources) readCluster(ctx context.Context, reader client.Reader) (found *corev1.ConfigMap, unknown string) {
	if s.Cluster.Name == "" {
		return nil, ""
	}
	found = &corev1.ConfigMap{}
	switch err := reader.Get(ctx, s.Cluster, found, client.UnsafeDisableDeepCopy); {
	case apierrors.IsNotFound(err):
		return nil, fmt.Sprintf("the cluster's ConfigMap %s is missing", s.Cluster)
	case err != nil:
		return nil, fmt.Sprintf("the cluster's ConfigMap %s cannot be read: %v", s.Cluster, err)
	}
	return found, ""
}

// hasNoService is false for a Deployment whose Shift has ever found one, so that a Service that is briefly missing lifts no gate.
func hasNoService(ctx context.Context, reader client.Reader, d *appsv1.Deployment, listed bool) (bool, error) {
	var shift v1alpha1.Shift
	switch err := reader.Get(ctx, client.ObjectKeyFromObject(d), &shift, client.UnsafeDisableDeepCopy); {
	// init and doctor may run before the CRD is installed.
	case client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err):
		return false, fmt.Errorf("reading the Shift: %w", err)
	case shift.Status.Service != "" || err != nil && !listed:
		return false, nil
	}
	var list corev1.ServiceList
	if err := reader.List(ctx, &list, client.InNamespace(d.Namespace), client.UnsafeDisableDeepCopy, kit.ServicesSelecting(d.Spec.Template.Labels)); err != nil {
		return false, fmt.Errorf("listing Services: %w", err)
	}
	return !slices.ContainsFunc(list.Items, func(service corev1.Service) bool { return Selects(&service, d) }), nil
}
