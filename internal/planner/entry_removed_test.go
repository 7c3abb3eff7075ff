package planner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

func TestAReleaseIsAnnouncedBeforeItsShiftGoes(t *testing.T) {
	last := lastGood(t, "notifications: [{webhook: {url: 'https://hooks.example'}}]")
	for name, c := range map[string]struct {
		order   *v1alpha1.ReleaseOrder
		warning bool
	}{"the entry vanished": {nil, true}, "ordered first": {&v1alpha1.ReleaseOrder{}, false}} {
		t.Run(name, func(t *testing.T) {
			s := &Snapshot{
				Now: time.Unix(10, 0), Orders: &v1alpha1.ShiftSpec{Release: c.order}, Deployment: Deployment{Observed: true},
				Status: &v1alpha1.ShiftStatus{Release: &v1alpha1.Release{Stage: v1alpha1.ReleaseStarted}, EntryRemovedAt: &metav1.MicroTime{Time: time.Unix(1, 0)}},
			}
			s.Policy = ChoosePolicy(Entry{}, "web", last, s.Status)
			plan := Make(s)
			require.NotNil(t, plan.Release, "the Deployment does not wait for the notification")
			require.Len(t, plan.Status.Unsent, 1)
			assert.Equal(t, v1alpha1.EventReleased, plan.Status.Unsent[0].Event)
			assert.Equal(t, c.warning, plan.Status.Unsent[0].Warning)

			// The next controller has nothing but the status.
			s.Status, s.Policy = &plan.Status, ChoosePolicy(Entry{}, "", LastGood{}, &plan.Status)
			assert.Equal(t, last.Policy.Notifications, Receivers(s.Policy, s.Status))
			waiting := Make(s)
			assert.False(t, waiting.DeleteShift)
			assert.Equal(t, plan.Status, waiting.Status)

			s.Sent = []string{plan.Status.Unsent[0].ID}
			assert.True(t, Make(s).DeleteShift)
		})
	}
}

func TestOnlyAHeldDeploymentMissesItsEntry(t *testing.T) {
	clock := &clock{now: time.Unix(0, 0)}
	neverValid := trackRemoval(PolicyState{EntryRemoved: true}, &v1alpha1.ShiftSpec{}, &v1alpha1.ShiftStatus{}, Deployment{}, clock)
	assert.Equal(t, removal{confirmed: true}, neverValid)
}

func TestAReleasedShiftGoesWithItsLabelledEntry(t *testing.T) {
	last := lastGood(t, "")
	last.Policy.From = policy.Places{Labelled: "web-rollout", NoConfigMap: true}
	s := &Snapshot{
		Orders: &v1alpha1.ShiftSpec{Release: &v1alpha1.ReleaseOrder{}}, Deployment: Deployment{Observed: true},
		Status: &v1alpha1.ShiftStatus{Release: &v1alpha1.Release{Stage: v1alpha1.ReleaseStarted}},
	}
	s.Policy = ChoosePolicy(listed(last.StoredPolicy), "web", last, s.Status)
	released := Make(s)
	require.False(t, released.DeleteShift)

	s.Status = &released.Status
	s.Policy = ChoosePolicy(Entry{ConfigMapMissing: true}.Given(LastGood{}, s.Status, false), "", LastGood{}, s.Status)
	assert.True(t, Make(s).DeleteShift)
}
