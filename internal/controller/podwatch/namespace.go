package podwatch

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// namespaceWatch is the watch of one namespace's pods.
type namespaceWatch struct {
	informer toolscache.SharedIndexInformer
	started  time.Time
	wake     func(deployment string, lost bool)

	mu sync.Mutex
	// replicaSets holds those of each Deployment that has a rollout, and deployments the reverse.
	replicaSets map[string][]types.UID
	deployments map[types.UID]string
	// broken means that the last try to watch failed, so that the pods may have changed unseen.
	broken bool
}

func startWatch(ctx context.Context, pods *toolscache.ListWatch, wake func(string, bool)) *namespaceWatch {
	w := &namespaceWatch{started: time.Now(), wake: wake, replicaSets: map[string][]types.UID{}, deployments: map[types.UID]string{}}
	w.informer = toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: pods.ListWithContext,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := pods.WatchWithContext(ctx, options)
			w.setBroken(err != nil)
			return events, err
		},
	}, &corev1.Pod{}, 0, toolscache.Indexers{ownerIndex: ownerOf})
	// These fail only on an informer that has started.
	_ = w.informer.SetTransform(trim)
	_ = w.informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, _ *toolscache.Reflector, err error) {
		log.FromContext(ctx).Error(err, "cannot watch pods, so a lost pod counts until its ReplicaSet reports it")
		w.setBroken(true)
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
	if deployment, follows := w.deployments[old.owner]; follows {
		w.wake(deployment, true)
	}
	if deployment, follows := w.deployments[current.owner]; follows {
		w.wake(deployment, false)
	}
}

func (w *namespaceWatch) setBroken(broken bool) {
	w.mu.Lock()
	changed := w.broken != broken
	w.broken = broken
	w.mu.Unlock()
	if changed {
		w.wakeAll()
	}
}

func (w *namespaceWatch) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for deployment := range w.replicaSets {
		w.wake(deployment, false)
	}
}

// follow makes changes to the pods of some ReplicaSets wake their Deployment. With none, nothing does.
func (w *namespaceWatch) follow(deployment string, sets []types.UID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, uid := range w.replicaSets[deployment] {
		delete(w.deployments, uid)
	}
	delete(w.replicaSets, deployment)
	for _, uid := range sets {
		w.deployments[uid], w.replicaSets[deployment] = deployment, sets
	}
}

func (w *namespaceWatch) isBroken() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.broken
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
