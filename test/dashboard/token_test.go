package dashboard

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

func TestTheTokenIsInNoArgumentLinkOrCookie(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{})
	// These stand in for the desktop's way to open a browser, and note their arguments.
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "source"), []byte("#!/bin/sh\necho \"$@\" >"+bin+"/arguments\n"), 0o644))
	for _, opener := range []string{"xdg-open", "open"} {
		// A file that this process has written may be "busy" to run, if a parallel test has forked meanwhile.
		require.NoError(t, exec.Command("install", filepath.Join(bin, "source"), filepath.Join(bin, opener)).Run())
	}
	cmd := app.DashboardCommand("--no-browser=false")
	cmd.Env = append(os.Environ(), "PATH="+bin)
	d := serveWith(t, cmd)
	var arguments []byte
	app.Until("the browser to be opened", func() bool {
		arguments, _ = os.ReadFile(filepath.Join(bin, "arguments"))
		return len(arguments) > 0
	})
	launch := strings.TrimSpace(string(arguments))
	assert.NotContains(t, launch, d.Token)
	file, err := os.Stat(strings.TrimPrefix(launch, "file://"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), file.Mode().Perm())

	p := open(t, launch)
	p.Click(".rollouts tr:has(a[href='"+pathOf(app)+"']) a", "")
	p.Await(".why", "waiting for nothing")
	p.Click(`button[aria-label^="Copy a link"]`, "")
	p.Await(".toast", "Link copied")
	link := p.Eval("navigator.clipboard.readText()")
	assert.Contains(t, link, d.Link(pathOf(app)))
	assert.NotContains(t, link+p.Eval("location.href"), d.Token)
	assert.Empty(t, p.Eval("document.cookie"))

	// The link is of no use to a stranger, and a wrong token in one does not lock its owner out.
	stranger := open(t, link)
	stranger.Await(".blank", "does not have the token")
	tab := p.NewTab()
	tab.Open(link + "#token=WRONG")
	tab.Await(".why", "waiting for nothing")
	tab.AwaitCount(".other-cluster", 0)

	d.Terminate(harness.Patience)
	assert.NoFileExists(t, strings.TrimPrefix(launch, "file://"))
}
