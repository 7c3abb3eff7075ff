package sim

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// checkTemplate is told of each write of a ReplicaSet, before it lands.
func (c *checker) checkTemplate(set *replicaSet, change planner.Change) {
	if change.Size < min(set.Size, c.demand()) {
		c.checkConfigMap(set, "shrinks")
	}
	if change.Controlled && change.Metadata != "" {
		c.w.fail("metadata: Kubernetes sees a template in %s that the Deployment never had", set.Hash)
	}
}

// checkConfigMap is told before a ReplicaSet gives up a pod.
func (c *checker) checkConfigMap(set *replicaSet, how string) {
	if state := set.image.configMap; set.Hash == c.w.shift.status.Stable && (state == configMapDeleted || state == configMapUnreadable) {
		c.w.fail("ConfigMap: stable %s %s while its ConfigMap is %s", set.Hash, how, state)
	}
}

// keptForConfigMap returns the pods that maxSurge does not count.
func (c *checker) keptForConfigMap() int32 {
	status := c.w.shift.status
	if stable := c.w.kube.set(status.Stable); stable != nil && status.StableConfigMaps != nil && len(status.StableConfigMaps.Missing) > 0 {
		return stable.Size
	}
	return 0
}

// checkSameRevision is told of each status. Only an annotation can have changed if the image has not.
func (c *checker) checkSameRevision(before, rollout *v1alpha1.Rollout, image string) {
	if before.Revision != "" && before.Revision != rollout.Revision && rollout.Outcome == "" && c.gates.image == image {
		c.w.fail("gates: the steps start for %s, though only an annotation has changed", image)
	}
	if rollout.Template == c.w.controller.cache.deployment.digest() {
		c.gates.image = image
	}
}

// unfinishedPods says what is wrong with the pods and templates of a Deployment at rest.
func (w *world) unfinishedPods(stable *replicaSet) string {
	d := &w.kube.deployment
	switch {
	case stable.image.name == d.image && stable.stamp != d.stamp && w.shift.status.Phase != v1alpha1.PhaseAborted:
		return "stable's template lacks the Deployment's annotation"
	case slices.ContainsFunc(stable.pods, func(p pod) bool { return p.metadata != w.policy.StableMetadata.Encode() }):
		return "stable's pods lack stableMetadata"
	case slices.ContainsFunc(w.kube.sets, func(set *replicaSet) bool { return set != stable && (set.Metadata != "" || set.PodsMarked) }):
		return "a revision keeps the metadata of a role that has ended"
	}
	return ""
}
