package web

import (
	"cmp"
	"time"

	"k8s.io/utils/ptr"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

// offers tries every order without writing it, so that a button is disabled for the reason that the order would be refused.
func (r *reading) offers(now time.Time) (offers []wire.Offer) {
	if r.Status().Holding() != nil && r.Running() {
		offers = append(offers, r.letThroughOffer())
	}
	pause := wire.KindPause
	if r.PausedByOrder() {
		pause = wire.KindResume
	}
	for _, kind := range []wire.Kind{wire.KindPromote, pause, wire.KindAbort, wire.KindRetry, wire.KindUndo} {
		offers = append(offers, r.offer(kind, "", now))
	}
	return offers
}

// offersOnEarlier offers only to go back to the revision on the screen. The other orders would act on one that is not.
func (r *reading) offersOnEarlier(revision string, now time.Time) (offers []wire.Offer) {
	for _, kind := range []wire.Kind{wire.KindPromote, wire.KindPause, wire.KindAbort, wire.KindRetry} {
		offers = append(offers, wire.Offer{Kind: kind, Refusal: "this attempt is over; show the current one to give an order"})
	}
	return append(offers, r.offer(wire.KindUndo, revision, now))
}

func (r *reading) offer(kind wire.Kind, to string, now time.Time) wire.Offer {
	offer := wire.Offer{Kind: kind}
	try := func(full bool) (refusal string) {
		order, _ := orderOf(wire.Order{Kind: kind, Pin: pinOf(r.State), Full: full, To: to})
		edited, done, err := order.Decide(r.State, r.View, now)
		switch {
		case err != nil:
			return err.Error()
		case edited == r.Shift:
			return "that would change nothing: " + done
		case kind == wire.KindUndo:
			offer.To = edited.Spec.Undo.To
			target := r.History.Find(steer.Ref(offer.To))
			offer.ToLabel = target.Label() + ": " + r.History.ImagesOf(offer.To)
		}
		return ""
	}
	offer.Plain, offer.Full = try(false), try(true)
	if kind == wire.KindAbort && r.Rollout().Outcome == v1alpha1.OutcomeAborted &&
		ptr.Deref(r.Status().Find(r.Rollout().Revision), v1alpha1.Revision{}).Weight.IsZero() {
		// Force is accepted, but has no traffic left to take.
		offer.Full = offer.Plain
	}
	if offer.Full != "" {
		offer.Refusal = offer.Plain
	}
	offer.Refusal = cmp.Or(r.rights.order, offer.Refusal)
	return offer
}

func (r *reading) letThroughOffer() wire.Offer {
	offer := wire.Offer{Kind: wire.KindLetThrough}
	for _, f := range r.Status().Freezes {
		if f.LetThrough == nil {
			offer.Refusal = cmp.Or(offer.Refusal, r.rights.lift[f.Scope])
		}
	}
	if err := r.CheckLetThrough(""); err != nil {
		offer.Refusal = cmp.Or(offer.Refusal, err.Error())
	}
	return offer
}
