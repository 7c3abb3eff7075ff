// Package watched keeps a list of objects up to date. Unlike an informer, it says when it cannot.
package watched

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// retryPause follows a list or a watch that failed.
const retryPause = time.Second

// List is the objects of one kind.
type List[T any] struct {
	store   toolscache.Store
	failure atomic.Pointer[error]
	changed func()
	// answer ends Start's wait.
	answer func()
}

// Start watches the kind of which empty is a list, until ctx ends. It returns after the first answer, good or bad.
// changed is called after each change to the objects, or to whether they can be read.
func Start[T any](ctx context.Context, c client.WithWatch, empty client.ObjectList, changed func(), options ...client.ListOption) *List[T] {
	answered, answer := context.WithCancel(ctx)
	l := &List[T]{store: toolscache.NewStore(toolscache.MetaNamespaceKeyFunc), changed: changed, answer: answer}
	l.failure.Store(new(errors.New("they have not been listed yet")))
	with := func(raw metav1.ListOptions) []client.ListOption {
		return append([]client.ListOption{&client.ListOptions{Raw: &raw}}, options...)
	}
	source := listThenWatch{&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			list := empty.DeepCopyObject().(client.ObjectList)
			// The reflector asks for any version, and an API server that lags would leave out what is new.
			raw.ResourceVersion = ""
			if err := c.List(ctx, list, with(raw)...); err != nil {
				return nil, l.noteFailure(err)
			}
			return list, nil
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			watcher, err := c.Watch(ctx, empty, with(raw)...)
			if err != nil {
				return nil, l.noteFailure(err)
			}
			// A list alone does not end a failure. With watches refused, it would end and return every second.
			if l.failure.Swap(nil) != nil {
				l.changed()
			}
			l.answer()
			return watcher, nil
		},
	}}
	// Failures reach the caller through Items, and not the log.
	go wait.UntilWithContext(logr.NewContext(ctx, logr.Discard()), func(ctx context.Context) {
		_ = toolscache.NewReflector(source, new(T), notifier[T]{l}, 0).ListAndWatchWithContext(ctx)
	}, retryPause)
	<-answered.Done()
	return l
}

// Items returns the objects as they were last read, in no order, and why they may be out of date. They must not be changed.
func (l *List[T]) Items() (items []*T, err error) {
	if failure := l.failure.Load(); failure != nil {
		err = *failure
	}
	for _, item := range l.store.List() {
		items = append(items, item.(*T))
	}
	return items, err
}

// noteFailure hides an error's type from the reflector, which would try some again in silence.
func (l *List[T]) noteFailure(err error) error {
	defer l.answer()
	if before := l.failure.Swap(&err); before == nil || (*before).Error() != err.Error() {
		l.changed()
	}
	return errors.New(err.Error())
}

// listThenWatch keeps the reflector from trying a streaming list first, whose refusal by an older server would count as a failure.
type listThenWatch struct{ *toolscache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// notifier is the reflector's store.
type notifier[T any] struct{ *List[T] }

func (n notifier[T]) Add(item any) error    { defer n.changed(); return n.store.Add(item) }
func (n notifier[T]) Update(item any) error { defer n.changed(); return n.store.Update(item) }
func (n notifier[T]) Delete(item any) error { defer n.changed(); return n.store.Delete(item) }
func (n notifier[T]) Resync() error         { return nil }

func (n notifier[T]) Replace(items []any, version string) error {
	defer n.changed()
	return n.store.Replace(items, version)
}
