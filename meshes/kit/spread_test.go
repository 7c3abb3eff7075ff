package kit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestAServiceThatPrefersNearbyPodsDoesNotShareByPods(t *testing.T) {
	for text, want := range map[string]bool{
		"spec: {internalTrafficPolicy: Cluster, sessionAffinity: ClientIP}":           true,
		"metadata: {annotations: {service.kubernetes.io/topology-mode: Disabled}}":    true,
		"metadata: {annotations: {service.kubernetes.io/topology-mode: Auto}}":        false,
		"metadata: {annotations: {service.kubernetes.io/topology-aware-hints: auto}}": false,
		"spec: {trafficDistribution: PreferClose}":                                    false,
		"spec: {internalTrafficPolicy: Local}":                                        false,
		"spec: {externalTrafficPolicy: Local}":                                        false,
	} {
		var service corev1.Service
		require.NoError(t, yaml.UnmarshalStrict([]byte(text), &service))
		assert.Equal(t, want, SharesByPods(&service), text)
	}
}
