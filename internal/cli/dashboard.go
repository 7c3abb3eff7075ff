package cli

import (
	"cmp"
	"fmt"
	"net"
	"os"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/web"
)

// dashboardPort is the same for everybody, so that one person's link opens in another's dashboard.
const dashboardPort = 7546

func (a *app) dashboardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Watch and steer rollouts in a browser",
		Long: `Serve a page on 127.0.0.1 until Ctrl-C, and open it in the browser. It uses
your kubeconfig, and so has your rights. It shows every namespace, or with -n
one. If you may not list them all, it shows the context's.

The address that it prints holds a token. Whoever has that and can reach the
port acts as you. The links that you copy from the page do not hold it.`,
		Example: `  plimsoll dashboard
  plimsoll dashboard -n shop --read-only`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	port := cmd.Flags().Uint16("port", dashboardPort, "port to listen on; 0 picks a free one")
	readOnly := cmd.Flags().Bool("read-only", false, "refuse every order, as for a wall screen")
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the address")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := a.dashboardOptions()
		if err != nil {
			return err
		}
		options.ReadOnly = *readOnly
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", *port))
		if err != nil {
			return fmt.Errorf("%w; choose another with --port, or any free one with --port 0", err)
		}
		server := web.New(options)
		address := server.Address(listener)
		a.stdout.Printf("%s\n", address)
		a.stderr.Printf("The dashboard is at that address until Ctrl-C. Keep its token to yourself.\n")
		if !*noBrowser {
			defer a.openBrowser(address)()
		}
		return server.Serve(cmd.Context(), listener)
	}
	return cmd
}

func (a *app) dashboardOptions() (web.Options, error) {
	kube, err := a.connect()
	if err != nil {
		return web.Options{}, err
	}
	config, err := a.kube.restConfig()
	if err != nil {
		return web.Options{}, err
	}
	kubeconfig, err := a.kube.loader().RawConfig()
	return web.Options{
		Client: kube.WithWatch, Explain: explain,
		Context: cmp.Or(a.kube.overrides.CurrentContext, kubeconfig.CurrentContext), Server: hostOf(config.Host),
		Namespace: kube.namespace, OnlyNamespace: a.kube.overrides.Context.Namespace != "",
	}, err
}

// openBrowser does not wait, since some browsers' commands last as long as their window.
func (a *app) openBrowser(address string) (cleanUp func()) {
	page, err := web.WriteLaunchPage(address)
	go func() {
		if err == nil {
			browser.Stdout, browser.Stderr = nil, nil
			err = browser.OpenFile(page)
		}
		if err != nil {
			a.stderr.Warnf("cannot open a browser: %v; open the address yourself", err)
		}
	}()
	return func() { _ = os.Remove(page) }
}
