package planner

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// A template that changes only in the policy's restartAnnotations is still the same revision. Its
// ReplicaSet is given the new values, so that Kubernetes agrees, and the running pods are restarted.

// differsOnlyIn reports whether nothing but those annotations keep the ReplicaSet from being Current.
func (rs *ReplicaSet) differsOnlyIn(keys []string) bool {
	return len(rs.OtherAnnotations) > 0 && !slices.ContainsFunc(rs.OtherAnnotations, func(key string) bool { return !slices.Contains(keys, key) })
}

// recogniseRestart makes the history read as if that ReplicaSet had the new values already.
func (h *history) recogniseRestart() {
	hash, last := h.revisionOfTemplate(), &h.last.attempt
	if hash == "" {
		return
	}
	rs, changed := h.find(hash), last.Template != h.deployment.Template
	if rs != nil && rs.restartsOnly {
		rs.Current = true
		// An idle one from the history has no pod to restart: its return is a rollout like any other.
		h.restartAsked = changed && (rs.Size > 0 || hash == last.Revision || rs.verdict.IsStable() || rs.verdict == MarkAborted)
	}
	if hash == last.Revision {
		h.restartAsked = h.restartAsked || changed && rs == nil
		last.Template = h.deployment.Template
	}
}

// revisionOfTemplate returns the known revision that the template is, but for restartAnnotations, or "".
//
// The history may have several, from restarts that Kubernetes carried out. One that
// is stable, running or aborted comes before an exact match, which would start the steps.
func (h *history) revisionOfTemplate() string {
	last := &h.last.attempt
	if last.Template == h.deployment.Template {
		// A rollout that began before its key was listed goes on as one.
		return last.Revision
	}
	if rs := h.abortedTemplate(); rs != nil && h.last.stable == "" {
		return rs.Hash
	}
	fits := func(rs *replicaSet) bool { return rs != nil && (rs.Current || rs.restartsOnly) }
	if stable, _ := findStable(h); fits(h.find(stable)) {
		return stable
	}
	if rs := h.find(last.Revision); fits(rs) || rs == nil && last.Revision != "" && cmp.Or(last.BaseTemplate, last.Template) == h.deployment.base() {
		return last.Revision
	}
	var newest *replicaSet
	for i := range h.sets {
		switch rs := &h.sets[i]; {
		case fits(rs) && rs.verdict == MarkAborted:
			return rs.Hash
		case rs.restartsOnly && (newest == nil || rs.Number > newest.Number):
			newest = rs
		}
	}
	if newest == nil || h.has(func(rs replicaSet) bool { return rs.Current }) {
		return ""
	}
	return newest.Hash
}

func (d *Deployment) base() string { return cmp.Or(d.BaseTemplate, d.Template) }

// withBaseTemplate lets an attempt be recognised after a restart even if its ReplicaSet is deleted.
func withBaseTemplate(attempt v1alpha1.Rollout, d Deployment) v1alpha1.Rollout {
	if attempt.Template == d.Template {
		attempt.BaseTemplate = d.BaseTemplate
	}
	return attempt
}

// unusedHash names a new revision. The template's digest may be taken by a
// ReplicaSet that has since been given other annotations, which the policy no longer lists.
func (h *history) unusedHash() string {
	hash := h.deployment.Template
	for rs := h.find(hash); rs != nil && len(rs.OtherAnnotations) > 0; rs = h.find(hash) {
		hash = rand.SafeEncodeString(fmt.Sprintf("%010d", crc32.ChecksumIEEE([]byte(hash))))
	}
	return hash
}

// restartForTemplate returns the stored restart, or one that the template has just asked for.
func restartForTemplate(stored *v1alpha1.Restart, h *history, clock *clock) *v1alpha1.Restart {
	restart := v1alpha1.Restart{ForTemplate: true}
	switch {
	case h.restartAsked:
		restart.Before = nextCutOff(clock)
	case h.last.stable == "":
		// A lost Shift may have been in the middle of one.
		for _, rs := range h.sets {
			if rs.Size > 0 && rs.RestartBefore.After(restart.Before.Time) {
				restart.Before = metav1.NewTime(rs.RestartBefore)
			}
		}
	}
	if restart.Before.IsZero() {
		return stored
	}
	if stored != nil {
		restart.ID = stored.ID
	}
	return &restart
}

// noteRestart adds to a change the restart annotations that its ReplicaSet lacks.
//
// Stable gets them too, in mid-rollout. Its pods have been restarted for those
// values, and must not be again when a revert leaves the values in place.
func noteRestart(c *Change, rs *replicaSet, r *revision, restart *v1alpha1.Restart) {
	if rs == nil {
		return
	}
	c.CopyRestartAnnotations = rs.Current && rs.restartsOnly
	if isRestarting(restart) && restart.ForTemplate && r != nil && r.Role != v1alpha1.RoleOutgoing && !rs.RestartBefore.Equal(restart.Before.Time) {
		c.CopyRestartAnnotations, c.RestartBefore = true, restart.Before.Time
	}
}

// restartHoldsRelease reports whether a release waits for the pods to be restarted. Kubernetes would
// not finish that, since the ReplicaSet has the new annotations. One that is stuck must not keep the Deployment.
func restartHoldsRelease(restart *v1alpha1.Restart, limit time.Duration, clock *clock) bool {
	return isRestarting(restart) && restart.ForTemplate && !clock.reached(restart.Before.Add(limit))
}
