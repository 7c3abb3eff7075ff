// Package podwatch watches the pods of the namespaces that have a rollout. A ReplicaSet's
// status tells of a lost pod only when Kubernetes's ReplicaSet controller gets round to it,
// and by default that makes twenty calls a second for the whole cluster.
package podwatch

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/plimsoll-dev/plimsoll/internal/controller/pernamespace"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// patience bounds the wait for a watch to start or to recover. An abort must not wait for a list that never comes.
const patience = 10 * time.Second

// Watches has the namespaces' watches.
type Watches struct {
	namespaces *pernamespace.Watches[*namespaceWatch]
}

// New returns Watches that last until ctx ends. wake hears of each pod that a followed Deployment gains or loses.
func New(ctx context.Context, config *rest.Config, wake func(deployment types.NamespacedName, lost bool)) (*Watches, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	// This leaves out a pod's first few changes, none of which can make it ready.
	running := fields.OneTermEqualSelector("status.phase", string(corev1.PodRunning))
	pods := func(namespace string) *toolscache.ListWatch {
		return toolscache.NewListWatchFromClient(core.RESTClient(), "pods", namespace, running)
	}
	return newWatches(ctx, pods, wake), nil
}

func newWatches(ctx context.Context, pods func(namespace string) *toolscache.ListWatch, wake func(types.NamespacedName, bool)) *Watches {
	return &Watches{pernamespace.New(ctx, func(ctx context.Context, namespace string) *namespaceWatch {
		return startWatch(ctx, pods(namespace), func(name string, lost bool) { wake(types.NamespacedName{Namespace: namespace, Name: name}, lost) })
	})}
}

// Follow returns what is known of the pods of a Deployment's ReplicaSets, and wakes it when that changes.
func (ws *Watches) Follow(deployment types.NamespacedName, sets []appsv1.ReplicaSet) planner.Pods {
	// Following comes before reading, so that no change can fall between the two.
	w := ws.namespaces.Use(deployment)
	w.follow(deployment.Name, sets)
	if since := w.gap(); !since.IsZero() {
		return planner.Pods{UnknownUntil: since.Add(patience)}
	}
	pods := planner.Pods{Sets: make([]planner.ReadyPods, len(sets))}
	for i := range sets {
		pods.Sets[i] = planner.ReadyPods{Since: w.readySince(sets[i].UID), MinReady: time.Duration(sets[i].Spec.MinReadySeconds) * time.Second}
	}
	return pods
}

// Leave is for a Deployment that has no rollout.
func (ws *Watches) Leave(deployment types.NamespacedName) {
	if w, used := ws.namespaces.Leave(deployment); used {
		w.follow(deployment.Name, nil)
	}
}
