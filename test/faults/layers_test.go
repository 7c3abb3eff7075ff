//go:build unix

package faults

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/apiproxy"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

var bystanders = flag.Int("bystanders", 3, "how many Deployments an edit to the cluster's layer must leave alone")

// A site notes the path and the credentials of each request, and fails those to /gate while it is closed.
type site struct {
	url    string
	closed atomic.Bool
	mu     sync.Mutex
	seen   map[string]bool
}

func newSite(t *testing.T) *site {
	s := &site{seen: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.seen[strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Authorization"))] = true; s.closed.Load() && r.URL.Path == "/gate/web" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.seen))
}

// layered is a namespace under a cluster's layer. Its controller is sharded, and does not manage the platform's namespace.
type layered struct {
	managedNamespace
	*harness.App
	t                  *testing.T
	platform           string
	platforms, tenants *site
}

func (l layered) create(objects ...client.Object) {
	for _, object := range objects {
		require.NoError(l.t, l.Client.Create(l.t.Context(), object))
	}
}

func (l layered) addSecret(namespace, name, token, url string) {
	l.create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"plimsoll.dev/allow": "true"}},
		StringData: map[string]string{"token": token, "url": url},
	})
}

func (l layered) allowConfigMaps(namespace string, names ...string) {
	name := metav1.ObjectMeta{Namespace: namespace, Name: "policies"}
	l.create(
		&rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: names, Verbs: []string{"list", "watch"}}}},
		&rbacv1.RoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: harness.ControllerNamespace, Name: "plimsoll"}},
		})
}

func (l layered) clusterPolicy(profiles string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: l.platform, Name: "cluster-policy"}, Data: map[string]string{"defaults": `
profiles: ` + profiles + `
checks:
  gate: {http: {secret: gate}, interval: 1s, timeout: 1m}
  reach: {http: {url: '` + l.platforms.url + `/reach/{{service}}'}, interval: 1s, timeout: 1m}
required:
  checks: [gate, reach]
  notifications: {webhook: {secret: audit}, events: [aborted]}
`}}
}

func (l layered) setEntry(configMap, entry string) {
	l.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {plimsoll.dev/policy: "true"}}, data: {web: %q}}`, configMap, entry))
}

// addWorker creates a Deployment with no Service, and annotates it once the controller may have cached it.
func (l layered) addWorker(name, profile string, replicas int32) {
	d := l.NewDeployment(v1)
	d.Name, d.Spec.Replicas = name, &replicas
	d.Spec.Template.Labels = map[string]string{"app": name}
	d.Spec.Selector.MatchLabels = d.Spec.Template.Labels
	l.create(d)
	annotated := d.DeepCopy()
	annotated.Annotations = map[string]string{"plimsoll.dev/use": profile}
	require.NoError(l.t, l.Client.Patch(l.t.Context(), annotated, client.MergeFrom(d)))
}

func (l layered) awaitWorker(name, what string, holds func(*v1alpha1.ShiftStatus) bool) *v1alpha1.ShiftStatus {
	var shift v1alpha1.Shift
	l.Until(name+" "+what, func() bool {
		shift = v1alpha1.Shift{}
		require.NoError(l.t, client.IgnoreNotFound(l.Client.Get(l.t.Context(), client.ObjectKey{Namespace: l.namespace, Name: name}, &shift)))
		return holds(&shift.Status)
	})
	return &shift.Status
}

func (l layered) awaitProblem(text string) {
	l.AwaitShift("the policy's problem to mention "+text, func(s *v1alpha1.ShiftStatus) bool {
		valid := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionPolicyValid)
		return valid != nil && strings.Contains(valid.Message, text)
	})
}

func newLayered(t *testing.T) layered {
	e := newElection(t)
	l := layered{t: t, platforms: newSite(t), tenants: newSite(t)}
	var err error
	l.platform, err = e.CreateNamespace(t.Context(), "platform-")
	require.NoError(t, err)
	l.App = e.Test(t, harness.Spec{Namespace: e.namespace, Replicas: 1, Unmanaged: true})
	l.allowConfigMaps(e.namespace)
	e.assign(t, "layers")
	l.managedNamespace = e.shard(t, "layers", "--leader-elect-lease-duration=5m",
		"--labelled-policies", "--cluster-policy="+l.platform+"/cluster-policy", "--allow-address="+l.platforms.url+","+l.tenants.url)
	return l
}

func TestLayersKeepWhatThePlatformRequires(t *testing.T) {
	t.Parallel()
	l := newLayered(t)
	sawUnrelated := l.LookFor("unrelated-")
	l.addSecret(l.platform, "gate", "platform", l.platforms.url+"/gate/{{deployment}}")
	l.addSecret(l.platform, "audit", "platform", l.platforms.url+"/audit")
	l.addSecret(l.namespace, "gate", "tenant", l.tenants.url+"/gate")
	l.create(l.clusterPolicy("{plain: {}, queue: {}}"),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: l.platform, Name: "unrelated-a"}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: l.namespace, Name: "unrelated-b"}, Data: map[string]string{"web": "{"}})
	l.addWorker("worker", "queue", 1)

	t.Log("A layer that cannot be read is not an empty one.")
	l.setEntry("team", "{steps: [], checks: {mine: {http: {secret: gate}, timeout: 1m}}, analysis: mine, notifications: {webhook: {secret: audit, url: '"+l.tenants.url+"/audit'}}}")
	l.awaitProblem("forbidden")
	assert.False(t, l.Deployment().Spec.Paused)
	l.allowConfigMaps(l.platform, "cluster-policy")
	l.AwaitRest()

	t.Log("With no steps and a broken entry, the required check still decides.")
	l.setEntry("other-team", "{}")
	l.awaitProblem("labelled ConfigMaps other-team and team")
	l.platforms.closed.Store(true)
	l.SetImage(v2)
	aborted := l.AwaitShift("an abort", func(s *v1alpha1.ShiftStatus) bool { return s.Phase == v1alpha1.PhaseAborted })
	assert.Contains(t, aborted.Status.Rollout.Message, `check "gate" failed`)
	l.SetPolicy("checks: {gate: {http: {url: '" + l.tenants.url + "'}}}")
	l.awaitProblem("is required by the cluster")
	l.platforms.closed.Store(false)
	l.Retry()
	l.AwaitOnly(v2)

	t.Log("A worker leaves the mesh and the check of requests, and keeps the other.")
	atRest := func(s *v1alpha1.ShiftStatus) bool { return s.AtRest() }
	status := l.awaitWorker("worker", "to be taken on", atRest)
	assert.Contains(t, meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionNoService).Message, "without the inherited mesh smi, and without the check reach")
	l.Kubectl("", "set", "image", "deployment/worker", "*="+v2)
	l.awaitWorker("worker", "to be promoted", func(s *v1alpha1.ShiftStatus) bool { return s.Rollout.Outcome == v1alpha1.OutcomePromoted && s.AtRest() })

	l.Until("the required notification", func() bool { return slices.Contains(l.platforms.requests(), "/audit Bearer platform") })
	assert.ElementsMatch(t, []string{"/gate/web Bearer platform", "/gate/worker Bearer platform", "/reach/web", "/audit Bearer platform"}, l.platforms.requests())
	assert.ElementsMatch(t, []string{"/gate Bearer tenant"}, l.tenants.requests())
	assert.False(t, sawUnrelated())
}

func TestAnEditToTheClustersLayerWritesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	l := newLayered(t)
	l.allowConfigMaps(l.platform, "cluster-policy")
	l.create(l.clusterPolicy("{plain: {}, queue: {}}"))
	names := []string{"edited"}
	l.addWorker("edited", "queue", 0)
	for i := range *bystanders {
		names = append(names, fmt.Sprint("bystander-", i))
		l.addWorker(names[i+1], "plain", 0)
	}
	for _, name := range names {
		l.awaitWorker(name, "to be at rest", func(s *v1alpha1.ShiftStatus) bool { return s.AtRest() && s.HeldGeneration == s.DeploymentGeneration })
	}
	work := func() apiproxy.Calls { return l.Calls().Where(apiproxy.Call.IsWork) }
	var before int
	l.Until("the calls to stop", func() bool {
		before = len(work())
		l.Outlast(drain)
		return len(work()) == before
	})

	require.NoError(t, l.Client.Update(t.Context(), l.clusterPolicy("\n  # Every line moves.\n  {plain: {}, queue: {progressDeadlineSeconds: 7}, unused: {}}")))
	l.awaitWorker("edited", "to have the edit", func(s *v1alpha1.ShiftStatus) bool { return strings.Contains(s.Policy, `"progressDeadline":7000000000`) })
	l.Outlast(drain)
	assert.Equal(t, "1 update shifts/status", work()[before:].String())

	t.Log("Its defaults reach the entries that are not in the namespace's ConfigMap, and a removed annotation releases one.")
	l.Kubectl("", "patch", "configmap", "plimsoll", "--type=merge", "-p", `{"data":{"defaults":"progressDeadlineAbort: true"}}`)
	l.awaitWorker("edited", "to have the defaults", func(s *v1alpha1.ShiftStatus) bool { return strings.Contains(s.Policy, "progressDeadlineAbort") })
	l.Kubectl("", "annotate", "deployment/edited", "plimsoll.dev/use-")
	l.awaitWorker("edited", "to be released", (*v1alpha1.ShiftStatus).IsBlank)
}
