package controller

import (
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/record"
)

// AttemptRecords go through the live client alone. The cached one would start to watch them.

func (w writer) listRecords() ([]planner.StoredRecord, error) {
	all, err := record.List(w.ctx, w.live, w.deployment)
	if err != nil {
		log.FromContext(w.ctx).Error(err, "the records of earlier attempts could not be listed")
	}
	return all, err
}

func (w writer) WriteRecord(r *v1alpha1.Record) error {
	return record.Write(w.ctx, w.live, w.deployment, r)
}

func (w writer) DeleteRecord(name string) error {
	return record.Delete(w.ctx, w.live, types.NamespacedName{Namespace: w.key.Namespace, Name: name})
}
