package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A goModule builds a program that nobody packages in the version we need. Each
// has a go.mod of its own, which keeps its dependencies out of Plimsoll's.
type goModule struct {
	dir   string // under test/programs
	pkg   string
	stamp []string // for the linker's -X
	tags  string
	// shares names a package whose dependencies have Plimsoll's versions, and so need not be compiled again.
	shares string
}

const rootModule = "github.com/plimsoll-dev/plimsoll"

// quickBuild leaves out inlining and debug information, which take much of the compiler's time.
const quickBuild = "-gcflags=all=-l -dwarf=false"

// compilerFlags gives shared packages the flags of .ci/run, which has left them in Go's build cache.
func (m goModule) compilerFlags(ctx context.Context, dir string) ([]string, error) {
	if m.shares == "" {
		return []string{"-trimpath", quickBuild}, nil
	}
	shared, err := goCommand(ctx, dir, "list", "-deps", "-f=-gcflags={{.ImportPath}}=-dwarf=false", m.shares)
	return append([]string{"-gcflags=all=-N -l -dwarf=false", "-gcflags=std=-dwarf=false"}, strings.Fields(shared)...), err
}

func (c cache) build(ctx context.Context, name string, m goModule) (string, error) {
	root, err := goCommand(ctx, "", "list", "-m", "-f={{.Dir}}", rootModule)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "test", "programs", m.dir)
	versions, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return "", fmt.Errorf("cannot build %s: %w; run this inside Plimsoll's repository", name, err)
	}
	ldflags := strings.Join(append([]string{"-ldflags=-s -w"}, m.stamp...), " -X ")
	key := fmt.Sprintf("%s-%.6x", name, sha256.Sum256(fmt.Append(versions, m.pkg, ldflags)))
	s := source{"its Go module", key, func(ctx context.Context, home string) error {
		fmt.Fprintf(c.progress, "Building %s, which takes some minutes, once\n", name)
		flags, err := m.compilerFlags(ctx, dir)
		if err != nil {
			return err
		}
		_, err = goCommand(ctx, dir, slices.Concat([]string{"build", "-tags=" + m.tags, ldflags, "-o", filepath.Join(home, "bin", name)}, flags, []string{m.pkg})...)
		return err
	}}
	if path, err := c.installed(s, name); err == nil {
		return path, nil
	}
	return c.install(ctx, s, name)
}

func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	// The caller's GOFLAGS, such as -race, are meant for Plimsoll. An empty value would not override `go env -w`.
	cmd.Env = append(os.Environ(), "GOFLAGS=-buildvcs=false", "GOWORK=off")
	var problems strings.Builder
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &problems)
	}
	return strings.TrimSpace(string(out)), nil
}
