package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
)

type pod struct {
	created time.Duration
	// readyAt is never while the pod is held or broken.
	readyAt  time.Duration
	broken   bool
	metadata podmeta.Encoded
}

// image is how the pods of one template behave.
type image struct {
	name string
	// held keeps new pods from becoming ready, but for the next admitted of them.
	held     bool
	admitted int32
	// churning evicts a pod whenever all are ready.
	churning  bool
	created   int32
	configMap configMap
}

func (k *kube) image(name string) *image {
	if i := slices.IndexFunc(k.images, func(known *image) bool { return known.name == name }); i >= 0 {
		return k.images[i]
	}
	k.images = append(k.images, &image{name: name})
	return k.images[len(k.images)-1]
}

// readyBy counts the pods that were ready at t, and still are.
func (set *replicaSet) readyBy(t time.Duration) (ready int32) {
	for _, p := range set.pods {
		if p.readyAt <= t {
			ready++
		}
	}
	return ready
}

// syncSet is the ReplicaSet controller. Like the real one it writes the status
// from the pods as they were before it acted, so the status trails by a round.
func (k *kube) syncSet(set *replicaSet) {
	now := k.w.now
	if set.image.churning && len(set.pods) > 1 && int(set.readyBy(now)) == len(set.pods) {
		set.pods = set.pods[1:]
	}
	if pods, ready := int32(len(set.pods)), set.readyBy(now); !set.Observed || set.Pods != pods || set.Available != ready {
		set.Observed, set.Pods, set.Available, set.adopted = true, pods, ready, 0
		k.touch(set)
	}
	if len(set.pods) != int(set.Size) {
		k.stir()
	}
	if len(set.pods) > int(set.Size) {
		// Unready pods go first, then the most recently ready.
		slices.SortStableFunc(set.pods, func(a, b pod) int { return cmp.Compare(a.readyAt, b.readyAt) })
		set.pods = set.pods[:set.Size]
	}
	for len(set.pods) < int(set.Size) {
		set.pods = append(set.pods, pod{created: now, readyAt: never, metadata: set.Metadata})
		set.image.created++
		k.startPod(set.image, &set.pods[len(set.pods)-1])
	}
}

// watchPods tells the controller of pods that have become ready or been lost.
func (k *kube) watchPods(set *replicaSet) {
	now := k.w.now
	if ready := set.readyBy(now); ready != set.watched {
		set.watched = ready
		k.w.changed()
	}
	for _, p := range set.pods {
		if p.readyAt > now {
			k.syncAt = min(k.syncAt, p.readyAt)
		}
	}
}

// startPod gives a pod its time to become ready, unless its image is held.
func (k *kube) startPod(img *image, p *pod) {
	if img.configMap == configMapDeleted {
		return
	}
	if img.held {
		if img.admitted == 0 {
			return
		}
		img.admitted--
	}
	const speeds = 4
	p.readyAt = max(k.w.now, p.created+k.start+k.spread*time.Duration(img.created%speeds)/(speeds-1))
}

// eachPod visits the pods of an image until visit returns false, then lets Kubernetes notice.
func (k *kube) eachPod(name string, visit func(*pod) bool) {
	defer k.stir()
	for _, set := range k.sets {
		for i := 0; set.image.name == name && i < len(set.pods); i++ {
			if !visit(&set.pods[i]) {
				return
			}
		}
	}
}

func (k *kube) hold(name string) {
	img := k.image(name)
	img.held, img.admitted = true, 0
	k.eachPod(name, func(p *pod) bool {
		if p.readyAt > k.w.now {
			p.readyAt = never
		}
		return true
	})
}

// startHeld starts the waiting pods that their image now allows.
func (k *kube) startHeld(name string) {
	k.eachPod(name, func(p *pod) bool {
		if p.readyAt == never && !p.broken {
			k.startPod(k.image(name), p)
		}
		return true
	})
}

func (k *kube) breakPods(name string, count int32) {
	k.eachPod(name, func(p *pod) bool {
		if count > 0 && p.readyAt <= k.w.now {
			p.readyAt, p.broken = never, true
			count--
		}
		return count > 0
	})
}

func (k *kube) recoverPods(name string) {
	k.eachPod(name, func(p *pod) bool {
		if p.broken {
			p.readyAt, p.broken = k.w.now, false
		}
		return true
	})
}

func (k *kube) evict(name string, count int32) {
	if set := k.setOf(name); set != nil {
		set.pods = set.pods[min(int(count), len(set.pods)):]
		k.stir()
	}
}

// sick reports whether some pod of an image would never be ready.
func (k *kube) sick(name string) (sick bool) {
	for _, set := range k.sets {
		sick = sick || set.image.name == name && slices.ContainsFunc(set.pods, func(p pod) bool { return p.readyAt == never })
	}
	return sick || k.image(name).held
}

func (set *replicaSet) countStale(before, now time.Duration) (stale, unready int32) {
	for _, p := range set.pods {
		if p.created < before {
			stale++
			if p.readyAt > now {
				unready++
			}
		}
	}
	return stale, unready
}
