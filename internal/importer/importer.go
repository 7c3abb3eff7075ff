// Package importer turns Argo Rollouts' and Flagger's manifests into
// Deployments and policies. It does no I/O beyond reading what it is handed.
//
// Two rules hold throughout. Every field that no code has read is listed, so
// nothing is dropped silently. And a gate that cannot be carried over becomes a
// wait for a person, so no rollout ends up less guarded.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// Result is the outcome of an import.
type Result struct {
	Workloads []Workload `json:"workloads"`
	// Unused names the objects that played no part, and are not in Manifests.
	Unused []string `json:"unused"`
	// Manifests is the Deployments, any CronJobs, and a ConfigMap for each namespace.
	Manifests string `json:"manifests"`
}

// Workload is the result for one Rollout or Canary.
type Workload struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Deployment is the ConfigMap key, and Policy its text.
	Deployment string  `json:"deployment,omitempty"`
	Policy     string  `json:"policy,omitempty"`
	Outcome    Outcome `json:"outcome"`
	Notes      []Note  `json:"notes"`
}

// Outcome follows from a workload's most severe note, and is Converted if nothing was lost.
type Outcome string

// The outcomes.
const (
	Converted Outcome = "converted"
	Partial   Outcome = "partial"
	Manual    Outcome = "manual"
	Failed    Outcome = "failed"
)

// Note is one thing to know about a conversion.
type Note struct {
	Kind    NoteKind `json:"kind"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Field   string   `json:"field,omitempty"`
	Message string   `json:"message"`
}

// NoteKind says how much a note matters.
type NoteKind string

// The kinds, most severe first.
const (
	// Error: the workload was not converted.
	Error NoteKind = "error"
	// Held: a gate could not be carried over, and a person must promote in its place.
	Held NoteKind = "held"
	// Dropped: a setting has no equivalent.
	Dropped NoteKind = "dropped"
	// ToDo: something outside the output needs a change.
	ToDo NoteKind = "todo"
	// Changed: carried over, with a difference.
	Changed NoteKind = "changed"
)

// Options supply what the manifests may leave out.
type Options struct {
	// Namespace is for objects that name none.
	Namespace string
	// Mesh is used in place of a router that Plimsoll cannot drive, and for a Canary
	// that names none. It is a mesh's name, or "none".
	Mesh string
	// Only limits the manifests to one Part.
	Only Part
	// Parser checks each policy that is written.
	Parser *policy.Parser
	// Defaults has the cluster's layer, if it was given.
	Defaults policy.Defaults
}

// Part is a half of the output. A switch-over applies the workloads first and the policies last.
type Part string

// The parts.
const (
	Workloads Part = "workloads"
	Policies  Part = "policies"
)

// Input is one file's objects.
type Input struct {
	name    string
	objects []*yamltree.Node
}

// Read reads one file of manifests.
func Read(name string, r io.Reader) (Input, error) {
	documents, err := yamltree.Read(r)
	if err == nil {
		documents, err = yamltree.Objects(documents)
	}
	if err != nil {
		return Input{}, fmt.Errorf("%s: %w", name, err)
	}
	return Input{name, documents}, nil
}

// Convert converts every Rollout and Canary in inputs. Its error means that there is nothing to show.
func Convert(inputs []Input, options Options) (*Result, error) {
	all := newCatalog(inputs, options.Namespace)
	out := &output{all: all, configMaps: map[string]*configMap{}}
	result := &Result{Unused: []string{}}
	for _, o := range all.objects {
		var convert func(*conversion)
		switch {
		case o.is("argoproj.io", "Rollout"):
			convert = convertRollout
		case o.is("flagger.app", "Canary"):
			convert = convertCanary
		case o.looksLikeWorkload():
			convert = func(c *conversion) {
				c.root.get("kind").note(Error, "cannot be %.40q; by its spec this is a Rollout or a Canary, so write that", o.kind)
			}
		default:
			continue
		}
		c := newConversion(all, o, options)
		if duplicate := all.duplicateOf(o); duplicate != nil {
			c.root.remark(Error, "is also at %s, and applying both keeps only the last; keep one, or give each its namespace", duplicate.place())
		} else if c.root.given() {
			convert(c)
		}
		c.listUnread()
		out.add(c)
		workload := c.workload()
		// The notes count twice, since they are also printed above the manifests.
		all.countOutput(workload.Notes)
		all.countOutput(workload)
		if err := all.exceeded(); err != nil {
			return nil, err
		}
		result.Workloads = append(result.Workloads, workload)
	}
	for _, o := range all.objects {
		if !o.used {
			result.Unused = append(result.Unused, o.String())
			all.countOutput(o.String())
		}
	}
	if len(result.Workloads) == 0 {
		return nil, errors.New(policy.Printable("found no Argo Rollout or Flagger Canary; the input holds " + cmp.Or(strings.Join(result.Unused, ", "), "nothing")))
	}
	if err := all.exceeded(); err != nil {
		return nil, err
	}
	result.Manifests = out.text(result.Workloads, options.Only)
	return result, nil
}

// Title names the workload and its outcome.
func (w Workload) Title() string {
	return policy.Printable(fmt.Sprintf("%s %s: %s", w.Kind, qualified(w.Namespace, w.Name), map[Outcome]string{
		Converted: "converted",
		Partial:   "converted, without some settings",
		Manual:    "converted, with a wait for a person in place of some gates",
		Failed:    "not converted",
	}[w.Outcome]))
}

// Detail is the note without its kind and place.
func (n Note) Detail() string { return strings.TrimPrefix(n.Field+": "+n.Message, ": ") }

func qualified(namespace, name string) string { return strings.TrimPrefix(namespace+"/"+name, "/") }

// lazyRegexp compiles on first use, since the controller shares this program and imports nothing.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
