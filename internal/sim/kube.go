package sim

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// kube models the Deployment and ReplicaSet controllers and the kubelets.
type kube struct {
	w          *world
	deployment deployment
	sets       []*replicaSet
	images     []*image
	// autoscaler is what its status shows, if there is one.
	autoscaler *planner.Autoscaler
	// start is how long a pod takes to become ready, and spread how much longer the slowest take.
	start, spread time.Duration
	syncAt        time.Duration
	// setsLateUntil is when the ReplicaSet controller has caught up.
	setsLateUntil time.Duration
	// orphanedPods belong to no ReplicaSet, until one of their hash is made again.
	orphanedPods map[string][]pod
	// versions numbers writes and objects.
	versions int64
}

type deployment struct {
	version, generation, observed int64
	replicas                      int32
	image                         string
	paused, held                  bool
	// stamp is the value of Reloader's annotation on the template, or 0.
	stamp int64
	// uid is 0 for the first Deployment.
	uid      int64
	created  time.Duration
	restored bool
	// aborted is the image that its annotation names.
	aborted   string
	condition planner.Condition
}

func (d *deployment) typedUID() types.UID { return types.UID(strconv.FormatInt(d.uid, 10)) }

// digest is the template's, which takes in the UID.
func (d *deployment) digest() string {
	if d.stamp == 0 {
		return d.baseDigest()
	}
	return d.baseDigest() + "+" + strconv.FormatInt(d.stamp, 10)
}

// baseDigest leaves out the annotation.
func (d *deployment) baseDigest() string {
	if d.uid == 0 {
		return d.image
	}
	return d.image + "-" + strconv.FormatInt(d.uid, 10)
}

type replicaSet struct {
	// ReplicaSet is the object as the API server has it; Current and Stale are left to the reader.
	planner.ReplicaSet
	version int64
	image   *image
	stamp   int64
	pods    []pod
	// adopted counts the orphaned pods that it has found, and that its status has yet to show.
	adopted int32
	// watched counts the ready pods as a watch last showed them.
	watched int32
	// ownerless means that it has no owner reference, and borrowed that it lacks the labels that the Deployment selects.
	ownerless, borrowed bool
}

// The model's history is short, so that stories reach the pruning.
const historyLimit = 2

func (k *kube) init(w *world, replicas int32) {
	*k = kube{w: w, start: 2 * time.Second, deployment: deployment{generation: 1, observed: 1, replicas: replicas, image: "v1", created: -time.Hour}}
	first := k.addSet("v1.0", "v1", 1)
	first.Size, first.Pods, first.Available, first.Controlled = replicas, replicas, replicas, true
	first.pods = slices.Repeat([]pod{{created: -time.Hour, readyAt: -time.Hour}}, int(replicas))
	first.image.created = replicas
}

func (k *kube) addSet(hash, image string, number int64) *replicaSet {
	set := &replicaSet{ReplicaSet: planner.ReplicaSet{Hash: hash, Number: number}, image: k.image(image)}
	set.pods, set.adopted = k.orphanedPods[hash], int32(len(k.orphanedPods[hash]))
	delete(k.orphanedPods, hash)
	k.sets = append(k.sets, set)
	k.touch(set)
	return set
}

func (k *kube) set(hash string) *replicaSet {
	for _, set := range k.sets {
		if set.Hash == hash {
			return set
		}
	}
	return nil
}

// setOf returns the ReplicaSet that runs an image; of twins, the one with more pods.
func (k *kube) setOf(image string) (found *replicaSet) {
	for _, set := range k.sets {
		if set.image.name == image && (found == nil || len(set.pods) > len(found.pods)) {
			found = set
		}
	}
	return found
}

func (k *kube) removeSet(set *replicaSet) {
	k.sets = slices.DeleteFunc(k.sets, func(other *replicaSet) bool { return other == set })
	k.touch(set)
}

func (k *kube) nextVersion() int64 {
	k.versions++
	return k.versions
}

// touch follows a write of a ReplicaSet.
func (k *kube) touch(set *replicaSet) {
	set.version = k.nextVersion()
	k.stir()
	k.w.changed()
}

// edit follows a write of the Deployment's spec.
func (k *kube) edit() {
	k.deployment.generation++
	k.deployment.version = k.nextVersion()
	k.stir()
	k.w.changed()
}

func (k *kube) stir() { k.syncAt = min(k.syncAt, k.w.now+kubeLag) }

func (k *kube) resize(set *replicaSet, size int32) {
	if set.Size != size {
		set.Size, set.Observed = size, false
		k.touch(set)
	}
}

// sync is one round of Kubernetes's controllers.
func (k *kube) sync() {
	k.syncAt = never
	k.w.observer.syncing()
	for _, set := range k.sets {
		if k.w.now < k.setsLateUntil {
			k.syncAt = min(k.syncAt, k.setsLateUntil)
		} else {
			k.syncSet(set)
		}
		k.watchPods(set)
	}
	if late := k.w.observer.setsSynced(); late {
		return
	}
	d := &k.deployment
	if d.paused {
		k.scalePaused()
	} else {
		k.rollNatively()
	}
	if d.observed != d.generation {
		d.observed, d.version = d.generation, k.nextVersion()
		k.w.changed()
	}
}

// scalePaused is what a paused Deployment does with the ReplicaSets that it controls.
func (k *kube) scalePaused() {
	var active int
	var chosen *replicaSet
	for _, set := range k.sets {
		switch {
		case !set.Controlled:
		case set.Size > 0:
			active, chosen = active+1, set
		case active == 0 && (chosen == nil || chosen.image.name != k.deployment.image):
			chosen = set
		}
	}
	if chosen != nil && active <= 1 {
		k.w.observer.scaledByDeployment(chosen)
		k.resize(chosen, k.deployment.replicas)
	}
}

// rollNatively is Kubernetes's own rolling update, with its default budget. It cannot see borrowed ReplicaSets.
func (k *kube) rollNatively() {
	d := &k.deployment
	var current *replicaSet
	var size, available int32
	var number int64
	for _, set := range k.sets {
		if set.Controlled {
			size, available, number = size+set.Size, available+min(set.Available, set.Size), max(number, set.Number)
			if current == nil && set.image.name == d.image && set.stamp == d.stamp && set.Metadata == "" {
				current = set
			}
		}
	}
	if current == nil {
		current = k.addSet(d.image+"."+strconv.FormatInt(k.nextVersion(), 10), d.image, number+1)
		current.Controlled, current.stamp = true, d.stamp
	}
	k.resize(current, min(d.replicas, current.Size+max(0, d.replicas+(d.replicas+3)/4-size)))
	spare := available - (d.replicas - d.replicas/4)
	for _, set := range k.sets {
		if set.Controlled && set != current {
			serving := min(set.Available, set.Size)
			cut := max(0, min(spare, serving))
			k.resize(set, serving-cut)
			spare -= cut
		}
	}
}

func (set *replicaSet) ownership() planner.Ownership {
	return planner.Ownership{
		Owned: !set.ownerless, Ownerless: set.ownerless, Selected: !set.borrowed, PodsSelected: true,
		Managed: set.Labelled || set.Inherited, Named: true,
	}
}
