package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

const (
	// configMapPatience keeps a slow read from holding up the weights.
	configMapPatience = 2 * time.Second
	// problemMemory spares the passes that follow one another a call each. Only a
	// problem is remembered: that all is well is read afresh before stable gives up a pod.
	problemMemory = 3 * time.Second
)

// configMapMemo is the last read that found a problem.
type configMapMemo struct {
	report *planner.ConfigMapReport
	at     time.Time
	// generation is the Deployment's. Whatever changes that may have brought the ConfigMap back.
	generation int64
}

// observeConfigMaps asks whether a revision's ConfigMaps exist. It fetches only their metadata, and caches none.
func (o *objects) observeConfigMaps(ctx context.Context, hash string, last *configMapMemo) {
	s := &o.snapshot
	if last.report != nil && last.report.Revision == hash && last.generation == s.Deployment.Generation && s.Now.Sub(last.at) < problemMemory {
		s.ConfigMaps = last.report
		return
	}
	ctx, cancel := context.WithTimeout(ctx, configMapPatience)
	defer cancel()
	report := &planner.ConfigMapReport{Revision: hash}
	for _, name := range workload.NeededConfigMaps(&o.replicaSet(hash).Spec.Template.Spec) {
		configMap := &metav1.PartialObjectMetadata{}
		configMap.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		if err := o.live.Get(ctx, client.ObjectKey{Namespace: o.key.Namespace, Name: name}, configMap); apierrors.IsNotFound(err) {
			report.Missing = append(report.Missing, name)
		} else if err != nil {
			report.Unread = planner.ClipMessage(err.Error())
			break
		}
	}
	if s.ConfigMaps, *last = report, (configMapMemo{}); len(report.Missing) > 0 || report.Unread != "" {
		*last = configMapMemo{report, s.Now, s.Deployment.Generation}
	}
}
