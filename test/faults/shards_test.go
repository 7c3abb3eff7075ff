//go:build unix

package faults

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/apiproxy"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/observe"
)

func (e election) shard(t *testing.T, name string, flags ...string) managedNamespace {
	// The chart grants this only to an installation that has shards.
	meta := metav1.ObjectMeta{Name: "plimsoll-shards"}
	for _, object := range []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"list", "watch"}}}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: harness.ControllerNamespace, Name: "plimsoll"}},
		},
	} {
		require.NoError(t, client.IgnoreAlreadyExists(e.Client.Create(t.Context(), object)))
	}
	return e.candidate(t, append([]string{shortLease, "--shard=" + name}, flags...)...)
}

func (e election) assign(t *testing.T, shard string) {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{"plimsoll.dev/shard":%q}}}`, shard)
	_, err := e.Clientset.CoreV1().Namespaces().Patch(t.Context(), e.namespace, types.MergePatchType, patch, metav1.PatchOptions{})
	require.NoError(t, err)
}

// awaitMetrics waits for the series by which the alerts find a shard with no leader.
func (s managedNamespace) awaitMetrics(t *testing.T, app *harness.App, series ...string) {
	for _, line := range series {
		app.Until(line, func() bool {
			metrics, err := s.process.Metrics(t.Context())
			require.NoError(t, err)
			return strings.Contains(metrics, line)
		})
	}
}

func awaitShard(app *harness.App, shard string) {
	app.AwaitShift("the Shift to move to shard "+shard, func(s *v1alpha1.ShiftStatus) bool { return s.Shard == shard })
}

// A namespace changes shard in mid-rollout, and back. While the label names a
// shard that is not running, the old one carries on.
func TestShardsHandARolloutOver(t *testing.T) {
	t.Parallel()
	e := newElection(t)
	first := e.shard(t, "default")
	app := first.app(t, harness.Spec{Policy: dynamic + gateAtHalf})

	e.assign(t, "east")
	app.SetImage(v2)
	app.AwaitState("the route to be pinned", observe.State.Pinned)
	first.awaitMetrics(t, app, `leader_election_master_status{name="plimsoll"} 1`, `plimsoll_lease_needed{name="plimsoll-east"} 1`)
	east := e.shard(t, "east")
	keepBusy(app, "east to write", func() bool { return len(east.writes()) > 0 })
	atGate := app.AwaitGate().Status
	assert.Equal(t, "east", atGate.Shard)
	app.Await(dynamicHalf)
	firstTurn, back := first.Calls(), time.Now()

	app.Promote()
	e.assign(t, "default")
	awaitShard(app, "")
	assertTidy(t, app, v2)
	app.Scale(3)
	assert.Equal(t, atGate.Rollout.Attempt, app.AwaitRest().Status.Rollout.Attempt)
	assertTookTurns(t, firstTurn, east.Calls(), first.Calls().Where(apiproxy.Since(back)))
}

// The old shard is frozen in the middle of a pass, so it is as good as dead and
// cannot hand over. The new one takes the rollout once the old Lease has run out.
// Nobody else wants that Lease, yet its holder writes nothing when it thaws.
func TestAShardTakesOverFromADeadOne(t *testing.T) {
	t.Parallel()
	e := newElection(t)
	e.assign(t, "east")
	east, west := e.shard(t, "east"), e.shard(t, "west")
	app := east.app(t, harness.Spec{Meshes: istio, Policy: dynamic + gateAtHalf})
	app.RollToGate(dynamicHalf)
	atGate := app.AwaitGate().Status
	assert.Empty(t, west.writes())

	frozen := east.freezeAfterNextStatus(t)
	app.Promote()
	app.Until("east to freeze", frozen)
	e.assign(t, "west")
	awaitShard(app, "west")
	lease := e.lease(t, "plimsoll-east")
	assert.GreaterOrEqual(t, west.Calls().Where(apiproxy.Call.IsWork, apiproxy.Call.IsWrite)[0].At.Sub(lease.RenewTime.Time), leaseDuration)

	east.signal(t, syscall.SIGCONT)
	assertTidy(t, app, v2)
	assert.Equal(t, atGate.Rollout.Attempt, app.Shift().Status.Rollout.Attempt)
	app.Until("the old shard to exit", east.exited)
	assertTookTurns(t, east.Calls(), west.Calls())
}
