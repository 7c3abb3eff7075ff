package kit

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// SharesByPods reports whether a Service gives each ready pod the same share of its requests, wherever that pod runs.
func SharesByPods(service *corev1.Service) bool {
	for _, key := range []string{corev1.AnnotationTopologyMode, corev1.DeprecatedAnnotationTopologyAwareHints, "networking.istio.io/traffic-distribution"} {
		if mode := service.Annotations[key]; mode != "" && !strings.EqualFold(mode, "disabled") {
			return false
		}
	}
	spec := &service.Spec
	return spec.TrafficDistribution == nil && spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal &&
		ptr.Deref(spec.InternalTrafficPolicy, "") != corev1.ServiceInternalTrafficPolicyLocal
}
