package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

// do carries out one line of a story.
func (w *world) do(a story.Action) {
	_ = w.replaceObjects(a) || w.driveAutoscaler(a) || w.changeEntry(a) || w.editService(a) || w.expect(a) || w.act(a)
	w.test().acted(a)
}

// A testObserver checks the promises, and runs the parts of the model that only tests use.
type testObserver struct {
	*checker
	autoscaler *autoscaler
	entry      entry
	service    service
	// lateUntil is when the Deployment controller next acts.
	lateUntil time.Duration
	// arriving are ReplicaSets that a restore brings back at arriveAt.
	arriving []*replicaSet
	arriveAt time.Duration
}

func (w *world) test() *testObserver { return w.observer.(*testObserver) }

func (o *testObserver) syncing() { o.w.kube.arrive() }

func (o *testObserver) setsSynced() bool {
	k := &o.w.kube
	if k.autoscale(); o.w.now < o.lateUntil {
		k.syncAt = min(k.syncAt, o.lateUntil)
		return true
	}
	k.adopt()
	return false
}

func (w *world) changeEntry(a story.Action) bool {
	switch a.Verb {
	case story.TakeOn:
		w.test().entry.state = entryRestored
	case story.Entry:
		w.test().entry.state = entryState(a.Word)
	case story.Cluster:
		w.test().entry.cluster = a.Text
	case story.Service:
		w.test().entry.noService = a.Word == "none"
	case story.Edit:
		w.test().entry.edit(a.Text)
	default:
		return false
	}
	w.entry = w.test().entry.read()
	w.changed()
	return true
}

// edit takes a line such as "mesh: smi", or "mesh:" to remove the field.
func (e *entry) edit(line string) {
	name, value, _ := strings.Cut(line, ":")
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(e.text)), func(old string) bool { return strings.HasPrefix(old, name+":") })
	if value != "" {
		lines = append(lines, line+"\n")
	}
	e.text = strings.Join(lines, "")
}

// everyImage, given to `select`, is a selector that every revision fits.
const everyImage = "all"

func (w *world) editService(a story.Action) bool {
	if a.Verb != story.Select {
		return false
	}
	if w.test().service = (service{written: a.Image}); a.Image == everyImage {
		w.test().service.written = ""
	}
	w.changed()
	return true
}
