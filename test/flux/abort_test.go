package flux

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// healthPoll is how often Flux reads the objects that it waits for.
const healthPoll = 5 * time.Second

// The Kustomization has no health check of ours. Its timeout and its retry are an
// hour away, so only Stalled can fail it, and a failure of the fix would stay.
// The test stops the controller, so it does not run beside the others.
func TestAnAbortFailsItsOwnCommitAtOnce(t *testing.T) {
	p := newProject(t, routes.Gateway, "steps: [{setWeight: 25}, {pause: {}}]\nabortScaleDownDelaySeconds: 1", httpRoute, "wait: true, interval: 1h, timeout: 1h")
	bad := p.rollOut(v2)
	p.AwaitGate()
	require.Equal(t, metav1.ConditionUnknown, p.verdict(bad).Status, "Flux waits for the rollout")
	p.Abort()
	ready := p.awaitVerdict(bad)
	require.Equal(t, metav1.ConditionFalse, ready.Status)
	assert.Contains(t, ready.Message, "failed early due to stalled resources: [Deployment/"+p.Namespace+"/web")
	p.AwaitOnly(v1)

	// Kubernetes and Flux both see the fix before Plimsoll does.
	p.Controller.Kill()
	fix := p.rollOut(v3)
	p.Outlast(healthPoll + time.Second)
	assert.Equal(t, metav1.ConditionUnknown, p.verdict(fix).Status, "the old abort has failed its fix")

	var err error
	p.Controller, err = p.StartController(t.Context(), p.ControllerOptions)
	require.NoError(t, err)
	p.Promote()
	assert.Equal(t, metav1.ConditionTrue, p.awaitVerdict(fix).Status)
	p.AwaitOnly(v3)
}
