package sim

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// service models the selector of the user's Service, and what the adapter for it tells the planner.
type service struct {
	// written is the one image whose pods the user's selector fits, or "" for all.
	written string
	// widened means that Plimsoll has taken the label that tells them apart out of it.
	widened bool
}

func (s service) reaches(image string) bool {
	return s.written == "" || s.widened || s.written == image
}

// fittedService is the Service as the adapter wants it.
func (c *controller) fittedService() service {
	s := c.w.test().service
	switch {
	case s.written == c.cache.deployment.image:
		s.widened = slices.ContainsFunc(c.cache.sets, func(set cachedSet) bool {
			return set.image != s.written && (set.Size+set.Pods > 0 || set.Mark.IsStable())
		})
	case s.widened:
		// The template has moved on, so the label does not come back.
		return service{}
	}
	return s
}

func (c *controller) stableImage() string {
	if i := slices.IndexFunc(c.cache.sets, func(set cachedSet) bool { return set.Mark.IsStable() }); i >= 0 {
		return c.cache.sets[i].image
	}
	return ""
}

// observeService adds the adapter's report, in the stories that edit the selector.
func (o *testObserver) observeService() {
	c := &o.w.controller
	s, have := &c.snapshot, c.w.test().service
	if have.written == "" || s.Idle {
		return
	}
	report := route.Report{State: route.InEffect}
	switch {
	case s.Policy.InForce == nil:
		report.State = route.Unknown
	case c.fittedService() != have:
		report = route.Report{State: route.Differs, Adjusting: true, Detail: "the Service differs"}
	case have.reaches(c.cache.deployment.image):
	case s.Policy.InForce.Routed() && s.Status.Route.Canary != "", !s.Policy.InForce.Routed() && have.written == c.stableImage():
		report = route.Report{State: route.Pending, Detail: "the Service does not reach the new pods"}
	}
	s.Meshes = append(s.Meshes, planner.Mesh{Name: "services", Report: report})
}

func (c *controller) writeService(want service) error {
	if want == c.w.test().service {
		return nil
	}
	return c.write(routes, true, func() {
		c.w.test().service = want
		c.w.changed()
	})
}

// restoreService leaves out a label that stable lacks.
func (o *testObserver) restoreService() error {
	c := &o.w.controller
	s := c.w.test().service
	if s.widened && s.written != c.stableImage() {
		s.written = ""
	}
	s.widened = false
	return c.writeService(s)
}

func (o *testObserver) fitService() error {
	return o.w.controller.writeService(o.w.controller.fittedService())
}

func (o *testObserver) serviceReaches(image string) bool { return o.service.reaches(image) }
