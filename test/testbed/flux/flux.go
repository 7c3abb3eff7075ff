// Package flux runs Flux's real kustomize-controller beside a testbed. No source-controller
// runs: this package serves each commit as an artifact, and writes the GitRepository's status.
package flux

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/netns"
	"github.com/plimsoll-dev/plimsoll/test/testbed/process"
	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

const program = "kustomize-controller"

// A Flux is a running kustomize-controller.
type Flux struct {
	*process.Process

	cluster *testbed.Cluster
	// dir holds the artifacts, which server serves.
	dir    string
	server *httptest.Server
}

// Fetch builds and downloads what Start needs, and does what [testbed.Fetch] does.
func Fetch(ctx context.Context, programs ...string) error {
	if err := testbed.Fetch(ctx, append(programs, program)...); err != nil {
		return err
	}
	_, err := readCRDs(ctx)
	return err
}

// Start runs the controller, with Flux's default features, until Kill.
func Start(ctx context.Context, cluster *testbed.Cluster) (*Flux, error) {
	if err := netns.Inside(); err != nil {
		return nil, err
	}
	path, err := tools.Find(ctx, program)
	if err != nil {
		return nil, err
	}
	crds, err := readCRDs(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := envtest.InstallCRDs(cluster.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: 2 * time.Minute}); err != nil {
		return nil, err
	}
	f := &Flux{cluster: cluster, dir: filepath.Join(cluster.Dir, "flux")}
	if err := os.Mkdir(f.dir, 0o700); err != nil {
		return nil, err
	}
	// A health check keeps a worker for as long as it lasts.
	cmd := exec.Command(path, "--metrics-addr=0", "--health-addr=0", "--concurrent=16", "--no-remote-bases")
	// At its start it clears its own leftovers out of TMPDIR, where another testbed's may be in use.
	cmd.Env = append(os.Environ(), "KUBECONFIG="+cluster.Kubeconfig, "TMPDIR="+f.dir, "GOGC=300")
	if f.Process, err = process.Start(cmd, filepath.Join(cluster.Dir, program+".log")); err != nil {
		return nil, err
	}
	f.server = httptest.NewServer(http.FileServer(http.Dir(f.dir)))
	return f, nil
}

// Kill ends the controller and the server of artifacts.
func (f *Flux) Kill() {
	f.Process.Kill()
	f.server.Close()
}

// readCRDs returns the kinds that the controller watches, at the versions in test/programs/flux.
func readCRDs(ctx context.Context) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var options envtest.CRDInstallOptions
	for _, module := range []string{"github.com/fluxcd/kustomize-controller", "github.com/fluxcd/source-controller"} {
		// A controller and its API are released together, and only the controller's module has the CRDs.
		version, err := exec.CommandContext(ctx, "go", "-C", filepath.Join(testbed.RepoRoot(), "test", "programs", "flux"),
			"list", "-m", "-f={{.Version}}", module+"/api").Output()
		if err != nil {
			return nil, fmt.Errorf("reading the version of %s: %w", module, err)
		}
		dir, err := testbed.ModuleDir(ctx, module+"@"+strings.TrimSpace(string(version)))
		if err != nil {
			return nil, err
		}
		options.Paths = append(options.Paths, filepath.Join(dir, "config", "crd", "bases"))
	}
	err := envtest.ReadCRDFiles(&options)
	return slices.DeleteFunc(options.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return !slices.Contains([]string{"Kustomization", "GitRepository", "OCIRepository", "Bucket"}, crd.Spec.Names.Kind)
	}), err
}
