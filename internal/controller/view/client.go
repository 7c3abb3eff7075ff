package view

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/ownership"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// Client is one Deployment's way to the cluster: reads from the cache, writes
// to the API server. It lasts from pass to pass, and only one uses it at a time.
type Client struct {
	client.Client
	view *View
	key  types.NamespacedName
	// subscribed is the topics that wake the Deployment, and read those of this pass.
	subscribed, read []topic
	unseen           []write
}

// ClientFor returns a new Client for a Deployment.
func (v *View) ClientFor(key types.NamespacedName) *Client {
	return &Client{Client: v.live, view: v, key: key}
}

// subscribe comes before the read, so that no change can fall between the two.
// After a read outside the Deployment's namespace, key wakes it from any.
func (c *Client) subscribe(key string, outside bool) {
	t := topic{key: key}
	if !outside {
		t.namespace = c.key.Namespace
	}
	if !slices.Contains(c.read, t) {
		c.read = append(c.read, t)
	}
	if !slices.Contains(c.subscribed, t) {
		c.subscribed = append(c.subscribed, t)
		c.view.readers.add(t, c)
	}
}

// EndPass stops waking the Deployment for what the pass no longer read.
func (c *Client) EndPass() {
	c.subscribed = slices.DeleteFunc(c.subscribed, func(t topic) bool {
		if slices.Contains(c.read, t) {
			return false
		}
		c.view.readers.remove(t, c)
		return true
	})
	c.read = nil
}

// Close stops waking the Deployment at all.
func (c *Client) Close() {
	c.read = nil
	c.EndPass()
	c.view.services.Leave(c.key)
}

// watch returns the cache that has a kind, once that has been listed.
//
// It tells a first list that is forbidden from one that is slow, which an informer does not.
// It asks before it waits, so that a right that an adapter can do without holds up no weight.
func (c *Client) watch(ctx context.Context, key watchKey) (client.Reader, error) {
	s := c.view.shared
	if key.kind == serviceKind {
		s = c.view.services.Use(c.key)
	}
	if informer, _, err := c.view.start(ctx, s, key); err != nil || informer.HasSynced() {
		return s, err
	}
	var probe metav1.PartialObjectMetadataList
	probe.SetGroupVersionKind(key.kind.GroupVersion().WithKind(key.kind.Kind + "List"))
	if apierrors.IsForbidden(c.Client.List(ctx, &probe, client.InNamespace(c.key.Namespace), client.Limit(1))) {
		return nil, fmt.Errorf("%s objects are forbidden; %w", key.kind.GroupKind(), kit.ErrNoRights)
	}
	return s, c.view.watchKind(ctx, s, key)
}

var serviceKind = corev1.SchemeGroupVersion.WithKind("Service")

// cachesAll reports whether a kind's cache has every namespace.
func (v *View) cachesAll(kind schema.GroupVersionKind) bool { return !v.limited && kind != serviceKind }

// Get reads from the cache, unless it is given ownership.Live.
func (c *Client) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	kind, err := c.view.keyOf(object)
	if err != nil {
		return err
	}
	outside := key.Namespace != c.key.Namespace
	if outside && !c.view.cachesAll(kind.kind) || slices.Contains(options, client.GetOption(ownership.Live{})) {
		return c.Client.Get(ctx, key, object, options...)
	}
	c.subscribe(key.Name, outside)
	cached, err := c.watch(ctx, kind)
	if err != nil {
		return err
	}
	return cached.Get(ctx, key, object, options...)
}

// List reads from the cache, through its index when given kit.Concerning or our owner label.
func (c *Client) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	outside := (&client.ListOptions{}).ApplyOptions(options).Namespace != c.key.Namespace
	topics := listTopics(options)
	// Such a List asks only for what we can see, so the namespaces that are cached will do.
	across := len(topics) == 1 && kit.AcrossNamespaces(topics[0])
	kind, err := c.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	// Whole pods are never cached.
	if _, pods := list.(*corev1.PodList); pods || outside && !across && !c.view.cachesAll(kind) {
		return c.Client.List(ctx, list, options...)
	}
	for _, key := range topics {
		c.subscribe(key, outside)
	}
	// Deployments change all the time, and each change would wake every other. What depends on them is polled.
	if _, deployments := list.(*appsv1.DeploymentList); topics == nil && !deployments {
		c.subscribe(everyOf(kind), outside)
	}
	_, generic := list.(*unstructured.UnstructuredList)
	cached, err := c.watch(ctx, watchKey{kind, generic})
	if err != nil {
		return err
	}
	switch {
	case len(topics) == 0, outside && !across: // The index is by namespace.
		return cached.List(ctx, list, options...)
	case len(topics) == 1:
		return cached.List(ctx, list, append(options, client.MatchingFields{topicIndex: topics[0]})...)
	}
	return listUnion(ctx, cached, list, topics, options)
}

func listTopics(options []client.ListOption) []string {
	for _, option := range options {
		if topics, given := option.(kit.Concerning); given {
			return topics
		}
	}
	if selector := (&client.ListOptions{}).ApplyOptions(options).LabelSelector; selector != nil {
		if uid, exact := selector.RequiresExactMatch(workload.OwnerLabel); exact {
			return []string{uid}
		}
	}
	return nil
}

func listUnion(ctx context.Context, cached client.Reader, list client.ObjectList, topics []string, options []client.ListOption) error {
	var union []runtime.Object
	seen := map[types.UID]bool{}
	for i, key := range topics {
		if slices.Contains(topics[:i], key) {
			continue
		}
		part := list.DeepCopyObject().(client.ObjectList)
		if err := cached.List(ctx, part, append(options, client.MatchingFields{topicIndex: key})...); err != nil {
			return err
		}
		items, err := meta.ExtractList(part)
		if err != nil {
			return err
		}
		for _, item := range items {
			if uid := item.(client.Object).GetUID(); !seen[uid] {
				seen[uid], union = true, append(union, item)
			}
		}
	}
	return meta.SetList(list, union)
}
