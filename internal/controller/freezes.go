package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/watched"
)

// freezeReader returns the freezes that cover a Deployment.
type freezeReader func(ctx context.Context, key types.NamespacedName) planner.Freezes

// storedFreeze is one version of a Freeze or a ClusterFreeze.
type storedFreeze struct {
	metav1.Object
	spec *v1alpha1.FreezeSpec
}

// forPlanner leaves out what is let through for other Deployments than key.
func (f storedFreeze) forPlanner(key types.NamespacedName) planner.Freeze {
	freeze := planner.Freeze{Scope: v1alpha1.ScopeCluster, Name: f.GetName(), FreezeSpec: *f.spec}
	if f.GetNamespace() != "" {
		freeze.Scope = v1alpha1.ScopeNamespace
	}
	freeze.LetThrough = nil
	for _, through := range f.spec.LetThrough {
		if through.Namespace == key.Namespace && through.Name == key.Name {
			freeze.LetThrough = append(freeze.LetThrough, through)
		}
	}
	return freeze
}

// freezeWatches reads freezes for a controller. It has watches of its own because
// the shared cache would go on answering after it had lost the right to watch.
type freezeWatches struct {
	names nameCheck
	// wake starts a pass for each Deployment of a namespace, or with none of the cluster.
	wake func(namespace string)

	mu sync.RWMutex
	// sources has the cluster's first.
	sources []*freezeSource
}

// freezeSource is what one watch has last shown.
type freezeSource struct {
	resource string
	// namespace is empty if the watch bears on every Deployment.
	namespace string
	failure   error
	// freezes are by namespace, and then in the order of their names.
	freezes map[string][]*watchedFreeze
}

type watchedFreeze struct {
	storedFreeze
	// check runs once for each version, however many Deployments it covers.
	check    sync.Once
	verified bool
}

// start returns once every watch has had an answer, so that no pass runs ahead of a freeze.
func (w *freezeWatches) start(ctx context.Context, live client.WithWatch, options Options) {
	if options.ClusterFreezes {
		watchFreezes(ctx, w, live, &freezeSource{resource: "clusterfreezes"}, &v1alpha1.ClusterFreezeList{},
			func(f *v1alpha1.ClusterFreeze) storedFreeze { return storedFreeze{f, &f.Spec} })
	}
	namespaces := slices.Compact(slices.Sorted(slices.Values(options.Namespaces)))
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		watchFreezes(ctx, w, live, &freezeSource{resource: "freezes", namespace: namespace}, &v1alpha1.FreezeList{},
			func(f *v1alpha1.Freeze) storedFreeze { return storedFreeze{f, &f.Spec} })
	}
}

func watchFreezes[T any](ctx context.Context, w *freezeWatches, live client.WithWatch, source *freezeSource, kind client.ObjectList, stored func(*T) storedFreeze) {
	changes := make(chan struct{}, 1)
	list := watched.Start[T](ctx, live, kind, func() {
		select {
		case changes <- struct{}{}:
		default:
		}
	}, client.InNamespace(source.namespace))
	refresh := func() {
		items, err := list.Items()
		freezes := make([]storedFreeze, len(items))
		for i, item := range items {
			freezes[i] = stored(item)
		}
		for _, namespace := range w.update(source, freezes, err) {
			w.wake(namespace)
		}
	}
	refresh()
	w.mu.Lock()
	w.sources = append(w.sources, source)
	w.mu.Unlock()
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-changes:
				refresh()
			}
		}
	}()
}

// update stores what a watch shows, and returns the namespaces for which that is news.
func (w *freezeWatches) update(source *freezeSource, freezes []storedFreeze, failure error) (changed []string) {
	slices.SortFunc(freezes, func(a, b storedFreeze) int { return cmp.Compare(a.GetName(), b.GetName()) })
	w.mu.Lock()
	defer w.mu.Unlock()
	before, after := source.freezes, map[string][]*watchedFreeze{}
	for _, freeze := range freezes {
		namespace, next := freeze.GetNamespace(), &watchedFreeze{storedFreeze: freeze}
		for _, known := range before[namespace] {
			if known.GetUID() == freeze.GetUID() && known.GetGeneration() == freeze.GetGeneration() {
				next = known
			}
		}
		after[namespace] = append(after[namespace], next)
	}
	for _, namespace := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if !slices.Equal(before[namespace], after[namespace]) {
			changed = append(changed, namespace)
		}
	}
	if (failure == nil) != (source.failure == nil) {
		changed = append(changed, source.namespace)
	}
	source.freezes, source.failure = after, failure
	return slices.Compact(slices.Sorted(slices.Values(changed)))
}

// read is a freezeReader.
func (w *freezeWatches) read(ctx context.Context, key types.NamespacedName) (found planner.Freezes) {
	var covering []*watchedFreeze
	w.mu.RLock()
	for _, source := range w.sources {
		if source.namespace == "" || source.namespace == key.Namespace {
			covering = slices.Concat(covering, source.freezes[""], source.freezes[key.Namespace])
			found.Unknown = cmp.Or(found.Unknown, unreadable(source.resource, source.failure))
		}
	}
	w.mu.RUnlock()
	for _, f := range covering {
		f.check.Do(func() { f.verified = w.names(ctx, key.Namespace) })
		freeze := f.forPlanner(key)
		freeze.Verified = f.verified
		found.All = append(found.All, freeze)
	}
	return found
}

// listFreezes is the freezeReader of a command that does the controller's work.
func listFreezes(live client.Reader) freezeReader {
	return func(ctx context.Context, key types.NamespacedName) (found planner.Freezes) {
		var ofCluster v1alpha1.ClusterFreezeList
		var ofNamespace v1alpha1.FreezeList
		found.Unknown = cmp.Or(
			unreadable("clusterfreezes", live.List(ctx, &ofCluster)),
			unreadable("freezes", live.List(ctx, &ofNamespace, client.InNamespace(key.Namespace))))
		for _, f := range ofCluster.Items {
			found.All = append(found.All, storedFreeze{&f, &f.Spec}.forPlanner(key))
		}
		for _, f := range ofNamespace.Items {
			found.All = append(found.All, storedFreeze{&f, &f.Spec}.forPlanner(key))
		}
		return found
	}
}

// unreadable says why a failure leaves the freezes unknown, or returns "". With no CRD there can be none.
func unreadable(resource string, err error) string {
	switch {
	case err == nil, meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		return ""
	case apierrors.IsForbidden(err):
		return planner.ClipMessage(err.Error())
	}
	// The error's own text changes with every try, and would rewrite every status.
	return "the API server does not list the " + resource
}
