package importer

import (
	"strings"

	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

const argoHashLabel = "rollouts-pod-template-hash"

var (
	argoItself   = lazyRegexp(argoHashLabel + `|kubectl[ -]argo[ -]rollouts|\b(rollout_(info|phase|events|reconcile)|analysis_run_|experiment_(info|phase))|"Rollout"|rollouts?\.argoproj\.io|\srollouts?/`)
	workloadName = lazyRegexp(`pod|workload|replicaset|deployment|instance`)
	notAService  = lazyRegexp(`\b(\w*namespace|app|container)\s*=~?\s*(` + quotedText + `)`)
)

// findDependencies records what Argo did for this Rollout's pods and Services. The Deployment's name is known by now.
func (r *rollout) findDependencies(strategy *yamltree.Node) {
	canary := strategy.Get("canary")
	if name := canary.Get("canaryService").String(); name != "" {
		r.dependsOn(hasNamePart(name), "picks out the canary by %s, which now gets only the calls made to it, and none of the weighted traffic; %s", name, selectByHash)
	}
	for _, service := range []*yamltree.Node{canary.Get("stableService"), canary.Get("pingPong", "pingService"), canary.Get("pingPong", "pongService")} {
		// This one often shares its name with the application.
		r.dependsOn(func(text string) bool { return hasName(service.String())(notAService().ReplaceAllString(text, "")) },
			"names Service %s, which Argo kept on one revision's pods and nothing does now; %s, or {{stableHash}}", service, selectByHash)
	}
	for _, kind := range []string{"canarySubsetName", "stableSubsetName"} {
		name := canary.Get("trafficRouting", "istio", "destinationRule", kind).String()
		r.dependsOn(hasName(name), "names the subset %s, which Argo kept on one revision's pods and nothing does now; %s, or {{stableHash}}", name, selectByHash)
	}
	if name := r.source.name; name != r.deployment {
		ours := strings.NewReplacer(r.deployment, "")
		r.dependsOn(inMatcher(workloadName().MatchString, func(value string) bool {
			return hasNamePart(name)(value) && (!strings.HasPrefix(r.deployment, name) || hasNamePart(name)(ours.Replace(value)))
		}), "goes by the name %s, but the pods are now named after Deployment %s; use {{deployment}}", name, r.deployment)
	}
	r.dependsOn(argoItself().MatchString, "reads Argo's own label, objects or metrics, which go with it; use pod-template-hash, the Shift or Plimsoll's metrics")
}

// notePods looks at the pod template for what depends on Argo, and for what a check must not depend on.
func (r *rollout) notePods(template field, selector *yamltree.Node) {
	r.template = template.node
	r.dependsOnVersion(template.node, selector)
	if template.node.Contains(argoHashLabel) {
		template.remark(ToDo, "refers to the label %s, which the Deployment's pods lack; write pod-template-hash", argoHashLabel)
	}
}

// renameHashLabel replaces Argo's hash label with the Deployment's, which the pods now carry.
func renameHashLabel(query string) string {
	return strings.ReplaceAll(query, asLabel(argoHashLabel), "pod_template_hash")
}

// noteHashLabels asks for the scrape to copy the new label. Until it does, a query
// with "or vector(0)" would always pass, so that one needs a series with the label too.
func noteHashLabels(at field, written string, ch *check) {
	if renameHashLabel(written) != written {
		at.remark(ToDo, copyHashLabel)
	}
	for _, m := range matchersOf(ch.Query) {
		// Within a pod's name, the hash is there whatever is copied.
		if m.value != "{{canaryHash}}" && m.value != "{{stableHash}}" {
			continue
		}
		at.remark(ToDo, copyHashLabel)
		if m.value == "{{canaryHash}}" && m.operator[0] == '=' && ch.RequestsQuery == "" && givesDefault().MatchString(ch.Query) {
			ch.RequestsQuery, ch.MinRequests = "count({"+namespaceMatcher(ch.Query)+m.label+`="{{canaryHash}}"})`, 1
			at.remark(Changed, "gives a value even when nothing matches, so requestsQuery makes it no data until some series has the canary's %s", m.label)
		}
	}
}

const copyHashLabel = "goes by a label that Prometheus copied from " + argoHashLabel + "; have it copy pod-template-hash, as with podTargetLabels: [pod-template-hash], or nothing will match"

var givesDefault = lazyRegexp(`(?i)\b(vector|absent\w*)\s*\(`)
