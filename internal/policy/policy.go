// Package policy reads and checks the layers of a policy, and makes one policy of them.
package policy

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/weights"
)

const (
	// ConfigMapName is the ConfigMap that has a namespace's defaults, and any of its entries.
	ConfigMapName = "plimsoll"
	// DefaultsKey is the entry that every other inherits from.
	DefaultsKey = "defaults"
)

// Mesh names a way to split traffic. `mesh: none` is an empty list of them.
type Mesh string

// Strategy is the kind of rollout.
type Strategy string

// The strategies.
const (
	Canary    Strategy = "canary"
	BlueGreen Strategy = "blueGreen"
)

// Policy is one Deployment's entry merged with the defaults, checked and complete.
//
// Its JSON form is stored in Shifts as the last good policy, so a field's tag
// and meaning never change. It is not the form that users write.
type Policy struct {
	// Service is empty to find it from the pods. The rest of a list are in Routing.
	Service  string        `json:"service,omitempty"`
	Meshes   []Mesh        `json:"meshes,omitempty"`
	Routing  route.Options `json:"routing,omitzero"`
	Strategy Strategy      `json:"strategy"`

	// Steps are a canary's steps as written, without the implied last one.
	Steps []v1alpha1.Step `json:"steps,omitempty"`

	DynamicStableScale   bool  `json:"dynamicStableScale,omitempty"`
	MinPodsPerReplicaSet int32 `json:"minPodsPerReplicaSet,omitempty"`
	// ReplicaProgressThreshold is how many of the pods asked for are enough; nil is all.
	ReplicaProgressThreshold *intstr.IntOrString `json:"replicaProgressThreshold,omitempty"`
	// MaxSurge and MaxUnavailable are nil when unset: 25% for a canary with no mesh, else no limit.
	MaxSurge       *intstr.IntOrString `json:"maxSurge,omitempty"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxLoad is the load past which traffic overflows; zero is unlimited.
	MaxLoad weights.Fraction `json:"maxLoad,omitzero"`

	Drain          time.Duration `json:"drain,omitempty"`
	Settle         time.Duration `json:"settle,omitempty"`
	ScaleDownDelay time.Duration `json:"scaleDownDelay,omitempty"`
	// SettleGiven means that the user set Settle, so that no mesh's own default replaces it.
	SettleGiven bool `json:"settleGiven,omitempty"`
	// AbortScaleDownDelay is nil when unset; zero keeps the pods until a new template.
	AbortScaleDownDelay   *time.Duration `json:"abortScaleDownDelay,omitempty"`
	ProgressDeadline      time.Duration  `json:"progressDeadline"`
	ProgressDeadlineAbort bool           `json:"progressDeadlineAbort,omitempty"`
	// RollbackWindow is how many earlier promoted revisions may return without their steps.
	RollbackWindow int32 `json:"rollbackWindow,omitempty"`

	// RestartAnnotations is nil when unset; see RestartKeys.
	RestartAnnotations *[]string        `json:"restartAnnotations,omitempty"`
	CanaryMetadata     podmeta.Metadata `json:"canaryMetadata,omitzero"`
	StableMetadata     podmeta.Metadata `json:"stableMetadata,omitzero"`

	// PreviewReplicas is blue-green's size before its gates; nil is all.
	PreviewReplicas *int32 `json:"previewReplicas,omitempty"`
	// ManualPromotion is `autoPromotionEnabled: false`, which overrides AutoPromotionDelay.
	ManualPromotion    bool          `json:"manualPromotion,omitempty"`
	AutoPromotionDelay time.Duration `json:"autoPromotionDelay,omitempty"`

	// Checks defines every check that is required, or that a step or one of the lists below names.
	Checks        []providers.Check `json:"checks,omitempty"`
	PrePromotion  []string          `json:"prePromotion,omitempty"`
	PostPromotion []string          `json:"postPromotion,omitempty"`
	// Background runs from the step with index BackgroundFrom to the end.
	Background     []string `json:"background,omitempty"`
	BackgroundFrom int32    `json:"backgroundFrom,omitempty"`

	Notifications []Notification `json:"notifications,omitempty"`

	// RequiredDeadline is the cluster's own progress deadline, before which no required check goes unjudged.
	RequiredDeadline time.Duration `json:"requiredDeadline,omitempty"`
	// Worker is nil unless something is left out for lack of a Service.
	Worker *Worker `json:"worker,omitempty"`
	From   Places  `json:"from,omitzero"`
}

// Default returns the policy of an empty entry.
func Default() Policy {
	return Policy{
		Strategy:         Canary,
		MaxLoad:          weights.Percent(150),
		Drain:            30 * time.Second,
		Settle:           5 * time.Second,
		ScaleDownDelay:   30 * time.Second,
		ProgressDeadline: 10 * time.Minute,
	}
}

// Routed reports whether a route, rather than pod counts, divides the traffic.
func (p *Policy) Routed() bool { return len(p.Meshes) > 0 || p.Strategy == BlueGreen }

// RequiredChecks names the checks that must pass before any promotion.
func (p *Policy) RequiredChecks() (names []string) {
	for _, check := range p.Checks {
		if check.Required {
			names = append(names, check.Name)
		}
	}
	return names
}

// Check returns the check of that name, or nil.
func (p *Policy) Check(name string) *providers.Check {
	for i := range p.Checks {
		if p.Checks[i].Name == name {
			return &p.Checks[i]
		}
	}
	return nil
}
