package controller

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// mostUnanswered is how many resizes may wait for the ReplicaSet controller at once. Each
	// costs it about four calls, and by default it may make only twenty a second.
	mostUnanswered = 20
	// answerTimeout is when an unanswered resize stops counting, so that a slow
	// ReplicaSet controller slows rollouts down but never stops them.
	answerTimeout = 10 * time.Second
)

// resizeLimiter keeps routine resizes from flooding the ReplicaSet controller.
// That controller works first come, first served: behind a thousand of our resizes,
// any workload that had lost a pod would wait minutes for another.
type resizeLimiter struct {
	wake func(types.NamespacedName)

	mu         sync.Mutex
	unanswered map[types.NamespacedName]place
	// waiting is those turned away, longest first.
	waiting []types.NamespacedName
}

type place struct {
	since time.Time
	// kept means that its Deployment has been woken, but has not come to take it.
	kept bool
}

func newResizeLimiter(wake func(types.NamespacedName)) *resizeLimiter {
	return &resizeLimiter{wake: wake, unanswered: map[types.NamespacedName]place{}}
}

// admit returns 0 if a Deployment may resize now, or else when to try again if it is not woken first.
func (l *resizeLimiter) admit(key types.NamespacedName, now time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.unanswered, func(_ types.NamespacedName, p place) bool { return now.Sub(p.since) > answerTimeout })
	if _, inside := l.unanswered[key]; inside || len(l.unanswered) < mostUnanswered {
		l.unanswered[key] = place{since: now}
		l.stopWaiting(key)
		return 0
	}
	ahead := slices.Index(l.waiting, key)
	if ahead < 0 {
		ahead, l.waiting = len(l.waiting), append(l.waiting, key)
	}
	return answerTimeout * time.Duration(1+ahead/mostUnanswered)
}

// answered notes that the ReplicaSet controller has acted for a Deployment, or never will.
func (l *resizeLimiter) answered(key types.NamespacedName, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wakeNext(key, now)
}

// leave is for a Deployment that no longer waits to resize, so that no place stands empty for it.
func (l *resizeLimiter) leave(key types.NamespacedName, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopWaiting(key)
	if l.unanswered[key].kept {
		l.wakeNext(key, now)
	}
}

func (l *resizeLimiter) stopWaiting(key types.NamespacedName) {
	if i := slices.Index(l.waiting, key); i >= 0 {
		l.waiting = slices.Delete(l.waiting, i, i+1)
	}
}

// wakeNext keeps a Deployment's place for the one that has waited longest.
func (l *resizeLimiter) wakeNext(key types.NamespacedName, now time.Time) {
	delete(l.unanswered, key)
	for len(l.waiting) > 0 && len(l.unanswered) < mostUnanswered {
		l.unanswered[l.waiting[0]] = place{since: now, kept: true}
		l.wake(l.waiting[0])
		l.waiting = l.waiting[1:]
	}
}
