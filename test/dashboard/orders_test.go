package dashboard

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

func TestEachOrderIsConfirmedAndRecorded(t *testing.T) {
	t.Parallel()
	app := atGate(t)
	p := open(t, serve(t).Address(pathOf(app)))
	p.Await(".steps .now", "pause until promoted")
	p.awaitDisabled("Retry", "nothing to retry")
	p.look("at-gate")

	p.ask("Promote")
	p.Await("dialog", "Step 2: pause until promoted")
	p.look("confirm")
	p.Click("dialog button[type=submit]", "")
	p.Await("dialog input[name=reason]:invalid", "")
	p.Click("dialog button", "Cancel")
	p.AwaitCount("dialog", 0)
	require.Empty(t, specOf(t, app).Orders(), "an order with no reason was sent")

	p.order("Pause", "", "looking at a graph")
	app.AwaitWait(v1alpha1.WaitResume)
	p.Await(".timeline li", "Pause by admin (claimed)")
	p.order("Resume", "", "the graph is fine")
	p.Await(".button.primary", "Promote")
	p.order("Promote", "", "a quarter looks good")
	app.AwaitWeight(harness.V2, 50)
	p.Await(".timeline li", "a quarter looks good")

	p.order("Abort", "At once", "customers complain")
	p.Await(".title", "Aborted")
	assert.True(t, specOf(t, app).Abort.Force)
	assert.Contains(t, app.Plimsoll("history", harness.Name, "--attempt=1"), "admin (claimed): customers complain")

	p.order("Retry", "", "it was the database")
	p.Await(".attempts [aria-current]", "Attempt 2")
	p.order("Promote", "Skip every remaining step", "in a hurry")
	app.AwaitOnly(harness.V2)
	p.Await(".title", "Healthy")
	p.look("promoted")

	p.ask("Undo")
	p.Await("dialog .facts", harness.V1)
	p.Click("dialog .choice", "With no steps")
	p.submit("it was not the database")
	app.AwaitOnly(harness.V1)
}

func TestAnOrderIsForWhatWasOnTheScreen(t *testing.T) {
	t.Parallel()
	app := atGate(t)
	p := open(t, serve(t).Address(pathOf(app)))
	refused := func(button, why string, meanwhile func()) {
		t.Helper()
		p.ask(button)
		meanwhile()
		orders := specOf(t, app)
		p.submit("too late")
		p.Await("dialog .note.bad", why)
		assert.Equal(t, orders, specOf(t, app))
	}

	p.Await(".button.primary", "Promote")
	refused("Promote", "not step 2", func() {
		app.Promote()
		app.AwaitGate()
	})
	p.Click("dialog button", "Cancel")

	refused("Abort", "nothing was ordered", func() {
		app.SetImage(harness.V3)
		p.Await("dialog .note.warn", "Another attempt has started")
	})
	p.look("moved-on")
	p.Click("dialog button", "Cancel")

	// The same revision, but not the attempt that the user has judged.
	refused("Pause", "moved on", func() {
		app.Abort()
		app.AwaitRest()
		app.Retry()
		app.AwaitGate()
	})
}

// It is not parallel, since it freezes the cluster.
func TestFreezeLetThroughAndUnfreeze(t *testing.T) {
	app := atGate(t)
	p := open(t, serve(t).Address(pathOf(app)))
	p.ask("Freeze")
	p.Choose("dialog select", "120")
	p.look("confirm-freeze")
	p.submit("the database is down")
	p.Await(".freeze", "Namespace "+app.Namespace+" is frozen by admin (claimed) until")
	p.Await(".title", "Frozen")
	p.AwaitCount("dialog", 0)
	p.look("frozen")

	p.order("Let through", "", "this is the fix")
	p.Await(".freeze", "let through by admin (claimed): this is the fix")
	app.AwaitGate()

	// A freeze under another name outlasts an unfreeze.
	applied := &v1alpha1.Freeze{
		ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "from-git"},
		Spec:       v1alpha1.FreezeSpec{Origin: v1alpha1.Origin{Reason: "the winter sale"}},
	}
	require.NoError(t, app.Client.Create(t.Context(), applied))
	p.Await(".freeze", "kubectl delete freeze from-git")
	p.ask("Unfreeze")
	p.Await("dialog", "the database is down")
	p.look("confirm-unfreeze")
	p.submit("it is back")
	p.AwaitCount(".freeze p", 1)
	p.Await(".freeze", "the winter sale")
	require.NoError(t, app.Client.Delete(t.Context(), applied))
	p.AwaitCount(".freeze", 0)

	p.Click(".crumbs a", "Rollouts")
	p.Await(".rollouts", app.Namespace)
	p.order("Freeze", "", "everything is down")
	p.Await(".freeze", "The cluster is frozen by admin (claimed): everything is down")
	p.Await(".rollouts .state", "Frozen")
	p.look("frozen-list")
	p.order("Unfreeze", "", "all is well")
	p.AwaitCount(".freeze", 0)
	app.AwaitGate()
}

func TestWhatTheUserMayNotDoIsDisabled(t *testing.T) {
	t.Parallel()
	app := atGate(t)
	app.Kubectl("", "create", "rolebinding", "viewer", "--clusterrole=plimsoll-viewer", "--serviceaccount="+app.Namespace+":viewer")
	kubeconfig, err := app.ServiceAccountKubeconfig(t.Context(), app.Namespace, "viewer")
	require.NoError(t, err)

	// The context's namespace is "default", where this user may see nothing.
	p := open(t, serve(t, "--kubeconfig="+kubeconfig).Address("/"))
	p.Await(".blank", "ask for the plimsoll-viewer role")
	p.look("forbidden")

	orders := []string{"Promote", "Pause", "Abort", "Retry", "Undo"}
	p.Open(serve(t, "--kubeconfig="+inNamespace(t, kubeconfig, app.Namespace)).Address("/"))
	p.Await(".heading", "1 Deployment in namespace "+app.Namespace)
	p.Click(".rollouts a", harness.Name)
	p.Await(".diff ins", harness.V2)
	p.Await(".attempts", "Attempt 1")
	p.AwaitCount(".why .warning", 0)
	p.awaitDisabled("Freeze", "plimsoll-freezer")
	for _, button := range orders {
		p.awaitDisabled(button, "ask for the plimsoll-promoter role")
	}
	p.look("viewer")

	p.Open(serve(t, "--read-only").Address(pathOf(app)))
	p.Await(".bar", "Read-only")
	for _, button := range append(orders, "Freeze") {
		p.awaitDisabled(button, "--read-only")
	}
	p.look("read-only")
	p.Click(".crumbs a", "Rollouts")
	p.Await(".rollouts", app.Namespace)
	p.awaitDisabled("Freeze", "--read-only")
	assert.NotContains(t, p.Eval(`find("[role=tooltip]")[0].innerText`), "choose", "no namespace can be frozen either")
}

// specOf reads from the API server, since the harness's cache may not show a write yet.
func specOf(t *testing.T, app *harness.App) *v1alpha1.ShiftSpec {
	var shift v1alpha1.Shift
	require.NoError(t, app.Client.Get(t.Context(), app.Key(), &shift))
	return &shift.Spec
}

func inNamespace(t *testing.T, kubeconfig, namespace string) string {
	config, err := clientcmd.LoadFromFile(kubeconfig)
	require.NoError(t, err)
	config.Contexts[config.CurrentContext].Namespace = namespace
	require.NoError(t, clientcmd.WriteToFile(*config, kubeconfig))
	return kubeconfig
}
