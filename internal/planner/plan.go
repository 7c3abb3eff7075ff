package planner

import (
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/scaler"
)

// Plan is what one pass should write. Package apply knows in which order.
type Plan struct {
	// Restore lists the routes to give back to the user.
	Restore []Restore
	Status  v1alpha1.ShiftStatus
	// Hold asks for the Deployment to be paused.
	Hold bool
	// Route is set when the meshes do not hold it yet.
	Route *route.Route
	// ReplicaSets lists the changes in a safe order: all borrowing comes before any handing back.
	ReplicaSets []Change
	// AbortNote says what becomes of the Deployment's record of an abort.
	AbortNote AbortNote
	// Prune lists ReplicaSets past revisionHistoryLimit.
	Prune []string
	// Template is the revision whose template goes back on the Deployment.
	Template string
	// Replicas, when set, goes back on the Deployment in place of an autoscaler's inflated answer.
	Replicas *int32
	// Pods lists the revisions whose running pods need a role's labels and annotations, or must lose them.
	Pods []PodChange
	// Evict is the revision that should lose one stale pod.
	Evict string
	// Condition, when set, replaces ours on the Deployment.
	Condition *Condition
	// Release, when set, takes the place of every change to the workload.
	Release *Release
	// DeleteShift takes the place of saving the status.
	DeleteShift bool
	// ExpiredRecords names the AttemptRecords to delete. Those to write are the closed ones in Status.
	ExpiredRecords []string

	// ReadConfigMaps asks for a report on that revision's ConfigMaps, and then for another plan. Without it, stable keeps its pods.
	ReadConfigMaps string

	Probes []providers.Probe
	Events []Event
	// WakeAt is when time alone changes the plan; zero is never.
	WakeAt time.Time
}

// Restore puts one mesh's route back as the user wrote it.
type Restore struct {
	Mesh string
	// KeepBackends leaves our backends, which proxies may still use.
	KeepBackends bool
	// Required means that nothing else may be written if it fails.
	Required bool
}

// Change is the state that a ReplicaSet should have.
type Change struct {
	Hash string
	// Create makes it from Template, which is JSON, or with none from the Deployment's.
	Create     bool
	Template   string
	Number     int64
	Mark       Mark
	Size       int32
	Controlled bool
	// MinReady is the least time for which its pods must be ready before they count.
	MinReady time.Duration
	// Metadata is the role's that its template has, and PodsMarked records that its pods may have some.
	Metadata   podmeta.Encoded
	PodsMarked bool
	// CopyRestartAnnotations gives its template the Deployment's values. RestartBefore, unless zero, records the restart for them.
	CopyRestartAnnotations bool
	RestartBefore          time.Time
	// Early puts the change before the status, so that an abort that people can see survives the Shift.
	Early bool
}

// AbortNote is a change to the Deployment's own record of an abort.
type AbortNote int

// The changes.
const (
	LeaveAbortNote AbortNote = iota
	WriteAbortNote
	RemoveAbortNote
)

// OnlyResizes reports whether the plan is routine progress that could wait: it creates
// or resizes a ReplicaSet, but moves no traffic between revisions and grows none that is needed now.
func (p *Plan) OnlyResizes(s *Snapshot) bool {
	if slices.ContainsFunc(s.Meshes, func(mesh Mesh) bool { return mesh.Adjusting }) {
		// A Service may have no pods until this pass has written it.
		return false
	}
	if p.EndsOldFailure(s) {
		return false
	}
	creates, resizes := false, false
	for _, change := range p.ReplicaSets {
		i := slices.IndexFunc(s.ReplicaSets, func(rs ReplicaSet) bool { return rs.Hash == change.Hash })
		switch {
		case change.Early, i < 0 && change.Mark.IsStable(), i >= 0 && p.growsUrgently(change, s.ReplicaSets[i]):
			return false
		case i < 0:
			creates = true
		case change.Size != s.ReplicaSets[i].Size:
			resizes = true
		}
	}
	// The route that opens a rollout only pins the traffic where it already is.
	opens := creates && onlyStableIsLeft(s.Status)
	return (opens || resizes && !creates && p.Route == nil) && !p.Hold && s.Status.ObservedGeneration == s.ShiftGeneration
}

// growsUrgently reports whether a change grows stable, a revision that has too few pods for its traffic, or one that skips its steps.
func (p *Plan) growsUrgently(change Change, rs ReplicaSet) bool {
	r := p.Status.Find(rs.Hash)
	short := r != nil && rs.Size < scaler.PodsFor(p.Status.Replicas, r.Asked())
	return change.Size > rs.Size && (change.Mark.IsStable() || short || p.Status.Rollout.Full)
}
