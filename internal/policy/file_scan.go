package policy

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/policy/yamltree"
)

// contents is what a file holds that bears on a policy.
type contents struct {
	bare *yamltree.Node
	// configMaps are the namespaces' own and the labelled ones.
	configMaps, clusters []*configMap
	deployments          []*deployment
	services             []*service
	// others names the manifests that are no layer.
	others []string
	// used means that some policy depends on the file, or that it has a mistake of its own to report.
	used bool
}

// manifest is where an object is.
type manifest struct {
	file            *File
	namespace, name string
	line            int
}

func (f *File) manifestOf(object *yamltree.Node) manifest {
	return manifest{f, object.Get("metadata", "namespace").String(), object.Get("metadata", "name").String(), object.Line}
}

type deployment struct {
	manifest
	// use is the value of its UseAnnotation, or nil.
	use       *yamltree.Node
	podLabels map[string]string
}

type service struct {
	manifest
	selector map[string]string
}

// ScanFile finds the layers in a file. It has no entries until it has been through ResolveFiles.
func (p *Parser) ScanFile(name string, r io.Reader) *File {
	f := &File{Name: name, parser: p}
	documents, objects, err := readObjects(r)
	if err != nil {
		f.refuse(textProblem("", err))
		return f
	}
	for _, object := range objects {
		if f.scan(object); f.cost > MaxFileCost {
			f.refuse(tooManyPolicies())
			return f
		}
	}
	switch {
	case f.held.used || len(f.held.others) > 0:
	case len(objects) == 0:
		f.refuse(Problem{Message: "is empty; give a policy, or a ConfigMap named " + ConfigMapName})
	case len(documents) > 1:
		f.refuse(Problem{Line: documents[1].Line, Message: "holds a second YAML document; keep one policy to a file, or put them in a ConfigMap"})
	case documents[0].Get("data") != nil || documents[0].Get("apiVersion") != nil:
		f.refuse(Problem{Line: documents[0].Line, Message: "looks like a manifest but has no kind; add kind: ConfigMap"})
	default:
		f.held.bare, f.held.used = documents[0], true
	}
	return f
}

func readObjects(r io.Reader) (documents, objects []*yamltree.Node, err error) {
	if documents, err = yamltree.Read(r); err == nil {
		objects, err = yamltree.Objects(documents)
	}
	return documents, objects, err
}

func (f *File) scan(object *yamltree.Node) {
	held, kind, at := &f.held, object.Get("kind").String(), f.manifestOf(object)
	switch {
	case kind == "ConfigMap" && isClusters(object):
		held.clusters, held.used = append(held.clusters, f.readConfigMap(object)), true
		return
	case kind == "ConfigMap" && (at.name == ConfigMapName || isLabelled(object)):
		held.configMaps, held.used = append(held.configMaps, f.readConfigMap(object)), true
		return
	case isMeantAsConfigMap(object):
		held.used = true
		f.report(Problem{File: f.Name, Line: object.Line, Message: fmt.Sprintf(
			"has kind %.40q and name %.40q, so the controller would never read it; write kind: ConfigMap, and name: %s or the label %s", kind, at.name, ConfigMapName, Label)})
	case kind == "Deployment" && at.name == "" && object.Get("metadata", "annotations", UseAnnotation) != nil:
		held.used = true
		f.report(Problem{File: f.Name, Line: object.Line, Message: "this Deployment has no name; add metadata.name"})
	case kind == "Deployment":
		held.deployments = append(held.deployments,
			&deployment{at, object.Get("metadata", "annotations", UseAnnotation), textMap(object.Get("spec", "template", "metadata", "labels"))})
	case kind == "Service":
		held.services = append(held.services, &service{at, textMap(object.Get("spec", "selector"))})
	}
	f.checkMarks(object, kind)
	if kind != "" {
		held.others = append(held.others, strings.TrimSpace(kind+" "+at.name))
	}
}

func isLabelled(object *yamltree.Node) bool {
	return object.Get("metadata", "labels", Label).String() == "true"
}

// isMeantAsConfigMap finds one of our ConfigMaps with a misspelt kind or name, so that it is not skipped as some other manifest.
func isMeantAsConfigMap(object *yamltree.Node) bool {
	kind := object.Get("kind").String()
	named := (kind == "" || form.Closest(kind, []string{"ConfigMap"}) != "") && strings.EqualFold(object.Get("metadata", "name").String(), ConfigMapName)
	labelled := kind != "Secret" && (isLabelled(object) || isClusters(object))
	return (named || labelled) && object.Get("data") != nil
}

// checkMarks reports our label or annotation where the controller would not look for it, which leaves a Deployment with no gate.
func (f *File) checkMarks(object *yamltree.Node, kind string) {
	metadata, pods := object.Get("metadata"), object.Get("spec", "template", "metadata")
	misplaced := func(mark *yamltree.Node, format string, args ...any) {
		if mark != nil {
			f.held.used = true
			f.report(Problem{File: f.Name, Line: mark.Line, Message: Printable(fmt.Sprintf(format, args...))})
		}
	}
	use := metadata.Get("annotations", UseAnnotation)
	switch {
	case kind == "ConfigMap":
		if label := metadata.Get("labels", Label); label.String() != "false" {
			misplaced(label, `the label %s is %.40q, so this ConfigMap is not read; write "true"`, Label, label.String())
		}
		misplaced(metadata.Get("annotations", Label), "%s is not read as an annotation; move it to the labels", Label)
	case kind != "Deployment":
		// Kubernetes copies a Deployment's annotations to its ReplicaSets, and charts put common ones on everything.
		if use != nil && (slices.Contains([]string{"StatefulSet", "DaemonSet", ""}, kind) || form.Closest(kind, []string{"Deployment"}) != "") {
			f.warn(use.Line, "the annotation %s does nothing on the kind %.40q; only a Deployment can be managed", UseAnnotation, kind)
		}
	case use == nil:
		misplaced(pods.Get("annotations", UseAnnotation), "%s is not read on the pod template; move it to the Deployment's own annotations", UseAnnotation)
		misplaced(metadata.Get("labels", UseAnnotation), "%s is not read as a label; move it to the annotations", UseAnnotation)
	}
}

func textMap(node *yamltree.Node) map[string]string {
	texts := map[string]string{}
	for _, pair := range node.Fields() {
		texts[pair.Key] = pair.Value.String()
	}
	return texts
}
