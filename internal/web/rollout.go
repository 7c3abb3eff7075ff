package web

import (
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/record"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

// page is what a rollout's page shows of an attempt, or with nil of the current one.
func (r *reading) page(attempt *int64, now time.Time) *wire.Rollout {
	page := &wire.Rollout{Row: rowOf(r.Shift, now), Why: r.why(now), Pin: pinOf(r.State), Revisions: r.revisions()}
	for _, one := range slices.Backward(r.records) {
		if !one.Later && one.Attempt.Attempt > 0 {
			page.Attempts = append(page.Attempts, r.attemptOf(&one))
		}
	}
	shown := record.Find(r.records, r.Rollout().Attempt.Attempt)
	if attempt != nil {
		if asked := record.Find(r.records, *attempt); asked != nil {
			shown = asked
		} else {
			page.Why.Warnings = append(page.Why.Warnings, fmt.Sprintf("attempt %d is not on record, so this is the current one", *attempt))
		}
	}
	if shown != nil {
		page.Shown = r.show(shown)
	} else if r.Running() || r.Rollout().Revision != r.Status().Stable {
		page.Shown = r.show(r.unrecorded())
	}
	if page.Shown == nil || page.Shown.Current {
		page.Offers = r.offers(now)
	} else {
		page.Offers = r.offersOnEarlier(shown.Revision, now)
	}
	return page
}

func (r *reading) why(now time.Time) wire.Why {
	explained := r.Explain(now)
	why := wire.Why{Summary: explained.Summary, Next: explained.Next, Warnings: slices.Concat(explained.Warnings, r.warnings)}
	for _, cause := range r.causes {
		why.Causes = append(why.Causes, cause.String())
	}
	return why
}

func pinOf(s steer.State) wire.Pin {
	rollout := s.Rollout()
	return wire.Pin{UID: string(s.Deployment.UID), Revision: rollout.Revision, Attempt: rollout.Attempt.Attempt, Step: rollout.Step + 1}
}

func (r *reading) revisions() (list []wire.Revision) {
	for _, revision := range r.Status().Revisions {
		one := wire.Revision{
			Hash: revision.Hash, Number: revision.Number, Role: string(revision.Role),
			Desired: revision.Desired, Available: revision.Available, Weight: percent(revision.Weight),
		}
		if revision.Leaving != "" {
			one.Role = string(revision.Leaving)
		}
		if known := r.History.Find(steer.Ref(revision.Hash)); known != nil {
			one.Images = known.Images
		}
		list = append(list, one)
	}
	return list
}
