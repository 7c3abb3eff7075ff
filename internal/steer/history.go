package steer

import (
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// RevisionState is what became of a revision.
type RevisionState string

const (
	StateStable     RevisionState = "stable"
	StateCanary     RevisionState = "canary"
	StatePromoted   RevisionState = "promoted"
	StateAborted    RevisionState = "aborted"
	StateUnpromoted RevisionState = "unpromoted"
)

// Revision is one ReplicaSet, as history prints it.
type Revision struct {
	Number int64         `json:"number"`
	Hash   string        `json:"hash"`
	State  RevisionState `json:"state"`
	// Current is set on the revision of the Deployment's template.
	Current     bool      `json:"current"`
	Available   int32     `json:"available"`
	Created     time.Time `json:"created"`
	Images      []string  `json:"images"`
	ChangeCause string    `json:"changeCause,omitempty"`

	ReplicaSet *appsv1.ReplicaSet `json:"-"`
}

func (r *Revision) Label() string { return revisionLabel(r.Number, r.Hash) }

// History is a Deployment's revisions, oldest first.
type History []Revision

// View is a State with its history.
type View struct {
	State
	History History
}

// ReadView reads both. If there is no Shift, it returns only the Deployment, and a NotManagedError.
func ReadView(ctx context.Context, c client.Reader, key client.ObjectKey) (View, error) {
	s, err := Read(ctx, c, key)
	if err != nil {
		return View{State: s}, err
	}
	revisions, err := ReadHistory(ctx, c, s.Deployment)
	return ViewOf(s, revisions), err
}

// ViewOf marks the canary, which only the status knows: an unpaused Deployment may make two ReplicaSets of one template.
func ViewOf(s State, revisions History) View {
	revisions = slices.Clone(revisions)
	if canary := revisions.Newest(func(r *Revision) bool { return r.Hash == s.Rollout().Revision }); canary != nil && s.Running() {
		canary.State = StateCanary
	}
	return View{s, revisions}
}

// ReadHistory lists a Deployment's revisions, for ViewOf.
func ReadHistory(ctx context.Context, c client.Reader, deployment *appsv1.Deployment) (History, error) {
	replicaSets, err := workload.ReplicaSets(ctx, c, deployment)
	if err == nil && workload.IsHeld(deployment) && !slices.ContainsFunc(replicaSets, func(rs appsv1.ReplicaSet) bool { return rs.Labels[workload.OwnerLabel] == string(deployment.UID) }) {
		// It was restored, and no controller has labelled its ReplicaSets yet.
		replicaSets, err = workload.WithOrphans(ctx, c, deployment, replicaSets)
	}
	return HistoryOf(deployment, replicaSets), err
}

// HistoryOf describes a Deployment's ReplicaSets, which come oldest first. None is the canary until ViewOf.
func HistoryOf(deployment *appsv1.Deployment, replicaSets []appsv1.ReplicaSet) History {
	revisions := History{}
	for _, rs := range replicaSets {
		r := Revision{
			Number:      workload.Number(&rs),
			Hash:        workload.Hash(&rs),
			State:       StateUnpromoted,
			Current:     workload.SameTemplate(&deployment.Spec.Template, &rs.Spec.Template),
			Available:   rs.Status.AvailableReplicas,
			Created:     rs.CreationTimestamp.UTC(),
			Images:      workload.Images(&rs.Spec.Template),
			ChangeCause: rs.Annotations["kubernetes.io/change-cause"],
			ReplicaSet:  &rs,
		}
		switch mark := workload.MarkOf(&rs); {
		case mark.IsStable():
			r.State = StateStable
		case mark == planner.MarkAborted || mark == planner.MarkRejected:
			r.State = StateAborted
		case mark == planner.MarkPromoted:
			r.State = StatePromoted
		}
		revisions = append(revisions, r)
	}
	return revisions
}

// Newest returns the last revision that fits, or nil.
func (h History) Newest(fits func(*Revision) bool) *Revision {
	for i := range slices.Backward(h) {
		if fits(&h[i]) {
			return &h[i]
		}
	}
	return nil
}

func (h History) Find(ref Ref) *Revision {
	return h.Newest(func(r *Revision) bool { return ref.matches(r.Number, r.Hash) })
}

func (h History) ImagesOf(hash string) string {
	if r := h.Find(Ref(hash)); r != nil {
		return strings.Join(r.Images, ", ")
	}
	return ""
}
