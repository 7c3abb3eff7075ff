package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/ownership"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

var errCutOff = errors.New("the controller was cut off")

// watchedClient hides what the controller's cache hides, and asks before each write.
type watchedClient struct {
	client.Client
	suite       *Suite
	beforeWrite func(object client.Object, patch bool) error
}

func trim(object client.Object) {
	if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		annotations[corev1.LastAppliedConfigAnnotation] = ""
		object.SetAnnotations(annotations)
	}
}

func (c watchedClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if err := c.Client.Get(ctx, key, object, options...); err != nil || slices.Contains(options, client.GetOption(ownership.Live{})) {
		return err
	}
	trim(object)
	return nil
}

func (c watchedClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := c.Client.List(ctx, list, options...); err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	return meta.SetList(list, slices.DeleteFunc(items, func(item runtime.Object) bool {
		trim(item.(client.Object))
		return !c.indexed(item.(client.Object), options)
	}))
}

// indexed reports whether the controller's index would return object.
func (c watchedClient) indexed(object client.Object, options []client.ListOption) bool {
	for _, option := range options {
		if keys, hinted := option.(kit.Concerning); hinted {
			concerns := kit.Concerns(object)
			if meshKeys := c.suite.Mesh.IndexKeys; meshKeys != nil {
				concerns = append(concerns, meshKeys(object)...)
			}
			return slices.ContainsFunc(concerns, func(key string) bool { return slices.Contains(keys, key) })
		}
	}
	return true
}

func (c watchedClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if err := c.beforeWrite(object, false); err != nil {
		return err
	}
	if kind, err := c.GroupVersionKindFor(object); err != nil || kind != serviceKind && !slices.Contains(c.suite.Creates, kind) {
		return cmp.Or(err, fmt.Errorf("the suite would not see this %s; add its kind to Suite.Creates", kind))
	}
	return c.Client.Create(ctx, object, options...)
}

func (c watchedClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	if err := c.beforeWrite(object, true); err != nil {
		return err
	}
	return c.Client.Patch(ctx, object, patch, options...)
}

func (c watchedClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	if err := c.beforeWrite(object, false); err != nil {
		return err
	}
	return c.Client.Delete(ctx, object, options...)
}

func (watchedClient) Update(context.Context, client.Object, ...client.UpdateOption) error {
	return errors.New("an adapter must patch: an update would drop what the cache hides")
}
