package web

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

func TestAPageIsSentOnlyWhatHasChanged(t *testing.T) {
	now := steertest.Noon
	shift := steertest.AtGate().Shift
	shift.Status.Wait.Deadline = new(metav1.NewMicroTime(now))
	key := client.ObjectKeyFromObject(shift)
	var sent sentRows

	assert.Equal(t, &wire.ListChange{Whole: true}, sent.catchUp(shiftsByKey{}, now))
	assert.Len(t, sent.catchUp(shiftsByKey{key: shift}, now).Rows, 1)
	assert.Nil(t, sent.catchUp(shiftsByKey{key: shift}, now))

	// With the controller down no Shift changes, and that is when a person must look.
	late := sent.catchUp(shiftsByKey{key: shift}, now.Add(time.Hour))
	require.NotNil(t, late)
	assert.Equal(t, wire.GroupAttention, late.Rows[0].Group)
	assert.Equal(t, "Stuck", late.Rows[0].State)

	assert.Equal(t, &wire.ListChange{Removed: []string{key.String()}}, sent.catchUp(shiftsByKey{}, now))
}

func TestAPromotedRolloutThatStillWaitsIsNotCalledHealthy(t *testing.T) {
	shift := steertest.AtGate().Shift
	shift.Status.Phase = v1alpha1.PhaseHealthy
	shift.Status.Wait.Deadline = new(metav1.NewMicroTime(steertest.Noon))
	assert.Equal(t, "Finishing", rowOf(shift, steertest.Noon).State)
}

func TestAShiftWithNoStatusHasARow(t *testing.T) {
	row := rowOf(&v1alpha1.Shift{}, steertest.Noon)
	assert.Equal(t, "New", row.State)
	assert.Nil(t, row.Progress)
}
