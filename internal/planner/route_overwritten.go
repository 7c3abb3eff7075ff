package planner

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/analysis/judge"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// This file answers a write to the route by somebody else: a helm upgrade, or a tool that corrects drift.

const (
	// A route that is overwritten contestedAfter times, each before the last one has drained, is reported as contested.
	contestedAfter = 3
	// repairWindow is how long an overwrite stays in the status.
	repairWindow = 5 * time.Minute
)

// LostItsBackends reports whether a mesh holds the route as its user wrote it. One with a problem can take no listing.
func (mesh Mesh) LostItsBackends() bool {
	return mesh.State == route.Differs && mesh.Problem == "" && len(mesh.Written) == 1 && !mesh.NoBackends && !mesh.Joining
}

// answerOverwrite restarts the drains, since the write may have sent any traffic anywhere.
// Proxies forget the backends that a route has lost, so those are listed again before they get their weights back.
func (r *recordedRoute) answerOverwrite(drain time.Duration, clock *clock) {
	draining := r.Relisting || r.state() == pinning
	if r.RepairedAt != nil && !draining && clock.now.Sub(r.RepairedAt.Time) >= r.settle+drain {
		r.Repairs = 0
	}
	r.Repairs, r.RepairedAt, r.overwritten = r.Repairs+1, clock.stamp(), true
	if r.Pinned && slices.ContainsFunc(r.meshes, Mesh.LostItsBackends) {
		r.Pinned, r.Relisting = false, true
	} else if r.Pinned {
		r.AllPods.Draining = drainEverything()
	}
	for i, entry := range r.revisions {
		if entry.Backend == nil {
			continue
		}
		backend := &v1alpha1.Backend{Draining: drainEverything()}
		if !r.Relisting {
			backend.ListedAt, backend.Claim = entry.Backend.ListedAt, entry.Backend.Claim
		}
		r.revisions[i].Backend, r.revisions[i].IdleSince = backend, nil
	}
}

// undisturbed drops the samples that may have seen the overwrite that this pass has found.
func (r *recordedRoute) undisturbed(samples []providers.ProbeResult) []providers.ProbeResult {
	if r.overwritten {
		return nil
	}
	return samples
}

// explainOverwrites adds to a wait that an overwrite starts again. Such a wait leaves the progress deadline
// running. Otherwise a tool that corrects drift every minute would keep a stuck rollout from ever reaching it.
func (r *plannedRoute) explainOverwrites(w *wait, stepStarted *metav1.MicroTime) *wait {
	if w == nil || r.RepairedAt == nil || r.RepairedAt.Before(stepStarted) {
		return w
	}
	switch w.Reason {
	case v1alpha1.WaitMesh, v1alpha1.WaitSettle, v1alpha1.WaitDrain:
		if w.keepsDeadline = true; r.Repairs >= contestedAfter {
			w.Reason = v1alpha1.WaitContested
			w.Message = fmt.Sprintf("something else has overwritten the route %d times, each before the last had drained; "+
				"have it leave more than %s between its writes", r.Repairs, r.settle+r.drain)
			for _, mesh := range r.meshes {
				if mesh.IgnoreRule != "" {
					w.Message += "; or, for " + mesh.Name + ": " + mesh.IgnoreRule
				}
			}
		} else if w.onCluster && r.disturbed {
			w.Message += "; something else has overwritten it, which starts drains and the checks' windows again"
		}
	case v1alpha1.WaitAnalysis:
		if w.keepsDeadline = !w.passing; w.keepsDeadline {
			w.Message += "; something else has overwritten the route, and each time the check's window starts again"
		}
	}
	return w
}

// skipOverwrittenTime is for a route that has been repaired. The checks that count requests go on from now.
func skipOverwrittenTime(attempt *v1alpha1.Rollout, overwrittenAt time.Time, p *policy.Policy, clock *clock) {
	for _, run := range attempt.Checks {
		if check := p.Check(run.Name); check != nil && check.Counts() && run.Evidence != nil && !run.Evidence.Until.After(overwrittenAt) {
			run.Evidence = judge.Recall(check, run.Evidence, testsIn(attempt, p, check)).SkipTo(clock.now).Store()
			activeCheck{run.Name, run.Step}.record(attempt, run)
		}
	}
}
