// Package pernamespace keeps a watch for each namespace in which some Deployment needs one.
// A cluster has many pods and Services, and most are in namespaces that are not our concern.
package pernamespace

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// keptFor saves listing a namespace again for its next rollout, which often follows soon.
const keptFor = 5 * time.Minute

// Watches starts a namespace's watch at its first use, and stops it five minutes after the last Deployment has left.
type Watches[W any] struct {
	ctx   context.Context //nolint:containedctx // The watches outlive the passes that start them.
	start func(ctx context.Context, namespace string) W

	mu         sync.Mutex
	namespaces map[string]*entry[W]
}

type entry[W any] struct {
	watch W
	stop  context.CancelFunc
	users map[string]bool
	// expiry runs while there are no users.
	expiry *time.Timer
}

// New returns Watches that last until ctx ends. start must not wait, and what it starts must end with its context.
func New[W any](ctx context.Context, start func(ctx context.Context, namespace string) W) *Watches[W] {
	return &Watches[W]{ctx: ctx, start: start, namespaces: map[string]*entry[W]{}}
}

// Use returns the watch of a Deployment's namespace, and keeps it until that Deployment leaves.
func (ws *Watches[W]) Use(deployment types.NamespacedName) W {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	e := ws.namespaces[deployment.Namespace]
	if e == nil {
		ctx, stop := context.WithCancel(ws.ctx)
		e = &entry[W]{watch: ws.start(ctx, deployment.Namespace), stop: stop, users: map[string]bool{}}
		ws.namespaces[deployment.Namespace] = e
	}
	if e.users[deployment.Name] = true; e.expiry != nil {
		e.expiry.Stop()
		e.expiry = nil
	}
	return e.watch
}

// Leave returns the watch that a Deployment was using, if any.
func (ws *Watches[W]) Leave(deployment types.NamespacedName) (watch W, used bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	e := ws.namespaces[deployment.Namespace]
	if e == nil || !e.users[deployment.Name] {
		return watch, false
	}
	if delete(e.users, deployment.Name); len(e.users) == 0 {
		e.expiry = time.AfterFunc(keptFor, func() { ws.expire(deployment.Namespace, e) })
	}
	return e.watch, true
}

func (ws *Watches[W]) expire(namespace string, e *entry[W]) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	// It may have been used again while the timer waited for the lock.
	if len(e.users) == 0 && ws.namespaces[namespace] == e {
		e.stop()
		delete(ws.namespaces, namespace)
	}
}
