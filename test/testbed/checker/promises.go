package checker

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/plimsoll-dev/plimsoll/test/testbed/observe"
	"github.com/plimsoll-dev/plimsoll/test/testbed/routes"
)

// A Promise is something that must hold after every write.
type Promise string

const (
	// Line: no revision gets more traffic than its pods carry while another has room.
	Line Promise = "the line"
	// Drain: pods and backends outlast every weight that may still be in effect.
	Drain Promise = "drain before shrink"
	// Reach: every share of the traffic leads to a ready pod.
	Reach Promise = "every backend leads to pods"
	// Isolation: nothing sent to one revision reaches another, and what is sent to every pod gives the canary at most its set weight.
	Isolation Promise = "revisions are kept apart"
	// Budget: maxSurge and maxUnavailable hold.
	Budget Promise = "the budget"
)

// rounding is the coarsest step in which a mesh writes weights.
const rounding = 0.001

// Limits are the parts of a policy that the promises depend on.
type Limits struct {
	// Drain is the policy's drainSeconds.
	Drain time.Duration
	// Reaction is how long the controller may go on as if a lost pod were there.
	Reaction time.Duration
	// MaxSurge and MaxUnavailable are in pods; nil is no limit.
	MaxSurge, MaxUnavailable *int
	// OtherApps are Services on the route whose pods are not the Deployment's.
	OtherApps []string
}

// ours leaves out the destinations whose pods the checker does not watch.
func (l Limits) ours(m Entry) []routes.Destination {
	return slices.DeleteFunc(slices.Clone(m.Route.Destinations), func(d routes.Destination) bool { return slices.Contains(l.OtherApps, d.Service) })
}

// A rule judges the last write of a history, and says what is wrong with it.
type rule struct {
	promise Promise
	judge   func(Limits, History) string
}

var (
	lineRules   = []rule{{Line, raisedPastTheLine}, {Line, leftPastTheLine}}
	drainRules  = []rule{{Drain, shrankEarly}}
	budgetRules = []rule{{Budget, surgedTooFar}, {Budget, removedTooMany}}
	routeRules  = []rule{
		{Reach, routeFails}, {Reach, sentToNoPod}, {Reach, leftWithNoPod},
		{Drain, backendRemovedEarly}, {Isolation, backendShared},
	}
)

func lastWrite(h History) (before, after Entry) { return h[len(h)-2], h.Last() }

// carriers is the number of pods that may be given traffic.
func carriers(r observe.Revision) int { return min(r.Ready, r.Desired) }

// load is 1 at the line. Weights are taken at the low end of their rounding.
func load(weight float64, pods, replicas int) float64 {
	if weight <= rounding {
		return 0
	}
	return (weight - rounding) * float64(replicas) / float64(pods)
}

// lost counts the pods of a revision that stopped being ready other than by a scale-down.
func lost(h History, hash string) (pods int) {
	for i := 1; i < len(h); i++ {
		before, after := h[i-1].WithHash(hash), h[i].WithHash(hash)
		if after.Ready < before.Ready && (after.Pods == before.Pods || before.Pods <= before.Desired) {
			pods++
		}
	}
	return pods
}

func replicaRange(h History) (least, most int) {
	replicas := trace(h, func(m Entry) int { return m.Replicas })
	return slices.Min(replicas), slices.Max(replicas)
}

// raisedPastTheLine allows such a raise only to relieve a revision that was worse off.
func raisedPastTheLine(l Limits, h History) string {
	before, after := lastWrite(h)
	if !after.Rerouted {
		return ""
	}
	recent := h[:len(h)-1].possiblyWithin(l.Reaction)
	replicas, _ := replicaRange(recent)
	for _, r := range after.Revisions {
		raisedTo := load(r.Weight, carriers(r)+lost(recent, r.Hash), replicas)
		if r.Weight <= before.WithHash(r.Hash).Weight+rounding || raisedTo <= 1 {
			continue
		}
		relieves := slices.ContainsFunc(recent, func(m Entry) bool {
			return slices.ContainsFunc(m.Revisions, func(other observe.Revision) bool {
				return other.Hash != r.Hash && load(other.Weight+2*rounding, carriers(other), m.Replicas) >= raisedTo &&
					load(other.Weight, carriers(other), m.Replicas) > 1
			})
		})
		if !relieves {
			return fmt.Sprintf("%s was raised to %g%% with %d of %d pods", r.Image, r.Percent(), carriers(r), after.Replicas)
		}
	}
	return ""
}

// stableOf takes for stable the last revision that had all the traffic and all its pods.
func stableOf(h History) string {
	for _, m := range slices.Backward(h) {
		for _, r := range m.Revisions {
			if r.Weight >= 1-rounding && r.Ready >= m.Replicas {
				return r.Hash
			}
		}
	}
	return ""
}

// outlasted reports whether something was wrong for certainly longer than d, up to the last write.
func outlasted(h History, d time.Duration, wrong func(Entry) bool) bool {
	for _, m := range slices.Backward(h[:len(h)-1]) {
		if !wrong(m) {
			return false
		}
		if atLeast, _ := Between(m, h.Last()); atLeast > d {
			return true
		}
	}
	return false
}

// leftPastTheLine looks only for room on stable, the one revision whose bound
// is always 100%.
func leftPastTheLine(l Limits, h History) string {
	before, _ := lastWrite(h)
	stable := stableOf(h[:len(h)-1])
	for _, r := range before.Revisions {
		if outlasted(h, l.Reaction, func(m Entry) bool {
			over, spare := m.WithHash(r.Hash), m.WithHash(stable)
			return load(over.Weight, carriers(over), m.Replicas) > 1 &&
				(spare.Weight+rounding)*float64(m.Replicas) < float64(carriers(spare))
		}) {
			return fmt.Sprintf("%s was left over the line for more than %s while stable had room", r.Image, l.Reaction)
		}
	}
	return ""
}

func shrankEarly(l Limits, h History) string {
	before, after := lastWrite(h)
	for _, r := range before.Revisions {
		size := after.WithHash(r.Hash).Desired
		if size >= r.Desired {
			continue
		}
		replicas, _ := replicaRange(h.possiblyWithin(l.Reaction))
		for _, m := range h.certainlyWithin(l.Drain) {
			had := m.WithHash(r.Hash)
			if need := int(math.Ceil((had.Weight - rounding) * float64(replicas))); size < need {
				return fmt.Sprintf("%s shrank to %d pods within %s of having %g%%, which needs %d", r.Image, size, l.Drain, had.Percent(), need)
			}
		}
	}
	return ""
}

// inEffect returns the destinations that proxies may still use after the last write.
func inEffect(l Limits, h History) (destinations []routes.Destination) {
	for _, m := range h.certainlyWithin(l.Drain) {
		destinations = append(destinations, m.Route.Destinations...)
	}
	return destinations
}

func backendRemovedEarly(l Limits, h History) string {
	before, after := lastWrite(h)
	for _, destination := range inEffect(l, h) {
		if name := observe.BackendOf(destination); slices.Contains(before.Backends, name) && !slices.Contains(after.Backends, name) {
			return fmt.Sprintf("%s was removed within %s of having traffic", name, l.Drain)
		}
	}
	return ""
}

func backendShared(l Limits, h History) string {
	for _, destination := range inEffect(l, h) {
		serving := slices.DeleteFunc(h.Last().SelectedBy(destination), func(r observe.Revision) bool { return r.Ready == 0 })
		if len(serving) > 1 && !withinSetWeights(h, destination, serving) {
			return fmt.Sprintf("%s leads to both %s and %s within %s of having traffic",
				observe.BackendOf(destination), serving[0].Image, serving[1].Image, l.Drain)
		}
	}
	return ""
}

func routeFails(_ Limits, h History) string {
	if failures := h.Last().Route.Failures; len(failures) > 0 {
		return failures[0].Reason
	}
	return ""
}

func readyBehind(m Entry, destination routes.Destination) (pods int) {
	for _, r := range m.SelectedBy(destination) {
		pods += r.Ready
	}
	return pods
}

// sentToNoPod catches a write, to the route or to a ReplicaSet, that strands
// requests which had pods before it.
func sentToNoPod(l Limits, h History) string {
	before, after := lastWrite(h)
	stranded := func(m Entry) func(routes.Destination) bool {
		return func(d routes.Destination) bool { return readyBehind(m, d) == 0 }
	}
	if after.Replicas == 0 || slices.ContainsFunc(l.ours(before), stranded(before)) {
		return ""
	}
	for _, destination := range l.ours(after) {
		if readyBehind(after, destination) == 0 && !slices.ContainsFunc(after.SelectedBy(destination), func(r observe.Revision) bool {
			return lost(h.possiblyWithin(l.Reaction), r.Hash) > 0
		}) {
			return fmt.Sprintf("%s has %.3g%% of the traffic and no ready pod", observe.BackendOf(destination), destination.Share*100)
		}
	}
	return ""
}

func leftWithNoPod(l Limits, h History) string {
	stable := stableOf(h[:len(h)-1])
	if outlasted(h, l.Reaction, func(m Entry) bool {
		var served, stranded bool
		for _, destination := range l.ours(m) {
			ready := readyBehind(m, destination) > 0
			served, stranded = served || ready, stranded || !ready
		}
		return stranded && (served || m.WithHash(stable).Ready > 0)
	}) {
		return fmt.Sprintf("a backend with no ready pod kept its traffic for more than %s while another had pods", l.Reaction)
	}
	return ""
}

func surgedTooFar(l Limits, h History) string {
	before, after := lastWrite(h)
	if l.MaxSurge == nil || after.Total().Pods <= before.Total().Pods {
		return ""
	}
	if _, replicas := replicaRange(h.possiblyWithin(l.Reaction)); after.Total().Pods > replicas+*l.MaxSurge {
		return fmt.Sprintf("%d pods exist; %d replicas and a surge of %d allow fewer", after.Total().Pods, replicas, *l.MaxSurge)
	}
	return ""
}

func removedTooMany(l Limits, h History) string {
	before, after := lastWrite(h)
	was, is := before.Total(), after.Total()
	if l.MaxUnavailable == nil || is.Ready >= was.Ready || is.Pods >= was.Pods {
		return ""
	}
	// A pod that broke just now may still have been counted on.
	recent := h[:len(h)-1].possiblyWithin(l.Reaction)
	believed := is.Ready
	for i := 1; i < len(recent); i++ {
		if was, is := recent[i-1].Total(), recent[i].Total(); is.Ready < was.Ready && is.Pods == was.Pods {
			believed++
		}
	}
	if replicas, _ := replicaRange(recent); believed < replicas-*l.MaxUnavailable {
		return fmt.Sprintf("a ready pod was removed, leaving %d of %d; at most %d may be unavailable", is.Ready, replicas, *l.MaxUnavailable)
	}
	return ""
}
