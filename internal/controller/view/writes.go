package view

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// doubtAfter is how long the cache may trail a write before we ask the API
// server. The object may have been deleted since, and then never shows.
const doubtAfter = 2 * time.Second

// write is one of ours that the cache has yet to show.
type write struct {
	kind watchKey
	name string
	// version is the resourceVersion to wait for. It is empty after a delete,
	// and when the outcome is unknown.
	version string
	// deleted is the UID that should disappear.
	deleted string
	at      time.Time
}

// Create writes to the API server, and remembers it.
func (c *Client) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	return c.wrote(object, false, c.Client.Create(ctx, object, options...))
}

// Patch writes to the API server, and remembers it.
func (c *Client) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.wrote(object, false, c.Client.Patch(ctx, object, patch, options...))
}

// Delete writes to the API server, and remembers it.
func (c *Client) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return c.wrote(object, true, c.Client.Delete(ctx, object, options...))
}

// Status returns a writer that remembers its writes.
func (c *Client) Status() client.SubResourceWriter { return statusWriter{c.Client.Status(), c} }

type statusWriter struct {
	client.SubResourceWriter
	c *Client
}

func (w statusWriter) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	return w.c.wrote(object, false, w.SubResourceWriter.Update(ctx, object, options...))
}

func (w statusWriter) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return w.c.wrote(object, false, w.SubResourceWriter.Patch(ctx, object, patch, options...))
}

func (c *Client) wrote(object client.Object, deleting bool, err error) error {
	switch {
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsTooManyRequests(err),
		apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err):
	case err != nil:
		// It may have been committed and the reply lost. With no version, CaughtUp asks the API server.
		c.expect(object, write{})
	case deleting:
		c.expect(object, write{deleted: string(object.GetUID()), at: time.Now()})
	default:
		c.expect(object, write{version: object.GetResourceVersion(), at: time.Now()})
	}
	return err
}

func (c *Client) expect(object client.Object, w write) {
	kind, err := c.GroupVersionKindFor(object)
	// Pods are never cached, so there is nothing to wait for.
	if err != nil || kind.Kind == "Pod" {
		return
	}
	_, generic := object.(*unstructured.Unstructured)
	// ReplicaSets are created unstructured, but must not be cached twice.
	generic = generic && kind.Group != appsv1.GroupName
	w.kind, w.name = watchKey{kind, generic}, object.GetName()
	c.subscribe(w.name, false)
	c.unseen = append(slices.DeleteFunc(c.unseen, func(other write) bool { return other.kind == w.kind && other.name == w.name }), w)
}

// CaughtUp reports whether the cache shows all of this Client's writes. A pass
// before then would plan from a past that we ourselves have changed.
func (c *Client) CaughtUp(ctx context.Context) (bool, error) {
	for len(c.unseen) > 0 {
		w := &c.unseen[0]
		shown, err := c.shows(ctx, w)
		if err == nil && !shown && time.Since(w.at) > doubtAfter {
			if err = c.ask(ctx, w); err == nil {
				shown, err = c.shows(ctx, w)
			}
		}
		if err != nil || !shown {
			return false, err
		}
		c.unseen = c.unseen[1:]
	}
	c.unseen = nil
	return true, nil
}

// anyObject stands in write.deleted when no object of that name should be left.
const anyObject = "*"

func (c *Client) shows(ctx context.Context, w *write) (bool, error) {
	cached, err := c.view.blank(w.kind)
	if err != nil {
		return false, err
	}
	err = c.Get(ctx, client.ObjectKey{Namespace: c.key.Namespace, Name: w.name}, cached, client.UnsafeDisableDeepCopy)
	switch {
	case apierrors.IsNotFound(err):
		return w.deleted != "", nil
	case err != nil:
		return false, err
	case w.deleted != "":
		return w.deleted != anyObject && (string(cached.GetUID()) != w.deleted || cached.GetDeletionTimestamp() != nil), nil
	case w.version == "":
		return false, nil
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), w.version)
	return order >= 0, err
}

// ask replaces what w waits for with what the API server has now.
func (c *Client) ask(ctx context.Context, w *write) error {
	live, err := c.view.blank(w.kind)
	if err != nil {
		return err
	}
	err = c.Client.Get(ctx, client.ObjectKey{Namespace: c.key.Namespace, Name: w.name}, live)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	w.version, w.deleted, w.at = live.GetResourceVersion(), "", time.Now()
	_, replicaSet := live.(*appsv1.ReplicaSet)
	if _, labelled := live.GetLabels()[workload.OwnerLabel]; err != nil || replicaSet && !labelled {
		w.deleted = anyObject
	}
	return nil
}
