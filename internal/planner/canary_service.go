package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// canaryService is the policy's Service for tests, as its adapter sees it.
type canaryService struct {
	name string
	// leadsTo is the revision that it selects now, if any.
	leadsTo string
	problem string
	settle  time.Duration
}

// planCanaryService returns how the Service stands, and the revision that it should lead to.
func planCanaryService(all revisions, meshes []Mesh, g goal, p *policy.Policy) (*canaryService, string) {
	i := slices.IndexFunc(meshes, func(mesh Mesh) bool { return mesh.KeepsCanaryService })
	if i < 0 || p.Routing.CanaryService == "" {
		return nil, ""
	}
	tested := cmp.Or(all.canary(), all.stable())
	if keptFromStarting(all, g) {
		tested = all.stable()
	}
	return &canaryService{p.Routing.CanaryService, meshes[i].Tested, meshes[i].Problem, p.Settle}, tested.Hash
}

// await runs the attempt's clock for the Service, and returns what a step and its checks must wait for.
//
// Nodes learn late that a selector has changed. A retry finds the canary's pods still running, so a smoke
// test that began at once would reach stable, and pass.
func (s *canaryService) await(attempt *v1alpha1.Rollout, canary *revision, clock *clock) *wait {
	attempt.TestableSince = clock.keepWhile(s != nil && s.leadsTo == canary.Hash && canary.Available > 0, attempt.TestableSince)
	switch since := attempt.TestableSince; {
	case s == nil || skipsEveryGate(attempt):
	case s.leadsTo != canary.Hash:
		return waitOnCluster(v1alpha1.WaitMesh, "Service "+s.name+" does not lead to the canary yet")
	case since != nil && !clock.elapsed(since, s.settle):
		return waitFor(v1alpha1.WaitSettle, "clients are learning that Service "+s.name+" leads to the canary").until(since.Add(s.settle))
	}
	return nil
}
