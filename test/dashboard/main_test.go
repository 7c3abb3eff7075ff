// Package dashboard uses `plimsoll dashboard` in a real Chromium, on a real control plane with the real controller.
package dashboard

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/browser"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

var pictures = flag.String("pictures", "", "save a screenshot of each state in this directory: light, dark and narrow")

var (
	shared = harness.Shared{Options: harness.Options{Cluster: testbed.Options{CRDs: []testbed.CRDSet{testbed.SMI}}, Prepare: prepare}}
	// site is the one server that checks may call.
	site struct {
		http.ServeMux
		url string
	}
)

func prepare(ctx context.Context, h *harness.Harness) error {
	server := httptest.NewServer(&site)
	context.AfterFunc(ctx, server.Close)
	site.url = server.URL
	h.ControllerOptions.Flags = append(h.ControllerOptions.Flags, "--allow-address="+site.url+"/{{namespace}}")
	return nil
}

func TestMain(m *testing.M) {
	// The tests mostly wait. -parallel on the command line still wins.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	code := shared.Run(m)
	closeChromium()
	os.Exit(code)
}

// chromium starts the browser that all of the tests share.
var chromium = sync.OnceValues(func() (*browser.Browser, error) {
	b, err := browser.Start(context.Background())
	if err == nil {
		closeChromium = b.Close
	}
	return b, err
})

var closeChromium = func() {}

const twoGates = "steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}, {pause: {}}]\n"

func newApp(t *testing.T, spec harness.Spec) *harness.App {
	t.Helper()
	spec.Replicas, spec.Drain = 4, 300*time.Millisecond
	return shared.Get(t).Test(t, spec)
}

// atGate returns an application whose second revision waits at step 2.
func atGate(t *testing.T) *harness.App {
	t.Helper()
	app := newApp(t, harness.Spec{Policy: twoGates})
	app.SetImage(harness.V2)
	app.AwaitGate()
	return app
}

func pathOf(app *harness.App) string { return "/rollouts/" + app.Key().String() }

func serve(t testing.TB, flags ...string) *harness.Dashboard {
	t.Helper()
	return serveWith(t, shared.Get(t).DashboardCommand(flags...))
}

func serveWith(t testing.TB, cmd *exec.Cmd) *harness.Dashboard {
	t.Helper()
	d, err := shared.Get(t).StartDashboard(t.Context(), cmd)
	require.NoError(t, err)
	t.Cleanup(func() {
		d.Terminate(harness.Patience)
		assert.NotContains(t, d.Log(), "panic")
		assert.NotContains(t, d.Log(), "DATA RACE")
	})
	return d
}

// page is a tab, with the steps that are particular to the dashboard.
type page struct {
	*browser.Page
	t testing.TB
}

// open shows an address to a new user. The test fails if the page throws, or tries what its policy forbids.
func open(t testing.TB, address string) page {
	t.Helper()
	b, err := chromium()
	require.NoError(t, err)
	p := page{b.NewPage(t), t}
	t.Cleanup(func() {
		assert.Empty(t, p.Faults())
		p.Close()
	})
	p.Open(address)
	return p
}

// ask presses an order's button.
func (p page) ask(button string) {
	p.t.Helper()
	p.Click(".action > button", button)
	p.Await("dialog", "Reason")
}

// submit gives the reason in the open dialog, and confirms.
func (p page) submit(reason string) {
	p.t.Helper()
	p.Click("dialog input[name=reason]", "")
	p.Write(reason)
	p.Click("dialog button[type=submit]", "")
}

// order gives an order, in the form named if it is not the usual one.
func (p page) order(button, form, reason string) {
	p.t.Helper()
	p.ask(button)
	if form != "" {
		p.Click("dialog .choice", form)
	}
	p.submit(reason)
	p.AwaitCount("dialog", 0)
}

// awaitDisabled waits until a button is disabled, and says why when it has the focus.
func (p page) awaitDisabled(button, why string) {
	p.t.Helper()
	p.Until(fmt.Sprintf(`const button = find(".action > button[aria-disabled=true]", %q)[0];
		button.focus();
		find("[role=tooltip]", %q).some(tip => tip.id == button.getAttribute("aria-describedby"))`, button, why))
}

// look checks that a state fits a narrow window, and with -pictures saves how it looks.
func (p page) look(state string) {
	p.t.Helper()
	save := func(variant string, width int) {
		if *pictures == "" {
			return
		}
		p.Resize(width, 800)
		height, err := strconv.Atoi(p.Eval("scrollTo(0, 0); Math.min(document.documentElement.scrollHeight, 1700)"))
		require.NoError(p.t, err)
		p.Resize(width, height)
		require.NoError(p.t, os.WriteFile(filepath.Join(*pictures, state+"-"+variant+".png"), p.Screenshot(), 0o644))
	}
	p.PreferScheme("dark")
	save("dark", 1280)
	p.PreferScheme("light")
	save("light", 1280)
	p.Resize(380, 800)
	p.Until("document.documentElement.scrollWidth <= innerWidth")
	save("narrow", 380)
	p.Resize(1280, 800)
}
