package planner

import (
	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Freezes is what could be read of the freezes that cover a Deployment.
type Freezes struct {
	// All has the cluster's first, and those that are over too.
	All []Freeze
	// Unknown says why there may be others.
	Unknown string
}

// Freeze is a Freeze or a ClusterFreeze.
type Freeze struct {
	Scope v1alpha1.FreezeScope
	Name  string
	// FreezeSpec lets through only revisions of the snapshot's Deployment.
	v1alpha1.FreezeSpec
	// Verified means that the API server refuses a false name on it.
	Verified bool
}

// LiftedBy returns who lifted a freeze, or nil if nobody has.
func (f Freezes) LiftedBy(shown v1alpha1.FreezeStatus) *v1alpha1.Attribution {
	for _, freeze := range f.All {
		if freeze.Scope == shown.Scope && freeze.Name == shown.Name && freeze.Lifted != nil {
			return &v1alpha1.Attribution{Origin: *freeze.Lifted, Verified: freeze.Verified}
		}
	}
	return nil
}

// GoesBack reports whether an undo to a revision passes a freeze: it was promoted, or is older than stable and was
// never aborted. Otherwise undo --to-revision would ship the very template that waits.
func GoesBack(mark Mark, number, stableNumber int64) bool {
	return mark == MarkPromoted || mark == Unmarked && number < stableNumber
}
