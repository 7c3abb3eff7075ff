package web

import (
	"cmp"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
	"github.com/plimsoll-dev/plimsoll/weights"
)

func (s *Server) streamList(w http.ResponseWriter, r *http.Request) {
	var sent sentRows
	s.stream(w, r, nil, func(update *wire.Update) {
		now := time.Now()
		if heard := update.Cluster.Heard; heard != nil {
			// A deadline that passes while the cluster is lost may well have been met.
			now = *heard
		}
		if shifts := s.shifts.all(); shifts != nil {
			update.List = sent.catchUp(shifts, now)
		}
	})
}

// sentRows is what one page's rows were made from.
type sentRows map[client.ObjectKey]sentRow

type sentRow struct {
	shift *v1alpha1.Shift
	// group can change with no change to the Shift, when a deadline passes.
	group wire.Group
}

// catchUp returns what the page lacks, or nil, and takes it as sent.
func (sent *sentRows) catchUp(shifts shiftsByKey, now time.Time) *wire.ListChange {
	change := wire.ListChange{Whole: *sent == nil}
	if change.Whole {
		*sent = make(sentRows, len(shifts))
	}
	for key, shift := range shifts {
		if current := (sentRow{shift, groupOf(&shift.Status, now)}); (*sent)[key] != current {
			(*sent)[key] = current
			change.Rows = append(change.Rows, rowOf(shift, now))
		}
	}
	for key := range *sent {
		if shifts[key] == nil {
			delete(*sent, key)
			change.Removed = append(change.Removed, key.String())
		}
	}
	if !change.Whole && change.Rows == nil && change.Removed == nil {
		return nil
	}
	return &change
}

func groupOf(status *v1alpha1.ShiftStatus, now time.Time) wire.Group {
	switch {
	case steer.Stuck(status, now):
		return wire.GroupAttention
	case status.Rollout.Frozen():
		return wire.GroupFrozen
	case status.AtRest() || status.Phase == v1alpha1.PhaseReleased:
		return wire.GroupRest
	case status.Wait != nil && status.Wait.Deadline == nil:
		return wire.GroupWaiting
	}
	return wire.GroupRunning
}

func rowOf(shift *v1alpha1.Shift, now time.Time) wire.Row {
	state := steer.State{Shift: shift}
	status, rollout := state.Status(), state.Rollout()
	row := wire.Row{
		Key: client.ObjectKeyFromObject(shift).String(), Namespace: shift.Namespace, Name: shift.Name,
		Group: groupOf(status, now), State: cmp.Or(string(status.Phase), "New"), Progress: progressOf(state),
	}
	switch row.Group {
	case wire.GroupFrozen:
		row.State = "Frozen"
	case wire.GroupRunning:
		if status.Phase == v1alpha1.PhaseHealthy {
			row.State = "Finishing"
		}
	case wire.GroupAttention:
		if status.Phase != v1alpha1.PhaseAborted && status.Phase != v1alpha1.PhaseDegraded {
			row.State = "Stuck"
		}
	}
	if rollout.Revision != "" {
		row.Revision = state.Label(rollout.Revision)
	}
	if status.Recording != nil && status.Recording.Open != nil {
		row.Images = status.Recording.Open.Images
	}
	row.Message, row.Since = headline(state)
	for _, f := range status.Freezes {
		row.Freezes = append(row.Freezes, freezeOf(f, shift.Namespace))
	}
	return row
}

// headline is the one thing to know of a rollout, and since when it has been so.
func headline(state steer.State) (string, *time.Time) {
	status, rollout := state.Status(), state.Rollout()
	stalled := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled)
	switch {
	case status.IsBlank():
		return "the controller has yet to take it on", nil
	case state.Released():
		return "Kubernetes runs its rollouts", nil
	case rollout.Outcome == v1alpha1.OutcomeAborted:
		return rollout.Message, timeOf(rollout.EndedAt)
	case status.Wait != nil:
		return status.Wait.Message, &status.Wait.Since.Time
	case stalled != nil:
		return stalled.Message, &stalled.LastTransitionTime.Time
	}
	return state.Label(status.Stable) + " is stable", timeOf(rollout.EndedAt)
}

func progressOf(state steer.State) *wire.Progress {
	rollout := state.Rollout()
	aborted := rollout.Outcome == v1alpha1.OutcomeAborted
	if !state.Running() && !aborted || len(rollout.Steps) == 0 {
		return nil
	}
	progress := &wire.Progress{Step: min(int(rollout.Step)+1, len(rollout.Steps)), Steps: len(rollout.Steps), Aborted: aborted}
	if revision := state.Status().Find(rollout.Revision); revision != nil {
		progress.Actual = percent(revision.Weight)
	}
	if !aborted {
		progress.Set = percent(rollout.SetWeight)
		if rollout.Cap != nil {
			progress.Cap = steer.CapDescriptions[rollout.Cap.Reason]
		}
	}
	return progress
}

func freezeOf(f v1alpha1.FreezeStatus, namespace string) wire.Freeze {
	freeze := wire.Freeze{Who: f.Who(), Reason: f.Reason, EndWith: steer.OutlastsUnfreeze(f, namespace)}
	if f.Scope == v1alpha1.ScopeNamespace {
		freeze.Namespace = namespace
	}
	if f.Until != nil {
		freeze.Until = &f.Until.Time
	}
	if f.LetThrough != nil {
		freeze.LetThrough = f.LetThrough.String()
	}
	return freeze
}

func percent(f weights.Fraction) float64 { return 100 * f.Float() }
