package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	split "github.com/servicemeshinterface/smi-sdk-go/pkg/apis/split/v1alpha2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
	"github.com/plimsoll-dev/plimsoll/test/testbed/kubelet"
)

// The aborted pods stay, so that a retry needs no help from Kubernetes's own busy controllers.
const probePolicy = "mesh: smi\ndrainSeconds: 0\nabortScaleDownDelaySeconds: 0\nsteps: [{setWeight: 50}, {pause: {}}]\n"

// probe is one Deployment of ten replicas, held at 50%, on which reactions are timed.
type probe struct {
	*harness.Harness
	app   types.NamespacedName
	shift atomic.Pointer[v1alpha1.Shift]
	// split returns the TrafficSplit as a watch last showed it.
	split func() (runtime.Object, error)
}

func newProbe(ctx context.Context, h *harness.Harness) (*probe, error) {
	apps, err := createApps(ctx, h, 1, 10, probePolicy)
	if err != nil {
		return nil, err
	}
	p := &probe{Harness: h, app: apps[0]}
	p.shift.Store(&v1alpha1.Shift{})
	generic, err := dynamic.NewForConfig(h.Config)
	if err != nil {
		return nil, err
	}
	splits := dynamicinformer.NewFilteredDynamicInformer(generic, split.SchemeGroupVersion.WithResource("trafficsplits"), p.app.Namespace, 0, nil, nil)
	go splits.Informer().RunWithContext(ctx)
	p.split = func() (runtime.Object, error) { return splits.Lister().Get(p.app.String()) }
	return p, h.OnShift(ctx, func(shift *v1alpha1.Shift) {
		if client.ObjectKeyFromObject(shift) == p.app {
			p.shift.Store(shift)
		}
	})
}

func until(ctx context.Context, holds func() bool) error {
	return wait.PollUntilContextCancel(ctx, 2*time.Millisecond, true, func(context.Context) (bool, error) { return holds(), nil })
}

// canaryWeight returns -1 until the TrafficSplit lists the canary.
func (p *probe) canaryWeight() int {
	var typed split.TrafficSplit
	object, err := p.split()
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.(*unstructured.Unstructured).Object, &typed) != nil {
		return -1
	}
	for _, backend := range typed.Spec.Backends {
		if strings.HasSuffix(backend.Service, p.shift.Load().Status.Rollout.Revision) {
			return backend.Weight
		}
	}
	return -1
}

func (p *probe) awaitGate(ctx context.Context) error {
	return until(ctx, func() bool { return p.shift.Load().Status.Phase == v1alpha1.PhasePaused && p.canaryWeight() == 50 })
}

func (p *probe) rollToGate(ctx context.Context) error {
	if err := until(ctx, func() bool { return p.shift.Load().Status.AtRest() }); err != nil {
		return err
	}
	_, err := setImage(ctx, p.Client, p.app, 2)
	return errors.Join(err, p.awaitGate(ctx))
}

func (p *probe) order(ctx context.Context, verb string) error {
	shift := p.shift.Load().DeepCopy()
	patch := fmt.Appendf(nil, `{"spec":{%q:{"revision":%q,"attempt":%d}}}`, verb, shift.Status.Rollout.Revision, shift.Status.Rollout.Attempt.Attempt)
	return p.Client.Patch(ctx, shift, client.RawPatch(types.MergePatchType, patch))
}

// reactions is the times from a write being accepted until a watch shows the lower weight.
type reactions struct{ lostPod, abort []time.Duration }

func (r reactions) String() string {
	return fmt.Sprintf("lost pod %s; abort %s (%d of each)", spread(r.lostPod), spread(r.abort), len(r.abort))
}

func spread(times []time.Duration) string {
	slices.Sort(times)
	return fmt.Sprintf("median %d ms, worst %d ms", times[len(times)/2].Milliseconds(), times[len(times)-1].Milliseconds())
}

// react loses a pod and aborts, by turns.
func (p *probe) react(ctx context.Context, gap time.Duration, count int) (r reactions, err error) {
	pods := kubelet.Pods{Namespace: p.app.Namespace, Image: image(2)}
	timed := func(times *[]time.Duration, cause error, weight int) error {
		began := time.Now()
		if cause != nil {
			return cause
		}
		err := until(ctx, func() bool { return p.canaryWeight() == weight })
		*times = append(*times, time.Since(began))
		return err
	}
	for range count {
		_, err := p.Kubelet.Break(ctx, pods, 1)
		if err := timed(&r.lostPod, err, 40); err != nil {
			return r, err
		}
		if err := timed(&r.abort, p.order(ctx, "abort"), 0); err != nil {
			return r, err
		}
		p.Kubelet.Recover(pods)
		if err := errors.Join(p.order(ctx, "retry"), p.awaitGate(ctx), idle(ctx, gap)); err != nil {
			return r, err
		}
	}
	return r, nil
}
