package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// debianPrometheus comes before conda-forge, whose package lacks promtool.
// Unpacking it needs no root and starts no service.
var debianPrometheus = source{"Debian", "debian-prometheus", func(ctx context.Context, dir string) error {
	if err := unpackDebian(ctx, "prometheus", dir); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, "usr", "bin", "promtool")); err != nil {
		// Newer releases give it a package of its own.
		if err := unpackDebian(ctx, "promtool", dir); err != nil {
			return err
		}
	}
	return os.Symlink(filepath.Join("usr", "bin"), filepath.Join(dir, "bin"))
}}

// debianChromium needs a hundred libraries and a font, so it is installed into the system, which takes root.
var debianChromium = source{"Debian", "debian-chromium", func(ctx context.Context, dir string) error {
	for _, args := range [][]string{{"update"}, {"install", "--yes", "--no-install-recommends", "chromium", "fonts-inter"}} {
		cmd := exec.CommandContext(ctx, "apt-get", args...)
		cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w %s", cmd, err, out)
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o755); err != nil {
		return err
	}
	return os.Symlink("/usr/bin/chromium", filepath.Join(dir, "bin", "chromium"))
}}

func unpackDebian(ctx context.Context, name, dir string) (err error) {
	work := filepath.Join(dir, "apt")
	if err := os.MkdirAll(filepath.Join(work, "partial"), 0o755); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	run := func(program string, args ...string) error {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir = work
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w %s", cmd, err, out)
		}
		return nil
	}
	if run("apt-get", "download", name) != nil {
		// A fresh machine has no package lists, or stale ones. Ours leave the system's alone.
		lists, noCache := "-oDir::State::Lists="+work, "-oDir::Cache="+work
		if err := run("apt-get", lists, noCache, "update"); err != nil {
			return err
		}
		if err := run("apt-get", lists, noCache, "download", name); err != nil {
			return err
		}
	}
	archives, _ := filepath.Glob(filepath.Join(work, "*.deb"))
	if len(archives) != 1 {
		return fmt.Errorf("apt-get download %s left %d packages, not one", name, len(archives))
	}
	return run("dpkg", "--extract", archives[0], dir)
}
