// Package flux plays rollouts that Flux's real kustomize-controller applies. Git holds the
// Deployment, the Service, the route and the policy, and the chart's admission policy is in force.
package flux

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/flux"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/netns"
	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

const (
	v1 = harness.V1
	v2 = harness.V2
	v3 = harness.V3

	manifests = "../../manifests/"
)

// controller is set once shared has started.
var controller *flux.Flux

var shared = harness.Shared{Options: harness.Options{
	Cluster: testbed.Options{CRDs: []testbed.CRDSet{testbed.Istio, testbed.GatewayAPI}},
	Prepare: func(ctx context.Context, h *harness.Harness) (err error) {
		if err := installAdmissionPolicy(ctx, h); err != nil {
			return err
		}
		controller, err = flux.Start(ctx, h.Cluster)
		return err
	},
}}

func installAdmissionPolicy(ctx context.Context, h *harness.Harness) error {
	run := func(stdin []byte, name string, args ...string) ([]byte, error) {
		path, err := tools.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, path, append(args, "--kubeconfig="+h.Kubeconfig)...)
		cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), os.Stderr
		out, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", cmd, err)
		}
		return out, nil
	}
	policy, err := run(nil, "helm", "template", "plimsoll", manifests+"chart", "--kube-version=1.34.0", "--show-only=templates/admission.yaml")
	if err == nil {
		_, err = run(policy, "kubectl", "create", "--filename=-", "--validate=false", "--cache-dir="+filepath.Join(h.Dir, "kubectl-cache"))
	}
	return err
}

func TestMain(m *testing.M) {
	// The tests mostly wait. -parallel on the command line still wins.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	fetch := func(ctx context.Context) error { return flux.Fetch(ctx, "helm") }
	os.Exit(netns.RunTests(fetch, func() int {
		code := shared.Run(m)
		if controller != nil {
			controller.Kill()
		}
		return code
	}))
}
