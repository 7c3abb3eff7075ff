package harness

import (
	"context"
	"crypto/rand"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/plimsoll-dev/plimsoll/test/testbed/process"
)

// A Dashboard is a running `plimsoll dashboard`.
type Dashboard struct {
	*process.Process
	// Host is the host:port that it listens on.
	Host, Token string
}

// DashboardCommand runs the dashboard as the administrator, on a free port, with no browser. Later flags override those.
func (h *Harness) DashboardCommand(flags ...string) *exec.Cmd {
	return exec.Command(h.Binary, append([]string{"dashboard", "--kubeconfig=" + h.Kubeconfig, "--port=0", "--no-browser"}, flags...)...)
}

var dashboardAddress = regexp.MustCompile(`http://(\S+)/#token=(\w+)\n`)

// StartDashboard runs a DashboardCommand until it is killed, and waits for its address.
func (h *Harness) StartDashboard(ctx context.Context, cmd *exec.Cmd) (*Dashboard, error) {
	started, err := process.Start(cmd, filepath.Join(h.Dir, "dashboard-"+rand.Text()[:6]+".log"))
	if err != nil {
		return nil, err
	}
	d := &Dashboard{Process: started}
	err = d.Await(ctx, func(context.Context) error {
		printed := dashboardAddress.FindStringSubmatch(d.Log())
		if printed == nil {
			return errors.New("it has printed no address")
		}
		d.Host, d.Token = printed[1], printed[2]
		return nil
	})
	if err != nil {
		d.Kill()
		return nil, err
	}
	return d, nil
}

// Link is the address of a page, without the token.
func (d *Dashboard) Link(path string) string { return "http://" + d.Host + path }

// Address is the address of a page, with the token.
func (d *Dashboard) Address(path string) string { return d.Link(path) + "#token=" + d.Token }
