// Package record stores the records of attempts that are over, and reads a Deployment's records back.
package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Read returns a Deployment's records, oldest first. shift may be nil. Read it before
// calling this, so that a record that leaves its status meanwhile is found stored.
// With an error it still returns those that the Shift holds.
func Read(ctx context.Context, reader client.Reader, deployment *appsv1.Deployment, shift *v1alpha1.Shift) ([]v1alpha1.Record, error) {
	var stored v1alpha1.AttemptRecordList
	err := reader.List(ctx, &stored, of(deployment)...)
	if meta.IsNoMatchError(err) {
		err = fmt.Errorf("this cluster has no AttemptRecord CRD, so earlier attempts are not kept; upgrade Plimsoll's CRDs: %w", err)
	} else if err != nil {
		err = fmt.Errorf("reading the records of earlier attempts: %w", err)
	}
	var recording *v1alpha1.Recording
	if shift != nil && shift.Status.DeploymentUID == deployment.UID {
		recording = shift.Status.Recording
	}
	return Merge(stored.Items, recording), err
}

func of(deployment *appsv1.Deployment) []client.ListOption {
	return []client.ListOption{client.InNamespace(deployment.Namespace), client.MatchingLabels{v1alpha1.LabelDeploymentUID: string(deployment.UID)}}
}

// Merge joins the stored records and those in a status, which may be nil, into one for each attempt, oldest first.
func Merge(stored []v1alpha1.AttemptRecord, recording *v1alpha1.Recording) []v1alpha1.Record {
	var parts []v1alpha1.Record
	if recording != nil {
		if parts = slices.Clone(recording.Closed); recording.Open != nil {
			parts = append(parts, *recording.Open)
		}
	}
	for _, object := range stored {
		parts = append(parts, object.Record)
	}
	order := func(a, b v1alpha1.Record) int {
		return cmp.Or(cmp.Compare(a.Attempt.Attempt, b.Attempt.Attempt), a.StartedAt.Compare(b.StartedAt.Time))
	}
	slices.SortStableFunc(parts, order)
	records := []v1alpha1.Record{}
	for _, part := range slices.CompactFunc(parts, func(a, b v1alpha1.Record) bool { return order(a, b) == 0 && a.Later == b.Later }) {
		if n := len(records); part.Later && n > 0 && records[n-1].Attempt.Attempt == part.Attempt.Attempt {
			records[n-1].Actions = slices.Concat(records[n-1].Actions, part.Actions)
		} else {
			records = append(records, part)
		}
	}
	return records
}

// Find returns the record of an attempt, or nil.
func Find(records []v1alpha1.Record, attempt int64) *v1alpha1.Record {
	for i := range slices.Backward(records) {
		if records[i].Attempt.Attempt == attempt {
			return &records[i]
		}
	}
	return nil
}
