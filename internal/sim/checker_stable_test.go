package sim

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// stableLedger is the checker's own record for one promise: a revision becomes
// stable only through its gates, by an order, or when nothing else can run, and then we say so.
// It goes by images, since a restore may give a template a new hash.
type stableLedger struct {
	// approved lists the images that passed their gates, were accepted by order, or ran when we took the Deployment on.
	approved []string
	// image is the stable one of the last status.
	image string
	// kept means that the controller has seen stable's template beside another, and must still have it.
	kept bool
	// takingOn means that Kubernetes has run the Deployment until now.
	takingOn bool
	// recreated means that the Deployment was made afresh from its manifest since the last status, or lost its Shift while not held.
	recreated bool
}

// deploymentReplaced is told when the Deployment gets a new UID.
func (c *checker) deploymentReplaced(restored bool) {
	w, ledger := c.w, &c.stable
	// Whatever the old Shift held is gone, as if it had been deleted.
	c.shiftDeleted()
	c.gates.mustBeNoted = c.gates.mustBeNoted && restored
	ledger.recreated = ledger.recreated || !restored
	if w.kube.deployment.image != c.gates.abortedImage {
		c.gates.abortedImage = ""
	}
}

// abortIsOnRecord reports whether any object still tells of the abort of an image.
func (c *checker) abortIsOnRecord(image string) bool {
	w := c.w
	return w.shift.status.Rollout.Outcome == v1alpha1.OutcomeAborted || w.kube.deployment.aborted == image || c.gates.mustBeNoted ||
		slices.ContainsFunc(w.kube.sets, func(set *replicaSet) bool { return set.image.name == image && set.Mark == planner.MarkAborted })
}

// checkStable is told of each status, before it lands.
func (c *checker) checkStable(next *v1alpha1.ShiftStatus) {
	w, ledger, read := c.w, &c.stable, &c.w.controller.cache
	if next.Stable == "" || next.Phase == v1alpha1.PhaseReleasing && next.Rollout.Revision == "" {
		return
	}
	before, image := w.shift.status, read.deployment.image
	switch set := read.set(next.Stable); {
	case set != nil:
		image = set.image
	case next.Stable == before.Stable:
		image = ledger.image
	case next.StableTemplate != nil:
		image = next.StableTemplate.JSON
	}
	if ledger.recreated && !slices.ContainsFunc(w.kube.sets, func(set *replicaSet) bool {
		return set.Mark.IsStable() || set.Mark == planner.MarkPromoted || set.Inherited
	}) {
		// Nothing shows that this Deployment has a past.
		ledger.takingOn = true
	}
	saidSo := meta.IsStatusConditionTrue(next.Conditions, v1alpha1.ConditionGatesSkipped)
	promoted := next.Rollout.Outcome == v1alpha1.OutcomePromoted && next.Rollout.Revision == next.Stable
	accepted := next.Stable == before.Stable && c.gates.retried
	switch {
	case promoted || accepted && !saidSo || ledger.takingOn && !saidSo:
		if !slices.Contains(ledger.approved, image) {
			ledger.approved = append(ledger.approved, image)
		}
	case ledger.kept && image != ledger.image && !before.Ungated:
		w.fail("stable: %s takes the place of %s, whose template should have been kept", image, ledger.image)
	case !saidSo && !slices.Contains(ledger.approved, image):
		w.fail("stable: %s is stable with no gate passed, and the status does not say so", image)
	case saidSo && !w.controller.stale() && next.Release == nil && !slices.Contains(ledger.approved, image):
		c.checkNothingElseCanRun(image, before.Stable != next.Stable)
	}
	if saidSo && next.Phase == v1alpha1.PhaseHealthy && c.gates.abortedImage == image && c.abortIsOnRecord(image) && image == read.deployment.image {
		w.fail("stable: the aborted image %s is called Healthy", image)
	}
	seen := w.kube.set(next.Stable) != nil && before.Stable == next.Stable
	ledger.kept = image != read.deployment.image && (seen || ledger.kept && image == ledger.image)
	// Kubernetes goes on running a Deployment whose release is stuck.
	ledger.takingOn = ledger.takingOn && next.Release != nil
	ledger.image, ledger.recreated = image, ledger.recreated && read.deployment.uid != w.kube.deployment.uid
}

func (c *checker) checkNothingElseCanRun(image string, isNew bool) {
	k := &c.w.kube
	others := k.sets
	if isNew && k.deployment.restored && k.deployment.held && k.w.test().arriveAt-k.deployment.created <= restoreLag["late-replicasets"] {
		// A restore that takes seconds must be waited for.
		others = slices.Concat(others, k.w.test().arriving)
	}
	for _, set := range others {
		if set.Mark == planner.MarkStable && set.image.name != image && slices.Contains(c.stable.approved, set.image.name) {
			c.w.fail("stable: %s is stable with no gate passed, although %s can run", image, set.image.name)
		}
	}
}

// checkSampleAge is told of a promotion. A sample is old once the next has had its interval and its timeout.
func (c *checker) checkSampleAge(rollout *v1alpha1.Rollout) {
	for _, name := range rollout.Background {
		check, last := c.w.policy.Check(name), -1
		for i, p := range c.gates.passes {
			if p.step == v1alpha1.BackgroundStep && p.check == name {
				last = i
			}
		}
		if last >= 0 && !slices.Contains(rollout.Unjudged(), name) && !c.gates.full && !check.DryRun && c.demand() > 0 && c.w.now-c.gates.passes[last].at > check.Interval+check.Timeout {
			c.w.fail("gates: %s is promoted on a sample of check %s that is %s old", rollout.Revision, name, c.w.now-c.gates.passes[last].at)
		}
	}
}
