package faults

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

// A check aborts v2, v3 is superseded, and a person aborts v4. All of that is still known once the controller,
// the Shift and the ReplicaSets are gone. The receivers stand in for Slack and Teams.
func TestTheRecordOutlivesAllButTheDeployment(t *testing.T) {
	t.Parallel()
	var bodies sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/check" {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			bodies.Store(r.URL.Path, string(body))
		}
	}))
	t.Cleanup(server.Close)
	namespace := namespaceFor(t)
	c := startController(t, []string{namespace}, "--allow-address="+server.URL, "--cluster-name=eu-1", "--notification-link=https://example.com/{{deployment}}/{{attempt}}")
	app := managedNamespace{c, namespace}.app(t, harness.Spec{
		Replicas: 2, Meshes: noMesh, Customize: func(d *appsv1.Deployment) { d.Spec.RevisionHistoryLimit = new(int32(0)) },
		Policy: fmt.Sprintf(`steps: [{setWeight: 50}, {pause: {}}, {analysis: [smoke]}]
checks: {smoke: {http: {url: '%[1]s/check'}, interval: 200ms}}
notifications:
  - {slack: {url: '%[1]s/slack'}, events: [aborted]}
  - {teams: {url: '%[1]s/teams'}, events: [aborted]}
  - {webhook: {url: '%[1]s/own', body: '{"text": "{{who}}: {{reason}}", "images": {{images}}}'}, events: [aborted]}
`, server.URL),
	})
	received := func(path string, texts ...string) {
		for _, text := range texts {
			app.Until(path+" to get "+text, func() bool {
				body, _ := bodies.Load(path)
				return strings.Contains(fmt.Sprint(body), text)
			})
		}
	}
	stored := func() {
		app.AwaitShift("the record to be stored", func(s *v1alpha1.ShiftStatus) bool {
			return s.Phase == v1alpha1.PhaseAborted && s.Recording.Open == nil && len(s.Recording.Closed) == 0
		})
	}

	app.SetImage(v2)
	app.AwaitGate()
	assert.Regexp(t, `Outcome: +Running`, app.Plimsoll("history", "web", "--attempt", "1"))
	app.Plimsoll("promote", "web", "--reason", "looks fine")
	for _, chat := range []string{"/slack", "/teams"} {
		received(chat, "Failed sample", "smoke: ", "eu-1", v1, v2, "https://example.com/web/1")
	}
	stored()
	app.SetImage(v3)
	app.AwaitGate()
	app.SetImage("web:v4")
	app.AwaitGate()
	app.Plimsoll("abort", "web", "--reason", `the "cart" is broken`)
	received("/own", `: the \"cart\" is broken", "images": ["web:v4"]}`)
	stored()

	c.kill()
	require.NoError(t, app.Client.Delete(t.Context(), app.Shift()))
	app.SetImage("web:v5")
	c.start(t)
	assert.EqualValues(t, 4, app.AwaitGate().Status.Rollout.Attempt.Attempt)

	list := app.Plimsoll("history", "web")
	assert.Regexp(t, `(?s)\n1 +\w+ +Aborted [^\n]*web:v2 +check "smoke" failed.*\n2 +\w+ +Superseded .*\n3 +\w+ +Aborted .*\n4 +\w+ +Running `, list)
	assert.Equal(t, 1, strings.Count(list, " canary "))
	first := app.Plimsoll("history", "web", "--attempt", "1")
	t.Log(list, first)
	assert.Regexp(t, `(?s)step 2/4: pause.*promote \(step 2\) by .*: looks fine\n.*step 3/4: analysis smoke.* smoke +3 +Fail +yes .*500`, first)
	var third v1alpha1.Record
	require.NoError(t, json.Unmarshal([]byte(app.Plimsoll("history", "web", "--attempt", "3", "-o", "json")), &third))
	require.Len(t, third.Actions, 1)
	assert.NotEmpty(t, third.Actions[0].By)
	assert.Equal(t, `the "cart" is broken`, third.Actions[0].Reason)
}
