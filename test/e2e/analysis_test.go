package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
	"github.com/plimsoll-dev/plimsoll/test/testbed/traffic"
)

func TestAnalysis(t *testing.T) {
	t.Parallel()
	l := newAnalysisCluster(t)
	// Alone and first, because it kills the controller that the others share.
	t.Run("Restart", l.samplesSurviveARestart)
	require.NoError(t, l.prometheus.ScrapeController(l.Controller.MetricsAddress))

	for name, story := range map[string]func(*testing.T){
		"NewRevision":     l.aNewRevisionInheritsNoGate,
		"NoEarlySwitch":   l.noSwitchBeforeTheVerdict,
		"AbortedRevision": l.anAbortedRevisionIsNeverFast,
		"OddAnswers":      l.oddAnswersHoldTheStep,
		"CutShort":        l.anAnalysisCutShortHasNotPassed,
		"NoTraffic":       l.aCanaryWithNoTrafficDoesNotPass,
		"DeadStable":      l.aFixRollsOutOverADeadStable,
		"Overflow":        l.overflowPromotesNobody,
		"PostPromotion":   l.aFailureAfterTheSwitchReversesIt,
		"BadOnLinkerd":    func(t *testing.T) { l.aBadReleaseIsAborted(t, routes.SMI) },
		"BadOnIstio":      func(t *testing.T) { l.aBadReleaseIsAborted(t, routes.Istio) },
		"DryRun":          l.aDryRunNeverAborts,
		"FailingJob":      l.aFailingJobAborts,
		"RetryingJob":     l.aJobThatIsStillRetryingHasFailed,
		"HangingJob":      l.aJobThatHangsIsAnError,
		"Notifications":   l.notificationsArriveAndHoldNothingUp,
		"Monitoring":      l.theDashboardHasData,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t)
		})
	}
}

const (
	smokeImage = "smoke:v1"
	smokeJob   = `
apiVersion: batch/v1
kind: Job
metadata: {name: smoke}
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: smoke, image: "` + smokeImage + `"}]
`
	smokeStep = "steps: [{setWeight: 50}, {analysis: [smoke]}]\nchecks: {smoke: {job: smoke}}\n"
)

func sampleJobs(t *testing.T, app *harness.App) []batchv1.Job {
	var jobs batchv1.JobList
	require.NoError(t, app.Client.List(t.Context(), &jobs, client.InNamespace(app.Namespace)))
	return slices.DeleteFunc(jobs.Items, func(job batchv1.Job) bool { return job.Name == "smoke" })
}

// The controller is killed during an HTTP sample and a Job. Its successor keeps
// the tally, asks again, and finds the Job instead of running another.
func (l *analysisCluster) samplesSurviveARestart(t *testing.T) {
	asked := l.Test(t, harness.Spec{Replicas: 2, Policy: "steps: [{setWeight: 50}, {analysis: [judge]}]\n" + l.judge("count: 2")})
	tested := l.Test(t, harness.Spec{Replicas: 2, Policy: smokeStep})
	tested.Apply(smokeJob)
	l.Kubelet.Hold(tested.Pods(smokeImage))
	tested.SetImage(v2)
	asked.SetImage(v2)
	l.sampleOf(t, asked, v2).answer(http.StatusOK)
	l.sampleOf(t, asked, v2)
	tested.Until("the Job's pod", func() bool { return len(tested.PodNames(smokeImage)) == 1 })

	l.restartController(t)
	l.sampleOf(t, asked, v2).answer(http.StatusOK)
	// A second Job's pod would never finish.
	l.Kubelet.Admit(tested.Pods(smokeImage), 1)

	assert.EqualValues(t, 2, checkRun(awaitOutcome(t, asked, v1alpha1.OutcomePromoted), "judge").Taken)
	assert.EqualValues(t, 1, checkRun(awaitOutcome(t, tested, v1alpha1.OutcomePromoted), "smoke").Taken)
	tested.Until("the Job and its pod to go", func() bool { return len(sampleJobs(t, tested))+len(tested.PodNames(smokeImage)) == 0 })
}

func (l *analysisCluster) aFailingJobAborts(t *testing.T) {
	app := l.Test(t, harness.Spec{Replicas: 2, Policy: smokeStep})
	app.Apply(smokeJob)
	l.Kubelet.FailJobs(app.Pods(smokeImage), true)
	app.SetImage(v2)
	status := awaitOutcome(t, app, v1alpha1.OutcomeAborted)
	app.AwaitWeight(v1, 100)
	jobs := sampleJobs(t, app)
	require.Len(t, jobs, 1, "the failed Job stays for its logs")
	assert.Contains(t, status.Rollout.Message, jobs[0].Name)
}

// smokeCronJob has Kubernetes's six retries, and would make them inside one pod.
const smokeCronJob = `
apiVersion: batch/v1
kind: CronJob
metadata: {name: smoke}
spec:
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers: [{name: smoke, image: "` + smokeImage + `"}]
`

func (l *analysisCluster) aJobThatIsStillRetryingHasFailed(t *testing.T) {
	app := l.Test(t, harness.Spec{Replicas: 2, Policy: "steps: [{setWeight: 50}, {analysis: [smoke]}]\nchecks: {smoke: {cronJob: smoke, timeout: 15s}}"})
	app.Apply(smokeCronJob)
	l.Kubelet.FailJobs(app.Pods(smokeImage), true)
	app.SetImage(v2)
	assert.Contains(t, awaitOutcome(t, app, v1alpha1.OutcomeAborted).Rollout.Message, "had failed pods and no success within 15s")
	app.AwaitWeight(v1, 100)
	require.Len(t, sampleJobs(t, app), 1, "the Job stays for its logs")
	var pods corev1.PodList
	require.NoError(t, app.Client.List(t.Context(), &pods, client.InNamespace(app.Namespace), client.HasLabels{batchv1.JobNameLabel}))
	assert.True(t, slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed }))
}

// The Job controller counts the pod that it stops at the deadline as failed, though it gave no verdict.
func (l *analysisCluster) aJobThatHangsIsAnError(t *testing.T) {
	app := l.Test(t, harness.Spec{Replicas: 2, Policy: "steps: [{setWeight: 50}, {analysis: [smoke]}]\nchecks: {smoke: {cronJob: smoke, timeout: 5s, errorLimit: 0}}"})
	app.Apply(smokeCronJob)
	l.Kubelet.Hold(app.Pods(smokeImage))
	app.SetImage(v2)
	assert.Equal(t, v1alpha1.SampleError, checkRun(awaitOutcome(t, app, v1alpha1.OutcomeAborted), "smoke").Last.Result)
}

// A release whose pods are ready but answer with errors is aborted in the
// background with nobody's help, and the next, healthy one goes through.
func (l *analysisCluster) aBadReleaseIsAborted(t *testing.T, mesh routes.Mesh) {
	app := l.Test(t, harness.Spec{Replicas: 2, Meshes: []routes.Mesh{mesh},
		Policy: gateAt(50) + "analysis: [successRate]\nchecks: {successRate: {min: 99%, " + quickly + "}}"})
	network, _ := l.measuredLoad(app)
	network.SetFault(v2, traffic.Fault{ErrorRate: 0.5})
	app.SetImage(v2)
	assert.Contains(t, awaitOutcome(t, app, v1alpha1.OutcomeAborted).Rollout.Message, "below the minimum of 99%")
	app.AwaitWeight(v1, 100)
	assert.Equal(t, 50.0, slices.Max(app.History().Weights(v2)))

	app.SetImage(v3)
	app.Promote()
	assert.Positive(t, checkRun(awaitOutcome(t, app, v1alpha1.OutcomePromoted), "successRate").Passed)

	// Its window is short enough to be empty on a busy machine.
	app.Until("plimsoll check to count stable's requests", func() bool {
		out, err := exec.CommandContext(t.Context(), app.Binary, "check", harness.Name, "--kubeconfig="+app.Kubeconfig, "--namespace="+app.Namespace).CombinedOutput()
		t.Logf("%s", out)
		return err == nil && strings.Contains(string(out), "stable had 0 bad of") && strings.Contains(string(out), `pod_template_hash="`+app.Shift().Status.Stable)
	})
}

// Prometheus answers NaN, Inf, no series, an error, or nothing. The step does
// not pass, and the status says which.
func (l *analysisCluster) oddAnswersHoldTheStep(t *testing.T) {
	answers := []struct{ name, fields, want string }{
		{"nan", "query: vector(0)/0", "NaN"},
		{"inf", "query: vector(1)/0", "+Inf"},
		{"empty", `query: 'no_such_metric{namespace="{{namespace}}"}'`, "no series"},
		{"broken", "query: 'sum('", "parse error"},
		{"silent", "query: '1', timeout: 1s, prometheus: " + l.url + "/nobody", "no answer"},
	}
	policy := "steps: [{setWeight: 50}, {analysis: [nan, inf, empty, broken, silent]}]\nchecks:\n"
	for _, a := range answers {
		policy += fmt.Sprintf("  %s: {%s, min: 0, count: 1, window: 1s, interval: 1s, errorLimit: 1000}\n", a.name, a.fields)
	}
	app := l.Test(t, harness.Spec{Replicas: 2, Policy: policy})
	app.SetImage(v2)
	for _, a := range answers {
		shift := app.AwaitShift("two samples that say "+a.want, func(s *v1alpha1.ShiftStatus) bool {
			run := checkRun(s, a.name)
			return run.Taken >= 2 && strings.Contains(run.Last.Message, a.want)
		})
		assert.Zero(t, checkRun(&shift.Status, a.name).Passed, a.name)
	}
	assert.Contains(t, app.AwaitWait(v1alpha1.WaitNoData).Status.Wait.Message, "NaN")
	assert.Equal(t, 50.0, slices.Max(app.History().Weights(v2)))
	app.Abort()
}

// The canary loses its pods, and with them its traffic, so it makes no errors.
// That is no pass: sampling starts afresh when the traffic is back.
func (l *analysisCluster) aCanaryWithNoTrafficDoesNotPass(t *testing.T) {
	const errors = `sum(rate(response_total{namespace="{{namespace}}",pod_template_hash="{{canaryHash}}",classification="failure"}[{{window}}])) or vector(0)`
	app := l.Test(t, harness.Spec{Replicas: 2, Policy: "progressDeadlineSeconds: 1000\n" +
		"steps: [{setWeight: 50}, {pause: {}}, {analysis: [errors]}]\n" +
		"checks: {errors: {query: '" + errors + "', max: 0, window: 2s, interval: 200ms, count: 1}}"})
	app.RollToGate("v1 2/2 50%, v2 1/1 50%")
	app.Break(v2, 1)
	app.Await("v1 2/2 100%, v2 0/1 0%")
	app.Promote()
	assert.Contains(t, app.AwaitWait(v1alpha1.WaitNoData).Status.Wait.Message, "no traffic")
	awaitStepAge(app, 4*time.Second)
	assert.Zero(t, checkRun(&app.Shift().Status, "errors").Passed)

	recovered := time.Now()
	l.Kubelet.Recover(app.Pods(v2))
	sample := checkRun(awaitOutcome(t, app, v1alpha1.OutcomePromoted), "errors").Last
	assert.GreaterOrEqual(t, sample.At.Sub(recovered), 2*time.Second, "the window reaches back into the outage")
}

// awaitStepAge gives a step time in which it must not pass.
func awaitStepAge(app *harness.App, age time.Duration) {
	app.AwaitShift("the step to last "+age.String(), func(s *v1alpha1.ShiftStatus) bool {
		return s.Rollout.Outcome != "" || s.Rollout.StepStartedAt != nil && time.Since(s.Rollout.StepStartedAt.Time) > age
	})
}

// All of v1 is down. A fix rolls out, and its analysis runs although there is nothing to compare with.
func (l *analysisCluster) aFixRollsOutOverADeadStable(t *testing.T) {
	app := l.Test(t, harness.Spec{Replicas: 4, Policy: "steps: [{setWeight: 25}, {analysis: [successRate]}]\n" +
		"checks: {successRate: {min: 99%, noWorseThanStableBy: 1%, " + quickly + "}}"})
	app.Break(v1, 4)
	app.Await("v1 0/4 100%")
	l.measuredLoad(app)
	app.SetImage(v2)
	run := checkRun(awaitOutcome(t, app, v1alpha1.OutcomePromoted), "successRate")
	assert.EqualValues(t, 2, run.Passed)
	assert.Contains(t, run.Last.Message, "stable has no data")
	app.AwaitOnly(v2)
}

func (l *analysisCluster) aDryRunNeverAborts(t *testing.T) {
	app := l.Test(t, harness.Spec{Replicas: 2, Policy: "steps: [{setWeight: 50}, {analysis: [judge]}]\n" + l.judge("dryRun: true")})
	app.SetImage(v2)
	l.sampleOf(t, app, v2).answer(http.StatusInternalServerError)
	assert.Equal(t, v1alpha1.VerdictFailed, checkRun(awaitOutcome(t, app, v1alpha1.OutcomePromoted), "judge").Verdict)

	app.AwaitRest()
	metrics, err := l.Controller.Metrics(t.Context())
	require.NoError(t, err)
	assert.Contains(t, metrics, fmt.Sprintf(`plimsoll_analysis_samples_total{deployment="web",namespace=%q,result="fail"} 1`+"\n", app.Namespace))
}

// The receiver answers nothing until the rollout is over, and then hears of all
// of it in order. A receiver that the operator has not allowed shows as an event.
func (l *analysisCluster) notificationsArriveAndHoldNothingUp(t *testing.T) {
	app := l.Test(t, harness.Spec{Replicas: 2, Unmanaged: true})
	app.SetPolicy(gateAt(50) + `notifications:
  - {webhook: {url: '` + l.url + `/` + app.Namespace + `/hook'}}
  - {slack: {secret: slack}, events: [aborted]}
  - {webhook: {url: '` + l.prometheus.URL + `'}, events: [started]}`)
	app.AwaitRest()
	app.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: slack, labels: {plimsoll.dev/allow: "true"}}, stringData: {url: "%s/%s/slack"}}`,
		l.url, app.Namespace))
	app.SetImage(v2)
	app.Promote()
	awaitOutcome(t, app, v1alpha1.OutcomePromoted)
	app.SetImage(v3)
	app.AwaitGate()
	app.Abort()

	want := []string{"Started", "WaitingForPerson", "Promoted", "Started", "WaitingForPerson", "Aborted"}
	var events []string
	var slack string
	for seen := map[string]bool{}; len(events) < len(want) || slack == ""; {
		c := l.nextCall(app)
		c.answer(http.StatusOK)
		var body struct{ ID, Event, Text string }
		require.NoError(t, json.Unmarshal([]byte(c.body), &body))
		if c.subject == "slack" {
			slack = body.Text
		} else if !seen[body.ID] {
			seen[body.ID], events = true, append(events, body.Event)
		}
	}
	assert.Equal(t, want, events)
	assert.Contains(t, slack, "Aborted: "+app.Namespace+"/web")
	app.Until("an event about the refused address", func() bool {
		var list corev1.EventList
		require.NoError(t, app.Client.List(t.Context(), &list, client.InNamespace(app.Namespace)))
		return slices.ContainsFunc(list.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, "--allow-address") })
	})
}
