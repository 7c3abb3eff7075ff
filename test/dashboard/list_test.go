package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/weights"
)

const many = 2000

// bareCluster is a real API server with no controller, so that Shifts can be made up by the thousand.
type bareCluster struct {
	*testbed.Cluster
	t testing.TB
}

func startBareCluster(t testing.TB) bareCluster {
	return bareCluster{testbed.StartForTest(t, testbed.Options{WithoutPlimsollCRDs: true, WithoutControllerManager: true}), t}
}

// installCRD leaves out the status subresource, so that one call makes a Shift with its status.
func (c bareCluster) installCRD() {
	text, err := os.ReadFile(filepath.Join(testbed.RepoRoot(), "manifests/crds/plimsoll.dev_shifts.yaml"))
	require.NoError(c.t, err)
	var crd apiextensionsv1.CustomResourceDefinition
	require.NoError(c.t, yaml.Unmarshal(text, &crd))
	crd.Spec.Versions[0].Subresources = nil
	require.NoError(c.t, c.Client.Create(c.t.Context(), &crd))
}

var teams = []string{"accounts", "catalog", "payments", "search"}

// madeUp is at rest, but for the last few, which a sort by name alone would bury.
func madeUp(i int) *v1alpha1.Shift {
	since := metav1.NewMicroTime(time.Now().Add(-time.Duration(many-i) * 97 * time.Second))
	s := v1alpha1.ShiftStatus{Phase: v1alpha1.PhaseHealthy, Stable: "6d9f7b5c4", Revisions: []v1alpha1.Revision{{Hash: "6d9f7b5c4", Number: 3, Role: v1alpha1.RoleStable}}}
	s.Rollout = v1alpha1.Rollout{Attempt: v1alpha1.Attempt{Revision: s.Stable, Attempt: 2}, Outcome: v1alpha1.OutcomePromoted, EndedAt: &since}
	roll := func(phase v1alpha1.Phase, step int32, set, actual int64, wait *v1alpha1.Wait) {
		s.Phase, s.Wait = phase, wait
		s.Rollout = v1alpha1.Rollout{Attempt: v1alpha1.Attempt{Revision: "58c6d47f9", Attempt: 3}, Steps: make([]v1alpha1.Step, 5), Step: step, SetWeight: weights.Percent(set)}
		s.Revisions = append(s.Revisions, v1alpha1.Revision{Hash: "58c6d47f9", Number: 4, Role: v1alpha1.RoleCanary, Weight: weights.Percent(actual)})
	}
	switch many - i {
	case 1:
		roll(v1alpha1.PhaseAborted, 2, 0, 0, nil)
		s.Rollout.Outcome, s.Rollout.EndedAt, s.Rollout.Message = v1alpha1.OutcomeAborted, &since, "check success-rate failed: 96.2% of requests succeeded"
	case 2, 3:
		roll(v1alpha1.PhasePaused, 1, 20, 20, &v1alpha1.Wait{Reason: v1alpha1.WaitPromotion, Message: "step 2 waits to be promoted", Since: since})
	case 4, 5, 6:
		roll(v1alpha1.PhaseProgressing, 2, 60, 40, &v1alpha1.Wait{
			Reason: v1alpha1.WaitCanaryPods, Message: "4 of 6 pods are available", Since: since, Deadline: new(metav1.NewMicroTime(time.Now().Add(time.Hour)))})
	}
	return &v1alpha1.Shift{ObjectMeta: metav1.ObjectMeta{Namespace: teams[i%len(teams)], Name: fmt.Sprintf("service-%04d", i)}, Status: s}
}

func (c bareCluster) createShifts() {
	for _, team := range teams {
		_, err := c.CreateNamespace(c.t.Context(), team)
		require.NoError(c.t, err)
	}
	var group errgroup.Group
	group.SetLimit(8)
	for i := range many {
		group.Go(func() error { return c.Client.Create(c.t.Context(), madeUp(i)) })
	}
	require.NoError(c.t, group.Wait())
}

func (c bareCluster) setPhase(i int, phase v1alpha1.Phase) {
	require.NoError(c.t, c.Client.Patch(c.t.Context(), madeUp(i), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase))))
}

const firstRow, rows = ".rollouts tbody tr:first-child", ".rollouts tbody tr"

func TestTheListFromNoneToTwoThousand(t *testing.T) {
	t.Parallel()
	c := startBareCluster(t)
	d := serve(t, "--kubeconfig="+c.Kubeconfig)
	p := open(t, d.Address("/"))
	p.Await(".blank", "install Plimsoll")
	p.look("not-installed")
	c.installCRD()
	p.Await(".blank", "No Deployment is managed")
	p.look("empty")

	// Drawing the list for each of 2,000 arrivals would only take time from the other tests.
	p.Open("about:blank")
	c.createShifts()
	p.Open(d.Link("/"))
	p.Await(".heading", "2,000 Deployments in 4 namespaces")
	p.Await(".tiles", "1 Needs attention 2 Waiting for a person 3 In progress 0 Held by a freeze 1,994 At rest")
	p.Await(firstRow, "service-1999 search Aborted 3 of 5 Check success-rate failed")
	p.Await(rows+":nth-child(2)", "Paused 2 of 5 20%")
	p.Await(rows+":nth-child(4)", "Progressing 3 of 5 40% set 60%")
	p.look("list")
	p.AwaitCount(rows, 100)
	p.Click(".more", "1,900 left")
	p.AwaitCount(rows, 200)

	c.setPhase(1234, v1alpha1.PhaseDegraded)
	p.Await(firstRow, "service-1234 payments Degraded")
	require.NoError(t, c.Client.Delete(t.Context(), madeUp(1234)))
	p.Await(firstRow, "service-1999")

	p.Click(".search input", "")
	p.Write("SERVICE-150")
	p.AwaitCount(rows, 10)
	p.Choose("select[name=namespace]", "catalog")
	p.AwaitCount(rows, 3)
	p.Open(p.Eval("location.href"))
	p.AwaitCount(rows, 3)
	p.Click(".tile", "Needs attention")
	p.Await(".blank", "No rollout matches")
	p.look("no-match")
	p.Click("button", "Clear the filters")
	p.Click(".tile", "In progress")
	p.AwaitCount(rows, 3)
}

// Each figure runs until the browser shows the result, and includes up to 25 ms of polling for that.
func BenchmarkTwoThousandRollouts(b *testing.B) {
	c := startBareCluster(b)
	d := serve(b, "--kubeconfig="+c.Kubeconfig)
	c.installCRD()
	p := open(b, d.Address("/"))
	p.Await(".blank", "No Deployment is managed")
	c.createShifts()
	p.Await(".heading", "2,000")
	measure := func(unit string, once func(i int)) {
		const times = 20
		started := time.Now()
		for i := range times {
			once(i)
		}
		b.ReportMetric(float64(time.Since(started).Milliseconds())/times, unit)
	}
	measure("ms/load", func(i int) {
		p.Open(d.Link(fmt.Sprintf("/?load=%d", i)))
		p.Await(firstRow, "service-1999")
	})
	measure("ms/change", func(i int) {
		c.setPhase(i, v1alpha1.PhaseDegraded)
		p.Await(".tile", fmt.Sprintf("%d Needs attention", i+2))
	})
	measure("ms/search", func(i int) {
		p.Eval(`find(".search input")[0].select()`)
		p.Write(fmt.Sprintf("service-%02d", i))
		p.Await(rows+":last-child", fmt.Sprintf("service-%02d", i))
	})
	b.ReportMetric(0, "ns/op")
}
