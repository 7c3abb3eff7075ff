package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/test/testbed"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// platformValues takes the address of the platform's server. The controller has no right outside shop but those for this layer.
const platformValues = `
namespaces: [shop]
analysis: {allowAddresses: [%[1]q]}
policy:
  readers: ["system:serviceaccounts:shop"]
  defaults:
    mesh: istio
    drainSeconds: 1
    settleSeconds: 500ms
    scaleDownDelaySeconds: 1
    checks:
      approval: {http: {url: "%[1]s/approve/{{deployment}}"}}
    profiles:
      careful: {steps: [{setWeight: 50}, {pause: {}}]}
    required:
      checks: [approval]
      notifications: [{webhook: {secret: events}}]
`

// platformServer answers the required check, and takes the required notifications.
type platformServer struct {
	mu    sync.Mutex
	calls []string
}

func (s *platformServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := r.URL.Path
	if r.Method == http.MethodPost {
		var body struct {
			Deployment, Event string
			Warning           bool
		}
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
		call = fmt.Sprintf("%s %s warning=%t", body.Deployment, body.Event, body.Warning)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
}

func (s *platformServer) heard(call string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.calls, func(heard string) bool { return strings.HasPrefix(heard, call) })
}

// shop is a namespace in which three teams each have a chart.
type shop struct {
	t *testing.T
	h *harness.Harness
}

// teamCharts has each chart by the name of its Deployment.
var teamCharts = map[string]string{"web": "api", "mailer": "worker", "wiki": "third-party"}

func (s shop) try(name string, args ...string) (string, error) {
	return runTool(s.t.Context(), s.h, name, append([]string{"-n", "shop"}, args...)...)
}

func (s shop) run(name string, args ...string) string {
	s.t.Helper()
	output, err := s.try(name, args...)
	require.NoError(s.t, err)
	return output
}

func (s shop) deploy(name, image string) error {
	args := []string{"upgrade", "--install", name, "testdata/teams/" + teamCharts[name], "--set", "image=" + image}
	if name == "wiki" {
		args = append(args, "--set", `annotations.plimsoll\.dev/use=careful`)
	}
	_, err := s.try("helm", args...)
	return err
}

// atOnce does the same for every team, in parallel.
func (s shop) atOnce(do func(name string) error) {
	s.t.Helper()
	var teams sync.WaitGroup
	for name := range teamCharts {
		teams.Go(func() { assert.NoError(s.t, do(name)) })
	}
	if teams.Wait(); s.t.Failed() {
		s.t.FailNow()
	}
}

func (s shop) await(object, condition string) error {
	_, err := s.try("kubectl", "wait", object, "--for=create", "--timeout="+harness.Patience.String())
	if err == nil {
		_, err = s.try("kubectl", "wait", object, "--for=jsonpath="+condition, "--timeout="+harness.Patience.String())
	}
	return err
}

func (s shop) awaitRest(name string) error {
	_, err := s.try("plimsoll", "wait", name, "--timeout="+harness.Patience.String())
	return err
}

// The platform team installs the chart with its defaults. Three teams then deploy their own charts into one namespace.
func TestThreeTeamsInOneNamespace(t *testing.T) {
	t.Parallel()
	const home = "platform"
	h := harness.StartForTest(t, harness.Options{Cluster: testbed.Options{CRDs: []testbed.CRDSet{testbed.Istio}, HPA: true, WithoutPlimsollCRDs: true}, WithoutController: true,
		Prepare: func(ctx context.Context, h *harness.Harness) error {
			_, err := runTool(ctx, h, "kubectl", "delete", "clusterroles,clusterrolebindings", "-l", "app.kubernetes.io/name=plimsoll")
			if err == nil {
				_, err = runTool(ctx, h, "kubectl", "create", "namespace", "shop")
			}
			if err == nil {
				_, err = runTool(ctx, h, "helm", "install", "plimsoll", manifests+"chart", "-n", home, "--create-namespace", "--wait", "--set", "namespaces={shop}")
			}
			return err
		}})
	s, platform := shop{t, h}, &platformServer{}
	server := httptest.NewServer(platform)
	t.Cleanup(server.Close)
	values := filepath.Join(t.TempDir(), "values.yaml")
	require.NoError(t, os.WriteFile(values, fmt.Appendf(nil, platformValues, server.URL), 0o644))
	s.run("kubectl", "-n", home, "create", "secret", "generic", "events", "--from-literal=url="+server.URL+"/events")
	s.run("kubectl", "-n", home, "label", "secret", "events", "plimsoll.dev/allow=true")

	s.atOnce(func(name string) error { return s.deploy(name, v1) })
	_, err := s.try("plimsoll", "doctor", "web")
	assert.ErrorContains(t, err, "labelled ConfigMap web-rollout is ignored, because the controller reads no labelled ConfigMaps")

	s.run("helm", "-n", home, "upgrade", "plimsoll", manifests+"chart", "--values", values, "--set", "policy.labelledConfigMaps=true")
	require.NoError(t, s.await("deployment/mailer", "{.status.availableReplicas}=2"), "the autoscaler raises it to minReplicas")
	controller := startInstalled(t, h, home, "plimsoll")
	web := h.Test(t, harness.Spec{Namespace: "shop", Existing: true, Replicas: 2, Meshes: []routes.Mesh{routes.Istio}})
	s.atOnce(func(name string) error { return s.await("shift/"+name, "{.status.phase}=Healthy") })

	s.eachTeamSeesItsLayers(values)
	_, err = s.try("helm", "-n", home, "upgrade", "plimsoll", manifests+"chart", "--values", values)
	require.ErrorContains(t, err, "would lose its entry and its gates")

	s.atOnce(func(name string) error { return s.deploy(name, v2) })
	s.atOnce(func(name string) error { return s.await("shift/"+name, "{.status.wait.reason}=Promotion") })
	web.Await("v1 2/2 50%, v2 1/1 50%")
	s.atOnce(func(name string) error {
		if _, err := s.try("plimsoll", "promote", name); err != nil {
			return err
		}
		return s.awaitRest(name)
	})
	for name := range teamCharts {
		assert.True(t, platform.heard("/approve/"+name), "%s passed the required check", name)
		web.Until(name+"'s promotion to be announced", func() bool { return platform.heard(name + " Promoted") })
	}
	web.AwaitOnly(v2)

	// An uninstall touches nothing of the others.
	others := func() []string {
		all := s.run("kubectl", "get", "deployments,replicasets,pods,virtualservices,configmaps",
			"-o", `jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.uid} {.metadata.generation}{"\n"}{end}`)
		return slices.DeleteFunc(strings.Split(all, "\n"), func(line string) bool { return strings.Contains(line, " mailer") })
	}
	web.Until("every rollout to have cleaned up", func() bool {
		return s.run("kubectl", "get", "shifts", "-o", "jsonpath={.items[*].status.wait}") == "" && !strings.Contains(s.run("kubectl", "get", "pods", "-o", "jsonpath={..image}"), v1)
	})
	before := others()
	s.run("helm", "uninstall", "mailer", "--wait")
	s.run("kubectl", "wait", "shift/mailer", "--for=delete", "--timeout="+harness.Patience.String())
	assert.Equal(t, before, others())
	assert.Regexp(t, `web +Healthy.*\nwiki +Healthy.*\n$`, s.run("plimsoll", "list"))

	// Two entries vanish: an annotation, and a label while the template is aborted.
	s.run("helm", "upgrade", "wiki", "testdata/teams/third-party", "--set", "image="+v2)
	require.NoError(t, s.deploy("web", v3))
	web.AwaitGate()
	s.run("plimsoll", "abort", "web")
	s.run("kubectl", "label", "configmap", "web-rollout", "plimsoll.dev/policy-")
	for _, name := range []string{"web", "wiki"} {
		s.run("kubectl", "wait", "shift/"+name, "--for=delete", "--timeout="+harness.Patience.String())
		assert.True(t, platform.heard(name+" Released warning=true"), "%s's release was announced before its Shift went", name)
	}
	web.Until("the warning event", func() bool {
		return strings.Contains(s.run("kubectl", "events", "--for=deployment/wiki", "--types=Warning"), "the next template ships with no gate")
	})
	metrics, err := controller.Metrics(t.Context())
	require.NoError(t, err)
	assert.Contains(t, metrics, `plimsoll_entry_removed{deployment="wiki",namespace="shop"} 1`)
	assert.NotContains(t, metrics, "mailer")
	assert.False(t, platform.heard("mailer Released"), "an uninstall is no vanished entry")

	stuck := s.run("plimsoll", "list", "--stuck")
	assert.Regexp(t, `web +Released .*left paused`, stuck)
	assert.NotContains(t, stuck, "wiki")
	_, err = s.try("plimsoll", "doctor")
	assert.Regexp(t, `error +shop/web entry +it is left paused with no entry`, err)

	controller.Terminate(time.Minute)
	assert.NotContains(t, controller.Log(), "forbidden")
}

// eachTeamSeesItsLayers runs the commands that read policies, as users with rights in shop alone.
func (s shop) eachTeamSeesItsLayers(platformValues string) {
	t := s.t
	const reader, other = "system:serviceaccount:shop:ci", "alice"
	s.run("kubectl", "create", "role", "team", "--verb=get,list", "--resource=configmaps,services,deployments,shifts")
	s.run("kubectl", "create", "rolebinding", "team", "--role=team", "--user="+reader, "--user="+other)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := s.try("plimsoll", "policy", "web", "--as", other)
		assert.NoError(c, err)
	}, harness.Patience, 100*time.Millisecond)

	printed := s.run("plimsoll", "policy", "web", "--as", reader)
	assert.Regexp(t, `\nmesh +cluster defaults +platform/plimsoll-cluster-policy +istio\n`, printed)
	assert.Regexp(t, `\nsteps +profile careful +platform/plimsoll-cluster-policy +- {setWeight: 50}\n +- {pause: {}}\n`, printed)
	assert.Regexp(t, `\nprogressDeadlineSeconds +entry +shop/web-rollout +900\n`, printed)
	assert.Regexp(t, `\nrequired.checks.approval +required by the cluster `, printed)
	assert.Regexp(t, `"field": "use",\s+"value": "careful",\s+"layer": "annotation"`, s.run("plimsoll", "policy", "wiki", "-o", "json", "--as", reader))
	assert.Contains(t, s.run("plimsoll", "policy", "mailer", "--as", reader), "without the inherited mesh istio")

	printed = s.run("plimsoll", "policy", "web", "--as", other)
	assert.Contains(t, printed, "you may not read the cluster's ConfigMap platform/plimsoll-cluster-policy")
	assert.Regexp(t, `\nprogressDeadline +15m\n`, printed)
	assert.Contains(t, s.run("plimsoll", "doctor", "wiki", "--as", other), "the controller finds the entry valid")

	examined := s.run("plimsoll", "doctor")
	assert.Regexp(t, `ok +cluster policy +platform/plimsoll-cluster-policy is valid`, examined)
	assert.Contains(t, examined, "has the rights that it needs in namespace platform")
	assert.Equal(t, 3, strings.Count(examined, "the entry is valid"))
	_, err := s.try("plimsoll", "init", "wiki")
	assert.ErrorContains(t, err, "already has an entry, in its annotation")

	// A team's CI needs no cluster.
	dir := t.TempDir()
	save := func(name, text string) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		return filepath.Join(dir, name)
	}
	platform := save("platform.yaml", s.run("helm", "template", "plimsoll", manifests+"chart", "--values", platformValues))
	api := save("api.yaml", s.run("helm", "template", "web", "testdata/teams/api"))
	assert.Equal(t, "ok shop/web: canary through istio: 50%, wait for promote, 100%; required: check approval\n", s.run("plimsoll", "lint", "--strict", "--cluster-policy", platform, api))
}
