package view

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/plimsoll-dev/plimsoll/internal/controller/pernamespace"
)

const (
	// noResync: every timer is in a plan, so a periodic pass would find nothing.
	noResync = time.Duration(0)
	// firstListPatience is how long passes wait for a new watch before they report it.
	firstListPatience = 10 * time.Second
	// absenceMemory spaces out the questions about a CRD that is not installed.
	absenceMemory = 2 * time.Second
)

// Listener hears of each change, with the Deployments that have read the
// object. before is nil for a new object, after for a deleted one.
type Listener func(before, after client.Object, readers []types.NamespacedName)

// View is the caches that all passes share.
type View struct {
	shared *store
	// services has those of the namespaces in which a pass has read one.
	services *pernamespace.Watches[*store]
	live     client.Client
	listener Listener
	readers  readers
	// meshKeys returns the topics that the meshes add to ours.
	meshKeys func(client.Object) []string
	// limited says that the shared cache holds only some namespaces.
	limited bool
}

// store is one cache, and the kinds that it watches.
type store struct {
	cache.Cache
	// err says why there is no cache.
	err error

	mu      sync.Mutex
	watches map[watchKey]*watch
}

type watchKey struct {
	kind         schema.GroupVersionKind
	unstructured bool
}

type watch struct {
	mu       sync.Mutex
	informer cache.Informer
	// absent is the answer that said that the kind has no CRD.
	absent error
	at     time.Time
}

// New returns a View, until ctx ends, over a manager whose cache was made with CacheOptions(namespaces). live has no cache.
// Unless that is every namespace, a read outside a Deployment's own goes to the API
// server, since the cache would answer with a part, and a change there wakes nobody.
func New(ctx context.Context, mgr cluster.Cluster, namespaces []string, live client.Client, meshKeys func(client.Object) []string, listener Listener) *View {
	services := pernamespace.New(ctx, func(ctx context.Context, namespace string) *store {
		options := CacheOptions([]string{namespace})
		options.HTTPClient, options.Scheme, options.Mapper, options.ByObject = mgr.GetHTTPClient(), mgr.GetScheme(), mgr.GetRESTMapper(), nil
		s := &store{watches: map[watchKey]*watch{}}
		if s.Cache, s.err = cache.New(mgr.GetConfig(), options); s.err == nil {
			// It fails only if it has been started before.
			go func() { _ = s.Start(ctx) }()
		}
		return s
	})
	return &View{
		shared: &store{Cache: mgr.GetCache(), watches: map[watchKey]*watch{}}, services: services,
		limited: len(namespaces) > 0, live: live, meshKeys: meshKeys, listener: listener, readers: readers{clients: map[topic][]*Client{}},
	}
}

// Watch starts to cache a kind if need be, and waits until it has been listed.
func (v *View) Watch(ctx context.Context, object client.Object) error {
	key, err := v.keyOf(object)
	if err != nil {
		return err
	}
	return v.watchKind(ctx, v.shared, key)
}

func (v *View) keyOf(object client.Object) (watchKey, error) {
	kind, err := v.live.GroupVersionKindFor(object)
	_, generic := object.(*unstructured.Unstructured)
	return watchKey{kind, generic}, err
}

func (v *View) watchKind(ctx context.Context, s *store, key watchKey) error {
	informer, started, err := v.start(ctx, s, key)
	if err != nil || informer.HasSynced() {
		return err
	}
	ctx, cancel := context.WithDeadline(ctx, started.Add(firstListPatience))
	defer cancel()
	if wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) { return informer.HasSynced(), nil }) != nil {
		return fmt.Errorf("%s objects cannot be listed yet; if this lasts, let the controller list and watch them", key.kind.GroupKind())
	}
	return nil
}

// start starts to cache a kind if need be, and does not wait. It also returns when that was.
func (v *View) start(ctx context.Context, s *store, key watchKey) (cache.Informer, time.Time, error) {
	if s.err != nil {
		return nil, time.Time{}, s.err
	}
	s.mu.Lock()
	w := s.watches[key]
	if w == nil {
		w = &watch{}
		s.watches[key] = w
	}
	s.mu.Unlock()

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.informer != nil || w.absent != nil && time.Since(w.at) < absenceMemory {
		return w.informer, w.at, w.absent
	}
	object, err := v.blank(key)
	if err != nil {
		return nil, w.at, err
	}
	w.absent, w.at = nil, time.Now()
	informer, err := s.GetInformer(ctx, object, cache.BlockUntilSynced(false))
	if meta.IsNoMatchError(err) {
		w.absent = &meta.NoKindMatchError{GroupKind: key.kind.GroupKind(), SearchedVersions: []string{key.kind.Version}}
		return nil, w.at, w.absent
	}
	if err == nil {
		err = informer.AddIndexers(toolscache.Indexers{"field:" + topicIndex: v.indexKeys})
	}
	if err == nil {
		_, err = informer.AddEventHandler(v.handler(key.kind))
	}
	if err != nil {
		return nil, w.at, fmt.Errorf("cannot watch %s objects: %w", key.kind.GroupKind(), err)
	}
	w.informer = informer
	return informer, w.at, nil
}

func (v *View) blank(key watchKey) (client.Object, error) {
	if key.unstructured {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(key.kind)
		return object, nil
	}
	object, err := v.live.Scheme().New(key.kind)
	if err != nil {
		return nil, err
	}
	return object.(client.Object), nil
}

func (v *View) handler(kind schema.GroupVersionKind) toolscache.ResourceEventHandler {
	changed := func(before, after any) {
		if gone, missed := before.(toolscache.DeletedFinalStateUnknown); missed {
			before = gone.Obj
		}
		old, _ := before.(client.Object)
		current, _ := after.(client.Object)
		var namespace string
		topics := []string{everyOf(kind)}
		for _, object := range []client.Object{old, current} {
			if object != nil {
				namespace, topics = object.GetNamespace(), append(append(topics, object.GetName()), v.topicsOf(object)...)
			}
		}
		v.listener(old, current, v.readers.of(namespace, topics))
	}
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(nil, object) },
		UpdateFunc: changed,
		DeleteFunc: func(object any) { changed(object, nil) },
	}
}

// everyOf is the topic of a List with no narrower one.
func everyOf(kind schema.GroupVersionKind) string { return "*" + kind.Kind }
