package planner

import (
	"errors"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// Entry is what the layers say about one Deployment.
type Entry struct {
	// ConfigMapMissing means that the namespace has no ConfigMap of its own. After Given, it also means that this matters.
	ConfigMapMissing bool
	Listed           bool
	// StoredPolicy is set if the entry is good, and Problem if it is not.
	StoredPolicy
	Problem string
	// Unknown means that Problem is a layer that could not be read, so that there may be an entry although it is not Listed.
	Unknown bool
	// Cluster and NoService apply to the last good policy too.
	Cluster   *policy.Cluster
	NoService bool
	// Parser has read the entry, and knows what its meshes can run.
	Parser *policy.Parser
}

// ReadEntry resolves a Deployment's layers.
func ReadEntry(parser *policy.Parser, layers policy.Layers) Entry {
	entry := Entry{
		ConfigMapMissing: layers.ConfigMapMissing, Listed: layers.Listed(), Unknown: layers.Unknown() != "",
		Cluster: parser.ClusterOf(layers), NoService: layers.NoService, Parser: parser,
	}
	if !entry.Listed && !entry.Unknown {
		return entry
	}
	resolved, err := parser.Resolve(layers)
	if err == nil {
		entry.StoredPolicy = Store(resolved.Policy)
		return entry
	}
	entry.Problem = err.Error()
	// A Deployment's name alone does not say which of a namespace's ConfigMaps to open.
	if problems, _ := errors.AsType[policy.Problems](err); len(problems) > 0 && problems[0].Key == layers.Deployment && !layers.Entry.Given() && len(layers.Labelled) == 1 {
		entry.Problem = "ConfigMap " + layers.Labelled[0].ConfigMap.Name + ": " + entry.Problem
	}
	return entry
}

// Given decides what it means that the namespace has no ConfigMap of its own. Many never have one. But one that
// the last good policy came from may be back in a moment, and until then its gates must not be taken for gone.
func (e Entry) Given(lastGood LastGood, status *v1alpha1.ShiftStatus, marked bool) Entry {
	switch {
	case !e.ConfigMapMissing:
	case lastGood.Policy != nil:
		e.ConfigMapMissing = !lastGood.Policy.From.NoConfigMap
	default:
		// With no policy on record, a Deployment that we hold, or released by order, may have had its entry there.
		e.ConfigMapMissing = !e.Listed && status.EntryRemovedAt == nil && (marked || isReleased(status) && !releaseOf(status).NoConfigMap)
	}
	if e.ConfigMapMissing {
		e.StoredPolicy = StoredPolicy{}
	}
	return e
}
