package analysis

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// Target is the workload that samples are about.
type Target struct {
	Deployment *appsv1.Deployment
	// Service may be nil.
	Service *corev1.Service
	// CanaryService is the policy's, if it has one.
	CanaryService string
	// Templates returns the pod template of a revision, or nil. It may be nil itself.
	Templates func(hash string) *corev1.PodTemplateSpec
}

// Request copies what a probe needs of the target, so that the caller's objects are not shared with a goroutine.
func (t Target) Request(probe providers.Probe) providers.Request {
	r := providers.Request{Probe: probe, DeploymentUID: t.Deployment.UID, Values: lang.Values{
		Namespace:  t.Deployment.Namespace,
		Deployment: t.Deployment.Name,
		CanaryHash: probe.Key.Revision,
		StableHash: probe.Stable,
		Window:     probe.Check.Window,
		Args:       probe.Check.Args,

		CanaryService: t.CanaryService,
		Withheld:      slices.Sorted(maps.Keys(probe.Withheld)),
		Revisions:     map[string]lang.Pods{probe.Key.Revision: t.pods(probe.Key.Revision), probe.Stable: t.pods(probe.Stable)},
	}}
	if probe.Ordered() {
		r.Transcript = &providers.Transcript{}
	}
	// Another workload's Service, named by the entry, must not stand in for this one before a required check.
	if t.Service != nil && (!probe.Check.Required || kit.Selects(t.Service.Spec.Selector, t.Deployment)) {
		r.Values.Service = t.Service.Name
		r.Ports = podPorts(t.Service, &t.Deployment.Spec.Template.Spec)
	}
	return r
}

// defaultContainer is the annotation by which kubectl chooses among a pod's containers.
const defaultContainer = "kubectl.kubernetes.io/default-container"

func (t Target) pods(hash string) lang.Pods {
	if t.Templates == nil || t.Templates(hash) == nil {
		return lang.Pods{}
	}
	template := t.Templates(hash)
	pods := lang.Pods{
		Labels: labels.Merge(template.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash}),
		Images: map[string]string{}, Main: template.Annotations[defaultContainer],
	}
	for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		pods.Images[container.Name] = container.Image
	}
	if len(template.Spec.Containers) == 1 {
		pods.Main = template.Spec.Containers[0].Name
	}
	return pods
}

func podPorts(service *corev1.Service, pod *corev1.PodSpec) []int32 {
	var declared []corev1.ContainerPort
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		declared = append(declared, container.Ports...)
	}
	var ports []int32
	for _, port := range service.Spec.Ports {
		switch target := port.TargetPort; {
		case target.Type == intstr.String:
			i := slices.IndexFunc(declared, func(p corev1.ContainerPort) bool { return p.Name == target.StrVal })
			if i < 0 {
				return nil
			}
			ports = append(ports, declared[i].ContainerPort)
		case target.IntVal != 0:
			ports = append(ports, target.IntVal)
		default:
			ports = append(ports, port.Port)
		}
	}
	return ports
}
