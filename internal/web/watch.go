package web

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/watched"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

const (
	retryInterval = time.Second
	// A watch over a dead VPN is as quiet as one on a cluster at rest, so the API server is also asked for a sign of life.
	probeInterval = 3 * time.Second
	probeTimeout  = 5 * time.Second
)

var errNoAnswer = fmt.Errorf("the API server has not answered for %s", probeTimeout)

type shiftsByKey = map[client.ObjectKey]*v1alpha1.Shift

// shiftWatch keeps every Shift for all of the open pages, and knows whether they are current.
type shiftWatch struct {
	options Options

	mu sync.Mutex
	// shifts is nil until the first list. It and its Shifts are replaced, never changed.
	shifts  shiftsByKey
	session wire.Session
	cluster wire.Cluster
	heard   *time.Time
	// changed is closed, and replaced, at every change.
	changed chan struct{}
}

func newShiftWatch(options Options) *shiftWatch {
	session := wire.Session{Context: options.Context, Server: options.Server, ReadOnly: options.ReadOnly}
	if options.OnlyNamespace {
		session.Namespace = options.Namespace
	}
	return &shiftWatch{options: options, session: session, cluster: wire.Cluster{State: wire.ClusterStateConnecting}, changed: make(chan struct{})}
}

// status returns what every update starts with, and a channel that is closed at the next change.
func (w *shiftWatch) status() (wire.Update, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return wire.Update{Session: w.session, Cluster: w.cluster}, w.changed
}

func (w *shiftWatch) all() shiftsByKey {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.shifts
}

func (w *shiftWatch) change(edit func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	edit()
	close(w.changed)
	w.changed = make(chan struct{})
}

func (w *shiftWatch) run(ctx context.Context) {
	wait.NonSlidingUntilWithContext(ctx, func(ctx context.Context) {
		err := w.options.Explain(w.follow(ctx))
		w.change(func() { w.cluster = wire.Cluster{State: wire.ClusterStateLost, Error: err.Error(), Heard: w.heard} })
	}, retryInterval)
}

// follow keeps the Shifts current until the cluster is lost, and says how it was.
func (w *shiftWatch) follow(ctx context.Context) error {
	namespace, err := w.scope(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		cancel(wait.PollUntilContextCancel(ctx, probeInterval, false, func(ctx context.Context) (bool, error) {
			err := w.probe(ctx, namespace)
			if err == nil {
				w.change(func() {
					if w.cluster.State == wire.ClusterStateLive {
						w.heard = new(time.Now())
					}
				})
			}
			return false, err
		}))
	}()
	return w.publish(ctx, namespace)
}

// scope returns the namespace to watch, or "" for all.
func (w *shiftWatch) scope(ctx context.Context) (string, error) {
	if !w.options.OnlyNamespace {
		if err := w.probe(ctx, ""); !apierrors.IsForbidden(err) {
			return "", err
		}
	}
	return w.options.Namespace, w.probe(ctx, w.options.Namespace)
}

func (w *shiftWatch) probe(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// The client's first call runs discovery, which does not heed the context.
	answer := make(chan error, 1)
	go func() {
		answer <- w.options.Client.List(ctx, &v1alpha1.ShiftList{}, client.InNamespace(namespace), client.Limit(1))
	}()
	select {
	case <-ctx.Done():
		return errNoAnswer
	case err := <-answer:
		if errors.Is(err, context.DeadlineExceeded) {
			return errNoAnswer
		}
		if apierrors.IsForbidden(err) {
			return fmt.Errorf("%w; ask for the plimsoll-viewer role, or name your namespace with -n", err)
		}
		return err
	}
}

// publish passes every change on, until the Shifts cannot be read or ctx ends.
func (w *shiftWatch) publish(ctx context.Context, namespace string) error {
	changed := make(signal, 1)
	list := watched.Start[v1alpha1.Shift](ctx, w.options.Client, &v1alpha1.ShiftList{}, changed.raise, client.InNamespace(namespace))
	user, _ := steer.WhoAmI(ctx, w.options.Client) // Without it the page shows no name, and an order says why.
	for ctx.Err() == nil {
		items, err := list.Items()
		if err != nil {
			return err
		}
		shifts := make(shiftsByKey, len(items))
		for _, shift := range items {
			shifts[client.ObjectKeyFromObject(shift)] = shift
		}
		w.change(func() {
			w.shifts, w.cluster, w.heard = shifts, wire.Cluster{State: wire.ClusterStateLive}, new(time.Now())
			w.session.Namespace, w.session.User = namespace, user
		})
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
	return context.Cause(ctx)
}
