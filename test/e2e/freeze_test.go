package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

// An incident on a default installation. It has a cluster of its own, since it freezes the whole of it.
func TestAnIncident(t *testing.T) {
	t.Parallel()
	h := harness.StartForTest(t, harness.Options{
		Cluster: testbed.Options{CRDs: []testbed.CRDSet{testbed.SMI}},
		Prepare: func(ctx context.Context, h *harness.Harness) error {
			_, err := runTool(ctx, h, "helm", "install", "plimsoll", manifests+"chart", "-n", harness.ControllerNamespace, "--take-ownership", "--force-conflicts", "--set", "replicas=0")
			return err
		},
	})
	spec := harness.Spec{Replicas: 2, Policy: gateAt(50)}
	shop := user{t, h.Test(t, spec), ""}
	shop.must("kubectl", "create", "clusterrolebinding", "sre", "--clusterrole=plimsoll-freezer", "--user=sre")
	shop.must("kubectl", "create", "rolebinding", "lead", "--clusterrole=plimsoll-freezer", "--user=lead")
	shop.must("kubectl", "create", "rolebinding", "devs", "--clusterrole=plimsoll-promoter", "--user=alice", "--user=bob")
	sre, lead, alice, bob := shop.as("sre"), shop.as("lead"), shop.as("alice"), shop.as("bob")
	shop.RollToGate("v1 2/2 50%, v2 1/1 50%")
	shop.Until("the admission policy to be in force", func() bool {
		_, err := bob.run("kubectl", "patch", "shift/web", "--type=merge", "--dry-run=server", `--patch={"spec": {"restart": {"id": "1", "by": "alice"}}}`)
		return err != nil && strings.Contains(err.Error(), "Plimsoll refuses a false name: you are bob")
	})
	checkNamesOnOrders(alice, bob)

	list := filepath.Join(t.TempDir(), "list")
	watchInto(t, h, list, "list", "-A", "--watch", "-o", "wide")
	alice.refused("plimsoll-freezer", "plimsoll", "freeze", "--reason", "no")
	lead.refused("ClusterRoleBinding", "plimsoll", "freeze", "-A", "--reason", "no")
	assert.Equal(t, "the cluster is frozen until it is unfrozen; it holds 1 rollout\n", sre.must("plimsoll", "freeze", "-A", "--reason", "checkout is down"))
	assert.Contains(t, alice.must("plimsoll", "why", "web"), "the cluster is frozen by sre: checkout is down")
	alice.refused("plimsoll unfreeze web", "plimsoll", "promote", "web")
	shop.Until("the metric and the watched list", func() bool {
		metrics, _ := h.Controller.Metrics(t.Context())
		shown, _ := os.ReadFile(list)
		return strings.Contains(metrics, fmt.Sprintf(`plimsoll_frozen{deployment="web",namespace=%q,scope="cluster"} 1`, shop.Namespace)) &&
			strings.Contains(string(shown), "Frozen for") && strings.Contains(string(shown), v2)
	})
	for _, patch := range []string{
		`{"reason": "all is well"}`, `{"until": "2001-01-01T00:00:00Z"}`, `{"lifted": {"by": "sre"}}`,
		`{"letThrough": [{"namespace": "a", "name": "b", "revision": "c", "by": "sre"}]}`,
	} {
		shop.refused("false name", "kubectl", "patch", "clusterfreeze/plimsoll", "--type=merge", `--patch={"spec": `+patch+`}`)
	}
	shop.refused("spec.until", "kubectl", "patch", "clusterfreeze/plimsoll", "--type=merge", `--patch={"spec": {"until": "2031-01-01t00:00:00z"}}`)

	later := user{t, h.Test(t, spec), ""}
	later.SetImage(v2)
	later.AwaitWait(v1alpha1.WaitFrozen)

	// The fix needs the right to lift both freezes, and a refusal changes neither.
	lead.must("plimsoll", "freeze", "--reason", "ours too", "--for", "2h")
	alice.must("plimsoll", "abort", "web", "--reason", "it is this one")
	shop.AwaitShift("the abort", func(s *v1alpha1.ShiftStatus) bool { return s.Rollout.Message == "by order of alice: it is this one" })
	shop.SetImage(v3)
	lead.refused("only somebody who may lift the freeze of the cluster", "plimsoll", "unfreeze", "web")
	assert.Empty(t, shop.must("kubectl", "get", "freeze/plimsoll", "-o", "jsonpath={.spec.letThrough}"))
	assert.Contains(t, sre.must("plimsoll", "unfreeze", "web", "--reason", "the fix"), "through")
	assert.Contains(t, alice.must("plimsoll", "status", "web"), "let through by sre: the fix")
	alice.must("plimsoll", "wait", "web", "--for", "gate")
	assert.Empty(t, later.PodNames(v2))

	// A controller that may not read the cluster's freezes holds what no known freeze does.
	assert.Contains(t, sre.must("plimsoll", "unfreeze", "-A", "--reason", "over"), "is still frozen; 'plimsoll unfreeze -n "+shop.Namespace)
	later.AwaitGate()
	h.Controller.Kill()
	shop.must("kubectl", "delete", "clusterrolebinding", "plimsoll-cluster-freezes")
	options := h.ControllerOptions
	options.Flags = append(options.Flags, "--namespaces="+shop.Namespace+","+later.Namespace)
	_, err := h.StartController(t.Context(), options)
	require.NoError(t, err)
	assert.Contains(t, later.AwaitWait(v1alpha1.WaitFreezeUnknown).Status.Wait.Message, "clusterfreezes.plimsoll.dev is forbidden")
	assert.Contains(t, later.must("plimsoll", "list", "--stuck"), "FreezeUnknown")
	later.refused("may not watch clusterfreezes", "plimsoll", "doctor")
	shop.must("kubectl", "create", "clusterrolebinding", "again", "--clusterrole=plimsoll-cluster-freezes", "--serviceaccount="+harness.ControllerNamespace+":plimsoll")
	later.AwaitGate()

	// A freeze does not keep anybody from taking Plimsoll away.
	sre.must("plimsoll", "freeze", "-A", "--reason", "again")
	later.refused("the cluster is frozen", "plimsoll", "release", "web", "--keep", "canary")
	later.must("plimsoll", "release", "web", "--keep", "stable")

	shop.must("kubectl", "delete", "crd", "clusterfreezes.plimsoll.dev")
	shop.Until("the CRD to be missed", func() bool {
		_, err := shop.run("plimsoll", "freeze", "-A", "--reason", "x")
		return err != nil && strings.Contains(err.Error(), "no CRD for clusterfreezes; upgrade")
	})
	_, err = runTool(t.Context(), h, "plimsoll", "controller", "--metrics-bind-address=0", "--health-probe-bind-address=0")
	assert.ErrorContains(t, err, "no ClusterFreeze CRD")
}

// checkNamesOnOrders holds the chart's admission policy to the same terms as ShiftSpec.Orders, for every kind of order.
func checkNamesOnOrders(alice, bob user) {
	t := alice.t
	// No attempt has this number and no check this name, so only the restart is carried out.
	never := v1alpha1.Attempt{Revision: "never", Attempt: 99}
	signed := v1alpha1.ShiftSpec{
		Promote: &v1alpha1.PromoteOrder{Attempt: never, Step: new(int32(0)), Full: true}, Abort: &v1alpha1.AbortOrder{Attempt: never, Force: true},
		Retry: &v1alpha1.AttemptOrder{Attempt: never}, Pause: &v1alpha1.AttemptOrder{Attempt: never}, Resume: &v1alpha1.AttemptOrder{Attempt: never},
		Undo:  &v1alpha1.UndoOrder{Attempt: never, To: "none", Full: true},
		Check: &v1alpha1.CheckOrder{ID: "1", Only: []string{"a", "b"}, Jobs: true},
	}
	for _, order := range signed.Orders() {
		signed.Sign(order.Kind, v1alpha1.Origin{By: "alice", Reason: "mine"})
	}
	whole, err := json.Marshal(map[string]v1alpha1.ShiftSpec{"spec": signed})
	require.NoError(t, err)
	patch := func(body string, args ...any) []string {
		return []string{"patch", "shift/web", "--type=merge", "--patch=" + fmt.Sprintf(body, args...)}
	}
	bob.refused("false name", "kubectl", patch("%s", whole)...)
	alice.must("kubectl", patch("%s", whole)...)
	bob.refused("false name", "kubectl", patch(`{"spec": {"abort": {"reason": "not hers"}}}`)...)
	bob.refused("false name", "kubectl", patch(`{"spec": {"abort": {"force": false, "terms": null}}}`)...)

	// The first release's command changes an order so, and must not be refused. Her name is then no part of it.
	const next = `{"attempt": 100}`
	bob.must("kubectl", patch(`{"spec": {"promote": %[1]s, "abort": %[1]s, "retry": %[1]s, "pause": %[1]s, "resume": %[1]s, "undo": %[1]s, "check": {"id": "2"}}}`, next)...)
	alice.Until("the nameless orders", func() bool { return alice.Shift().Spec.Check != nil && alice.Shift().Spec.Check.ID == "2" })
	for _, order := range alice.Shift().Spec.Orders() {
		assert.Zero(t, order.Origin, order.Kind)
		back := `{"attempt": 99}`
		if order.Kind == v1alpha1.OrderCheck {
			back = `{"id": "1"}`
		}
		bob.refused("false name", "kubectl", patch(`{"spec": {%q: %s}}`, order.Kind, back)...)
	}
}

// A user runs commands in an App's namespace, as the cluster's administrator unless it has a name.
type user struct {
	t *testing.T
	*harness.App
	name string
}

func (u user) as(name string) user { return user{u.t, u.App, name} }

func (u user) run(program string, args ...string) (string, error) {
	return runTool(u.t.Context(), u.Harness, program, append(args, "-n", u.Namespace, "--as="+u.name)...)
}

func (u user) must(program string, args ...string) string {
	u.t.Helper()
	output, err := u.run(program, args...)
	require.NoError(u.t, err)
	return output
}

func (u user) refused(because, program string, args ...string) {
	u.t.Helper()
	_, err := u.run(program, args...)
	assert.ErrorContains(u.t, err, because, args)
}

// watchInto runs a plimsoll command until the test ends, with its output in a file.
func watchInto(t *testing.T, h *harness.Harness, path string, args ...string) {
	file, err := os.Create(path)
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), h.Binary, append(args, "--kubeconfig", h.Kubeconfig)...)
	cmd.Stdout, cmd.Stderr = file, file
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Wait(), file.Close() })
}
