// Package browser drives a real, headless Chromium that can reach only this machine.
package browser

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-rod/rod"

	"github.com/plimsoll-dev/plimsoll/test/testbed/process"
	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

// A Browser is a running Chromium.
type Browser struct {
	scratch *process.Scratch
	process *process.Process
	rod     *rod.Browser
}

// Start runs Chromium until Close.
func Start(ctx context.Context) (*Browser, error) {
	path, err := tools.Find(ctx, "chromium")
	if err != nil {
		return nil, err
	}
	b := &Browser{}
	if b.scratch, err = process.NewScratch(); err != nil {
		return nil, err
	}
	profile := filepath.Join(b.scratch.Dir, "chromium")
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-dev-shm-usage", "--hide-scrollbars", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--remote-debugging-port=0", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It does not start as root with one.
	}
	if b.process, err = process.Start(exec.Command(path, args...), profile+".log"); err != nil {
		return nil, errors.Join(err, b.scratch.Close())
	}
	var address string
	err = b.process.Await(ctx, func(context.Context) error {
		text, err := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		port, endpoint, written := strings.Cut(string(text), "\n")
		if address = "ws://127.0.0.1:" + port + strings.TrimSpace(endpoint); err == nil && !written {
			return errors.New("it has not written its port yet")
		}
		return err
	})
	if err == nil {
		b.rod = rod.New().ControlURL(address).NoDefaultDevice()
		err = b.rod.Connect()
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close ends the browser and its helpers.
func (b *Browser) Close() {
	b.process.Terminate(10 * time.Second)
	_ = b.scratch.Close() // A helper may still be writing. The next testbed clears up after it.
}
