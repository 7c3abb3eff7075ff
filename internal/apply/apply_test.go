package apply_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/apply"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// recorder lists the writes that were tried, and fails one of them.
type recorder struct {
	writes  []string
	failing string
	err     error
}

func (r *recorder) write(name string) error {
	r.writes = append(r.writes, name)
	if name == r.failing {
		return r.err
	}
	return nil
}

func (r *recorder) SaveStatus(*v1alpha1.ShiftStatus) error     { return r.write("status") }
func (r *recorder) NoteAbort(bool) error                       { return r.write("abort note") }
func (r *recorder) Hold() error                                { return r.write("hold") }
func (r *recorder) WriteRoute(route.Route) error               { return r.write("route") }
func (r *recorder) WriteReplicaSet(c planner.Change) error     { return r.write("set " + c.Hash) }
func (r *recorder) DeleteReplicaSet(hash string) error         { return r.write("prune " + hash) }
func (r *recorder) RestoreReplicas(int32) error                { return r.write("replicas") }
func (r *recorder) RestoreTemplate(hash string) error          { return r.write("template " + hash) }
func (r *recorder) EvictStalePod(hash string) error            { return r.write("evict " + hash) }
func (r *recorder) WritePodMetadata(c planner.PodChange) error { return r.write("pods " + c.Hash) }
func (r *recorder) CreateShift() error                         { return r.write("create shift") }
func (r *recorder) SetCondition(planner.Condition) error       { return r.write("condition") }
func (r *recorder) ReleaseDeployment(planner.Release) error    { return r.write("resume") }
func (r *recorder) RestoreRoute(old planner.Restore) error     { return r.write("restore " + old.Mesh) }
func (r *recorder) DeleteOldBackends() error                   { return r.write("old backends") }
func (r *recorder) HandBackReplicaSet(hash string) error       { return r.write("hand back " + hash) }
func (r *recorder) UnmarkReplicaSet(hash string) error         { return r.write("unmark " + hash) }
func (r *recorder) FreeOrphan(name string) error               { return r.write("free " + name) }
func (r *recorder) WriteRecord(record *v1alpha1.Record) error {
	return r.write("record " + record.Revision)
}
func (r *recorder) DeleteRecord(name string) error { return r.write("delete record " + name) }
func (r *recorder) DeleteShift() error             { return r.write("delete shift") }

var errRefused = errors.New("refused")

func snapshot() *planner.Snapshot {
	return &planner.Snapshot{
		Status:      &v1alpha1.ShiftStatus{},
		ReplicaSets: []planner.ReplicaSet{{Hash: "aborted"}, {Hash: "borrowed", Controlled: true}, {Hash: "resized"}, {Hash: "stable"}},
	}
}

func everyWrite() *planner.Plan {
	return &planner.Plan{
		Status: v1alpha1.ShiftStatus{Phase: v1alpha1.PhaseAborted}, Hold: true, Route: new(route.Rest()),
		ReplicaSets: []planner.Change{{Hash: "aborted", Early: true}, {Hash: "borrowed"}, {Hash: "resized"}, {Hash: "stable", Controlled: true}},
		Evict:       "stable", Prune: []string{"oldest", "older"},
	}
}

func TestWhatAFailedWriteStops(t *testing.T) {
	order := []string{"set aborted", "status", "hold", "route", "set borrowed", "set resized", "set stable", "evict stable", "prune oldest", "prune older"}
	for _, c := range []struct {
		failing                string
		err                    error
		last                   string
		recorded, routeWritten bool
	}{
		{"", nil, "prune older", true, true},
		{"set aborted", apply.ErrStale, "set aborted", false, false},
		{"set aborted", errRefused, "set stable", true, true},
		{"status", errRefused, "status", false, false},
		{"hold", errRefused, "set stable", true, true},
		{"route", errRefused, "set stable", true, false},
		{"set borrowed", errRefused, "set borrowed", true, true},
		{"set resized", errRefused, "set stable", true, true},
		{"evict stable", errRefused, "prune older", true, true},
		{"prune oldest", errRefused, "prune older", true, true},
	} {
		t.Run(fmt.Sprint(c.failing, " ", c.err), func(t *testing.T) {
			cluster := &recorder{failing: c.failing, err: c.err}
			result := apply.Run(snapshot(), everyWrite(), cluster)
			assert.Equal(t, order[:slices.Index(order, c.last)+1], cluster.writes)
			assert.ErrorIs(t, result.Err, c.err)
			assert.Equal(t, c.recorded, result.Recorded)
			assert.Equal(t, c.routeWritten, result.RouteWritten)
		})
	}
}

func TestAnUnchangedStatusIsNotWritten(t *testing.T) {
	cluster := &recorder{}
	assert.Equal(t, apply.Result{Recorded: true}, apply.Run(snapshot(), &planner.Plan{}, cluster))
	assert.Empty(t, cluster.writes)
}

// The revision that an undo goes back to may itself be past revisionHistoryLimit.
func TestNothingIsPrunedBesideAnUndo(t *testing.T) {
	cluster := &recorder{}
	apply.Run(snapshot(), &planner.Plan{Template: "oldest", Prune: []string{"oldest"}}, cluster)
	assert.Equal(t, []string{"template oldest"}, cluster.writes)
}

func TestAReleaseIsRecordedLast(t *testing.T) {
	order := []string{"restore smi", "condition", "old backends", "hand back stable", "hand back old", "resume", "unmark stable", "unmark old", "status"}
	run := func(failing string, observed, deleteShift bool) ([]string, bool) {
		plan, cluster := everyWrite(), &recorder{failing: failing, err: errRefused}
		plan.Restore, plan.Condition = []planner.Restore{{Mesh: "smi", Required: true}}, &planner.Condition{}
		plan.Release, plan.DeleteShift = &planner.Release{ReplicaSets: []string{"stable", "old"}, Observed: observed}, deleteShift
		result := apply.Run(snapshot(), plan, cluster)
		assert.NotEqual(t, result.Recorded, result.Blocked)
		return cluster.writes, result.Recorded
	}
	for i, failing := range order {
		writes, recorded := run(failing, true, false)
		assert.Equal(t, order[:i+1], writes)
		assert.False(t, recorded, failing)
	}
	writes, recorded := run("", true, true)
	assert.Equal(t, append(order[:8:8], "delete shift"), writes)
	assert.True(t, recorded)

	writes, recorded = run("", false, true)
	assert.Equal(t, order[:6], writes, "the marks stay until the Deployment controller has seen the release")
	assert.False(t, recorded)
}

func TestAnOldRouteThatIsFoundByItsMarksHoldsNothingUp(t *testing.T) {
	plan, cluster := everyWrite(), &recorder{failing: "restore smi", err: errRefused}
	plan.Restore = []planner.Restore{{Mesh: "smi"}}
	result := apply.Run(snapshot(), plan, cluster)
	assert.ErrorIs(t, result.Err, errRefused)
	assert.Equal(t, "prune older", cluster.writes[len(cluster.writes)-1])
}
