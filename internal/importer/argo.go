package importer

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// rollout converts one Argo Rollout.
type rollout struct {
	*conversion
	spec field
	// totalWeight is maxTrafficWeight: what weights are out of, not a cap on them.
	totalWeight int
	// headerRoutes counts, for each of Argo's header routes, how many of ours it has become.
	headerRoutes map[string]int
	// template is the pods', if that is in the input.
	template *yamltree.Node
	// cronJobs holds the text of each generated CronJob, and secrets that of each Secret to create, by name.
	cronJobs, secrets map[string]string
}

func convertRollout(c *conversion) {
	r := &rollout{conversion: c, spec: c.root.get("spec"), totalWeight: 100, headerRoutes: map[string]int{}, cronJobs: map[string]string{}, secrets: map[string]string{}}
	if reference := r.spec.get("workloadRef"); reference.given() {
		r.referencedWorkload(reference)
	} else {
		r.ownWorkload(r.spec.get("template"), r.spec.get("selector"))
	}
	for _, scaler := range c.all.scalers[key{"Rollout", c.source.namespace, c.source.name}] {
		c.root.remark(ToDo, "point the scaleTargetRef of %s at apps/v1 Deployment %s", scaler, c.deployment)
	}

	e := &c.entry
	e.ProgressDeadlineSeconds, e.ProgressDeadlineAbort = r.spec.get("progressDeadlineSeconds").count(), r.spec.get("progressDeadlineAbort").flag()
	e.RollbackWindow.Revisions = r.spec.get("rollbackWindow", "revisions").count()
	if e.RollbackWindow.Revisions != "" {
		r.spec.get("rollbackWindow").remark(Changed, "counts only revisions that were promoted; an aborted one faces its gates again")
	}
	r.spec.get("analysis").ifGiven(Changed, "is not needed: there are no AnalysisRuns to keep")
	var start gate
	if paused := r.spec.get("paused"); paused.flag() {
		start.hold(paused, "a policy cannot be paused, so every rollout waits for a person; remove that wait, and use plimsoll pause")
	}

	strategy := r.spec.get("strategy")
	r.findDependencies(strategy.node)
	switch canary, blueGreen := strategy.get("canary"), strategy.get("blueGreen"); {
	case canary.given() == blueGreen.given():
		strategy.note(Error, "needs either canary or blueGreen; if this is a patch, import what kustomize builds")
	case canary.given():
		e.addGate(start)
		r.canary(canary)
	default:
		r.blueGreen(blueGreen, start)
	}
}

func (r *rollout) ownWorkload(template, selector field) {
	r.deployment = r.source.name
	for _, needed := range []field{template, selector} {
		if !needed.given() {
			needed.note(Error, "is missing; import a whole manifest, or for a patch what kustomize builds")
		}
	}
	r.notePods(template, selector.node)
	spec := with(specOf(r.sizes()), "selector", copyAs[metav1.LabelSelector](selector, unchanged))
	r.addDeployment(r.root, with(spec, "template", copyAs[corev1.PodTemplateSpec](template, unchanged)))
}

// sizes returns the counts that come from the Rollout, even when its template comes from a workloadRef.
func (r *rollout) sizes() (sizes []size) {
	if replicas := r.spec.get("replicas"); !replicas.given() {
		replicas.note(ToDo, "is unset, so the Deployment starts with 1 pod; scale it to the Rollout's size before it takes traffic")
	}
	for _, name := range []string{"replicas", "minReadySeconds", "revisionHistoryLimit"} {
		if count := r.spec.get(name).count(); count != "" || name == "replicas" {
			sizes = append(sizes, size{name, count})
		}
	}
	return sizes
}

func (r *rollout) referencedWorkload(reference field) {
	kind, name := reference.get("kind").word(), reference.get("name").word()
	reference.get("apiVersion").take()
	reference.get("scaleDown").take()
	if r.spec.get("template").given() {
		r.spec.get("template").note(Changed, "is left out, since workloadRef supplies the template")
	}
	target, found := r.lookUp(reference, key{kind, r.source.namespace, name})
	selector := r.spec.get("selector")
	switch {
	case kind != "Deployment" && !found:
		reference.note(Error, "%s %s is not in the input; add it, since the Deployment is made from its template", kind, name)
	case kind != "Deployment":
		r.ownWorkload(target.get("template").or(target.get("spec", "template")), selector.or(target.get("spec", "selector")))
		target.take()
	default:
		r.deployment = name
		r.root.get("metadata").take()
		selector.take()
		if found {
			r.notePods(target.get("spec", "template"), target.node.Get("spec", "selector"))
			r.addDeployment(target, specWith(target.get("spec"), r.sizes()))
			return
		}
		settings := ""
		for _, s := range r.sizes() {
			settings += ", " + s.name + " " + cmp.Or(string(s.value), "as the Rollout has now")
		}
		reference.remark(ToDo, "Deployment %s is not in the input, so none is written; Argo may have scaled it to 0, so give it%s", name, settings[1:])
	}
}

func (r *rollout) canary(canary field) {
	e := &r.entry
	stable, canaryService := canary.get("stableService"), canary.get("canaryService")
	e.Service = stable.word()
	routing := canary.get("trafficRouting")
	r.trafficRouting(routing)
	r.noteHashSelector(stable)
	if e.CanaryService = canaryService.word(); e.CanaryService != "" {
		canaryService.note(ToDo, "Plimsoll makes Service %s itself, with the ports of the policy's Service, for tests only; take it out of your weighted routes and delete yours", e.CanaryService)
	}

	e.MaxUnavailable = plain(canary.get("maxUnavailable").word())
	if surge := canary.get("maxSurge"); routing.given() {
		surge.ifGiven(Changed, "is left out: Argo ignores it under trafficRouting, and Plimsoll would enforce it")
	} else {
		e.MaxSurge = plain(surge.word())
	}
	if len(e.Mesh) > 0 {
		e.DynamicStableScale, e.MinPodsPerReplicaSet = canary.get("dynamicStableScale").flag(), canary.get("minPodsPerReplicaSet").count()
		r.delays(canary)
	} else {
		for _, name := range []string{"dynamicStableScale", "minPodsPerReplicaSet", "scaleDownDelaySeconds", "abortScaleDownDelaySeconds"} {
			canary.get(name).ifGiven(Changed, "is left out, since it has no effect without a mesh")
		}
	}
	if threshold := canary.get("replicaProgressThreshold"); threshold.given() {
		e.ReplicaProgressThreshold = threshold.get("value").count() + parsed(threshold.get("type"), "Percent or Pods", func(kind string) (plain, bool) {
			sign, known := map[string]plain{"Percent": "%", "Pods": ""}[kind]
			return sign, known
		})
	}
	e.CanaryMetadata, e.StableMetadata = readPodMetadata(canary.get("canaryMetadata")), readPodMetadata(canary.get("stableMetadata"))
	r.steps(canary.get("steps"), canary.get("analysis"))
}

func (r *rollout) delays(strategy field) {
	r.entry.ScaleDownDelaySeconds = strategy.get("scaleDownDelaySeconds").count()
	r.entry.AbortScaleDownDelaySeconds = strategy.get("abortScaleDownDelaySeconds").count()
}

func (r *rollout) noteHashSelector(service field) {
	if name := service.word(); name != "" {
		service.note(ToDo, "Argo pins the selector of Service %s to rollouts-pod-template-hash; see that the label goes at the switch-over", name)
	}
}

func (r *rollout) blueGreen(strategy field, start gate) {
	e := &r.entry
	active, preview := strategy.get("activeService"), strategy.get("previewService")
	e.Strategy, e.Service, e.PreviewService = policy.BlueGreen, active.word(), preview.word()
	r.noteHashSelector(active)
	r.noteHashSelector(preview)
	if e.PreviewService == "" {
		preview.note(Changed, "is unset, so Plimsoll will create one named after the active Service, with -preview")
	}
	if pods := strategy.get("previewReplicaCount"); pods.count() == "0" {
		pods.note(Dropped, "cannot be 0, so the preview runs at full size")
	} else {
		e.PreviewReplicaCount = pods.count()
	}
	e.MaxUnavailable = plain(strategy.get("maxUnavailable").word())
	r.delays(strategy)
	e.CanaryMetadata, e.StableMetadata = readPodMetadata(strategy.get("previewMetadata")), readPodMetadata(strategy.get("activeMetadata"))

	timer := strategy.get("autoPromotionSeconds")
	e.AutoPromotionSeconds = timer.count()
	if enabled := strategy.get("autoPromotionEnabled"); enabled.given() && !enabled.flag() {
		e.requirePromotion()
		timer.ifGiven(Changed, "is left out: autoPromotionEnabled: false overrides it, here as in Argo")
	}
	before, after := r.analysis(strategy.get("prePromotionAnalysis"), false), r.analysis(strategy.get("postPromotionAnalysis"), false)
	e.PrePromotionAnalysis, e.PostPromotionAnalysis = before.checks, after.checks
	if start.held || before.held || after.held {
		e.requirePromotion()
	}
}
