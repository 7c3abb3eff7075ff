package kit

import (
	"context"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// LabelRevision is the pod label that tells revisions apart.
const LabelRevision = appsv1.DefaultDeploymentUniqueLabelKey

// RevisionLabels returns the labels that only one revision's pods have.
func (p *Pass) RevisionLabels(revision string) map[string]string {
	own := ptr.Deref(p.Deployment.Spec.Selector, metav1.LabelSelector{})
	return labels.Merge(own.MatchLabels, labels.Set{LabelRevision: revision})
}

// Selector returns the user's Service's selector, narrowed to a revision unless that is AllPods.
func (p *Pass) Selector(revision string) map[string]string {
	selector := maps.Clone(p.Service.Spec.Selector)
	delete(selector, LabelRevision)
	if revision != route.AllPods && selector != nil {
		maps.Copy(selector, p.RevisionLabels(revision))
	}
	return selector
}

// WrittenSelector returns the Service's selector for all pods, with the labels that an adapter has taken out for now.
func (p *Pass) WrittenSelector() map[string]string {
	return labels.Merge(p.Selector(route.AllPods), p.serviceChanges().Labels)
}

// Selects reports whether selector, whichever revision it is pinned to, fits the Deployment's pod template.
func Selects(selector map[string]string, deployment *appsv1.Deployment) bool {
	return selectsPods(selector, deployment.Spec.Template.Labels)
}

func selectsPods(selector, podLabels map[string]string) bool {
	fits := false
	for key, value := range selector {
		if key == LabelRevision {
			continue
		}
		if got, found := podLabels[key]; !found || got != value {
			return false
		}
		fits = true
	}
	return fits
}

// RequireSelected returns a Problem unless the Service will select the pods of the newest revision.
func (p *Pass) RequireSelected() error {
	if Selects(p.Service.Spec.Selector, p.Deployment) {
		return nil
	}
	return Problemf("Service %s does not select the pods of Deployment %s: its selector is {%s} and their labels are {%s}; select only by labels that every revision has",
		p.Service.Name, p.Deployment.Name, labels.Set(p.Selector(route.AllPods)), labels.Set(p.Deployment.Spec.Template.Labels))
}

// RequireAlone returns a Problem if the Service also leads to another
// Deployment, whose share a pinned route would take away. Every change to a
// Deployment that it reads brings another pass, so call it only as a rollout opens.
func (p *Pass) RequireAlone(ctx context.Context) error {
	neighbours, err := p.Neighbours(ctx, p.WrittenSelector())
	if len(neighbours) == 0 {
		return err
	}
	return Problemf("Service %s also selects the pods of Deployment %s, which would get no traffic during a rollout; give each Deployment a Service of its own",
		p.Service.Name, strings.Join(Names(neighbours), ", "))
}

// Neighbours returns the other running Deployments whose pods selector fits. They are the cache's own, and must not be changed.
func (p *Pass) Neighbours(ctx context.Context, selector map[string]string) ([]*appsv1.Deployment, error) {
	if len(selector) == 0 {
		return nil, nil
	}
	return List(ctx, p, &appsv1.DeploymentList{}, "Deployments", func(other *appsv1.Deployment) bool {
		running := other.DeletionTimestamp == nil && ptr.Deref(other.Spec.Replicas, 1) > 0
		return other.Name != p.Deployment.Name && running && Selects(selector, other)
	}, Concerning{podIndex.ofSelector(selector, p.Deployment.Name)})
}

// Headless reports whether clients of service connect to pods directly.
func Headless(service *corev1.Service) bool { return service.Spec.ClusterIP == corev1.ClusterIPNone }
