package alb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/plimsoll-dev/plimsoll/meshes/internal/ingresses"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// groupID is how the controller tags a target group: "namespace/ingress-service:port".
type groupID string

// forward is an action that leads to the Deployment, on an Ingress or in AWS.
type forward struct {
	header bool
	groups []weightedGroup
}

// weightedGroup is one target group of a forward. Somebody else's has only a weight.
type weightedGroup struct {
	id                      groupID
	service, port, revision string
	weight                  int64
}

// forwardsOf reads what an Ingress says, whoever wrote it.
func (o ownServices) forwardsOf(ingress *networkingv1.Ingress) []forward {
	var forwards []forward
	for _, backend := range ingresses.Backends(ingress) {
		written, err := actionOf(ingress, backend)
		if err != nil || !slices.ContainsFunc(written.groups, o.has) {
			continue
		}
		_, header := suffixOf(backend, namesFor(o.pass.Deployment.Name).headers())
		next := forward{header: header}
		for _, named := range written.groups {
			g := weightedGroup{weight: named.weight}
			if revision, ours := o.revisionOf(named); ours {
				g.service, g.port, g.revision = named.service, named.port.String(), revision
				g.id = groupID(fmt.Sprintf("%s/%s-%s:%s", ingress.Namespace, ingress.Name, g.service, g.port))
			}
			next.groups = append(next.groups, g)
		}
		forwards = append(forwards, next)
	}
	return forwards
}

// ourGroups returns each of the Deployment's target groups once.
func ourGroups(forwards []forward) []weightedGroup {
	var groups []weightedGroup
	for _, f := range forwards {
		for _, g := range f.groups {
			if g.id != "" && !slices.ContainsFunc(groups, func(known weightedGroup) bool { return known.id == g.id }) {
				groups = append(groups, g)
			}
		}
	}
	return groups
}

// written returns the first split that lists a revision, so that one
// overwritten Ingress does not hide the weights that the others hold.
func written(pass *kit.Pass, current []*networkingv1.Ingress, want route.Route) []route.Backend {
	first := route.Rest().Backends
	for _, ingress := range current {
		mark, marked := kit.ReadMark[original](pass, ingress)
		if mark.Leftover(pass) {
			continue
		}
		ours := ownServices{pass, pass.Service.Name, append(kit.Revisions(want), mark.Original.Revisions...)}
		forwards := ours.forwardsOf(ingress)
		switch i := slices.IndexFunc(forwards, func(f forward) bool { return !f.header && len(f.backends()) > 1 }); {
		case i < 0 && marked && len(forwards) > 0:
			// It was overwritten, and has lost its target groups whatever the others have.
			return route.Rest().Backends
		case i >= 0 && len(first) == 1:
			first = forwards[i].backends()
		}
	}
	return first
}

// splitForwards returns the forwards of the Ingresses that list a revision now.
func splitForwards(pass *kit.Pass, current []*networkingv1.Ingress, want route.Route) (all []forward) {
	ours := ownServices{pass, pass.Service.Name, kit.Revisions(want)}
	for _, ingress := range current {
		forwards := ours.forwardsOf(ingress)
		if slices.ContainsFunc(ourGroups(forwards), func(g weightedGroup) bool { return g.revision != route.AllPods }) {
			all = append(all, forwards...)
		}
	}
	return all
}

func (f forward) backends() []route.Backend {
	var shares []kit.Share
	for _, g := range ourGroups([]forward{f}) {
		if len(f.groups) == 1 {
			g.weight = 1
		}
		shares = append(shares, kit.Share{Revision: g.revision, Weight: g.weight})
	}
	return kit.Written(shares)
}

// split is equal for forwards that divide traffic alike, and is fit to show.
func (f forward) split() string {
	var parts []string
	for _, g := range f.groups {
		name := cmp.Or(string(g.id), "another group")
		if len(f.groups) == 1 {
			return name // AWS fills in a lone group's weight.
		}
		parts = append(parts, fmt.Sprintf("%s at %d", name, g.weight))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

// lag says how AWS's rules trail the Ingresses, or "" if they do not. Each
// listener has its own copy of a rule and they change one at a time, so one
// right rule proves nothing: none may be wrong.
func lag(wanted, applied []forward) string {
	for _, rule := range applied {
		if !slices.ContainsFunc(wanted, func(f forward) bool { return f.split() == rule.split() }) {
			return "the load balancer still forwards to " + rule.split()
		}
	}
	for _, f := range wanted {
		if !slices.ContainsFunc(applied, func(rule forward) bool { return f.split() == rule.split() }) {
			return "the load balancer does not yet forward to " + f.split()
		}
	}
	return ""
}
