package planner

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
)

// Selector is an object that finds the Deployment's pods by their labels. No role may take a pod out of it.
type Selector struct {
	// Of names the object, as in "Service web".
	Of       string
	Requires labels.Requirements
}

// PodChange gives every pod of a revision a role's metadata, in place of any that it has.
type PodChange struct {
	Hash     string
	Metadata podmeta.Encoded
}

// roleMetadata is the policy's canaryMetadata and stableMetadata, less the labels that are refused.
type roleMetadata struct {
	canary, stable podmeta.Encoded
	refusal        string
}

// MetadataRefusal says which labels of canaryMetadata and stableMetadata the pods do not get, and why; or "".
func MetadataRefusal(p *policy.Policy, selectors []Selector) string {
	if len(selectors) == 0 {
		return ""
	}
	return readRoleMetadata(p, selectors).refusal
}

func readRoleMetadata(p *policy.Policy, selectors []Selector) (roles roleMetadata) {
	var refusals []string
	allowed := func(field string, m podmeta.Metadata) podmeta.Encoded {
		for _, selector := range selectors {
			for _, required := range selector.Requires {
				if key, set := required.Key(), labels.Set(m.Labels); set.Has(key) && !required.Matches(set) {
					m.Labels = maps.Clone(m.Labels)
					delete(m.Labels, key)
					refusals = append(refusals, fmt.Sprintf("%s cannot set the label %s, because %s selects the pods by it", field, key, selector.Of))
				}
			}
		}
		return m.Encode()
	}
	if roles.canary, roles.stable = allowed("canaryMetadata", p.CanaryMetadata), allowed("stableMetadata", p.StableMetadata); len(refusals) > 0 {
		roles.refusal = ClipMessage(strings.Join(refusals, "; ") + "; the pods keep their own value, so choose another key")
	}
	return roles
}

func (m roleMetadata) of(r *revision) podmeta.Encoded {
	switch {
	case r == nil || r.Role == v1alpha1.RoleOutgoing:
		return ""
	case r.Role == v1alpha1.RoleCanary:
		return m.canary
	}
	return m.stable
}

// addTo puts a role's metadata into a ReplicaSet's template, so that new pods start with it.
//
// The one exception is the ReplicaSet that the Deployment controls, whose template Kubernetes compares with its own. If they
// differed it would count no pod as up to date, and replace them all once unpaused. That one's new pods are patched.
func (m roleMetadata) addTo(c *Change, rs *replicaSet, r *revision) {
	wanted := m.of(r)
	if c.Metadata = wanted; c.Controlled {
		c.Metadata = ""
	}
	// The mark goes last, once no pod has any and none can still be made from an earlier template.
	c.PodsMarked = wanted != "" || rs != nil && rs.PodsMarked && (rs.Metadata != "" || !rs.Observed || !rs.podsHave(""))
}

func (rs *ReplicaSet) podsHave(metadata podmeta.Encoded) bool {
	return rs.Size == 0 && rs.Pods == 0 || rs.PodMetadata != nil && *rs.PodMetadata == metadata
}

// podChanges returns the revisions whose running pods may not have what their role asks for.
func (m roleMetadata) podChanges(h *history, all revisions, clock *clock) (list []PodChange) {
	for _, rs := range h.sets {
		if wanted := m.of(all.find(rs.Hash)); (wanted != "" || rs.PodsMarked) && !rs.podsHave(wanted) {
			if list = append(list, PodChange{rs.Hash, wanted}); wanted == "" {
				// No watch reports the patched pods, and the mark has yet to be removed.
				clock.reached(clock.now.Add(time.Second))
			}
		}
	}
	return list
}
