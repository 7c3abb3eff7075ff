package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// dice draws a story from one seed.
type dice struct{ *rand.Rand }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

var images = []string{"v1", "v2", "v3", "v4", "v5"}

// Generate returns the story of a seed: a policy, a stream of pushes, orders,
// edits and faults, and then calm, in which the rollout must end.
func Generate(seed uint64) story.Story {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	entry := d.policy()
	s := story.Story{
		Title:     fmt.Sprintf("Seed %d.", seed),
		Replicas:  oneOf[int32](d, 1, 2, 2, 3, 3, 4, 4, 5, 7, 10, 10, 13),
		Policy:    entry.String(),
		Unmanaged: d.chance(8),
	}
	add := func(actions ...story.Action) { s.Actions = append(s.Actions, actions...) }
	add(story.Action{Verb: story.Start, Span: oneOf(d, 200*time.Millisecond, 2*time.Second, 20*time.Second)},
		story.Action{Verb: story.Spread, Span: oneOf(d, 0, 0, 3*time.Second, 40*time.Second)},
		story.Action{Verb: story.ProxyLag, Span: oneOf(d, 0, time.Second, time.Minute, time.Minute)},
		story.Action{Verb: story.ConfirmLag, Span: oneOf(d, 0, 2*time.Second, 45*time.Second)},
		story.Action{Verb: story.RegisterLag, Span: oneOf(d, 0, 0, 8*time.Second)})
	autoscaled := d.chance(12)
	if autoscaled {
		add(story.Action{Verb: story.Autoscale, Count: oneOf[int32](d, 60, 80, 80, 88)}, d.wait())
	}
	add(story.Action{Verb: story.Apply, Image: "v2"}, d.wait())
	if entry.checked && d.chance(30) {
		add(d.samplesStop()...)
	}
	if d.chance(8) {
		// An abort that has reached every object, and then the loss of some.
		add(story.Action{Verb: story.Abort}, story.Action{Verb: story.Wait, Span: time.Minute})
		add(d.perhapsLate(d.loss())...)
		add(d.wait())
	}
	if s.Unmanaged {
		add(story.Action{Verb: story.TakeOn})
	}
	if d.chance(12) {
		// A history of promotions, for rollbackWindow and undo to reach into.
		for _, image := range images[2 : 3+d.IntN(3)] {
			add(story.Action{Verb: story.Finish}, story.Action{Verb: story.Apply, Image: image})
		}
		add(d.wait())
	}
	// Each story leans on a few kinds of action, which reaches deeper than an even mix of all.
	kinds := []func() story.Action{d.push, d.order}
	for range d.IntN(4) {
		kinds = append(kinds, oneOf(d, d.push, d.order, d.podFault, d.podFault, d.controllerFault, d.meddling, d.loss))
	}
	if autoscaled {
		kinds = append(kinds, d.demand)
	}
	editing := oneOf(d, 0, 0, 15, 40)
	for range 1 + d.IntN(12) {
		if d.chance(editing) {
			add(entry.edit()...)
		} else {
			add(d.perhapsLate(oneOf(d, kinds...)())...)
		}
		if d.chance(80) {
			add(d.wait())
		}
	}
	add(d.calm()...)
	s.Actions = withLateReplicaSets(seed, withDrift(seed, withSelectorEdits(seed, s.Actions)))
	return withFreezes(seed, withRefusals(seed, withRequiredCheck(seed, withPodSettings(seed, s))))
}

// calm heals every image, or leaves them sick and ships a fix.
func (d dice) calm() (actions []story.Action) {
	if d.chance(75) {
		for _, image := range images {
			actions = append(actions, story.Action{Verb: story.Release, Image: image}, story.Action{Verb: story.Recover, Image: image})
		}
	} else {
		actions = append(actions, story.Action{Verb: story.Apply, Image: "fix"})
	}
	return append(actions, story.Action{Verb: story.Finish})
}

func (d dice) wait() story.Action {
	return story.Action{Verb: story.Wait, Span: oneOf(d, 10*time.Millisecond, 30*time.Millisecond, time.Second, 4*time.Second, 12*time.Second, 40*time.Second, 90*time.Second, 5*time.Minute)}
}

func (d dice) image() string {
	return oneOf(d, "v1", "v1", "v1", "v2", "v2", "v2", "v3", "v3", "v4", "v5")
}

func (d dice) push() story.Action {
	if d.chance(30) {
		return story.Action{Verb: story.Scale, Count: oneOf[int32](d, 0, 1, 2, 3, 5, 8, 12, 30)}
	}
	return story.Action{Verb: story.Apply, Image: d.image()}
}

func (d dice) order() story.Action {
	return oneOf(d,
		story.Action{Verb: story.Promote}, story.Action{Verb: story.Promote}, story.Action{Verb: story.Promote}, story.Action{Verb: story.Promote, Word: "--full"},
		story.Action{Verb: story.Abort}, story.Action{Verb: story.Abort}, story.Action{Verb: story.Abort, Word: "--force"},
		story.Action{Verb: story.Retry}, story.Action{Verb: story.Retry}, story.Action{Verb: story.Pause}, story.Action{Verb: story.Resume},
		story.Action{Verb: story.Undo, Image: d.image()}, story.Action{Verb: story.Restart})
}

func (d dice) podFault() story.Action {
	if d.chance(15) {
		return story.Action{Verb: story.Checks, Word: oneOf(d, "pass", "fail", "few-requests", "no-data", "error", "lost")}
	}
	verb := oneOf(d, story.Hold, story.Hold, story.Release, story.Break, story.Break, story.Break, story.Recover, story.Evict, story.Admit)
	return story.Action{Verb: verb, Image: d.image(), Count: oneOf[int32](d, 1, 1, 2, 4, 9, 30)}
}

func (d dice) controllerFault() story.Action {
	nth := 1 + d.Int32N(8)
	return oneOf(d,
		story.Action{Verb: story.Kill, Count: nth, Word: oneOf(d, "before", "after"), Span: oneOf(d, 0, 15*time.Second, 3*time.Minute)},
		story.Action{Verb: story.FailWrite, Count: nth, Word: oneOf(d, "refused", "unanswered")},
		story.Action{Verb: story.StaleReads, Span: oneOf(d, 50*time.Millisecond, 2*time.Second, time.Minute)})
}

func (d dice) meddling() story.Action {
	return oneOf(d,
		story.Action{Verb: story.Unpause}, story.Action{Verb: story.Replace}, story.Action{Verb: story.Overwrite}, story.Action{Verb: story.Overwrite},
		story.Action{Verb: story.DeleteShift}, story.Action{Verb: story.DeleteShift}, story.Action{Verb: story.DeleteSet, Image: d.image()},
		story.Action{Verb: story.Entry, Word: oneOf(d, "removed", "missing", "invalid", "restored")})
}

// loss deletes, orphans, recreates or restores objects, or makes Kubernetes late to notice.
func (d dice) loss() story.Action {
	backup := oneOf(d, "", "owners ") + oneOf(d, "", "status ") + oneOf(d, "", "replicasets", "replicasets", "late-replicasets", "very-late-replicasets")
	return oneOf(d,
		story.Action{Verb: story.Restore, Text: strings.TrimSpace(backup)}, story.Action{Verb: story.Restore, Text: strings.TrimSpace(backup)},
		story.Action{Verb: story.Recreate, Word: oneOf(d, "orphan", "orphan", "cascade"), Image: d.image()},
		story.Action{Verb: story.Recreate, Word: "orphan", Image: "v2"},
		story.Action{Verb: story.KubeLate, Span: oneOf(d, time.Second, 5*time.Second, time.Minute)},
		story.Action{Verb: oneOf(d, story.DeleteSet, story.DeleteSet, story.OrphanSet), Image: d.image()},
		story.Action{Verb: story.DeleteSet, Image: "v1"}, story.Action{Verb: story.DeleteShift})
}

// demand changes what the autoscaler measures.
func (d dice) demand() story.Action {
	if d.chance(25) {
		return story.Action{Verb: story.Autoscale, Count: oneOf[int32](d, 50, 80, 100, 130)}
	}
	return story.Action{Verb: story.Load, Count: oneOf[int32](d, 0, 1, 3, 6, 12, 15, 25)}
}

// samplesStop lets a check pass, loses its later samples, and then opens two gates.
func (d dice) samplesStop() []story.Action {
	long, promote := story.Action{Verb: story.Wait, Span: 15 * time.Minute}, story.Action{Verb: story.Promote}
	return []story.Action{
		{Verb: story.Wait, Span: oneOf(d, time.Second, 2*time.Minute, 5*time.Minute)}, {Verb: story.Checks, Word: "lost"},
		long, promote, long, promote, long,
	}
}

// perhapsLate may have Kubernetes miss a new Deployment for a while.
func (d dice) perhapsLate(a story.Action) []story.Action {
	if (a.Verb == story.Recreate || a.Verb == story.Restore) && d.chance(40) {
		return []story.Action{{Verb: story.KubeLate, Span: oneOf(d, time.Second, 5*time.Second)}, a}
	}
	return []story.Action{a}
}

// withSelectorEdits has some stories apply the Service with their templates, before or
// after them or again later. It has random numbers of its own, so a seed's other actions stay the same.
func withSelectorEdits(seed uint64, actions []story.Action) (edited []story.Action) {
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	if !d.chance(15) {
		return actions
	}
	edit := story.Action{Verb: story.Select, Image: oneOf(d, "v1", everyImage)}
	edited = append(edited, edit)
	for i, action := range actions {
		switch {
		case action.Verb == story.Apply && d.chance(80):
			edit.Image = action.Image
			edited = append(edited, oneOf(d,
				[]story.Action{edit, action}, []story.Action{action, edit}, []story.Action{edit, d.wait(), action}, []story.Action{action, d.wait(), edit})...)
		case action.Verb == story.Finish:
			// An undo may have left the Service for another template, which only a person can mend.
			edited = append(edited, story.Action{Verb: story.Select, Image: everyImage}, action)
		case i > 0 && d.chance(10):
			edited = append(edited, edit, action)
		default:
			edited = append(edited, action)
		}
	}
	return edited
}

// withRefusals adds refused writes, unreadable routes, release orders and notifications to some stories.
// It too has random numbers of its own.
func withRefusals(seed uint64, s story.Story) story.Story {
	d := dice{rand.New(rand.NewPCG(seed, 2))}
	if d.chance(15) {
		s.Policy += "notifications: [{webhook: {url: 'https://hooks.example'}}]\n"
	}
	if seed%16 == 0 {
		s.Actions = slices.Insert(s.Actions, len(s.Actions)/3, story.Action{Verb: story.Refuse, Word: "records", Span: 10 * time.Minute})
	}
	if !d.chance(20) {
		return s
	}
	refuse := func() story.Action {
		return story.Action{Verb: story.Refuse, Word: oneOf(d, "routes", "routes", "replicasets", "deployments"), Span: oneOf(d, time.Second, 20*time.Second, 3*time.Minute)}
	}
	for range 1 + d.IntN(3) {
		added := oneOf(d,
			[]story.Action{refuse()},
			[]story.Action{{Verb: story.HandBack, Word: oneOf(d, "", "", "--keep=stable")}, oneOf(d, refuse(), d.controllerFault()), d.wait()},
			[]story.Action{{Verb: story.HandBack}, d.wait(), {Verb: story.HandBack, Word: "withdrawn"}},
			[]story.Action{{Verb: story.RouteReads, Word: "failing"}, {Verb: story.DeleteShift}, d.wait(), {Verb: story.RouteReads, Word: "working"}})
		s.Actions = slices.Insert(s.Actions, d.IntN(len(s.Actions)), added...)
	}
	return s
}
