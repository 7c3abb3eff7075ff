package notify

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers/kit/outbound"
)

// receiver is a Notifier and a receiver that answers with codes in turn, then 200. Under /dead it never answers.
type receiver struct {
	*Notifier
	url              string
	bodies, failures chan string
	shutDown         func()
	unsent           []v1alpha1.Notification
}

func newReceiver(t *testing.T, codes ...int) *receiver {
	r := &receiver{bodies: make(chan string, 100), failures: make(chan string, 100)}
	script := make(chan int, len(codes))
	for _, code := range codes {
		script <- code
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if request.URL.Path == "/dead" {
			<-request.Context().Done()
			return
		}
		select {
		case code := <-script:
			w.WriteHeader(code)
		default:
		}
		r.bodies <- string(body)
	}))
	t.Cleanup(server.Close)
	var allowed outbound.AllowList
	require.NoError(t, allowed.Set(server.URL))
	r.url, r.Notifier = server.URL, New(Options{Cluster: "eu-1", Link: "https://example.com/{{namespace}}/{{deployment}}"}, outbound.NewGate(allowed, outbound.Prometheus{}, nil), func(types.NamespacedName) {}, func(_ types.NamespacedName, _ int, err error) { r.failures <- err.Error() })
	r.sender.firstPause = time.Millisecond
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = r.Start(ctx) })
	r.shutDown = func() { cancel(); running.Wait() }
	t.Cleanup(r.shutDown)
	return r
}

func (r *receiver) send(namespace, path string, reason v1alpha1.EventReason, text string) {
	to := policy.Notification{Endpoint: outbound.Endpoint{Address: r.url + path},
		On: []v1alpha1.EventReason{v1alpha1.EventStarted, v1alpha1.EventAborted}}
	r.unsent = append(r.unsent, v1alpha1.Notification{
		ID: strconv.Itoa(len(r.unsent)), Time: metav1.Now(), Event: reason, Message: text, Phase: v1alpha1.PhaseProgressing, Stable: "v1", Revision: "v2",
		Summary: v1alpha1.Summary{Step: "1/3", SetWeight: "20%", ActualWeight: "10%"},
	})
	r.Sync(types.NamespacedName{Namespace: namespace, Name: "web"}, []policy.Notification{to}, r.unsent)
}

func next(t *testing.T, from <-chan string) string {
	t.Helper()
	select {
	case text := <-from:
		return text
	case <-time.After(time.Minute):
		require.FailNow(t, "nothing arrived")
		return ""
	}
}

func TestAWebhookGetsTheEventsThatItAsksFor(t *testing.T) {
	r := newReceiver(t)
	r.send("shop", "", v1alpha1.EventPromoted, "not asked for")
	r.send("shop", "", v1alpha1.EventStarted, `a "quoted" word`)
	var got map[string]any
	require.NoError(t, json.Unmarshal([]byte(next(t, r.bodies)), &got))
	require.NotEmpty(t, got["id"])
	require.NotEmpty(t, got["time"])
	require.Equal(t, map[string]any{
		"id": got["id"], "time": got["time"], "event": "Started", "warning": false, "namespace": "shop", "deployment": "web",
		"message": `a "quoted" word`, "phase": "Progressing", "revision": "v2", "stable": "v1", "step": "1/3", "setWeight": "20%", "actualWeight": "10%",
		"cluster": "eu-1", "link": "https://example.com/shop/web", "attempt": 0.0, "images": []any{}, "stableImages": []any{}, "changeCause": "",
		"action": "", "by": "", "verified": false, "who": "", "reason": "", "check": "", "sample": "",
	}, got)
}

func TestRetriesRepeatTheBodyAndKeepTheOrder(t *testing.T) {
	r := newReceiver(t, 503, 429)
	r.send("shop", "", v1alpha1.EventStarted, "first")
	r.send("shop", "", v1alpha1.EventAborted, "second")
	first := next(t, r.bodies)
	require.Contains(t, first, "first")
	require.Equal(t, first, next(t, r.bodies))
	require.Equal(t, first, next(t, r.bodies))
	require.Contains(t, next(t, r.bodies), "second")
	r.running.Wait()
	require.Empty(t, r.failures)
	require.Empty(t, r.queues)
	require.Empty(t, r.waiting)
}

func TestOnlyWhatHasEndedCountsAsSent(t *testing.T) {
	r, key := newReceiver(t, 404), types.NamespacedName{Namespace: "shop", Name: "web"}
	r.send("shop", "", v1alpha1.EventStarted, "given up")
	r.send("shop", "", v1alpha1.EventStarted, "delivered")
	r.send("shop", "", v1alpha1.EventPromoted, "not asked for")
	r.running.Wait()
	r.send("shop", "/dead", v1alpha1.EventAborted, "cut off by the stop")
	r.shutDown()
	require.ElementsMatch(t, []string{"0", "1", "2"}, r.Sent(key))
	require.Len(t, r.bodies, 2, "a notification that is still in the status is sent once")
}

func TestGivingUpIsReported(t *testing.T) {
	for want, codes := range map[string][]int{
		"answered 404 Not Found":     {404},
		"redirects are not followed": {302},
		"answered 502 Bad Gateway":   {500, 500, 500, 500, 500, 500, 502},
	} {
		r := newReceiver(t, codes...)
		r.send("shop", "", v1alpha1.EventStarted, "")
		require.Contains(t, next(t, r.failures), want)
		require.Len(t, r.bodies, len(codes))
	}
}

func TestADeadServerFillsOnlyItsTenantsQueue(t *testing.T) {
	r := newReceiver(t)
	for range maxWaitingPerNamespace + 1 {
		r.send("bank", "/dead", v1alpha1.EventStarted, "")
	}
	require.Contains(t, next(t, r.failures), "too many others are waiting")
	r.unsent = nil
	r.send("shop", "", v1alpha1.EventStarted, "unhindered")
	require.Contains(t, next(t, r.bodies), "unhindered")
	require.Empty(t, r.failures)
}
