package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// proposal is what init has found out about a Deployment.
type proposal struct {
	service string
	// meshes lists those that could carry the traffic, the likeliest first.
	meshes []policy.Mesh
	// inherited means that the defaults already name a mesh.
	inherited bool
	// blueGreen means that the defaults choose that strategy, which takes no steps.
	blueGreen bool
	// stepped means that the defaults already have steps.
	stepped bool
	// analysed means that the defaults already name checks to run.
	analysed bool
	// hasFlavor reports whether an entry tells whose request metrics to read. flavors are those that it could name.
	hasFlavor func(entry string) bool
	flavors   []string
	replicas  int32
}

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init NAME",
		Short: "Propose a policy for an existing Deployment",
		Long: `Look at a Deployment, its Service and the cluster's routes, and print the
namespace's ConfigMap with an entry for it added. The entries that it already
has are printed too, so the output is safe to apply. The entry leaves to the
cluster's and the namespace's defaults what they set. It changes nothing.`,
		Example: `  plimsoll init web > plimsoll.yaml
  plimsoll init web | kubectl apply -f -
  plimsoll init web --labelled > chart/templates/rollout.yaml`,
		ValidArgsFunction: a.kube.completeNames(&appsv1.DeploymentList{}),
	}
	service := cmd.Flags().String("service", "", "the Service whose traffic to shift, if several select the pods")
	labelled := cmd.Flags().Bool("labelled", false, "print a labelled ConfigMap with only this entry, for the service's own chart")
	output := formatYAML
	addChoiceFlag(cmd, &output, "output", "o", "output format", formatYAML, formatJSON)
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		deployment, err := kube.deployment(ctx, name)
		if err != nil {
			return err
		}
		if name == policy.DefaultsKey {
			return fmt.Errorf("the key %q holds the namespace's defaults, so a Deployment of that name can have no entry; rename it, or give it the annotation %s", name, policy.UseAnnotation)
		}
		layers, err := a.layersForNewEntry(ctx, kube, deployment, *labelled)
		if err != nil {
			return err
		}
		found, err := a.propose(ctx, kube, deployment, *service, layers)
		if err != nil {
			return err
		}
		if _, err := a.resolveWith(layers, found.entry()); err != nil {
			a.stderr.Warnf("edit the entry before you apply it, since it does not fit the defaults: %s", err)
		}
		if *labelled {
			return a.stdout.emit(output, labelledConfigMap(kube.namespace, name, found.entry()), nil)
		}
		var existing corev1.ConfigMap
		if err := kube.Get(ctx, kube.key(policy.ConfigMapName), &existing); client.IgnoreNotFound(err) != nil {
			return err
		}
		return a.stdout.emit(output, withEntry(&existing, kube.namespace, name, found.entry()), nil)
	})
}

func (a *app) proposalFromDefaults(layers policy.Layers, replicas int32) proposal {
	p := proposal{replicas: replicas, hasFlavor: func(entry string) bool {
		_, err := a.resolveWith(layers, entry)
		return err == nil
	}}
	for _, provider := range a.plugins.Providers {
		for _, flavor := range provider.Flavors {
			p.flavors = append(p.flavors, flavor.Name)
		}
	}
	if base, err := a.resolveWith(layers, ""); err == nil {
		p.inherited, p.blueGreen = len(base.Meshes) > 0, base.Strategy == policy.BlueGreen
		p.analysed = len(base.Background)+len(base.PostPromotion)+len(base.RequiredChecks()) > 0
		p.stepped = len(base.Steps) > 0
	}
	return p
}

func (a *app) propose(ctx context.Context, kube *cluster, deployment *appsv1.Deployment, serviceName string, layers policy.Layers) (proposal, error) {
	p := a.proposalFromDefaults(layers, *deployment.Spec.Replicas)
	service, err := kube.service(ctx, deployment, &policy.Policy{Service: serviceName}, "")
	if err != nil {
		if serviceName != "" || apierrors.ReasonForError(err) != metav1.StatusReasonUnknown {
			return p, err
		}
		a.stderr.Warnf("proposing no mesh, since a mesh needs one Service, which --service can name: %s", err)
		p.inherited = false
		return p, nil
	}
	p.service = service.Name
	for _, mesh := range likeliestFirst(a.plugins.Meshes) {
		adapter := a.adapters().Meshes[mesh]
		report, err := observe(ctx, adapter, observedTarget(kube, deployment, service, route.Options{}), route.Rest())
		if err != nil {
			a.stderr.Warnf("cannot tell whether %s is in use: %s", mesh, err)
		} else if report.Problem == "" {
			p.meshes = append(p.meshes, mesh)
		}
	}
	return p, nil
}

// likeliestFirst puts the meshes that work only through a user's route before those that need only their CRDs.
func likeliestFirst(all []meshes.Descriptor) []policy.Mesh {
	names := map[bool][]policy.Mesh{}
	for _, mesh := range all {
		names[mesh.NeedsRoute] = append(names[mesh.NeedsRoute], policy.Mesh(mesh.Name))
	}
	slices.Sort(names[true])
	slices.Sort(names[false])
	return append(names[true], names[false]...)
}

// entry has the default check, as a comment if init cannot tell whose request metrics there are.
func (p proposal) entry() string {
	entry, analysis := p.entryWithoutAnalysis(), "analysis: [successRate]\n"
	if p.blueGreen {
		analysis = "postPromotionAnalysis: [successRate]\n"
	}
	switch {
	case p.analysed || len(p.flavors) == 0:
		return entry
	case p.hasFlavor(entry + analysis):
		return entry + "# Aborts a release that fails too many requests. It holds the rollout until the controller can read their metrics.\n" + analysis
	}
	return fmt.Sprintf("%s# To abort a release that fails too many requests, say whose metrics count them (%s):\n# flavor: %s\n# %s",
		entry, form.Alternatives(p.flavors), p.flavors[0], analysis)
}

func (p proposal) entryWithoutAnalysis() string {
	var lines []string
	if p.service != "" {
		lines = append(lines, fmt.Sprintf("service: %q", p.service))
	}
	first := int32(10)
	switch {
	case p.inherited:
	case len(p.meshes) == 0 && p.blueGreen:
		lines = append(lines, "mesh: none")
	case len(p.meshes) == 0:
		lines = append(lines, "# With no mesh, pod counts divide the traffic.", "mesh: none")
		// The smallest possible weight is one pod's share.
		first = max(first, 100/max(p.replicas, 1))
	default:
		for _, other := range p.meshes[1:] {
			lines = append(lines, fmt.Sprintf("# This cluster could also use mesh: %s.", other))
		}
		lines = append(lines, "mesh: "+string(p.meshes[0]))
	}
	if p.blueGreen {
		return strings.Join(append(lines, "autoPromotionEnabled: false # until plimsoll promote", ""), "\n")
	}
	if p.stepped {
		return strings.Join(append(lines, "# The steps come from the defaults.", ""), "\n")
	}
	lines = append(lines, "steps:")
	if first < 50 {
		lines = append(lines, fmt.Sprintf("  - setWeight: %d", first), "  - pause: {duration: 5m}")
	}
	return strings.Join(append(lines, "  - setWeight: 50", "  - pause: {} # until plimsoll promote", ""), "\n")
}

// withEntry keeps all that kubectl apply would otherwise take away from the ConfigMap.
func withEntry(existing *corev1.ConfigMap, namespace, name, entry string) *corev1.ConfigMap {
	configMap := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: policy.ConfigMapName, Labels: existing.Labels, Annotations: maps.Clone(existing.Annotations)},
		Data:       map[string]string{name: entry},
		BinaryData: existing.BinaryData,
	}
	delete(configMap.Annotations, corev1.LastAppliedConfigAnnotation)
	maps.Copy(configMap.Data, existing.Data)
	return configMap
}
