// Command picture takes the README's screenshot of the dashboard, during a real rollout on the testbed. Its argument is the file to write.
package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"time"

	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/browser"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/kubelet"
)

const policy = `dynamicStableScale: true
steps: [{setWeight: 20}, {analysis: [error-count]}, {pause: {}}, {setWeight: 60}, {pause: {}}]
checks:
  error-count: {http: {url: '%s/errors', jsonPath: errors}, max: 5, count: 4, interval: 1s}
`

// script ends its goroutine at the first failure, so that what it has started is stopped.
type script struct {
	ctx    context.Context
	failed bool
}

func (s *script) Context() context.Context { return s.ctx }
func (s *script) Helper()                  {}

func (s *script) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	s.failed = true
	runtime.Goexit()
}

func (s *script) must(err error) {
	if err != nil {
		s.Fatalf("%v", err)
	}
}

func main() {
	ctx, cancel := context.WithCancel(context.Background())
	s := &script{ctx: ctx}
	go func() {
		defer cancel()
		s.take(os.Args[1])
	}()
	if <-ctx.Done(); s.failed {
		os.Exit(1)
	}
}

func (s *script) take(path string) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"errors": 0}`) }))
	defer site.Close()
	cluster, err := testbed.Start(s.ctx, testbed.Options{CRDs: []testbed.CRDSet{testbed.SMI}})
	s.must(err)
	defer func() { s.must(cluster.Stop()) }()
	h, err := harness.New(s.ctx, cluster, harness.Options{
		Kubelet: kubelet.Options{StartDelay: time.Second},
		Prepare: func(_ context.Context, h *harness.Harness) error {
			h.ControllerOptions.Flags = append(h.ControllerOptions.Flags, "--allow-address="+site.URL)
			return nil
		},
	})
	s.must(err)
	defer func() { s.must(h.Close()) }()
	dashboard, err := h.StartDashboard(s.ctx, h.DashboardCommand())
	s.must(err)
	defer dashboard.Terminate(time.Second)
	chromium, err := browser.Start(s.ctx)
	s.must(err)
	defer chromium.Close()

	app := h.NewApp(s, harness.Spec{Namespace: "shop", Policy: fmt.Sprintf(policy, site.URL)})
	app.SetImage(harness.V2)
	app.AwaitGate()
	app.Outlast(2 * time.Second)
	app.Plimsoll("promote", harness.Name, "--reason=Checkout works on the canary")
	app.AwaitWeight(harness.V2, 60)
	app.Outlast(7 * time.Second)
	app.Break(harness.V2, 2)
	app.AwaitWeight(harness.V2, 40)
	app.Outlast(5 * time.Second)

	page := chromium.NewPage(s)
	page.Resize(1200, 880)
	page.Open(dashboard.Address("/rollouts/" + app.Key().String()))
	page.Await(".figures", "capped by available pods")
	page.Resize(1200, 880)
	s.must(os.WriteFile(path, page.Screenshot(), 0o644))
}
