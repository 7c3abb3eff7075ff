// Package notify tells Slack, Teams and webhooks about rollouts without ever holding one up.
package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers/kit/outbound"
)

const (
	maxWaitingPerNamespace = 200
	maxWaiting             = 10_000
)

// Notifier delivers the notifications that a Shift's status holds, in the
// background and in order for each destination. They stay there until Sent names them.
type Notifier struct {
	sender    sender
	cluster   string
	onSent    func(types.NamespacedName)
	onFailure func(key types.NamespacedName, destination int, cause error)

	alive   context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	queues  map[queueKey][]delivery
	waiting map[string]int // by namespace
	total   int
	// left counts each notification's deliveries that have not ended.
	left map[types.NamespacedName]map[string]int
}

// queueKey gives each tenant a queue for each destination, so that a dead one delays no other.
type queueKey struct {
	namespace string
	endpoint  outbound.Endpoint
	// secretNamespace tells the cluster's Secret from one of the same name.
	secretNamespace string
}

type delivery struct {
	key         types.NamespacedName
	id          string
	destination int
	message     message
	to          policy.Notification
}

// New returns a Notifier. onSent hears when Sent has news, and onFailure of each delivery that is given up. Neither may block.
func New(options Options, gate outbound.Gate, onSent func(types.NamespacedName), onFailure func(key types.NamespacedName, destination int, cause error)) *Notifier {
	alive, stop := context.WithCancel(context.Background())
	return &Notifier{
		sender: sender{gate: gate, link: options.Link, firstPause: time.Second}, cluster: options.Cluster, onSent: onSent, onFailure: onFailure, alive: alive, stop: stop,
		queues: map[queueKey][]delivery{}, waiting: map[string]int{}, left: map[types.NamespacedName]map[string]int{},
	}
}

// Start runs until ctx ends. What is still waiting then is left to the next leader.
func (n *Notifier) Start(ctx context.Context) error {
	<-ctx.Done()
	n.mu.Lock()
	n.stop()
	n.mu.Unlock()
	n.running.Wait()
	return nil
}

// Sync queues those of a status's notifications that are new, for each destination that asks for them. It never blocks.
func (n *Notifier) Sync(key types.NamespacedName, destinations []policy.Notification, unsent []v1alpha1.Notification) {
	n.mu.Lock()
	defer n.mu.Unlock()
	known := n.left[key]
	if delete(n.left, key); len(unsent) == 0 || n.alive.Err() != nil {
		return
	}
	left := map[string]int{}
	n.left[key] = left
	for _, notification := range unsent {
		id := notification.ID
		var queued bool
		if left[id], queued = known[id]; queued {
			continue
		}
		for i, to := range destinations {
			if slices.Contains(to.On, notification.Event) && n.enqueue(queueKey{key.Namespace, to.Endpoint, to.SecretNamespace}, delivery{key, id, i, newMessage(key, notification, i, n.cluster), to}) {
				left[id]++
			}
		}
		if left[id] == 0 {
			n.onSent(key)
		}
	}
}

// Sent returns the IDs of the notifications that were delivered or given up.
func (n *Notifier) Sent(key types.NamespacedName) (ids []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, left := range n.left[key] {
		if left == 0 {
			ids = append(ids, id)
		}
	}
	return ids
}

// Forget stops keeping count for a Deployment. What is queued for it is still delivered.
func (n *Notifier) Forget(key types.NamespacedName) { n.Sync(key, nil, nil) }

func (n *Notifier) enqueue(q queueKey, d delivery) bool {
	if n.total >= maxWaiting || n.waiting[q.namespace] >= maxWaitingPerNamespace {
		// Not under the lock, which every pass needs.
		n.running.Go(func() { n.giveUp(d, errors.New("too many others are waiting; check that their servers answer")) })
		return false
	}
	n.total++
	n.waiting[q.namespace]++
	// A delivery stays in its queue until it is done, so an empty queue has no goroutine.
	if n.queues[q] = append(n.queues[q], d); len(n.queues[q]) == 1 {
		n.running.Go(func() { n.drain(q, d) })
	}
	return true
}

func (n *Notifier) drain(q queueKey, d delivery) {
	for more := true; more; d, more = n.next(q) {
		sender := n.sender
		sender.gate = sender.gate.WithSecretsOf(q.secretNamespace)
		err := sender.deliver(n.alive, q.endpoint, d)
		if n.alive.Err() != nil {
			return
		}
		if err != nil {
			n.giveUp(d, err)
		}
	}
}

// next ends the delivery at the head of a queue and returns the one behind it.
func (n *Notifier) next(q queueKey) (delivery, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if done := n.queues[q][0]; n.left[done.key][done.id] > 0 {
		n.left[done.key][done.id]--
		n.onSent(done.key)
	}
	n.total--
	if n.waiting[q.namespace]--; n.waiting[q.namespace] == 0 {
		delete(n.waiting, q.namespace)
	}
	if n.queues[q] = n.queues[q][1:]; len(n.queues[q]) == 0 {
		delete(n.queues, q)
		return delivery{}, false
	}
	return n.queues[q][0], true
}

func (n *Notifier) giveUp(d delivery, cause error) {
	err := fmt.Errorf("the %s notification was not delivered: %w", d.message.Event, cause)
	logf.Log.WithName("notify").Error(err, "Giving up a notification", "namespace", d.key.Namespace, "deployment", d.key.Name)
	n.onFailure(d.key, d.destination, err)
}
