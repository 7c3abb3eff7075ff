package planner

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// StoredPolicy is a policy with the text that a status keeps of it. The zero value is no policy.
type StoredPolicy struct {
	Policy *policy.Policy
	Text   string
}

// Store pairs a policy with its text.
func Store(p *policy.Policy) StoredPolicy {
	// A checked policy has no value that JSON cannot hold.
	text, _ := json.Marshal(p)
	return StoredPolicy{Policy: p, Text: string(text)}
}

// LastGood is the policy that was last in force, and the Service that it meant.
type LastGood struct {
	StoredPolicy
	Service string
}

// Recall returns what a status keeps, if it can be read. known is what the last
// pass recalled: it saves parsing, and stands in for a deleted Shift as long as
// the Deployment is marked as ours.
func Recall(known LastGood, entry Entry, status *v1alpha1.ShiftStatus, marked bool) LastGood {
	recalled := LastGood{Service: status.Service}
	switch status.Policy {
	case "":
		if status.IsBlank() && marked {
			return known
		}
	case entry.Text:
		recalled.StoredPolicy = entry.StoredPolicy
	case known.Text:
		recalled.StoredPolicy = known.StoredPolicy
	default:
		if p := new(policy.Policy); json.Unmarshal([]byte(status.Policy), p) == nil {
			recalled.StoredPolicy = StoredPolicy{Policy: p, Text: status.Policy}
		}
	}
	return recalled
}

// ChoosePolicy decides between the layers' policy, which means service, and the last good one.
func ChoosePolicy(entry Entry, service string, lastGood LastGood, status *v1alpha1.ShiftStatus) PolicyState {
	state := choosePolicy(entry, service, lastGood, status)
	if state.Cluster = entry.Cluster; state.InForce == nil || state.InForce == entry.Policy {
		return state
	}
	// Some or all of it was kept from earlier. A broken entry must not keep out what the cluster requires now.
	if imposed := entry.Cluster.Impose(state.InForce, entry.NoService); !reflect.DeepEqual(imposed, state.InForce) {
		state.InForce, state.Stored = imposed, Store(imposed).Text
	}
	return state
}

func choosePolicy(entry Entry, service string, lastGood LastGood, status *v1alpha1.ShiftStatus) PolicyState {
	const keptInForce = "; the last good policy, if any, stays in force"
	state := PolicyState{InForce: lastGood.Policy, Stored: lastGood.Text, Service: lastGood.Service}
	if state.Service == "" && lastGood.Policy != nil {
		state.Service = lastGood.Policy.Service
	}
	state.Service = cmp.Or(state.Service, service)
	switch {
	case entry.Unknown:
		state.ConfigMapMissing, state.Problem = true, entry.Problem+keptInForce
		return state
	case entry.ConfigMapMissing:
		state.ConfigMapMissing, state.Problem = true, "the ConfigMap "+policy.ConfigMapName+" is missing"+keptInForce
		if entry.Listed {
			state.Problem += "; to do without it, create it empty"
		}
		return state
	case !entry.Listed:
		state.EntryRemoved = true
		return state
	case entry.Problem != "":
		state.Problem = entry.Problem
		return state
	}
	if old := lastGood.Policy; old != nil {
		movesService := entry.Policy.Routed() && service != "" && service != state.Service
		state.Rerouted = movesService || old.Strategy != entry.Policy.Strategy || !sameMeshes(old.Meshes, entry.Policy.Meshes)
	}
	if state.Rerouted && (routeIsInUse(status) || !rolloutCanMove(&status.Rollout, lastGood.Policy, entry)) {
		if state.Rerouted, state.Reopening = false, isOpening(&status.Rollout); !state.Reopening {
			state.Problem = "the entry changes the Service, mesh or strategy, which waits until this rollout has ended; until then the last policy stays in force"
		}
		return state
	}
	next := keepChecksInUse(entry.StoredPolicy, lastGood.Policy, &status.Rollout)
	state.InForce, state.Stored, state.Service = next.Policy, next.Text, cmp.Or(service, lastGood.Service)
	return state
}

func sameMeshes(a, b []policy.Mesh) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(mesh policy.Mesh) bool { return !slices.Contains(b, mesh) })
}

// routeIsInUse reports whether traffic may depend on the recorded route. A Shift
// that replaces a deleted one has yet to read its route back, and cannot tell.
func routeIsInUse(status *v1alpha1.ShiftStatus) bool {
	return status.Stable == "" || storedState(status).inUse() ||
		slices.ContainsFunc(status.Revisions, func(r v1alpha1.Revision) bool { return r.Role != v1alpha1.RoleStable && r.Desired > 0 })
}

// rolloutCanMove reports whether the attempt has steps that it can run under the next policy.
func rolloutCanMove(rollout *v1alpha1.Rollout, old *policy.Policy, entry Entry) bool {
	next := entry.Policy
	if rollout.Outcome != "" || stepsAreReplaceable(rollout) {
		return true
	}
	return old.Strategy == next.Strategy && (next.Strategy == policy.BlueGreen ||
		!slices.ContainsFunc(rollout.Steps, func(step v1alpha1.Step) bool { return entry.Parser.StepObjection(step, next.Meshes) != "" }))
}

// keepChecksInUse adds to a policy the checks that it has dropped but a running rollout still names.
func keepChecksInUse(next StoredPolicy, old *policy.Policy, rollout *v1alpha1.Rollout) StoredPolicy {
	if old == nil || rollout.Outcome != "" || takesEdit(rollout, next.Policy) {
		return next
	}
	var kept []providers.Check
	for _, check := range old.Checks {
		inUse := slices.Contains(rollout.Background, check.Name) || slices.ContainsFunc(rollout.Steps, func(step v1alpha1.Step) bool {
			return step.Analysis != nil && slices.Contains(step.Analysis.Checks, check.Name)
		})
		if inUse && next.Policy.Check(check.Name) == nil {
			kept = append(kept, check)
		}
	}
	if len(kept) == 0 {
		return next
	}
	merged := *next.Policy
	merged.Checks = slices.Concat(merged.Checks, kept)
	return Store(&merged)
}
