package dashboard

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

func TestThePageFollowsARolloutWithNoReload(t *testing.T) {
	t.Parallel()
	app := newApp(t, harness.Spec{Namespace: "shop", Deployment: "checkout"})
	var failures atomic.Int32
	site.HandleFunc("/shop/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"errors": %d}`, failures.Load()) })
	app.SetPolicy(`steps: [{setWeight: 50}, {analysis: [errors]}, {pause: {}}, {analysis: [errors]}]
checks:
  errors: {http: {url: '` + site.url + `/shop/errors', jsonPath: errors}, max: 5, count: 2, interval: 1s, failureLimit: 0}
`)
	app.AwaitShift("the policy", func(s *v1alpha1.ShiftStatus) bool { return strings.Contains(s.Policy, "errors") })
	p := open(t, serve(t).Address(pathOf(app)))
	p.Await(".why", "waiting for nothing")
	p.Await(".revisions li", "4 of 4 pods available")
	p.awaitDisabled("Abort", "no rollout running")
	p.look("at-rest")
	p.Eval("window.neverReloaded = true")

	app.Kubelet.Hold(app.Pods(harness.V2))
	app.SetImage(harness.V2)
	p.Await(".why .cause", "2 pods of")
	p.Await(".steps .now", "setWeight 50%")
	p.Await(".diff del", "image: web:v1")
	p.Await(".diff ins", "image: web:v2")
	p.AwaitCount(".diff del, .diff ins", 2)
	p.look("starting")

	app.Kubelet.Release(app.Pods(harness.V2))
	p.Await(".why", "plimsoll promote checkout")
	p.Await(".checks summary", "Passed")
	p.AwaitCount(".steps .done", 2)

	// The README's picture: the weight follows a lost pod down, and the set weight stays.
	app.Break(harness.V2, 1)
	p.Await(".figures", "Actual weight 25% capped by available pods Set weight 50% Step 3 of 5")
	p.Await(".legend.weights", "actual 25% set 50%")
	p.Await(".legend.pods", "revision 2: 1")
	p.Await(".revisions .new", "1 of 2 pods available")
	p.Until(`const end = line => line.getPointAtLength(line.getTotalLength()).y;
		end(find(".chart .line.actual")[0]) > end(find(".chart .line.set")[0])`)
	p.AwaitCount(".chart .line.pods", 2)
	p.look("capped")
	app.Kubelet.Recover(app.Pods(harness.V2))
	p.Await(".legend.weights", "actual 50% set 50%")

	failures.Store(17)
	app.Promote()
	p.Await(".title", "Aborted")
	p.Await(".steps .stopped", "analysis errors")
	p.Await(".checks details[open] li", "17")
	p.Await(".checks details[open] li", "decisive")
	app.AwaitRest()
	p.look("aborted")

	app.SetImage(harness.V3)
	p.Await(".attempts [aria-current]", "Attempt 2")
	p.Click(".attempts a", "Attempt 1")
	p.Await(".why", "This is an earlier attempt, number 1")
	p.Await(".diff ins", "image: web:v2")
	p.Await(".checks summary", "Failed")
	p.awaitDisabled("Abort", "This attempt is over")
	p.look("earlier-attempt")

	assert.Equal(t, "true", p.Eval("window.neverReloaded"))
	assert.Equal(t, "0", p.Eval(`performance.getEntriesByType("resource").filter(r => !r.name.startsWith(location.origin)).length`))

	p.Open(p.Eval("location.origin") + "/rollouts/shop/nothing")
	p.Await(".blank", "No such rollout")
	p.look("missing")
}

// A Deployment's name is only letters, digits, dots and dashes. Every other text can be anything.
func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const hostile = `<img src=x onerror=window.hacked=1></script><b>${alert(1)}&amp;`
	app := newApp(t, harness.Spec{Deployment: "constructor.with-a-very-long-name-that-has-to-wrap-somewhere", Policy: twoGates})
	app.Kubectl("", "create", "rolebinding", "hostile", "--clusterrole=plimsoll-promoter", "--user="+hostile)
	before := app.Deployment()
	changed := before.DeepCopy()
	changed.Annotations["kubernetes.io/change-cause"] = hostile
	changed.Spec.Template.Spec.Containers[0].Image = "<svg onload=window.hacked=1>"
	changed.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "GREETING", Value: hostile}}
	require.NoError(t, app.Client.Patch(t.Context(), changed, client.MergeFrom(before)))
	app.AwaitGate()

	d := serve(t, "--as="+hostile, "--namespace="+app.Namespace)
	p := open(t, d.Address(pathOf(app)))
	p.Await(".whose", hostile)
	p.Await(".diff ins", hostile)
	p.Await(".change-cause", hostile)
	p.Await(".revisions", "<svg onload")
	p.order("Abort", "", hostile)
	p.Await(".timeline li", "by "+hostile+" (claimed)")
	p.Await(".timeline small", hostile)
	p.Await(".why", hostile)
	p.look("hostile")
	inert := `!window.hacked && find("main img, main svg[onload], main script, .whose img").length == 0`
	assert.Equal(t, "true", p.Eval(inert))

	p.Click(".crumbs a", "Rollouts")
	p.Await(".rollouts .message", hostile)
	p.look("hostile-list")
	assert.Equal(t, "true", p.Eval(inert))

	p.Open(d.Link("/rollouts/" + app.Namespace + "/%3Cimg%20src=x%20onerror=window.hacked=1%3E?server=<img src=x>"))
	p.Await(".blank", "<img src=x onerror=window.hacked=1>")
	p.Await(".alarm", "It was made for <img src=x>")
	assert.Equal(t, "true", p.Eval(inert))
}
