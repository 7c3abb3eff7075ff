package dashboard

import (
	"context"
	"net"
	"net/http"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/test/testbed/apiproxy"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

// throughProxy returns a proxy to the API server, and the flag that makes a dashboard use it.
func throughProxy(t *testing.T, app *harness.App) (*apiproxy.Proxy, string) {
	proxy, err := apiproxy.Start(app.Config)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	kubeconfig, err := app.WriteKubeconfig(proxy.Config)
	require.NoError(t, err)
	return proxy, "--kubeconfig=" + kubeconfig
}

func TestALostClusterIsShownAndCaughtUpWith(t *testing.T) {
	t.Parallel()
	app := atGate(t)
	proxy, kubeconfig := throughProxy(t, app)
	answer := func(fault apiproxy.Fault) { proxy.Intercept(func(apiproxy.Call) apiproxy.Fault { return fault }) }

	answered := make(chan struct{})
	proxy.Intercept(func(call apiproxy.Call) apiproxy.Fault {
		if call.Resource == "deployments" {
			select {
			case <-answered:
			case <-t.Context().Done():
			}
		}
		return apiproxy.Fault{}
	})
	p := open(t, serve(t, kubeconfig).Address(pathOf(app)))
	// On a slow machine the read may have timed out already.
	p.Until(`find(".loading").length + find(".blank", "Cannot read").length == 1`)
	p.look("loading")
	close(answered)
	p.Await(".figures", "Step 2 of 5")

	answer(apiproxy.Fault{Status: http.StatusServiceUnavailable})
	proxy.DropWatches()
	p.Await(".alarm", "Lost the cluster")
	p.Await(".link-state", "Offline")
	p.awaitDisabled("Abort", "not connected")
	app.Promote()
	app.AwaitGate()
	p.Await(".stale .figures", "Step 2 of 5")
	p.look("lost-cluster")

	answer(apiproxy.Fault{})
	p.Await(".figures", "Step 4 of 5")
	p.AwaitCount(".alarm", 0)

	// As over a dead VPN: the watch stays open, and nothing is refused.
	p.Click(".crumbs a", "Rollouts")
	p.Await(".rollouts", app.Namespace)
	answer(apiproxy.Fault{Stall: true})
	p.Await(".alarm", "has not answered")
	// What an earlier visit showed is older than the banner would say.
	p.Click(".rollouts a[href='"+pathOf(app)+"']", "")
	p.Await(".blank", "Cannot read the cluster")
	answer(apiproxy.Fault{})
	p.Await(".link-state", "Live")
}

func TestARefusalIsShownAfterItsDialogWasClosed(t *testing.T) {
	t.Parallel()
	app := atGate(t)
	proxy, kubeconfig := throughProxy(t, app)
	closed, closeDialog := context.WithCancel(t.Context())
	defer closeDialog()
	proxy.Intercept(func(call apiproxy.Call) apiproxy.Fault {
		if call.Verb != "patch" {
			return apiproxy.Fault{}
		}
		<-closed.Done()
		return apiproxy.Fault{Status: http.StatusForbidden}
	})
	p := open(t, serve(t, kubeconfig).Address(pathOf(app)))
	p.ask("Abort")
	p.submit("customers complain")
	p.Await("dialog", "Sending")
	p.Press(input.Escape)
	p.AwaitCount("dialog", 0)
	closeDialog()
	p.Await(".toast", "ask for the plimsoll-promoter role")
	p.look("refused-late")
}

func TestALostServerIsShownAndANewOneTakesOver(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{})
	address, err := app.FreeAddress()
	require.NoError(t, err)
	_, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	proxy, kubeconfig := throughProxy(t, app)
	flags := []string{kubeconfig, "--port=" + port, "--namespace=" + app.Namespace}

	first := serve(t, flags...)
	p := open(t, first.Address("/"))
	p.Await(".rollouts", "Healthy")
	first.Kill()
	p.Await(".alarm", "Lost the dashboard's server")
	p.Await(".stale .rollouts", "Healthy")
	p.look("lost-server")

	const knownUntil = `find(".alarm time")[0].dateTime`
	lostAt := p.Eval(knownUntil)

	proxy.Intercept(func(apiproxy.Call) apiproxy.Fault { return apiproxy.Fault{Status: http.StatusServiceUnavailable} })
	second := serve(t, flags...)
	p.Await(".blank", "does not have the token")
	p.AwaitCount(".rollouts", 0)
	p.look("locked")
	p.NewTab().Open(second.Address("/"))
	p.Await(".alarm", "Lost the cluster")
	assert.Equal(t, lostAt, p.Eval(knownUntil), "a server that has never seen the cluster made the rows look newer")

	proxy.Intercept(func(apiproxy.Call) apiproxy.Fault { return apiproxy.Fault{} })
	p.Await(".rollouts", "Healthy")
	p.Await(".link-state", "Live")
}
