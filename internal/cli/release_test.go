package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

func TestReleaseKeepsOnlyWhatWasChosen(t *testing.T) {
	shiftLost := func(s *fixture) { s.Shift.Status = v1alpha1.ShiftStatus{} }
	fromFlux := func(s *fixture) {
		s.Deployment.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kustomize-controller", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:template":{}}}`)}}
	}
	unseen := atGate(promoted, v4Applied)
	for name, c := range map[string]struct {
		releaseOrder
		view          steer.View
		want, refusal string
	}{
		"at rest":                     {view: atGate(promoted)},
		"keeping stable, at rest":     {releaseOrder{keep: keepStable}, atGate(promoted), "v3", ""},
		"keeping stable, Git agrees":  {releaseOrder{keep: keepStable}, atGate(promoted, fromFlux), "v3", ""},
		"keeping stable, Git differs": {releaseOrder{keep: keepStable}, atGate(fromFlux), "v2", "kustomize-controller would apply it again"},
		"mid-rollout":                 {view: atGate(), refusal: "has not finished"},
		"aborted, the Shift lost":     {view: atGate(aborted, shiftLost), refusal: "was aborted"},
		"a template nobody has seen":  {view: unseen, refusal: "has not finished"},
		"keeping that template":       {releaseOrder{keep: keepCanary}, unseen, workload.TemplateDigest(unseen.Deployment), ""},
		"keeping stable, Shift lost":  {releaseOrder{keep: keepStable}, atGate(shiftLost), "v2", ""},
		"asking again, template new":  {releaseOrder{keep: keepCanary, given: &v1alpha1.ReleaseOrder{Keep: "v3"}}, atGate(v4Started), "v3", ""},
		"asking again after an abort": {releaseOrder{keep: keepCanary, given: &v1alpha1.ReleaseOrder{Keep: "v3"}}, atGate(aborted), "", "aborted during the release"},
	} {
		got, err := c.revisionToKeep(c.view)
		assert.Equal(t, c.want, got, name)
		if c.refusal == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.refusal, name)
		}
	}
}
