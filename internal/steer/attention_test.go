package steer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

func TestStuckLeavesOutPlannedWaits(t *testing.T) {
	due := func(ago time.Duration) func(*fixture) {
		return func(s *fixture) { s.Status().Wait.Deadline = new(metav1.NewMicroTime(noon.Add(-ago))) }
	}
	assert.False(t, steer.Stuck(atGate().Status(), noon))
	assert.False(t, steer.Stuck(atGate(due(time.Second)).Status(), noon))
	assert.True(t, steer.Stuck(atGate(due(time.Hour)).Status(), noon))
	assert.True(t, steer.Stuck(atGate(aborted).Status(), noon))
	assert.True(t, steer.Stuck(atGate(func(s *fixture) { s.Rollout().Cap = &v1alpha1.Cap{Long: true} }).Status(), noon))
}

func TestACapThatWasAskedForIsNotStuck(t *testing.T) {
	for reason, want := range map[v1alpha1.CapReason]bool{
		v1alpha1.CapPods: true, v1alpha1.CapTargets: true, v1alpha1.CapRoute: true,
		v1alpha1.CapCanaryScale: false, v1alpha1.CapPaused: false,
	} {
		v := atGate(func(s *fixture) { s.Rollout().Cap = &v1alpha1.Cap{Reason: reason, Long: true} })
		assert.Equal(t, want, steer.Stuck(v.Status(), noon), reason)
	}
}
