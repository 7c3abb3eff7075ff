package metrics

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// removalShownFor is how long after a release its removed entry is still reported. Nothing
// of ours stays on a released Deployment, so nothing could say that the removal was meant.
const removalShownFor = time.Hour

// ReleasedWithNoEntry removes a Deployment's series, but reports its removed entry for a while.
func (c *Collector) ReleasedWithNoEntry(key types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.records, key)
	c.released[key] = c.now()
}

// Deleted ends the report of a removed entry: a Deployment that is gone ships nothing.
func (c *Collector) Deleted(key types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.released, key)
}

// recentlyReleased forgets the older releases, and returns the others. The caller holds the lock.
func (c *Collector) recentlyReleased(now time.Time) []types.NamespacedName {
	maps.DeleteFunc(c.released, func(_ types.NamespacedName, at time.Time) bool { return now.Sub(at) >= removalShownFor })
	return slices.Collect(maps.Keys(c.released))
}
