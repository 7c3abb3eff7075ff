package importer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// object is one manifest.
type object struct {
	key
	file string
	node *yamltree.Node
	used bool
}

type key struct{ kind, namespace, name string }

func (o *object) group() string {
	group, _, _ := strings.Cut(o.node.Get("apiVersion").String(), "/")
	return group
}

// is tests the group and kind. A missing apiVersion fits any group, since snippets often lack it.
func (o *object) is(group, kind string) bool {
	version := o.node.Get("apiVersion").String()
	return o.kind == kind && (version == "" || strings.HasPrefix(version, group+"/"))
}

// looksLikeWorkload finds a Rollout or Canary whose kind is misspelt or missing, so that it is not skipped silently.
func (o *object) looksLikeWorkload() bool {
	version, spec := o.node.Get("apiVersion").String(), o.node.Get("spec")
	return strings.HasPrefix(version, "flagger.app/") && spec.Get("targetRef") != nil ||
		strings.HasPrefix(version, "argoproj.io/") && cmp.Or(spec.Get("strategy", "canary"), spec.Get("strategy", "blueGreen")) != nil
}

func (o *object) String() string {
	if o.kind == "" {
		return policy.Printable(fmt.Sprintf("a document with no kind (%s)", o.place()))
	}
	return policy.Printable(strings.TrimSpace(o.kind + " " + qualified(o.namespace, o.name)))
}

func (o *object) place() string { return fmt.Sprintf("%s:%d", o.file, o.node.Line) }

// catalog is every object in the input.
type catalog struct {
	objects []*object
	byName  map[key][]*object
	// scalers holds autoscalers by the kind and name of their target.
	scalers  map[key][]*object
	reserved map[key]*object
	// labelled holds the labelled ConfigMaps by the names of their entries.
	labelled map[string][]*object
	budget
}

func newCatalog(inputs []Input, namespace string) *catalog {
	c := &catalog{byName: map[key][]*object{}, scalers: map[key][]*object{}, reserved: map[key]*object{}, labelled: map[string][]*object{}}
	for _, input := range inputs {
		for _, node := range input.objects {
			o := &object{file: input.name, node: node, key: key{
				node.Get("kind").String(), cmp.Or(node.Get("metadata", "namespace").String(), namespace), node.Get("metadata", "name").String(),
			}}
			c.objects = append(c.objects, o)
			c.byName[key{kind: o.kind, name: o.name}] = append(c.byName[key{kind: o.kind, name: o.name}], o)
			if o.kind == "ConfigMap" && o.name != policy.ConfigMapName && node.Get("metadata", "labels", policy.Label).String() == "true" {
				for _, pair := range node.Get("data").Fields() {
					c.labelled[pair.Key] = append(c.labelled[pair.Key], o)
				}
			}
			if target := node.Get("spec", "scaleTargetRef"); target != nil {
				at := key{target.Get("kind").String(), o.namespace, target.Get("name").String()}
				c.scalers[at] = append(c.scalers[at], o)
			}
		}
	}
	return c
}

// find returns the objects that k may mean: those in its namespace or, if there
// are none, those that match because they or k name no namespace.
func (c *catalog) find(k key) []*object {
	var exact, loose []*object
	for _, o := range c.byName[key{kind: k.kind, name: k.name}] {
		c.spent++
		if o.namespace == k.namespace {
			exact = append(exact, o)
		} else if o.namespace == "" || k.namespace == "" {
			loose = append(loose, o)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

// duplicateOf returns another object that kubectl would take for the same one as o, or nil.
func (c *catalog) duplicateOf(o *object) *object {
	for _, other := range c.byName[key{kind: o.kind, name: o.name}] {
		if c.spent++; other != o && other.namespace == o.namespace && other.group() == o.group() {
			return other
		}
	}
	return nil
}

// reserveName reserves a name for an object that is generated for owner, unless something else has it.
func (c *catalog) reserveName(k key, owner *object) bool {
	c.spent += 16
	if holder := c.reserved[k]; holder != nil && holder != owner || len(c.find(k)) > 0 {
		return false
	}
	c.reserved[k] = owner
	return true
}

// labelledEntry returns a labelled ConfigMap that may have a Deployment's entry, or nil.
func (c *catalog) labelledEntry(namespace, deployment string) *object {
	for _, o := range c.labelled[deployment] {
		if c.spent++; o.namespace == namespace || o.namespace == "" || namespace == "" {
			return o
		}
	}
	return nil
}
