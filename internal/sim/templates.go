package sim

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// stampKey is the annotation that the verb annotate changes.
const stampKey = "reloader.stakater.com/last-reloaded-from"

// configMap is the state of the one ConfigMap that an image's pods need, or "" if they need none.
type configMap string

const (
	configMapDeleted    configMap = "deleted"
	configMapUnreadable configMap = "unreadable"
)

func (d *deployment) baseIfStamped() string {
	if d.stamp == 0 {
		return ""
	}
	return d.baseDigest()
}

// describePods adds to a cached ReplicaSet what its template and its pods tell.
func (c *controller) describePods(set *cachedSet) {
	d, sameImage := &c.cache.deployment, set.image == c.cache.deployment.image
	if set.Current = sameImage && set.stamp == d.stamp; sameImage && !set.Current {
		set.OtherAnnotations = []string{stampKey}
	}
	switch {
	case c.w.kube.image(set.image).configMap == "" || set.Size == 0 && set.Pods == 0:
	case sameImage:
		set.ConfigMaps = planner.SharedConfigMaps
	default:
		set.ConfigMaps = planner.OwnConfigMaps
	}
	if live := c.w.kube.set(set.Hash); live != nil && set.PodsMarked {
		first := live.Metadata
		if len(live.pods) > 0 {
			first = live.pods[0].metadata
		}
		if !slices.ContainsFunc(live.pods, func(p pod) bool { return p.metadata != first }) {
			set.PodMetadata = &first
		}
	}
}

func (c *controller) observeConfigMaps(hash string) {
	image, report := c.cache.set(hash).image, &planner.ConfigMapReport{Revision: hash}
	switch c.w.kube.image(image).configMap {
	case configMapDeleted:
		report.Missing = []string{"config-" + image}
	case configMapUnreadable:
		report.Unread = errFault.Error()
	}
	c.snapshot.ConfigMaps = report
}

// changeTemplate is the part of a ReplicaSet's write that concerns its template.
func (c *controller) changeTemplate(set *replicaSet, change planner.Change) {
	stamp := set.stamp
	if change.CopyRestartAnnotations || change.Create && change.Template == "" {
		stamp = c.cache.deployment.stamp
	}
	if !change.RestartBefore.IsZero() {
		set.RestartBefore = change.RestartBefore
	}
	set.Observed = set.Observed && stamp == set.stamp && change.Metadata == set.Metadata
	set.stamp, set.Metadata, set.PodsMarked = stamp, change.Metadata, change.PodsMarked
}

func (c *controller) WritePodMetadata(change planner.PodChange) error {
	set := c.w.kube.set(change.Hash)
	if set == nil || !slices.ContainsFunc(set.pods, func(p pod) bool { return p.metadata != change.Metadata }) {
		return nil
	}
	return c.write(replicaSets, true, func() {
		for i := range set.pods {
			set.pods[i].metadata = change.Metadata
		}
	})
}
