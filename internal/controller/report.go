package controller

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/analysis"
	"github.com/plimsoll-dev/plimsoll/internal/notify"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/metrics"
)

// reporter passes a stored plan on to all that runs outside the passes.
type reporter struct {
	samples  *analysis.Runner
	notifier *notify.Notifier
	metrics  *metrics.Collector
	events   events.EventRecorder
}

func (r reporter) report(ctx context.Context, o *objects, plan *planner.Plan) {
	key := o.key
	for _, event := range plan.Events {
		r.announce(ctx, o, event, &plan.Status)
	}
	r.notifier.Sync(key, planner.Receivers(o.snapshot.Policy, &plan.Status), plan.Status.Unsent)
	if plan.Status.Phase == v1alpha1.PhaseReleased {
		r.samples.Forget(key)
		r.metrics.Forget(key)
		if plan.Status.EntryRemovedAt != nil {
			r.metrics.ReleasedWithNoEntry(key)
		}
		return
	}
	r.samples.Sync(o.analysisTarget(&plan.Status), plan.Probes)
	for _, run := range plan.Status.Rollout.Checks {
		if run.Last != nil && !slices.ContainsFunc(o.snapshot.Status.Rollout.Checks, func(before v1alpha1.CheckRun) bool { return before.Last == run.Last }) {
			r.metrics.Sample(key, run.Last.Result)
		}
	}
	var readBack []metrics.ReadBack
	for _, mesh := range o.snapshot.Meshes {
		if len(mesh.Written) > 0 {
			readBack = append(readBack, metrics.ReadBack{Mesh: mesh.Name, Backends: mesh.Written})
		}
	}
	r.metrics.Observe(key, &plan.Status, readBack)
}

// analysisTarget takes the newest revision's template from the Deployment and stable's from the status,
// since the cache trims a ReplicaSet that has no pods.
func (o *objects) analysisTarget(status *v1alpha1.ShiftStatus) analysis.Target {
	return analysis.Target{
		Deployment: o.deployment, Service: o.target.Service, CanaryService: o.target.Options.CanaryService,
		Templates: func(hash string) *corev1.PodTemplateSpec {
			if hash == status.Rollout.Revision && status.Rollout.Template == o.snapshot.Deployment.Template {
				return &o.deployment.Spec.Template
			}
			var template corev1.PodTemplateSpec
			if kept := status.StableTemplate; kept != nil && kept.Revision == hash && json.Unmarshal([]byte(kept.JSON), &template) == nil {
				return &template
			}
			if rs := o.replicaSet(hash); rs != nil {
				return &rs.Spec.Template
			}
			return nil
		},
	}
}

func (r reporter) announce(ctx context.Context, o *objects, event planner.Event, status *v1alpha1.ShiftStatus) {
	log.FromContext(ctx).Info(event.Message, "reason", event.Reason)
	// Events that differ only in their message count as one, unless what they relate to has changed.
	r.write(o.deployment, o.shift, "Roll", event)
	if event.Reason == v1alpha1.EventReleased {
		// The Shift may be gone.
		return
	}
	r.record(o.shift, "Roll", event)
	r.metrics.Event(o.key, event.Reason, status)
}

// record writes a Kubernetes Event. Those that differ only in their message count as one.
func (r reporter) record(about runtime.Object, action string, event planner.Event) {
	r.write(about, nil, action, event)
}

func (r reporter) write(about, related runtime.Object, action string, event planner.Event) {
	kind := corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	r.events.Eventf(about, related, kind, string(event.Reason), action, "%s", planner.ClipMessage(event.Message))
}

func (r reporter) forget(key types.NamespacedName) {
	r.samples.Forget(key)
	r.notifier.Forget(key)
	r.metrics.Forget(key)
}
