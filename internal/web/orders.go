package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

const (
	maxOrderBytes = 16 << 10
	orderTimeout  = 30 * time.Second
)

// orderHandler is the only way to a write.
func orderHandler[Body wire.Order | wire.FreezeOrder](s *Server, give func(*http.Request, Body) (steer.Result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.ReadOnly {
			refuse(w, http.StatusForbidden, readOnlyRefusal)
			return
		}
		var body Body
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxOrderBytes))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil {
			refuse(w, http.StatusBadRequest, fmt.Sprintf("cannot read the order: %v; reload the page", err))
			return
		}
		// An order that was confirmed is given, even if the tab is then closed.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), orderTimeout)
		defer cancel()
		result, err := give(r.WithContext(ctx), body)
		if err != nil {
			refuse(w, http.StatusConflict, s.Explain(err).Error())
			return
		}
		reply(w, http.StatusOK, wire.Answer{Message: result.Done, Warnings: result.Warnings})
	}
}

// signed runs give with the user's name and reason.
func (s *Server) signed(ctx context.Context, text string, give func(v1alpha1.Origin) (steer.Result, error)) (steer.Result, error) {
	reason, err := steer.ParseReason(text)
	if err != nil {
		return steer.Result{}, err
	}
	if reason == "" {
		return steer.Result{}, errors.New("give a reason, for whoever reads the record")
	}
	origin, nameErr := steer.NewOrigin(ctx, s.Client, reason)
	result, err := give(origin)
	if nameErr != nil {
		result.Warnings = append(result.Warnings, nameErr.Error())
	}
	return result, err
}

func (s *Server) giveOrder(r *http.Request, asked wire.Order) (steer.Result, error) {
	ctx, key := r.Context(), keyOf(r)
	order, known := orderOf(asked)
	if !known && asked.Kind != wire.KindLetThrough {
		return steer.Result{}, fmt.Errorf("there is no order %q", asked.Kind)
	}
	if asked.Pin.Revision == "" || asked.Pin.Step < 1 || asked.Kind == wire.KindUndo && asked.To == "" {
		return steer.Result{}, errors.New("the order does not say what was on the screen; reload the page")
	}
	result, err := s.signed(ctx, asked.Reason, func(origin v1alpha1.Origin) (steer.Result, error) {
		deployment, err := steer.ReadDeployment(ctx, s.Client, key)
		switch {
		case err != nil:
			return steer.Result{}, err
		case string(deployment.UID) != asked.Pin.UID:
			return steer.Result{}, fmt.Errorf("%s has been deleted and created again, so nothing was ordered", key.Name)
		case asked.Kind == wire.KindLetThrough:
			return steer.LetThrough(ctx, s.Client, key, order.Revision, origin)
		}
		order.Origin = origin
		return steer.Give(ctx, s.Client, key, order)
	})
	result.Done = key.Name + ": " + result.Done
	return result, err
}

// orderOf pins an order to the revision, the attempt and the step that were on the screen. It reports whether it knows the kind.
func orderOf(asked wire.Order) (steer.Order, bool) {
	promote := steer.Promote{Step: asked.Pin.Step}
	if asked.Full {
		promote = steer.Promote{Full: true}
	}
	request, known := map[wire.Kind]steer.Request{
		wire.KindPromote: promote,
		wire.KindPause:   steer.Pause{},
		wire.KindResume:  steer.Resume{},
		wire.KindAbort:   steer.Abort{Force: asked.Full},
		wire.KindRetry:   steer.Retry{},
		wire.KindUndo:    steer.Undo{To: steer.Ref(asked.To), Full: asked.Full},
	}[asked.Kind]
	attempt := v1alpha1.Attempt{Revision: asked.Pin.Revision, Attempt: asked.Pin.Attempt}
	return steer.Order{Request: request, Revision: steer.Ref(attempt.Revision), Attempt: &attempt}, known
}

func (s *Server) giveFreezeOrder(r *http.Request, asked wire.FreezeOrder) (steer.Result, error) {
	ctx, scope := r.Context(), scopeOf(asked.Namespace)
	return s.signed(ctx, asked.Reason, func(origin v1alpha1.Origin) (steer.Result, error) {
		if asked.Lift {
			return steer.Unfreeze(ctx, s.Client, scope, origin)
		}
		return steer.Freeze(ctx, s.Client, scope, time.Duration(asked.Minutes)*time.Minute, origin)
	})
}
