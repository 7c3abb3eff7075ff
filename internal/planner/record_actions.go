package planner

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// givenOrder is an order that is new, and the attempt that it names, if any.
type givenOrder struct {
	attempt v1alpha1.Attempt
	action  v1alpha1.Action
}

// newOrders returns the orders that stand, and those of them that are not on record yet.
// One that came too late for its attempt did nothing, and is left out.
func (r recorder) newOrders(seen []v1alpha1.SeenOrder, attempt *v1alpha1.Rollout) (standing []v1alpha1.SeenOrder, given []givenOrder) {
	if !r.unread && r.before.Recording != nil {
		return seen, nil
	}
	was := &r.before.Rollout
	for _, order := range r.orders.Orders() {
		entry := v1alpha1.SeenOrder{Kind: order.Kind, Digest: digestOf(order), Verified: r.verified}
		if i := slices.IndexFunc(seen, func(other v1alpha1.SeenOrder) bool { return other.Kind == entry.Kind && other.Digest == entry.Digest }); i >= 0 {
			standing = append(standing, seen[i])
			continue
		}
		standing = append(standing, entry)
		if named := order.Attempt; r.unread && (named.Revision == "" || named == was.Attempt || named == attempt.Attempt) {
			given = append(given, givenOrder{named, r.actionOf(order, entry.Verified)})
		}
	}
	paused := func(list []v1alpha1.SeenOrder) bool {
		return slices.ContainsFunc(list, func(order v1alpha1.SeenOrder) bool { return order.Kind == v1alpha1.OrderPause })
	}
	if len(given) == 0 && paused(seen) && !paused(standing) && r.before.Wait != nil && r.before.Wait.Reason == v1alpha1.WaitResume {
		// Somebody removed the pause and left no name.
		given = append(given, givenOrder{was.Attempt, v1alpha1.Action{Time: r.now, Kind: v1alpha1.ActionKind(v1alpha1.OrderResume)}})
	}
	return standing, given
}

func digestOf(order v1alpha1.Order) string {
	var at int64
	if order.Origin.At != nil {
		at = order.Origin.At.UnixMicro()
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", order.Terms, order.Origin.By, order.Origin.Reason, at)))
}

func (r recorder) actionOf(order v1alpha1.Order, verified bool) v1alpha1.Action {
	action := v1alpha1.Action{
		Time: r.now, Kind: v1alpha1.ActionKind(order.Kind),
		Attribution: v1alpha1.Attribution{Origin: order.Origin, Verified: verified && order.Origin.By != ""},
	}
	switch spec, kind := r.orders, order.Kind; {
	case kind == v1alpha1.OrderPromote && spec.Promote.Full:
		action.Detail = "all remaining steps"
	case kind == v1alpha1.OrderPromote && spec.Promote.Step != nil:
		action.Detail = fmt.Sprint("step ", int64(*spec.Promote.Step)+1)
	case kind == v1alpha1.OrderAbort && spec.Abort.Force:
		action.Detail = "with force"
	case kind == v1alpha1.OrderUndo && spec.Undo.Full:
		action.Detail = "to revision " + spec.Undo.To + ", with no steps"
	case kind == v1alpha1.OrderUndo:
		action.Detail = "to revision " + spec.Undo.To
	case kind == v1alpha1.OrderRelease && spec.Release.Keep != "":
		action.Detail = "keeping revision " + spec.Release.Keep
	}
	return action
}

// standing returns the order of a kind as it went on record, or nil if there is none.
func (r recorder) standing(kind v1alpha1.OrderKind, seen []v1alpha1.SeenOrder) *v1alpha1.Action {
	order := r.orders.Order(kind)
	if order.Kind == "" {
		return nil
	}
	return new(r.actionOf(order, slices.Contains(seen, v1alpha1.SeenOrder{Kind: kind, Digest: digestOf(order), Verified: true})))
}

// undoThatBegan repeats, for a new attempt, the order that put its template back.
func (r recorder) undoThatBegan(attempt *v1alpha1.Rollout, seen []v1alpha1.SeenOrder) []v1alpha1.Action {
	if undo := r.orders.Undo; undo == nil || undo.Attempt != r.before.Rollout.Attempt || undo.To != attempt.Revision {
		return nil
	}
	return []v1alpha1.Action{*r.standing(v1alpha1.OrderUndo, seen)}
}

// takeOrdersOn parts the orders for an attempt that is over from the rest. A retry belongs to the attempt that it begins.
func takeOrdersOn(over v1alpha1.Attempt, given []givenOrder) (taken []v1alpha1.Action, rest []givenOrder) {
	for _, order := range given {
		if over.Revision != "" && order.attempt == over && order.action.Kind != v1alpha1.ActionKind(v1alpha1.OrderRetry) {
			taken = append(taken, order.action)
		} else {
			rest = append(rest, order)
		}
	}
	return taken, rest
}

func actionsOf(given []givenOrder) (actions []v1alpha1.Action) {
	for _, order := range given {
		actions = append(actions, order.action)
	}
	return actions
}

// freezeActions returns what was done to turn one list of freezes into the next.
func (r recorder) freezeActions(before, after []v1alpha1.FreezeStatus) (actions []v1alpha1.Action) {
	find := func(list []v1alpha1.FreezeStatus, f v1alpha1.FreezeStatus) *v1alpha1.FreezeStatus {
		if i := slices.IndexFunc(list, func(other v1alpha1.FreezeStatus) bool { return other.Scope == f.Scope && other.Name == f.Name }); i >= 0 {
			return &list[i]
		}
		return nil
	}
	add := func(kind v1alpha1.ActionKind, detail string, who v1alpha1.Attribution) {
		actions = append(actions, v1alpha1.Action{Time: r.now, Kind: kind, Detail: detail, Attribution: who})
	}
	for _, f := range before {
		if find(after, f) != nil {
			continue
		}
		if who := r.freezes.LiftedBy(f); who != nil {
			add(v1alpha1.ActionUnfreeze, string(f.Scope), *who)
		} else if f.Until != nil && !r.now.Time.Before(f.Until.Time) {
			add(v1alpha1.ActionFreezeEnded, string(f.Scope)+", its time ran out", v1alpha1.Attribution{})
		} else {
			add(v1alpha1.ActionFreezeEnded, string(f.Scope)+", it was deleted", v1alpha1.Attribution{})
		}
	}
	for _, f := range after {
		was := find(before, f)
		if was == nil || was.By != f.By || was.Reason != f.Reason || !was.Until.Equal(f.Until) {
			detail := string(f.Scope)
			if f.Until != nil {
				detail += ", until " + f.Until.UTC().Format(time.RFC3339)
			}
			add(v1alpha1.ActionFreeze, detail, f.Attribution)
		}
		if f.LetThrough != nil && (was == nil || was.LetThrough == nil) {
			add(v1alpha1.ActionLetThrough, string(f.Scope), *f.LetThrough)
		}
	}
	return actions
}
