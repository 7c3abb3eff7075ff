package sim

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// changeFreeze edits the namespace's one Freeze, as the commands do.
func (w *world) changeFreeze(a story.Action) bool {
	freeze := planner.Freeze{Scope: v1alpha1.ScopeNamespace, Name: "plimsoll"}
	inForce := len(w.freezes.All) > 0 && w.freezes.All[0].InForce(w.time())
	if inForce {
		freeze = w.freezes.All[0]
	}
	switch a.Verb {
	case story.Freeze:
		freeze.Reason, freeze.Until, inForce = "an incident", nil, true
	case story.FreezeFor:
		freeze.Reason, freeze.Until, inForce = "an incident", new(metav1.NewTime(w.time().Add(a.Span).Truncate(time.Second))), true
	case story.Unfreeze:
		freeze.Lifted = &v1alpha1.Origin{}
	case story.LetThrough:
		freeze.LetThrough = []v1alpha1.LetThrough{{Revision: w.shift.status.Rollout.Revision}}
	case story.FreezeReads:
		if w.freezes.Unknown = ""; a.Word == "failing" {
			w.freezes.Unknown = "freezes are forbidden"
		}
	default:
		return false
	}
	if inForce {
		w.freezes.All = []planner.Freeze{freeze}
	}
	if inForce || a.Verb == story.FreezeReads {
		w.changed()
	}
	return true
}
