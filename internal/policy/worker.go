package policy

import (
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// Worker is what a policy leaves out because its Deployment has no Service.
type Worker struct {
	// Meshes are those that it would have inherited.
	Meshes []Mesh `json:"meshes,omitempty"`
	// NotRun are the checks that could never have data.
	NotRun []string `json:"notRun,omitempty"`
}

// String says so.
func (w *Worker) String() string {
	var left []string
	for _, mesh := range w.Meshes {
		left = append(left, "the inherited mesh "+string(mesh))
	}
	for _, name := range w.NotRun {
		left = append(left, "the check "+name+", which measures requests")
	}
	return "no Service selects its pods, so it rolls out without " + strings.Join(left, ", and without ")
}

// NotRun returns the checks that are passed over for lack of a Service.
func (p *Policy) NotRun() []string {
	if p.Worker == nil {
		return nil
	}
	return p.Worker.NotRun
}

func measuresRequests(check providers.Check) bool {
	text := check.Templates()
	return check.Builtin != "" || lang.Uses(text, lang.Service) || lang.Uses(text, lang.CanaryService)
}

// leaveMesh comes before the fields whose scope is a mesh. Blue-green has nothing to switch without a Service, so it waits for one.
func (d *draft) leaveMesh() {
	blueGreen := d.layers.sets("strategy") && strategy.Read(d.layers.field("strategy")) == BlueGreen
	if d.noService && len(d.Meshes) > 0 && d.written["mesh"].Inherited() && !blueGreen && !d.layers.sets("service") {
		d.Worker, d.Meshes = &Worker{Meshes: d.Meshes}, nil
		delete(d.written, "mesh")
	}
}

// leaveChecks passes over the checks of requests that came with the mesh, and the required ones. Those that the entry itself names still run.
func (d *draft) leaveChecks() {
	if d.Worker != nil {
		for _, check := range d.Checks {
			if measuresRequests(check) && !check.Required && !d.entryNames(check.Name) {
				d.Worker.NotRun = append(d.Worker.NotRun, check.Name)
			}
		}
	}
	if d.Worker = d.Worker.given(&d.Policy, d.noService); d.Worker != nil {
		d.Worker.NotRun = slices.DeleteFunc(d.Worker.NotRun, d.entryNames)
	}
	d.Worker = d.Worker.orNil()
}

func (d *draft) entryNames(check string) bool {
	own := func(at form.Value, names []string) bool { return slices.Contains(names, check) && !at.Inherited() }
	return own(d.written["analysis"], d.Background) ||
		slices.ContainsFunc(d.steps, func(s writtenStep) bool { return s.Analysis != nil && own(s.at, s.Analysis.Checks) })
}

// given returns w for p as it is now. Every check runs again as soon as a Service appears.
func (w *Worker) given(p *Policy, noService bool) *Worker {
	var next Worker
	if w != nil {
		next.Meshes = w.Meshes
	}
	if noService && p.Service == "" && !p.Routed() {
		for _, check := range p.Checks {
			if measuresRequests(check) && (check.Required || w != nil && slices.Contains(w.NotRun, check.Name)) {
				next.NotRun = append(next.NotRun, check.Name)
			}
		}
	}
	return next.orNil()
}

func (w *Worker) orNil() *Worker {
	if w == nil || len(w.Meshes)+len(w.NotRun) == 0 {
		return nil
	}
	return w
}
