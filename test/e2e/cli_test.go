package e2e

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/plimsoll-dev/plimsoll/internal/cli/clitest"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

// TestCLI runs the scripts in testdata/cli as a user would, with plimsoll and
// kubectl. Each starts with the Deployment web at web:v1 on 4 pods.
func TestCLI(t *testing.T) {
	t.Parallel()
	const twoGates = "steps: [{setWeight: 25}, {pause: {}}, {pause: {}}]"
	for script, spec := range map[string]harness.Spec{
		"promote": {Policy: twoGates},
		"abort":   {Policy: gateAt(25)},
		"undo":    {Policy: "steps: []"},
		"why":     {Policy: gateAt(50)},
		"release": {Policy: gateAt(25)},
		"roles":   {Policy: gateAt(25)},
		"freeze":  {Policy: "steps: [{setWeight: 25}, {pause: {duration: 2s}}, {pause: {}}]"},
		"init":    {Unmanaged: true, Meshes: []routes.Mesh{routes.Gateway}},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			spec.Replicas = 4
			runScript(t, newApp(t, spec), "testdata/cli/"+script+".txtar")
		})
	}
}

func runScript(t *testing.T, app *harness.App, file string) {
	kubectl := tools.Require(t, "kubectl")
	config, err := clientcmd.LoadFromFile(app.Kubeconfig)
	require.NoError(t, err)
	config.Contexts[config.CurrentContext].Namespace = app.Namespace

	testscript.Run(t, testscript.Params{
		Files: []string{file},
		Setup: func(env *testscript.Env) error {
			bin, kubeconfig := filepath.Join(env.WorkDir, "bin"), filepath.Join(env.WorkDir, "kubeconfig")
			if err := os.Mkdir(bin, 0o755); err != nil {
				return err
			}
			for name, program := range map[string]string{"plimsoll": app.Binary, "kubectl-plimsoll": app.Binary, "kubectl": kubectl} {
				if err := os.Symlink(program, filepath.Join(bin, name)); err != nil {
					return err
				}
			}
			env.Setenv("PATH", bin)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("KUBECONFIG", kubeconfig)
			env.Setenv("KUBECACHEDIR", filepath.Join(app.Dir, "kubectl-cache"))
			env.Setenv("NAMESPACE", app.Namespace)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			return clientcmd.WriteToFile(*config, kubeconfig)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": clitest.Exits,
			"until": execUntil,
			// twice runs a command twice running; the second may be refused.
			"twice": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(ts.Exec(args[0], args[1:]...))
				_ = ts.Exec(args[0], args[1:]...)
			},
			// hold IMAGE keeps that image's new pods from getting ready; ! hold lets them.
			"hold": func(_ *testscript.TestScript, neg bool, args []string) {
				pods := app.Pods(strings.Join(args, ""))
				if neg {
					app.Kubelet.Release(pods)
				} else {
					app.Kubelet.Hold(pods)
				}
			},
		},
	})
}

// execUntil is `until REGEXP PROGRAM ARG...`: exec, again and again until its output matches.
func execUntil(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: until REGEXP PROGRAM ARG...")
	}
	want, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	err = wait.PollUntilContextTimeout(context.Background(), 500*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		// The program may fail until the state that we wait for is reached.
		_ = ts.Exec(args[1], args[2:]...)
		return want.MatchString(ts.ReadFile("stdout") + ts.ReadFile("stderr")), nil
	})
	if err != nil {
		ts.Fatalf("the output never matched %s", args[0])
	}
}
