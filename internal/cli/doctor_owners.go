package cli

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// These checks are for tools that go from a pod to its Deployment by controller references, which a borrowed ReplicaSet lacks.

func (c *cluster) checkVerticalAutoscalers(ctx context.Context, name string) (findings []finding) {
	const check = "autoscaler"
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: "autoscaling.k8s.io", Version: "v1", Kind: "VerticalPodAutoscalerList"})
	if err := c.List(ctx, &list, c.scope(false)); meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return []finding{skipped(check, err)}
	}
	for _, autoscaler := range list.Items {
		field := func(path ...string) string {
			text, _, _ := unstructured.NestedString(autoscaler.Object, path...)
			return text
		}
		if field("spec", "targetRef", "kind") != "Deployment" || field("spec", "targetRef", "name") != name {
			continue
		}
		afterwards := "it resizes them only after the promotion"
		switch field("spec", "updatePolicy", "updateMode") {
		case "Off":
			findings = append(findings, findingf(severityOK, check, "VerticalPodAutoscaler %s only recommends, which works during a rollout too", autoscaler.GetName()))
			continue
		case "Initial":
			afterwards = "they keep those until 'plimsoll restart " + name + "' after the promotion"
		}
		findings = append(findings, findingf(severityWarning, check,
			"VerticalPodAutoscaler %s does not find the pods of a borrowed ReplicaSet, so a canary's start with the template's requests, and %s; copy its recommendation into the template",
			autoscaler.GetName(), afterwards))
	}
	return findings
}

// collectorConfig is the configuration of an OpenTelemetry Collector that runs the k8sattributes processor.
type collectorConfig struct {
	where string
	// goesByName means that it takes the Deployment's name from the ReplicaSet's, and so needs no reference.
	goesByName bool
}

var (
	collectorName   = regexp.MustCompile(`otel|opentelemetry`)
	attributesUsed  = regexp.MustCompile(`\bk8s_?attributes\b`)
	goesByName      = regexp.MustCompile(`deployment_name_from_replicaset"?\s*[:=]\s*true`)
	needsReferences = regexp.MustCompile(`k8s\.deployment\.uid|from"?\s*[:=]\s*"?deployment\b`)
)

// mostCollectorConfigs bounds the ConfigMaps that are read for having such a name.
const mostCollectorConfigs = 30

// findCollectors looks in every namespace. What the user may not read it does not find, and checkTelemetry then goes by the pods.
func (c *cluster) findCollectors(ctx context.Context) (found []collectorConfig) {
	add := func(kind string, object client.Object, text string) {
		if attributesUsed.MatchString(text) {
			found = append(found, collectorConfig{kind + " " + client.ObjectKeyFromObject(object).String(), goesByName.MatchString(text) && !needsReferences.MatchString(text)})
		}
	}
	var collectors unstructured.UnstructuredList
	collectors.SetGroupVersionKind(schema.GroupVersionKind{Group: "opentelemetry.io", Version: "v1beta1", Kind: "OpenTelemetryCollectorList"})
	if c.List(ctx, &collectors) == nil {
		for _, collector := range collectors.Items {
			// What was read as JSON can be written as YAML.
			text, _ := yaml.Marshal(collector.Object["spec"])
			add("OpenTelemetryCollector", &collector, string(text))
		}
	}
	var names metav1.PartialObjectMetadataList
	names.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMapList"))
	if c.List(ctx, &names) != nil {
		return found
	}
	likely := slices.DeleteFunc(names.Items, func(named metav1.PartialObjectMetadata) bool {
		return !collectorName.MatchString(named.Name + " " + named.Labels["app.kubernetes.io/name"])
	})
	for _, named := range likely[:min(len(likely), mostCollectorConfigs)] {
		if configMap := (&corev1.ConfigMap{}); c.Get(ctx, client.ObjectKeyFromObject(&named), configMap) == nil {
			add("ConfigMap", configMap, strings.Join(slices.Collect(maps.Values(configMap.Data)), "\n"))
		}
	}
	return found
}

const deploymentAttribute = "k8s.deployment.name"

func checkTelemetry(deployment *appsv1.Deployment, collectors []collectorConfig) []finding {
	template, instrumented := &deployment.Spec.Template, false
	if metav1.HasAnnotation(template.ObjectMeta, "resource.opentelemetry.io/"+deploymentAttribute) {
		return nil
	}
	for key := range template.Annotations {
		instrumented = instrumented || strings.Contains(key, ".opentelemetry.io/")
	}
	for _, container := range template.Spec.Containers {
		for _, env := range container.Env {
			if env.Name == "OTEL_RESOURCE_ATTRIBUTES" && strings.Contains(env.Value, deploymentAttribute+"=") {
				return nil
			}
			instrumented = instrumented || strings.HasPrefix(env.Name, "OTEL_")
		}
	}
	processor := "OpenTelemetry's k8sattributes processor"
	if i := slices.IndexFunc(collectors, func(c collectorConfig) bool { return !c.goesByName }); i >= 0 {
		processor += ", in " + collectors[i].where + ","
	} else if len(collectors) > 0 || !instrumented {
		return nil
	}
	return []finding{findingf(severityWarning, "telemetry",
		"%s may not find the Deployment of a borrowed ReplicaSet, and a canary's telemetry then lacks %s; "+
			"annotate the template resource.opentelemetry.io/%[2]s: %s, and give the processor extract.otel_annotations: true",
		processor, deploymentAttribute, deployment.Name)}
}
