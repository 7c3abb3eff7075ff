package sim

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// entry is the Deployment's entry in the ConfigMap.
type entry struct {
	state entryState
	// text is a field a line.
	text string
	// cluster is the cluster's layer, if there is one.
	cluster   string
	noService bool
}

type entryState string

const (
	entryAbsent   entryState = "removed"
	entryMissing  entryState = "missing"
	entryInvalid  entryState = "invalid"
	entryRestored entryState = "restored"
)

func (e *entry) listed() bool { return e.state == entryRestored || e.state == entryInvalid }

func (e *entry) read() planner.Entry {
	layers := policy.Layers{Deployment: "web", ConfigMapMissing: e.state == entryMissing, NoService: e.noService}
	if e.cluster != "" {
		layers.Cluster = policy.Text{ConfigMap: types.NamespacedName{Namespace: "platform", Name: "policy"}, Text: e.cluster}
	}
	if e.listed() {
		layers.Entry = policy.Text{ConfigMap: types.NamespacedName{Name: policy.ConfigMapName}, Text: e.text}
	}
	if e.state == entryInvalid {
		layers.Entry.Text = "unknown: field"
	}
	return planner.ReadEntry(parser, layers)
}
