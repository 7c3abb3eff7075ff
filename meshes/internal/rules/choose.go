package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/meshes/internal/tree"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// Every has [Editor.Shift] choose all rules.
func Every(Rule) bool { return true }

// Shifted returns the routes that have a rule chosen.
func Shifted(routes []*Editor) []*Editor {
	return slices.DeleteFunc(slices.Clone(routes), func(e *Editor) bool { return !e.Shifted() })
}

// ShiftDivided chooses the rules for [kit.Pass.KeepToDivided].
func ShiftDivided(routes []*Editor) error {
	for _, e := range routes {
		e.Shift(Rule.WasDivided)
	}
	if len(Shifted(routes)) == 0 {
		return errors.New("no rule is divided")
	}
	return nil
}

// ReportUncontrolled names the rules that reach the Service and are
// not shifted. field is where the policy would list the route. Call it before [Editor.Divide].
func (e *Editor) ReportUncontrolled(field string) {
	var (
		left    []string
		mirrors bool
	)
	for _, rule := range e.Rules {
		switch {
		case !rule.Leads || rule.Shifted:
		case rule.Name != "":
			left = append(left, fmt.Sprintf("route %q", rule.Name))
		default:
			left = append(left, fmt.Sprintf("spec.%s[%d]", rule.List, rule.Index))
		}
		mirrors = mirrors || slices.ContainsFunc(e.syntax.Mirrors(rule.Node), func(to tree.Node) bool { return e.syntax.Service(to) == e.pass.Service.Name })
	}
	name, service := kit.Describe(e.current), e.pass.Service.Name
	switch {
	case len(left) == 0:
	case e.Shifted():
		e.pass.Uncontrolledf("%s also leads to Service %s through %s, which reaches every revision; in %s, add it to routes or leave routes out", name, service, strings.Join(left, " and "), field)
	default:
		e.pass.Uncontrolledf("%s also leads to Service %s, and reaches every revision; list it, with the routes that are shifted, in %s", name, service, field)
	}
	if mirrors {
		e.pass.Uncontrolledf("%s mirrors requests to Service %s, and so to every revision; remove that mirror, or use a setMirrorRoute step", name, service)
	}
}

// Written returns the weights of the divided or chosen rule that is furthest from want.
// The rules can differ, since a write to one route may be refused while another's succeeds.
func Written(want route.Route, routes []*Editor) []route.Backend {
	written, furthest := kit.Written(nil), 0.0
	for _, e := range routes {
		for _, rule := range e.Rules {
			if !rule.WasDivided() && !rule.Shifted {
				continue
			}
			split := kit.Written(rule.written)
			if far := distance(split, want.Backends); far > furthest || far == furthest && len(split) > len(written) {
				written, furthest = split, far
			}
		}
	}
	return written
}

// Joining reports whether some route is divided, and none has been put back as its user wrote it.
func Joining(routes []*Editor) bool {
	return slices.ContainsFunc(routes, (*Editor).WasDivided) &&
		!slices.ContainsFunc(routes, func(e *Editor) bool { return e.Shifted() && e.pass.Marked(e.current) && !e.WasDivided() })
}

// distance is the share of the requests that a sends to backends beyond what b does.
func distance(a, b []route.Backend) (total float64) {
	for _, backend := range a {
		total += max(backend.Weight.Float()-route.ShareOf(b, backend.Revision), 0)
	}
	return total
}
