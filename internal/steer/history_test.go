package steer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// A Deployment that is unpaused for a moment makes a ReplicaSet of its own for the same template.
func TestOnlyTheStatusesCanaryIsMarked(t *testing.T) {
	canaries := func(v steer.View) (hashes []string) {
		twin := v.History.Find("v3").ReplicaSet.DeepCopy()
		twin.Spec.Template.Labels[workload.HashLabel], twin.Annotations = "twin", nil
		for _, r := range steer.ViewOf(v.State, steer.HistoryOf(v.Deployment, []appsv1.ReplicaSet{*v.History.Find("v3").ReplicaSet, *twin})).History {
			if r.State == steer.StateCanary {
				hashes = append(hashes, r.Hash)
			}
		}
		return hashes
	}
	assert.Equal(t, []string{"v3"}, canaries(steertest.AtGate()))
	assert.Empty(t, canaries(steertest.AtGate(steertest.Aborted)))
	assert.Empty(t, canaries(steertest.AtGate(steertest.Promoted)))
}
