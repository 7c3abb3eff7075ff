package metrics

import (
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

const (
	stable = iota
	canary
	outgoing
)

var roles = [...]v1alpha1.Role{stable: v1alpha1.RoleStable, canary: v1alpha1.RoleCanary, outgoing: v1alpha1.RoleOutgoing}

type byRole [len(roles)]float64

// reading is the numbers of one status, which is too large to keep.
type reading struct {
	set, actual, desired, available, load byRole
	meshes                                []meshReading

	phase                v1alpha1.Phase
	waiting              v1alpha1.WaitReason
	frozen               v1alpha1.FreezeScope
	capped               v1alpha1.CapReason
	step, steps          int
	stepStarted          time.Time
	stalled, policyValid bool
	gatesSkipped         bool
	entryRemoved         bool
}

type meshReading struct {
	name    string
	weights byRole
}

func read(status *v1alpha1.ShiftStatus, readBack []ReadBack) *reading {
	r := &reading{
		phase:        status.Phase,
		gatesSkipped: status.Ungated,
		entryRemoved: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionEntryRemoved),
		stalled:      meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled),
		policyValid:  !meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionPolicyValid),
	}
	if status.Wait != nil {
		r.waiting = status.Wait.Reason
	}
	if freeze := status.Holding(); freeze != nil {
		r.frozen = freeze.Scope
	}
	rollout := &status.Rollout
	if rollout.Cap != nil {
		r.capped = rollout.Cap.Reason
	}
	r.set[stable] = 1
	if rollout.Outcome == "" && rollout.Revision != "" && rollout.Revision != status.Stable {
		r.set[stable], r.set[canary] = rollout.SetWeight.Rest().Float(), rollout.SetWeight.Float()
		r.steps = len(rollout.Steps)
		r.step = min(int(rollout.Step)+1, r.steps)
		if rollout.StepStartedAt != nil {
			r.stepStarted = rollout.StepStartedAt.Time
		}
	}
	for i := range status.Revisions {
		revision := &status.Revisions[i]
		role := roleOf(revision)
		r.actual[role] += revision.Weight.Float()
		r.desired[role] += float64(revision.Desired)
		r.available[role] += float64(revision.Available)
		r.load[role] = max(r.load[role], loadOf(revision, status.Replicas))
	}
	for _, mesh := range readBack {
		// A second series with the same labels would fail the whole scrape.
		if len(mesh.Backends) > 0 && !slices.ContainsFunc(r.meshes, func(m meshReading) bool { return m.name == mesh.Mesh }) {
			r.meshes = append(r.meshes, meshReading{mesh.Mesh, r.divide(status, mesh.Backends)})
		}
	}
	return r
}

// roleOf counts a revision that the status no longer lists as outgoing.
func roleOf(revision *v1alpha1.Revision) int {
	if revision != nil {
		if i := slices.Index(roles[:], revision.Role); i >= 0 {
			return i
		}
	}
	return outgoing
}

func loadOf(revision *v1alpha1.Revision, demand int32) float64 {
	switch {
	case revision.Weight.IsZero() || demand == 0:
		return 0
	case revision.Available == 0:
		return math.Inf(1)
	}
	// Rounded, so that a revision exactly on the line never reads 1.0000000000000002.
	return math.Round(revision.Weight.Float()*float64(demand)/float64(revision.Available)*1e9) / 1e9
}

func (r *reading) divide(status *v1alpha1.ShiftStatus, backends []route.Backend) (shares byRole) {
	pods := r.available[stable] + r.available[canary] + r.available[outgoing]
	for _, backend := range backends {
		switch weight := backend.Weight.Float(); {
		case backend.Revision != route.AllPods:
			shares[roleOf(status.Find(backend.Revision))] += weight
		case pods == 0:
			shares[stable] += weight
		default:
			for role := range shares {
				shares[role] += weight * r.available[role] / pods
			}
		}
	}
	return shares
}
