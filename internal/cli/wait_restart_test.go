package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func TestWaitSaysWhenThereWasNothingToRollOut(t *testing.T) {
	earlier := func(s *fixture) {
		promoted(s)
		s.Rollout().EndedAt = new(metav1.NewMicroTime(noon.Add(-5 * time.Hour)))
	}
	unread := func(s *fixture) { s.Deployment.Generation++ }
	reloaded := func(done bool) func(*fixture) {
		return func(s *fixture) {
			s.Deployment.Spec.Template.Annotations = map[string]string{"reloader.stakater.com/last-reloaded-from": "settings"}
			s.Status().Restart = &v1alpha1.Restart{ForTemplate: true, Done: done}
		}
	}
	for name, c := range map[string]struct {
		states []steer.View
		said   bool
	}{
		"nothing changed":           {[]steer.View{atGate(earlier)}, true},
		"only the replicas changed": {[]steer.View{atGate(earlier, unread), atGate(earlier)}, true},
		"a rollout":                 {[]steer.View{atGate(), atGate(earlier)}, false},
		"a rollout between looks":   {[]steer.View{atGate(earlier, v4Applied), atGate(v4Started, earlier)}, false},
		"a restart":                 {[]steer.View{atGate(earlier, unread), atGate(earlier, reloaded(false)), atGate(earlier, reloaded(true))}, false},
		"a restart in mid-rollout":  {[]steer.View{atGate(), atGate(reloaded(false)), atGate(earlier, reloaded(true))}, false},
	} {
		w, last := waiter{goal: untilPromoted}, len(c.states)-1
		for i, state := range c.states {
			done, message, err := w.evaluate(state, noon)
			require.NoError(t, err, name)
			require.Equal(t, i == last, done, "%s: %s", name, message)
		}
		if note := w.nothingToRollOut(c.states[last], noon); c.said {
			assert.Contains(t, note, "nothing to roll out: the pod template has been stable for 5h", name)
		} else {
			assert.Empty(t, note, name)
		}
	}
}
