package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"
)

func clusterWith(t *testing.T, objects ...string) *cluster {
	builder := fake.NewClientBuilder()
	for _, text := range objects {
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(text), object))
		builder.WithObjects(object)
	}
	return &cluster{builder.Build(), "shop"}
}

func deploymentWith(t *testing.T, template string) *appsv1.Deployment {
	deployment := &appsv1.Deployment{}
	deployment.Name = "web"
	require.NoError(t, yaml.UnmarshalStrict([]byte(template), &deployment.Spec.Template))
	return deployment
}

func TestDoctorWarnsOfAConfigMapThatIsEditedInPlace(t *testing.T) {
	for name, want := range map[string]string{
		"settings": "reaches stable's running pods", "web-config": "edited in place", "oauth2": "edited in place",
		"settings-7c9ft2bkm4": "", "settings-0a1b2c3d": "", "settings-v12": "", "settings-1.4.2": "", "fixed": "", "kube-root-ca.crt": "",
	} {
		configMap := &corev1.ConfigMap{Immutable: new(name == "fixed")}
		configMap.Namespace, configMap.Name = "shop", name
		kube := clusterWith(t)
		require.NoError(t, kube.Create(t.Context(), configMap))
		findings := kube.checkConfigMaps(t.Context(), deploymentWith(t, "spec: {volumes: [{configMap: {name: "+name+"}}], containers: [{envFrom: [{configMapRef: {name: "+name+"}}]}]}"))
		if want == "" {
			assert.Empty(t, findings, name)
		} else if assert.Len(t, findings, 1, name) {
			assert.Contains(t, findings[0].Message, want)
		}
	}
	findings := clusterWith(t).checkConfigMaps(t.Context(), deploymentWith(t, "spec: {volumes: [{configMap: {name: needed}}, {configMap: {name: spare, optional: true}}]}"))
	assert.Equal(t, []finding{findingf(severityError, "config", "ConfigMap needed does not exist, so no pod of the template can start; create it")}, findings)
}

func TestDoctorWarnsOfAVerticalAutoscalerThatSetsRequests(t *testing.T) {
	autoscaler := func(name, target, mode string) string {
		return "{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {namespace: shop, name: " + name + "}, " +
			"spec: {targetRef: {kind: Deployment, name: " + target + "}, updatePolicy: {" + mode + "}}}"
	}
	findings := clusterWith(t, autoscaler("a", "web", ""), autoscaler("b", "web", "updateMode: Initial"), autoscaler("c", "web", `updateMode: "Off"`), autoscaler("d", "cart", "")).
		checkVerticalAutoscalers(t.Context(), "web")
	require.Len(t, findings, 3)
	assert.Contains(t, findings[0].Message, "resizes them only after the promotion")
	assert.Contains(t, findings[1].Message, "plimsoll restart web")
	assert.Equal(t, []severity{severityWarning, severityWarning, severityOK}, []severity{findings[0].Severity, findings[1].Severity, findings[2].Severity})
}

func TestDoctorWarnsOfTelemetryThatWouldLackTheDeployment(t *testing.T) {
	configMap := func(processor string) []string {
		return []string{`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: telemetry, name: otel-agent}, data: {relay: "processors: {` + processor + `}"}}`}
	}
	const plain, instrumented = "{}", "spec: {containers: [{env: [{name: OTEL_SERVICE_NAME, value: web}]}]}"
	const operator = "{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {namespace: telemetry, name: main}, spec: {config: {processors: {k8s_attributes: {}}}}}"
	for name, c := range map[string]struct {
		objects        []string
		template, want string
	}{
		"no sign of it":         {nil, plain, ""},
		"only the pods show it": {nil, instrumented, "processor may not find"},
		"another processor":     {configMap("batch: {}"), plain, ""},
		"in a ConfigMap":        {configMap("k8sattributes: {}"), plain, "in ConfigMap telemetry/otel-agent"},
		"by the operator":       {[]string{operator}, plain, "in OpenTelemetryCollector telemetry/main"},
		"going by name":         {configMap("k8sattributes: {extract: {deployment_name_from_replicaset: true}}"), instrumented, ""},
		"asking for the UID":    {configMap("k8sattributes: {extract: {deployment_name_from_replicaset: true, metadata: [k8s.deployment.uid]}}"), plain, "may not find"},
		"named by the template": {configMap("k8sattributes: {}"), "metadata: {annotations: {resource.opentelemetry.io/k8s.deployment.name: web}}", ""},
	} {
		findings := checkTelemetry(deploymentWith(t, c.template), clusterWith(t, c.objects...).findCollectors(t.Context()))
		if c.want == "" {
			assert.Empty(t, findings, name)
		} else if assert.Len(t, findings, 1, name) {
			assert.Contains(t, findings[0].Message, c.want, name)
		}
	}
}
