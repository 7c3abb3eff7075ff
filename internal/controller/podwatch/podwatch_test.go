package podwatch

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

var (
	web  = types.NamespacedName{Namespace: "shop", Name: "web"}
	sets = []appsv1.ReplicaSet{{ObjectMeta: metav1.ObjectMeta{UID: "canary"}, Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(2))}}}
)

// server stands in for an API server that cannot stream a list. test/e2e has the real one.
type server struct {
	*Watches
	listed        chan struct{}
	events        chan watch.Event
	forbidden     atomic.Bool
	wakes, losses atomic.Int32
}

func newServer(t *testing.T, pods ...corev1.Pod) *server {
	s := &server{listed: make(chan struct{}), events: make(chan watch.Event)}
	source := &toolscache.ListWatch{
		ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
			<-s.listed
			return &corev1.PodList{Items: pods}, nil
		},
		WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if options.SendInitialEvents != nil || s.forbidden.Load() {
				return nil, errors.New("refused")
			}
			return watch.NewProxyWatcher(s.events), nil
		},
	}
	s.Watches = newWatches(t.Context(), func(string) *toolscache.ListWatch { return source }, func(_ types.NamespacedName, lost bool) {
		if s.wakes.Add(1); lost {
			s.losses.Add(1)
		}
	})
	return s
}

func (s *server) sync() {
	s.Follow(web, sets)
	close(s.listed)
	synctest.Wait()
}

func (s *server) change(p corev1.Pod) {
	s.events <- watch.Event{Type: watch.Modified, Object: &p}
	synctest.Wait()
}

func podOf(name string, owner types.UID, ready corev1.ConditionStatus) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", UID: owner, Controller: new(true)}}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

func TestOnlyAReplicaSetsOwnReadyPodsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ending := podOf("ending", "canary", corev1.ConditionTrue)
		ending.DeletionTimestamp = new(metav1.Now())
		s := newServer(t, podOf("a", "canary", corev1.ConditionTrue), podOf("b", "canary", corev1.ConditionTrue),
			podOf("unready", "canary", corev1.ConditionFalse), podOf("other", "another", corev1.ConditionTrue), ending)
		assert.Equal(t, time.Now().Add(patience), s.Follow(web, sets).UnknownUntil)
		s.sync()
		require.Len(t, s.Follow(web, sets).Sets[0].Since, 2)

		wakes := s.wakes.Load()
		s.change(podOf("other", "another", corev1.ConditionFalse))
		assert.Equal(t, wakes, s.wakes.Load())
		s.change(podOf("a", "canary", corev1.ConditionFalse))
		assert.EqualValues(t, 1, s.losses.Load())
		assert.Len(t, s.Follow(web, sets).Sets[0].Since, 1)

		s.Follow(web, []appsv1.ReplicaSet{{ObjectMeta: sets[0].ObjectMeta, Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(0))}}})
		s.change(podOf("b", "canary", corev1.ConditionFalse))
		assert.EqualValues(t, 1, s.losses.Load(), "it was scaled down")

		s.Leave(web)
		wakes = s.wakes.Load()
		s.change(podOf("b", "canary", corev1.ConditionTrue))
		assert.Equal(t, wakes, s.wakes.Load())
	})
}

func TestAWatchThatIsRefusedShowsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, podOf("a", "canary", corev1.ConditionTrue))
		s.forbidden.Store(true)
		s.sync()
		assert.Nil(t, s.Follow(web, sets).Sets, "its list would soon be out of date")
	})
}

func TestAWatchIsUnknownFromABreakUntilItHasListedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		streams := make(chan *watch.FakeWatcher)
		source := &toolscache.ListWatch{WatchFuncWithContext: func(ctx context.Context, _ metav1.ListOptions) (watch.Interface, error) {
			select {
			case stream := <-streams:
				return stream, nil
			case <-ctx.Done():
				return watch.NewEmptyWatch(), nil
			}
		}}
		ws := newWatches(t.Context(), func(string) *toolscache.ListWatch { return source }, func(types.NamespacedName, bool) {})
		open := func() *watch.FakeWatcher {
			stream := watch.NewFake()
			streams <- stream
			stream.Add(new(podOf("a", "canary", corev1.ConditionTrue)))
			synctest.Wait()
			return stream
		}
		endList := func(stream *watch.FakeWatcher, version string) {
			stream.Action(watch.Bookmark, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version, Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}})
			synctest.Wait()
		}
		ws.Follow(web, sets)
		first := open()
		endList(first, "1")
		require.NotNil(t, ws.Follow(web, sets).Sets)

		time.Sleep(time.Minute)
		first.Error(&metav1.Status{Code: http.StatusGone, Reason: metav1.StatusReasonExpired})
		second := open()
		assert.Equal(t, planner.Pods{UnknownUntil: time.Now().Add(patience)}, ws.Follow(web, sets))
		endList(second, "2")
		assert.NotNil(t, ws.Follow(web, sets).Sets)
	})
}
