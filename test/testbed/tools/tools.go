// Package tools finds the outside programs that tests and the demo run, and
// installs the missing ones once into the user's cache.
package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// CacheEnv names the variable that moves the cache, by default plimsoll/tools
// under os.UserCacheDir.
const CacheEnv = "PLIMSOLL_TOOLS_DIR"

// Find returns the path of a program that catalog.go lists, such as etcd. It looks
// in KUBEBUILDER_ASSETS, on PATH and in the cache, and failing that installs the
// program from Debian, conda-forge or its makers' release, or builds it from a
// module in test/programs. Any number of processes may call it at once.
func Find(ctx context.Context, name string) (string, error) {
	p, err := lookUp(name)
	if err != nil {
		return "", err
	}
	dir := os.Getenv(CacheEnv)
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no place to install %s: %w; set %s", name, err, CacheEnv)
		}
		dir = filepath.Join(base, "plimsoll", "tools")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	return cache{dir: dir, progress: os.Stderr}.find(ctx, p)
}

// Require is Find for tests: it skips under -short and fails on an error.
func Require(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("needs %s, which -short leaves out", name)
	}
	path, err := Find(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

type cache struct {
	dir      string
	progress io.Writer
}

// A source fills an empty directory so that it holds bin/<program>.
type source struct {
	name    string
	key     string
	install func(ctx context.Context, dir string) error
}

func (c cache) find(ctx context.Context, p program) (string, error) {
	if p.module != nil {
		return c.build(ctx, p.name, *p.module)
	}
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" && p.local != localNever {
		if path, err := exec.LookPath(filepath.Join(assets, p.name)); err == nil {
			return filepath.Abs(path)
		}
	}
	local, localErr := exec.LookPath(p.name)
	if localErr == nil && p.local == localFirst {
		return local, nil
	}

	var sources []source
	if p.conda != "" {
		sources = append(sources, source{"conda-forge", p.conda, func(ctx context.Context, dir string) error { return installConda(ctx, p.conda, dir) }})
	}
	if p.release.url != "" {
		sources = append(sources, source{"its makers' release", p.name + "-" + p.release.id(), func(ctx context.Context, dir string) error {
			return p.release.install(ctx, p.name, dir)
		}})
	}
	switch p.name {
	case "prometheus", "promtool":
		sources = append([]source{debianPrometheus}, sources...)
	case "chromium":
		sources = append(sources, debianChromium)
	}
	for _, s := range sources {
		if path, err := c.installed(s, p.name); err == nil {
			return path, nil
		}
	}
	var failures []error
	for _, s := range sources {
		path, err := c.install(ctx, s, p.name)
		if err == nil {
			return path, nil
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		failures = append(failures, fmt.Errorf("from %s: %w", s.name, err))
	}
	if localErr == nil && p.local == localLast {
		return local, nil
	}
	return "", fmt.Errorf("cannot install %s; put it on PATH or in KUBEBUILDER_ASSETS:\n%w", p.name, errors.Join(failures...))
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9.-]`)

func (c cache) home(s source) string {
	return filepath.Join(c.dir, unsafeInName.ReplaceAllString(s.key, "-"))
}

// A conda prefix cannot be renamed into place, so an installation counts only
// once this file, written last, exists.
const completeMarker = ".complete"

func (c cache) installed(s source, name string) (string, error) {
	if _, err := os.Stat(filepath.Join(c.home(s), completeMarker)); err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(c.home(s), "bin", name))
}

func (c cache) install(ctx context.Context, s source, name string) (string, error) {
	if err := os.MkdirAll(c.dir, 0o755); err != nil {
		return "", err
	}
	home := c.home(s)
	lock := flock.New(home + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("waiting for another installation: %w", err)
	}
	defer func() { _ = lock.Unlock() }()

	// A finished installation may be in use, even if it lacks this program.
	if _, err := os.Stat(filepath.Join(home, completeMarker)); err == nil {
		return c.installed(s, name)
	}
	if err := os.RemoveAll(home); err != nil {
		return "", err
	}
	if err := s.install(ctx, home); err != nil {
		return "", errors.Join(err, os.RemoveAll(home))
	}
	if err := os.WriteFile(filepath.Join(home, completeMarker), nil, 0o644); err != nil {
		return "", err
	}
	fmt.Fprintf(c.progress, "Installed %s from %s into %s\n", name, s.name, home)
	return c.installed(s, name)
}

func installConda(ctx context.Context, spec, dir string) error {
	out, err := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
		"--override-channels", "--channel", "conda-forge", spec).CombinedOutput()
	if err != nil {
		return fmt.Errorf("micromamba create %s: %w %s", spec, err, out)
	}
	return nil
}
