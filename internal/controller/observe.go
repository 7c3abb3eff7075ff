package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// observe fills in the snapshot around the Shift and the Deployment.
func (o *objects) observe(ctx context.Context, m *memory) error {
	s, status := &o.snapshot, &o.shift.Status
	o.recallPolicy(m)
	s.ShiftGeneration, s.Orders, s.Status = o.shift.Generation, &o.shift.Spec, status
	if s.Idle = planner.IsIdle(s.Orders, status, o.entry, m.lastGood, o.isMarked()); !s.Idle {
		if err := o.observeWorkload(ctx); err != nil {
			return err
		}
		o.observeStableTemplate(ctx, m)
		o.observePodMetadata(&m.patched)
	}
	service, noService, err := chooseService(ctx, o.cached, o.deployment, cmp.Or(o.entry.Policy, m.lastGood.Policy), m.lastGood.Service)
	if err != nil {
		return err
	}
	s.Policy = planner.ChoosePolicy(o.entry, service, m.lastGood, status)
	if s.Deployment = workload.Describe(o.deployment, s.Policy.InForce.RestartKeys()...); s.Idle {
		if !o.isMarked() {
			o.setOld(o.marks.markedBy(o.key, o.all, nil))
		}
		return nil
	}
	o.driven, o.target.Deployment = o.all.For(s.Policy.InForce), o.deployment
	if s.Policy.InForce == nil {
		s.Meshes = unread(o.driven...)
		return nil
	}
	if s.Selectors, err = workload.Selectors(ctx, o.cached, o.deployment, s.Policy.InForce, o.replicaSets...); err != nil {
		return err
	}
	o.target.Options = s.Policy.InForce.Routing
	if err := o.observeMeshes(ctx, noService); err != nil {
		return err
	}
	if s.Policy.Rerouted {
		o.setOld(o.all.For(m.lastGood.Policy))
	} else if err := o.observeMeshesToRestore(ctx); err != nil {
		return err
	}
	return o.observeAutoscalers(ctx)
}

func (o *objects) observeWorkload(ctx context.Context) (err error) {
	status := &o.shift.Status
	if !workload.IsHeld(o.deployment) {
		// The cache keeps only a stub of a Deployment that is not held.
		whole := &appsv1.Deployment{}
		if err := o.live.Get(ctx, client.ObjectKeyFromObject(o.deployment), whole); err != nil {
			return asStale(fmt.Errorf("reading the Deployment: %w", err))
		}
		if whole.UID != o.deployment.UID {
			return apply.ErrStale
		}
		o.deployment = whole
	}
	if planner.NeedsFullList(workload.Describe(o.deployment), status) {
		if o.replicaSets, err = workload.WithControlled(ctx, o.live, o.deployment, o.replicaSets); err != nil {
			return err
		}
	}
	if err := o.confirmAbsence(ctx); err != nil {
		return err
	}
	if o.replicaSets, err = workload.WithOrphans(ctx, o.cached, o.deployment, o.replicaSets); err != nil {
		return err
	}
	o.snapshot.ReplicaSets = workload.DescribeReplicaSets(o.deployment, o.replicaSets...)
	if planner.NeedsPodCount(status, time.Now()) {
		return o.countStalePods(ctx, status.Restart.Before.Time)
	}
	return nil
}

// mostKeptBytes keeps a huge template from making the status too large to store.
const mostKeptBytes = 512 << 10

// observeStableTemplate reads stable's template once for each rollout. A failed
// read is left to the next pass, because the weights must not wait for it.
func (o *objects) observeStableTemplate(ctx context.Context, m *memory) {
	switch hash := planner.TemplateToKeep(&o.shift.Status, o.snapshot.ReplicaSets); {
	case hash == "":
		m.stableTemplate = nil
	case m.stableTemplate == nil || m.stableTemplate.Revision != hash:
		if template, err := workload.ReadTemplate(ctx, o.live, "ReplicaSet", client.ObjectKeyFromObject(o.replicaSet(hash))); err == nil {
			m.stableTemplate = &v1alpha1.PodTemplate{Revision: hash, JSON: string(template)}
		}
	}
	if kept := m.stableTemplate; kept != nil && len(kept.JSON) <= mostKeptBytes {
		o.snapshot.StableTemplate = kept
	}
}

// confirmAbsence asks the API server before believing that stable's ReplicaSet
// is gone, because that conclusion changes which revision is stable for good.
func (o *objects) confirmAbsence(ctx context.Context) (err error) {
	stable := o.shift.Status.Stable
	if stable != "" && o.replicaSet(stable) != nil {
		return nil
	}
	o.replicaSets, err = workload.ReplicaSets(ctx, o.live, o.deployment)
	return err
}

func (o *objects) replicaSet(hash string) *appsv1.ReplicaSet {
	if i := slices.IndexFunc(o.replicaSets, func(rs appsv1.ReplicaSet) bool { return workload.Hash(&rs) == hash }); i >= 0 {
		return &o.replicaSets[i]
	}
	return nil
}

func (o *objects) observeAutoscalers(ctx context.Context) error {
	var autoscalers autoscalingv2.HorizontalPodAutoscalerList
	if err := o.cached.List(ctx, &autoscalers, client.InNamespace(o.deployment.Namespace), client.UnsafeDisableDeepCopy, kit.Concerning{o.deployment.Name}); err != nil {
		return fmt.Errorf("listing autoscalers: %w", err)
	}
	for i := range autoscalers.Items {
		hpa, chosen := &autoscalers.Items[i], o.snapshot.Autoscaler
		// Kubernetes runs none of several, but the choice must not hang on their order.
		if a := workload.DescribeAutoscaler(hpa); a != nil && workload.ScaledDeployment(hpa) == o.deployment.Name && (chosen == nil || a.Name < chosen.Name) {
			o.snapshot.Autoscaler = a
		}
	}
	return nil
}
