package controller

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// entryIndex finds a labelled ConfigMap by any of its keys.
const entryIndex = "entry"

// policyCaches holds the cluster's ConfigMap and the labelled ones. A watch has only one selector, so each
// needs a cache of its own beside the view's. The API server selects, and no other ConfigMap is ever sent to us.
type policyCaches struct {
	sources           workload.PolicySources
	cluster, labelled *configMapCache
}

func newPolicyCaches(mgr manager.Manager, options Options, q *queue) (c *policyCaches, err error) {
	c = &policyCaches{sources: options.Policies}
	if name := c.sources.Cluster; name.Name != "" {
		selector := cache.ByObject{Field: fields.OneTermEqualSelector(metav1.ObjectNameField, name.Name)}
		if c.cluster, err = newConfigMapCache(mgr, []string{name.Namespace}, selector, q.clusterPolicyChanged); err != nil {
			return nil, err
		}
	}
	if c.sources.Labelled {
		selector := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{policy.Label: "true"})}
		c.labelled, err = newConfigMapCache(mgr, options.Namespaces, selector, q.addEntries)
	}
	return c, err
}

// start returns once each cache has been listed, or has failed to be. Without
// a layer the last good policies stay in force, and the weights must still follow the pods.
func (c *policyCaches) start(ctx context.Context, listedLate func()) error {
	return errors.Join(c.cluster.start(ctx, listedLate), c.labelled.start(ctx, listedLate))
}

type configMapCache struct {
	cache.Cache
	changed  func(before, after client.Object)
	informer cache.Informer
	// failure is the first, so that a status that quotes it does not change.
	failure atomic.Pointer[error]
}

func newConfigMapCache(mgr manager.Manager, namespaces []string, selector cache.ByObject, changed func(before, after client.Object)) (_ *configMapCache, err error) {
	c := &configMapCache{changed: changed}
	options := cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), SyncPeriod: new(time.Duration(0)),
		DefaultLabelSelector: selector.Label, DefaultFieldSelector: selector.Field,
		DefaultTransform: func(item any) (any, error) {
			if configMap, is := item.(*corev1.ConfigMap); is {
				configMap.ManagedFields, configMap.Annotations = nil, nil
			}
			return item, nil
		},
		DefaultWatchErrorHandler: func(ctx context.Context, r *toolscache.Reflector, err error) {
			c.failure.CompareAndSwap(nil, &err)
			toolscache.DefaultWatchErrorHandler(ctx, r, err)
		},
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	c.Cache, err = cache.New(mgr.GetConfig(), options)
	return c, err
}

func (c *configMapCache) start(ctx context.Context, listedLate func()) (err error) {
	if c == nil {
		return nil
	}
	err = c.IndexField(ctx, &corev1.ConfigMap{}, entryIndex, func(object client.Object) []string {
		return policy.Keys(object.(*corev1.ConfigMap))
	})
	if err == nil {
		c.informer, err = c.GetInformer(ctx, &corev1.ConfigMap{})
	}
	if err == nil {
		_, err = c.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { c.notify(nil, object) },
			UpdateFunc: c.notify,
			DeleteFunc: func(object any) { c.notify(object, nil) },
		})
	}
	if err != nil {
		return fmt.Errorf("cannot watch ConfigMaps: %w", err)
	}
	go func() {
		if err := c.Start(ctx); err != nil {
			log.FromContext(ctx).Error(err, "cannot watch ConfigMaps")
		}
	}()
	err = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		return c.informer.HasSynced() || c.failure.Load() != nil, nil
	})
	if !c.informer.HasSynced() {
		// An empty list brings no event.
		go func() {
			if toolscache.WaitForCacheSync(ctx.Done(), c.informer.HasSynced) {
				listedLate()
			}
		}()
	}
	return err
}

func (c *configMapCache) notify(before, after any) {
	if gone, missed := before.(toolscache.DeletedFinalStateUnknown); missed {
		before = gone.Obj
	}
	old, _ := before.(client.Object)
	current, _ := after.(client.Object)
	c.changed(old, current)
}

// unlisted says why the cache cannot answer yet, if it cannot.
func (c *configMapCache) unlisted() error {
	if failure := c.failure.Load(); failure != nil && !c.informer.HasSynced() {
		return *failure
	}
	return nil
}

// policyReader sends the reads of a policy's layers to the cache that holds each.
type policyReader struct {
	client.Reader
	caches *policyCaches
}

func (r policyReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if _, is := object.(*corev1.ConfigMap); !is || key != r.caches.sources.Cluster {
		return r.Reader.Get(ctx, key, object, options...)
	}
	if err := r.caches.cluster.unlisted(); err != nil {
		return err
	}
	return r.caches.cluster.Get(ctx, key, object, options...)
}

func (r policyReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if _, is := list.(*corev1.ConfigMapList); !is {
		return r.Reader.List(ctx, list, options...)
	}
	if err := r.caches.labelled.unlisted(); err != nil {
		return err
	}
	for _, option := range options {
		if entry, given := option.(kit.Concerning); given {
			options = append(options, client.MatchingFields{entryIndex: entry[0]})
		}
	}
	return r.caches.labelled.List(ctx, list, options...)
}
