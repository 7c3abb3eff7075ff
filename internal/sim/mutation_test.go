package sim

import (
	"encoding/json"
	"fmt"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A mutation disables one rule, by running a statement at the start of the function that holds it.
type mutation struct{ rule, function, statement, promise string }

var mutations = map[string][]mutation{
	"weights": {
		{"the cap", "handOut", "for i := range sized { sized[i].capacity = whole }", "the line: "},
	},
	"scaler": {
		{"the share of early canary pods", "PodsBeside", "stable, demand = 2*stable, 2*demand", "set weight: "},
		{"maxSurge", "Rolling.grow", "s.Surge += 2 * s.Demand", "budget: "},
		{"maxUnavailable", "Rolling.Decide", "s.Unavailable += s.Demand", "budget: "},
		{"maxSurge with a mesh", "Routed.fitSurge", "s.Surge += 2 * s.Demand", "budget: "},
	},
	"internal/planner": {
		{"the watch of the pods", "withPods", "pods.Sets = nil", "the line: "},
		{"no early pods on a load balancer", "sharesByPods", "meshes = nil", "set weight: "},
		{"the drain wait", "runDrains", "if len(drains) > 0 && drains[0].Claim != weights.Whole { period = 0 }", "drain before shrink: "},
		{"the drain after the pin", "plannedRoute.mostCanaryPods", "if r.state == pinning { return noPodLimit }", "set weight: "},
		{"the gate's attempt key", "orders.approves", "if o.Promote != nil { attempt = new(*attempt); attempt.Attempt.Attempt = o.Promote.Attempt.Attempt }", "gates: "},
		{"the attempt's number across a change of mesh", "restartedNumber", "last.Attempt++", "gates: "},
		{"the end of rollbackWindow", "revisionsBack", "return 1", "gates: "},
		{"the first backend's settling", "isPreparing", "was = new(*was); was.settle = 0", "the line: "},
		{"orphans that Kubernetes has yet to adopt", "Ownership.Belongs", "o.Selected = false", "stable: "},
		{"borrowed orphans", "Ownership.Belongs", "o.Managed = false", "no hang: "},
		{"the wait for a restore", "awaitRestore", "return Plan{}, false", "stable: "},
		{"stable's kept template", "templateToRecord", "return nil", "stable: "},
		{"saying that gates were skipped", "report.conditions", "status = new(*status); status.Ungated = false", "stable: "},
		{"the abort on the Deployment", "readHistory", "d.Aborted, d.AbortNoted = d.Aborted && status.Stable != \"\", d.AbortNoted && status.Stable != \"\"", "aborted image"},
		{"restartAnnotations", "ReplicaSet.differsOnlyIn", "return false", "gates: "},
		{"stable's ConfigMaps", "revision.leastSize", "return 0", "ConfigMap: "},
		{"the template that Kubernetes compares", "roleMetadata.addTo", "defer func() { c.Metadata = m.of(r) }()", "metadata: "},
		{"passing on evidence", "tally", "if sample.Result == v1alpha1.SampleUndecided { sample.Result = v1alpha1.SamplePass }", "gates: "},
		{"required checks", "followRequired", "return", "gates: "},
		{"the freeze", "freezes.hold", "return nil", "freeze: "},
		{"an undo's way past a freeze", "GoesBack", "return false", "freeze: "},
		{"a sample's age", "tooOld", "return false", "gates: "},
		{"a sample's deadline", "checkWait", "if due, running := active.nextSample(check, attempt); running && clock.reached(sampleDeadline(due, check)) { clock = new(*clock); clock.now = due }", "no hang: "},
		{"blue-green's way back", "overloaded", "return false", "the line: "},
		{"leaving out the extra pods", "raisedByDemand", "a = new(*a); a.PerPodUsage = 0", "autoscaler: "},
		{"taking the replicas back", "demand.toRestore", "return nil", "autoscaler: "},
		{"following real demand", "neededByMetrics", "a = new(*a); a.TrafficUsage = 0", "autoscaler: "},
		{"the wait for a Service", "servicesWait", "return nil", "selector: "},
		{"listing an overwritten route again", "Mesh.LostItsBackends", "return false", "the line: "},
		{"leaving out the time of an overwrite", "skipOverwrittenTime", "return", "gates: "},
		{"a release's drain", "planRelease", "if state.InForce != nil { state.InForce = new(*state.InForce); state.InForce.Drain = 0 }", "drain before shrink: "},
		{"the halt for a route that cannot be read", "NeedsRoute", "return false", "drain before shrink: "},
	},
}

const mutationVariable = "PLIMSOLL_MUTATION"

// The real source is built once with every mutation in it, each behind a switch, and the usual seeds must notice each.
func TestTheSeedsNoticeAMissingRule(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the planner again")
	}
	dir, replacements := t.TempDir(), map[string]string{}
	for pkg, list := range mutations {
		for path, source := range mutate(t, pkg, list) {
			replacements[path] = filepath.Join(dir, fmt.Sprint(len(replacements), ".go"))
			require.NoError(t, os.WriteFile(replacements[path], source, 0o600))
		}
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replacements})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	program := filepath.Join(dir, "sim.test")
	output, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", program, "-overlay", filepath.Join(dir, "overlay.json"), "-vet=off", "-race=false", ".").CombinedOutput()
	require.NoError(t, err, "%s", output)

	for _, list := range mutations {
		for _, m := range list {
			t.Run(m.rule, func(t *testing.T) {
				t.Parallel()
				// With one worker, the same seed is always the first to fail.
				seeds := exec.CommandContext(t.Context(), program, "-test.run=^TestSeedsKeepThePromises$", "-test.cpu=1", "-failures=1")
				seeds.Env = append(os.Environ(), mutationVariable+"="+m.rule)
				output, err := seeds.CombinedOutput()
				require.Error(t, err, "no seed noticed")
				require.Contains(t, string(output), m.promise)
				t.Log(strings.SplitN(string(output), "\n", 3)[1])
			})
		}
	}
}

// mutate returns, by path, the files of a package that the mutations change or add.
func mutate(t *testing.T, pkg string, list []mutation) map[string][]byte {
	dir, err := filepath.Abs(filepath.Join("../..", pkg))
	require.NoError(t, err)
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	require.NoError(t, err)
	files := map[string][]byte{
		filepath.Join(dir, "mutation.go"): fmt.Appendf(nil, "package %s\nimport \"os\"\nvar mutation = os.Getenv(%q)\n", filepath.Base(pkg), mutationVariable),
	}
	placed := 0
	for _, path := range paths {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		file, err := goparser.ParseFile(token.NewFileSet(), path, source, goparser.SkipObjectResolution)
		require.NoError(t, err)
		// From the end, so that the positions before an insertion stay true.
		for _, declaration := range slices.Backward(file.Decls) {
			for _, m := range list {
				if function, ok := declaration.(*ast.FuncDecl); ok && nameOf(function) == m.function {
					source = slices.Insert(source, int(function.Body.Lbrace-file.FileStart)+1, fmt.Appendf(nil, "if mutation == %q { %s };", m.rule, m.statement)...)
					files[path], placed = source, placed+1
				}
			}
		}
	}
	require.Equal(t, len(list), placed, "a function of %s has been renamed", pkg)
	return files
}

func nameOf(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return function.Name.Name
	}
	return strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*") + "." + function.Name.Name
}
