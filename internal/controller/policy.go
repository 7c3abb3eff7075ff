package controller

import (
	"context"
	"errors"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

// policyMemo saves resolving the same layers on every pass.
type policyMemo struct {
	layers   policy.Layers
	resolved planner.Entry
}

// readEntry reads what the layers say about the Deployment.
func (o *objects) readEntry(ctx context.Context, m *memory) error {
	var sources workload.PolicySources
	var reader client.Reader = o.cached
	if o.policies != nil {
		sources, reader = o.policies.sources, policyReader{o.cached, o.policies}
	}
	layers, err := sources.Gather(ctx, reader, o.deployment)
	if err != nil {
		return err
	}
	// These outlive a deleted Shift, which is what knows that there was a Service.
	hasRoute := slices.ContainsFunc(o.marks.get(o.key), func(found mark) bool { return o.all.Meshes[policy.Mesh(found.mesh)] != nil })
	layers.NoService = layers.NoService && m.lastGood.Service == "" && !hasRoute
	if !reflect.DeepEqual(layers, m.policy.layers) {
		m.policy = policyMemo{layers, planner.ReadEntry(o.all.Parser, layers)}
	}
	o.entry = m.policy.resolved
	return nil
}

// recallPolicy reads the last good policy, and settles what the entry means beside it.
func (o *objects) recallPolicy(m *memory) {
	status := &o.shift.Status
	m.lastGood = planner.Recall(m.lastGood, o.entry, status, o.isMarked())
	if kept := m.lastGood.Policy; o.policies == nil && kept != nil && kept.From != (policy.Places{}) {
		// Only a controller knows where the other layers are. A release needs no more than the policy in force.
		o.entry = planner.Entry{Listed: true, StoredPolicy: m.lastGood.StoredPolicy, Parser: o.all.Parser}
	}
	o.entry = o.entry.Given(m.lastGood, status, o.isMarked())
}

// chooseService returns the name of the Service that a policy means, or why there is none.
func chooseService(ctx context.Context, reader client.Reader, d *appsv1.Deployment, p *policy.Policy, before string) (name, problem string, err error) {
	if p == nil {
		return "", "", nil
	}
	name, err = workload.FindService(ctx, reader, d, p, before)
	if unclear, needsPerson := errors.AsType[kit.Problem](err); needsPerson {
		return "", string(unclear), nil
	}
	return name, "", err
}
