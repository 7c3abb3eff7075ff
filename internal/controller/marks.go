package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/plimsoll-dev/plimsoll/internal/rbac"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// marks indexes, by Deployment, the objects that adapters have changed or created. It is
// filled from the objects themselves, so it outlives the Deployment, its entry and its Shift.
type marks struct {
	mu sync.Mutex
	of map[types.NamespacedName][]mark
}

type mark struct {
	mesh               string
	object, deployment types.UID
}

func newMarks() *marks { return &marks{of: map[types.NamespacedName][]mark{}} }

// note takes in a change, and returns the Deployments that have gained a mark. Either object may be nil.
func (m *marks) note(before, after client.Object) (gained []types.NamespacedName) {
	old, current := marksOn(before), marksOn(after)
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, gone := range old {
		m.remove(key, func(known mark) bool { return slices.Contains(gone, known) && !slices.Contains(current[key], known) })
	}
	for key, found := range current {
		for _, one := range found {
			if !slices.Contains(m.of[key], one) {
				m.of[key], gained = append(m.of[key], one), append(gained, key)
			}
		}
	}
	return gained
}

func marksOn(object client.Object) map[types.NamespacedName][]mark {
	found := map[types.NamespacedName][]mark{}
	if object != nil {
		for _, trace := range kit.Traces(object) {
			key := types.NamespacedName{Namespace: object.GetNamespace(), Name: trace.Deployment}
			found[key] = append(found[key], mark{trace.Mesh, object.GetUID(), trace.UID})
		}
	}
	return found
}

func (m *marks) remove(key types.NamespacedName, gone func(mark) bool) {
	if m.of[key] = slices.DeleteFunc(m.of[key], gone); len(m.of[key]) == 0 {
		delete(m.of, key)
	}
}

// restored forgets a mesh's marks. No watch reports an object that went before the watch began.
func (m *marks) restored(key types.NamespacedName, mesh string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(key, func(known mark) bool { return known.mesh == mesh })
}

func (m *marks) get(key types.NamespacedName) []mark {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.of[key])
}

func (m *marks) deployments() []types.NamespacedName {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.of))
}

// markedBy returns the adapters, other than those given, that have marks for a Deployment.
func (m *marks) markedBy(key types.NamespacedName, all Adapters, except []NamedAdapter) []NamedAdapter {
	found := slices.DeleteFunc(m.get(key), func(one mark) bool {
		return slices.ContainsFunc(except, func(adapter NamedAdapter) bool { return adapter.Name == one.mesh })
	})
	if len(found) == 0 {
		return nil
	}
	return slices.DeleteFunc(all.For(nil), func(adapter NamedAdapter) bool {
		return !slices.ContainsFunc(found, func(one mark) bool { return one.mesh == adapter.Name })
	})
}

// routeResources is Services, and what the meshes' rules let the controller change.
func routeResources(adapters Adapters) []schema.GroupResource {
	resources := []schema.GroupResource{{Resource: "services"}}
	for _, mesh := range adapters.Plugins.Meshes {
		for _, rule := range mesh.Rules {
			if slices.Contains(rule.Verbs, "patch") {
				resources = append(resources, rbac.Resources(rule)...)
			}
		}
	}
	return resources
}

// search lists the resources' metadata once. A watch would cache every route of a mesh that no policy uses.
// It passes over what is not installed or may not be listed, and returns what is worth another try.
func (m *marks) search(ctx context.Context, live client.Client, namespaces []string, resources []schema.GroupResource) (failed []schema.GroupResource, err error) {
	failures := make([]error, len(resources))
	var searches sync.WaitGroup
	for i, resource := range resources {
		searches.Go(func() {
			for _, namespace := range namespaces {
				if err := m.list(ctx, live, namespace, resource); !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && err != nil {
					failures[i] = fmt.Errorf("looking for Plimsoll's marks on %s: %w", resource, err)
				}
			}
		})
	}
	searches.Wait()
	for i, failure := range failures {
		if failure != nil {
			failed = append(failed, resources[i])
		}
	}
	return failed, errors.Join(failures...)
}

func (m *marks) list(ctx context.Context, live client.Client, namespace string, resource schema.GroupResource) error {
	const pageSize = 500
	kind, err := live.RESTMapper().KindFor(resource.WithVersion(""))
	if err != nil {
		return err
	}
	for next := ""; ; {
		var page metav1.PartialObjectMetadataList
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := live.List(ctx, &page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return err
		}
		for i := range page.Items {
			m.note(nil, &page.Items[i])
		}
		if next = page.Continue; next == "" {
			return nil
		}
	}
}

// findMarks queues a pass for every name that has a marked route. What it cannot list in time, it tries again in the background.
func findMarks(ctx context.Context, live client.Client, q *queue, namespaces []string, resources []schema.GroupResource) {
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	search := func(limit time.Duration) (done bool) {
		bounded, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		var err error
		if resources, err = q.marks.search(bounded, live, namespaces, resources); err != nil {
			log.FromContext(ctx).Error(err, "will search again")
		}
		for _, key := range q.marks.deployments() {
			q.add(key, routine)
		}
		return len(resources) == 0
	}
	// A mesh's API must not hold up a new leader's first passes for long.
	if !search(5 * time.Second) {
		go func() {
			_ = wait.PollUntilContextCancel(ctx, 10*time.Second, false, func(context.Context) (bool, error) { return search(2 * time.Minute), nil })
		}()
	}
}
