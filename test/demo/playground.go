package main

import (
	"context"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/plimsoll-dev/plimsoll/test/testbed/kubelet"
	"github.com/plimsoll-dev/plimsoll/test/testbed/netns"
	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

const playgroundPolicy = `dynamicStableScale: true
steps:
  - setWeight: 20
  - pause: {}
  - setWeight: 50
  - pause: {duration: 15s}
`

const playgroundGuide = `The cluster is up until Ctrl-C. Its dashboard is at

  %s

In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:%s:$PATH
  kubectl set image deployment/web web=web:v2
  plimsoll status web
  plimsoll promote web
  kubectl edit configmap plimsoll

Any image works and is ready in %s, but web:broken never is and web:errors fails
every other request. Load is running through %s.
To see the split for yourself:

  curl -s 'http://%s/?[1-50]' | cut -d' ' -f1 | sort | uniq -c`

// forwards counts the servers in the network namespace that the user's shell
// may reach: the API server, the proxy, Prometheus and the dashboard.
const forwards = 4

// openPlayground keeps one application under load until ctx ends.
func (d *demo) openPlayground(ctx context.Context) error {
	kubectl, err := tools.Find(ctx, "kubectl")
	if err != nil {
		return err
	}
	kubeconfig, err := d.kubeconfigForShell(ctx)
	if err != nil {
		return err
	}
	dashboard, err := d.StartDashboard(ctx, d.DashboardCommand())
	if err != nil {
		return err
	}
	defer dashboard.Kill()
	if dashboard.Host, err = netns.Forward(ctx, dashboard.Host); err != nil {
		return err
	}
	errorRates := map[string]float64{"web:errors": 0.5}
	_, err = d.play(ctx, "default", scenario{policy: playgroundPolicy, errorRates: errorRates, play: func(a *loadedApp) {
		a.Kubelet.Hold(kubelet.Pods{Image: "web:broken"})
		address, err := netns.Forward(ctx, a.proxyAddress)
		if err != nil {
			a.Fatalf("%v", err)
		}
		a.heading("Playground")
		a.say(playgroundGuide, dashboard.Address("/"), kubeconfig, filepath.Dir(a.Binary), filepath.Dir(kubectl), podStart, d.proxy, address)
		<-ctx.Done()
		a.Fatalf("%v", ctx.Err())
	}})
	return err
}

func (d *demo) kubeconfigForShell(ctx context.Context) (string, error) {
	config := rest.CopyConfig(d.Config)
	var err error
	if config.Host, err = forwardURL(ctx, config.Host); err != nil {
		return "", err
	}
	return d.WriteKubeconfig(config)
}

// forwardURL returns where the user's shell reaches a server at scheme://host:port.
func forwardURL(ctx context.Context, url string) (string, error) {
	scheme, address, _ := strings.Cut(url, "://")
	address, err := netns.Forward(ctx, address)
	return scheme + "://" + address, err
}
