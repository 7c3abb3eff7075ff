package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// conversion is the work on one Rollout or Canary.
type conversion struct {
	all     *catalog
	options Options
	source  *object
	root    field

	read   map[*yamltree.Node]reading
	opened []field
	notes  []Note
	noted  map[Note]bool
	// dependencies lists what the old controller provided, and no check may rely on now.
	dependencies []dependency

	// deployment is the ConfigMap key. written is the entry's text, once the policy parser has accepted it.
	deployment string
	entry      entry
	written    string
	manifests  []string
}

func newConversion(all *catalog, source *object, options Options) *conversion {
	c := &conversion{all: all, options: options, source: source, read: map[*yamltree.Node]reading{}, noted: map[Note]bool{}}
	c.root = c.open(source)
	return c
}

// open starts reading an object. Whatever of it stays unread will be listed.
func (c *conversion) open(o *object) field {
	o.used = true
	root := field{o.node, "", o.node.Line, o, c}
	if !c.chargeFor(o) {
		root.node = nil
		return root
	}
	if c.read[o.node] == unread {
		c.opened = append(c.opened, root)
		if err := o.node.Ambiguity(); err != nil {
			field{line: err.Line, of: o, c: c}.note(Error, "%s", err.Message)
		}
		for _, name := range []string{"apiVersion", "kind", "status"} {
			root.get(name).take()
		}
		if o != c.source {
			root.get("metadata").take()
		}
	}
	return root
}

// chargeFor counts the work of reading o, and reports whether it is small enough to read.
func (c *conversion) chargeFor(o *object) bool {
	cost := o.node.Cost()
	// Converting a metric costs far more than its few bytes.
	c.all.spent += min(cost, maxObjectCost) + 1<<10
	if cost > maxObjectCost {
		field{line: o.node.Line, of: o, c: c}.note(Error, "comes to more than the limit of %d MiB for one object; leave out what is not needed, such as its status", maxObjectCost>>20)
	}
	return cost <= maxObjectCost
}

// render writes out a manifest at once, since its text is far smaller than its nodes.
func (c *conversion) render(manifest *yaml.Node) string {
	text := encode(manifest)
	c.all.countOutput(text)
	return text
}

// lookUp opens the object that reference names. It is not found if it is missing or ambiguous.
func (c *conversion) lookUp(reference field, k key) (root field, found bool) {
	matches := c.all.find(k)
	switch {
	case c.all.exceeded() != nil, len(matches) == 0:
		return field{}, false
	case len(matches) > 1:
		reference.note(Error, "the input has %s %s more than once (%s and %s); keep one, or give each its namespace",
			k.kind, k.name, matches[0].place(), matches[1].place())
		return field{}, false
	}
	root = c.open(matches[0])
	return root, root.given()
}

func (c *conversion) listUnread() {
	if c.has(Error) {
		return
	}
	for _, root := range c.opened {
		root.listUnread("")
	}
}

func (f field) listUnread(name string) {
	switch state := f.c.read[f.node]; {
	case state == taken, !f.given():
	case state == unread:
		f.note(Dropped, "%s", cmp.Or(noEquivalent[name], "has no equivalent"))
	case f.node.Kind == yamltree.List:
		for _, item := range f.items() {
			item.listUnread("")
		}
	default:
		for _, m := range f.members() {
			m.listUnread(m.key)
		}
	}
}

// noEquivalent says what to do about the better-known fields that nothing reads.
var noEquivalent = map[string]string{
	"antiAffinity": "has no equivalent; use podAntiAffinity with mismatchLabelKeys: [pod-template-hash] in the pod template",
	"pingPong":     "is not needed: every revision has a backend of its own, which is never repointed",
	"restartAt":    "is an order, not a setting; use plimsoll restart",

	"scaleDownDelayRevisionLimit": "has no equivalent; each old revision keeps its pods for the delay",
	"measurementRetention":        "has no equivalent; a Shift keeps each check's tally and last sample",
	"annotationPrefix":            "has no equivalent; Plimsoll writes alb.ingress.kubernetes.io annotations",
	"sessionAffinity":             "has no equivalent, so a client may move between revisions",
	"primaryReadyThreshold":       "is not needed: a rollout never waits for stable to be healthy",
	"ingressRef":                  "is for a router that Plimsoll cannot drive",
	"routeRef":                    "is for a router that Plimsoll cannot drive",
	"upstreamRef":                 "is for a router that Plimsoll cannot drive",
	"alerts":                      "use notifications, with the address in the url key of a Secret",
}

func (c *conversion) has(kind NoteKind) bool {
	return slices.ContainsFunc(c.notes, func(n Note) bool { return n.Kind == kind })
}

func (c *conversion) workload() Workload {
	w := Workload{Kind: c.source.kind, Namespace: c.source.namespace, Name: c.source.name, Outcome: Converted, Notes: append([]Note{}, c.notes...)}
	switch {
	case c.has(Error):
		w.Outcome, w.Notes = Failed, slices.DeleteFunc(w.Notes, func(n Note) bool { return n.Kind != Error })
		return w
	case c.has(Held):
		w.Outcome = Manual
	case c.has(Dropped):
		w.Outcome = Partial
	}
	w.Deployment, w.Policy = c.deployment, c.written
	severity := []NoteKind{Held, Dropped, ToDo, Changed}
	slices.SortStableFunc(w.Notes, func(a, b Note) int { return slices.Index(severity, a.Kind) - slices.Index(severity, b.Kind) })
	return w
}

const noMesh = "none"

// substituteMesh handles a router that Plimsoll cannot drive.
func (c *conversion) substituteMesh(router field, name string) {
	if len(c.entry.Mesh) == 0 && c.options.Mesh != "" && c.options.Mesh != noMesh {
		c.entry.Mesh = meshes{policy.Mesh(c.options.Mesh)}
	}
	if len(c.entry.Mesh) > 0 {
		router.note(Dropped, "Plimsoll cannot drive %s, so only traffic that passes through %s follows the weights", name, c.entry.Mesh[0])
	} else {
		router.note(Dropped, "Plimsoll cannot drive %s, so pod counts stand in for weights, and with few pods the canary gets more than a small step asks; pass --mesh to use a mesh instead", name)
	}
}

// addStep adds a step that is no gate, and reports whether it can run here.
func (c *conversion) addStep(from field, s step) bool {
	refusal := c.refusalOf(entry{Mesh: c.entry.Mesh, Steps: []step{s}})
	if refusal != "" {
		from.note(Dropped, "%s", refusal)
	} else {
		c.entry.Steps = append(c.entry.Steps, s)
	}
	return refusal == ""
}

// trialCheck names a check while it is tried alone.
const trialCheck = "trial"

// refusalOf returns the policy parser's first error for e, or "".
func (c *conversion) refusalOf(e entry) string {
	_, _, err := c.options.Parser.Parse("", "", encode(e))
	if problems := problemsOf(err); problems != nil {
		field := problems[0].Field
		if field = field[strings.LastIndex(field, ".")+1:]; field == trialCheck {
			field = "the check"
		}
		return fmt.Sprintf("%s: %s", field, problems[0].Message)
	}
	return ""
}
