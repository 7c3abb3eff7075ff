package watched_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/watched"
)

// server has one ConfigMap, which has yet to reach its cache.
type server struct {
	client.WithWatch
	refusesWatches atomic.Bool
}

func (*server) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	if new(client.ListOptions).ApplyOptions(options).AsListOptions().ResourceVersion != "0" {
		list.(*corev1.ConfigMapList).Items = []corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Name: "new"}}}
	}
	return nil
}

func (s *server) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	if s.refusesWatches.Load() {
		return nil, errors.New("forbidden")
	}
	return watch.NewFake(), nil
}

func TestTheFirstListIsUpToDate(t *testing.T) {
	items, err := watched.Start[corev1.ConfigMap](t.Context(), &server{}, &corev1.ConfigMapList{}, func() {}).Items()
	require.NoError(t, err)
	assert.Len(t, items, 1)
}

func TestAFailureLastsUntilAWatchIsOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{}
		s.refusesWatches.Store(true)
		var started atomic.Pointer[watched.List[corev1.ConfigMap]]
		var recoveries atomic.Int32
		started.Store(watched.Start[corev1.ConfigMap](t.Context(), s, &corev1.ConfigMapList{}, func() {
			if list := started.Load(); list != nil {
				if _, err := list.Items(); err == nil {
					recoveries.Add(1)
				}
			}
		}))
		time.Sleep(time.Minute)
		synctest.Wait()
		_, err := started.Load().Items()
		require.EqualError(t, err, "forbidden")
		assert.Zero(t, recoveries.Load(), "each list that works would let rollouts go for a moment")

		s.refusesWatches.Store(false)
		time.Sleep(time.Minute)
		assert.EqualValues(t, 1, recoveries.Load())
	})
}
