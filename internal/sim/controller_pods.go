package sim

import (
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// listLag is how long a new watch takes to list the pods.
const listLag = 50 * time.Millisecond

func (c *controller) observePods() (pods planner.Pods) {
	if !planner.NeedsPodWatch(c.cache.shift.status) {
		return pods
	}
	if c.podsListedAt == 0 {
		c.podsListedAt = c.w.now + listLag
	}
	if c.w.now < c.podsListedAt {
		return planner.Pods{UnknownUntil: epoch.Add(c.podsListedAt)}
	}
	for _, set := range c.cache.sets {
		pods.Sets = append(pods.Sets, planner.ReadyPods{Since: make([]time.Time, set.ready)})
	}
	return pods
}
