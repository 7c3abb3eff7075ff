package record

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// callTime keeps a slow webhook on AttemptRecords from holding up the Deployment's next pass for long.
const callTime = 2 * time.Second

// List returns the names and numbers of a Deployment's stored records.
func List(ctx context.Context, reader client.Reader, deployment *appsv1.Deployment) (all []planner.StoredRecord, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("AttemptRecordList"))
	if err := reader.List(ctx, &list, of(deployment)...); err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		// 31 bits leave room to count on from any label that somebody has edited.
		if number, err := strconv.ParseUint(item.Labels[v1alpha1.LabelAttempt], 10, 31); err == nil {
			all = append(all, planner.StoredRecord{
				Name: item.Name, Attempt: int64(number), Later: metav1.HasLabel(item.ObjectMeta, v1alpha1.LabelLater), Created: item.CreationTimestamp.Time,
			})
		}
	}
	return all, nil
}

// Write stores a record with one call. After a crash the same call does no harm.
func Write(ctx context.Context, writer client.Writer, deployment *appsv1.Deployment, record *v1alpha1.Record) error {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	object := &v1alpha1.AttemptRecord{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: deployment.Namespace, Name: strings.TrimRight(fmt.Sprintf("%.200s", deployment.Name), ".-") + "-" + record.ID(),
			Labels: map[string]string{v1alpha1.LabelDeploymentUID: string(deployment.UID), v1alpha1.LabelAttempt: strconv.FormatInt(record.Attempt.Attempt, 10)},
			// Not the Shift, which people may delete.
			OwnerReferences: []metav1.OwnerReference{{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: "Deployment", Name: deployment.Name, UID: deployment.UID}},
		},
		Record: *record.DeepCopy(),
	}
	if record.Later {
		object.Labels[v1alpha1.LabelLater] = "true"
	}
	if err := client.IgnoreAlreadyExists(writer.Create(ctx, object)); err != nil {
		return fmt.Errorf("storing the record of attempt %d, which waits in the Shift's status meanwhile: %w", record.Attempt.Attempt, err)
	}
	return nil
}

// Delete removes a stored record.
func Delete(ctx context.Context, writer client.Writer, key types.NamespacedName) error {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	if err := client.IgnoreNotFound(writer.Delete(ctx, &v1alpha1.AttemptRecord{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}})); err != nil {
		return fmt.Errorf("deleting the old record %s: %w", key.Name, err)
	}
	return nil
}
