// Package observe follows one Deployment from outside the controller: its
// ReplicaSets, its pods, and where each mesh would send a request. None of
// that comes from the Shift.
package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// A Path is one way for a request to reach the Deployment.
type Path struct {
	Mesh    routes.Mesh
	Entry   routes.Entry
	Request routes.Request
}

// A Change is one write, as a watch delivered it.
type Change struct {
	// Version orders all writes to one cluster.
	Version uint64
	Seen    time.Time
	// Object is a Deployment, ReplicaSet, Pod or Shift, or an Unstructured that routes.
	Object  client.Object
	Deleted bool
}

// A Watcher delivers a namespace's changes.
type Watcher struct {
	cluster   *testbed.Cluster
	namespace string
	kinds     []client.Object

	mu      sync.Mutex
	latest  map[types.UID]Change
	deliver func(Change)
}

// Watch calls deliver, one call at a time until ctx ends, for every object that
// matters to the paths and then for every change. Changes to one kind arrive in
// order; changes to different kinds may not.
func Watch(ctx context.Context, cluster *testbed.Cluster, namespace string, paths []Path, deliver func(Change)) (*Watcher, error) {
	informers, err := cache.New(cluster.Config, cache.Options{
		Scheme:            cluster.Client.Scheme(),
		Mapper:            cluster.Client.RESTMapper(),
		DefaultNamespaces: map[string]cache.Config{namespace: {}},
		DefaultTransform:  cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, err
	}
	w := &Watcher{cluster: cluster, namespace: namespace, kinds: kindsFor(paths), latest: map[types.UID]Change{}, deliver: deliver}
	var synced []toolscache.InformerSynced
	for _, kind := range w.kinds {
		informer, err := informers.GetInformer(ctx, kind)
		if err != nil {
			return nil, err
		}
		handler, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { w.record(obj, false) },
			UpdateFunc: func(_, obj any) { w.record(obj, false) },
			DeleteFunc: func(obj any) { w.record(obj, true) },
		})
		if err != nil {
			return nil, err
		}
		synced = append(synced, handler.HasSynced)
	}
	go func() { _ = informers.Start(ctx) }() // It fails only when started twice.
	if !toolscache.WaitForCacheSync(ctx.Done(), synced...) {
		return nil, errors.New("stopped before the namespace was listed")
	}
	return w, nil
}

var meshGroups = map[routes.Mesh]string{
	routes.SMI:     "split.smi-spec.io",
	routes.Istio:   "networking.istio.io",
	routes.Gateway: "gateway.networking.k8s.io",
	routes.ALB:     "networking.k8s.io",
}

func kindsFor(paths []Path) []client.Object {
	kinds := []client.Object{&appsv1.Deployment{}, &appsv1.ReplicaSet{}, &corev1.Pod{}, &v1alpha1.Shift{}}
	for _, kind := range routes.Kinds() {
		if kind.Group == "" || slices.ContainsFunc(paths, func(p Path) bool { return meshGroups[p.Mesh] == kind.Group }) {
			object := &unstructured.Unstructured{}
			object.SetGroupVersionKind(kind)
			kinds = append(kinds, object)
		}
	}
	return kinds
}

func (w *Watcher) record(obj any, deleted bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change := Change{Seen: time.Now(), Deleted: deleted}
	if missed, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
		// The watch was down, so all we know is that it happened by now.
		change.Object = missed.Obj.(client.Object)
		for _, other := range w.latest {
			change.Version = max(change.Version, other.Version)
		}
	} else {
		change.Object = obj.(client.Object)
		change.Version = versionOf(change.Object)
	}
	w.latest[change.Object.GetUID()] = change
	w.deliver(change)
}

func versionOf(object client.Object) uint64 {
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // etcd's revisions are numbers.
	return version
}

// CatchUp waits until every change up to version, which must be past, has been delivered.
func (w *Watcher) CatchUp(ctx context.Context, version uint64) error {
	current := map[types.UID]uint64{}
	for _, object := range w.kinds {
		kind, err := w.cluster.Client.GroupVersionKindFor(object)
		if err != nil {
			return err
		}
		list := listOf(kind)
		// An uninstall deletes the kind Shift.
		if err := w.cluster.Client.List(ctx, list, client.InNamespace(w.namespace)); client.IgnoreNotFound(err) != nil {
			return err
		}
		for i := range list.Items {
			current[list.Items[i].GetUID()] = versionOf(&list.Items[i])
		}
	}
	err := wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		return w.hasSeen(current, version), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the watches on %s: %w", w.namespace, err)
	}
	return nil
}

func listOf(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

func (w *Watcher) hasSeen(current map[types.UID]uint64, upTo uint64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for uid, version := range current {
		if w.latest[uid].Version < version {
			return false
		}
	}
	for uid, change := range w.latest {
		if _, exists := current[uid]; !exists && !change.Deleted && change.Version <= upTo {
			return false
		}
	}
	return true
}
