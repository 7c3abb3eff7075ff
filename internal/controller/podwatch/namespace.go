package podwatch

import (
	"context"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// namespaceWatch is the watch of one namespace's pods.
type namespaceWatch struct {
	informer toolscache.SharedIndexInformer
	wake     func(deployment string, lost bool)

	mu sync.Mutex
	// replicaSets holds those of each Deployment that has a rollout, and followed the reverse.
	replicaSets map[string][]types.UID
	followed    map[types.UID]followedSet
	// gapSince is since when the pods may have changed unseen, or zero.
	gapSince time.Time
	// open means that the last try to watch worked. If it began with a list, listedOver is the version that this replaces.
	open       bool
	listedOver *string
}

type followedSet struct {
	deployment string
	size       int
}

func startWatch(ctx context.Context, pods *toolscache.ListWatch, wake func(string, bool)) *namespaceWatch {
	w := &namespaceWatch{gapSince: time.Now(), wake: wake, replicaSets: map[string][]types.UID{}, followed: map[types.UID]followedSet{}}
	w.informer = toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: pods.ListWithContext,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := pods.WatchWithContext(ctx, options)
			w.tried(err == nil, options.SendInitialEvents != nil)
			return events, err
		},
	}, &corev1.Pod{}, 0, toolscache.Indexers{ownerIndex: ownerOf})
	// These fail only on an informer that has started.
	_ = w.informer.SetTransform(trim)
	_ = w.informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, _ *toolscache.Reflector, err error) {
		log.FromContext(ctx).Error(err, "cannot watch pods, so a lost pod counts until its ReplicaSet reports it")
		w.tried(false, false)
	})
	_, _ = w.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { w.changed(&pod{}, item) },
		UpdateFunc: w.changed,
		DeleteFunc: func(item any) { w.changed(item, &pod{}) },
	})
	go w.informer.RunWithContext(ctx)
	go func() {
		select {
		case <-w.informer.HasSyncedChecker().Done():
			w.wakeAll()
		case <-ctx.Done():
		}
	}()
	return w
}

func (w *namespaceWatch) changed(before, after any) {
	if gone, missed := before.(toolscache.DeletedFinalStateUnknown); missed {
		before = gone.Obj
	}
	old, current := before.(*pod), after.(*pod)
	if old.owner == current.owner && old.readySince == current.readySince {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if set, follows := w.followed[old.owner]; follows {
		// A pod that a scale-down has removed is no loss.
		w.wake(set.deployment, len(w.readySince(old.owner)) < set.size)
	}
	if set, follows := w.followed[current.owner]; follows {
		w.wake(set.deployment, false)
	}
}

// tried notes a try to watch. One that lists sends every pod first, and the store changes only after the last.
func (w *namespaceWatch) tried(open, lists bool) {
	// This ends an earlier gap that no pass has seen end.
	w.gap()
	w.mu.Lock()
	changed := w.open != open
	if w.open, w.listedOver = open, nil; lists {
		w.listedOver = new(w.informer.GetStore().LastStoreSyncResourceVersion())
	}
	if w.gapSince.IsZero() && (lists || !open) {
		w.gapSince = time.Now()
	}
	w.mu.Unlock()
	if changed {
		w.wakeAll()
	}
}

// gap returns since when the store may have been out of date, or zero if it is current.
func (w *namespaceWatch) gap() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open && w.informer.HasSynced() && (w.listedOver == nil || *w.listedOver != w.informer.GetStore().LastStoreSyncResourceVersion()) {
		w.gapSince = time.Time{}
	}
	return w.gapSince
}

func (w *namespaceWatch) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for deployment := range w.replicaSets {
		w.wake(deployment, false)
	}
}

// follow makes changes to the pods of some ReplicaSets wake their Deployment. With none, nothing does.
func (w *namespaceWatch) follow(deployment string, sets []appsv1.ReplicaSet) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, uid := range w.replicaSets[deployment] {
		delete(w.followed, uid)
	}
	delete(w.replicaSets, deployment)
	for i := range sets {
		w.followed[sets[i].UID] = followedSet{deployment, int(ptr.Deref(sets[i].Spec.Replicas, 1))}
		w.replicaSets[deployment] = append(w.replicaSets[deployment], sets[i].UID)
	}
}

// readySince returns since when each of a ReplicaSet's ready pods has been so.
func (w *namespaceWatch) readySince(set types.UID) []time.Time {
	// The index exists.
	items, _ := w.informer.GetIndexer().ByIndex(ownerIndex, string(set))
	times := make([]time.Time, len(items))
	for i, item := range items {
		times[i] = item.(*pod).readyAt()
	}
	return times
}
