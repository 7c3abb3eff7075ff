package workload

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// borrow takes rs out of the Deployment controller's hands. The Deployment
// stays its only owner, which garbage collection and Linkerd's labels rely on.
//
// With no controller it is adopted by any Deployment that selects it, and a
// neighbour would scale it to zero. So it loses all the labels of its pods, not
// only those that its own Deployment asks for.
func borrow(d *appsv1.Deployment, rs *appsv1.ReplicaSet) {
	ownerReference(d, rs).Controller = new(false)
	for _, key := range selectableKeys(d.Spec.Selector, rs) {
		delete(rs.Labels, key)
	}
	if selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector); err == nil && !selector.Matches(labels.Set(rs.Labels)) {
		return
	}
	// A selector that only excludes is missed only by having what it excludes.
	for _, requirement := range d.Spec.Selector.MatchExpressions {
		switch requirement.Operator {
		case metav1.LabelSelectorOpNotIn:
			rs.Labels[requirement.Key] = requirement.Values[0]
		case metav1.LabelSelectorOpDoesNotExist:
			rs.Labels[requirement.Key] = "borrowed"
		}
	}
}

// HandBack reverses borrow, and gives rs the template that its user wrote.
func HandBack(d *appsv1.Deployment, rs *appsv1.ReplicaSet) {
	if removeRoleMetadata(rs); metav1.IsControlledBy(rs, d) {
		return
	}
	ownerReference(d, rs).Controller = new(true)
	restoreLabels(d.Spec.Selector, rs)
}

// ownerReference returns rs's reference to d, which an orphan is given.
func ownerReference(d *appsv1.Deployment, rs *appsv1.ReplicaSet) *metav1.OwnerReference {
	if !Owns(d, rs) {
		rs.OwnerReferences = append(rs.OwnerReferences, *metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment")))
	}
	return &rs.OwnerReferences[ownerIndex(d, rs)]
}

// Disown lets the next Deployment with a deleted one's selector adopt its
// ReplicaSet. The mark stays, so that stable is still known for stable.
func Disown(rs *appsv1.ReplicaSet) {
	removeRoleMetadata(rs)
	// Its selector is the Deployment's, and the hash.
	restoreLabels(rs.Spec.Selector, rs)
	delete(rs.Labels, OwnerLabel)
}

// restoreLabels goes by the template, from which Kubernetes copies a ReplicaSet's labels.
func restoreLabels(selector *metav1.LabelSelector, rs *appsv1.ReplicaSet) {
	for _, key := range selectableKeys(selector, rs) {
		if value, present := rs.Spec.Template.Labels[key]; present {
			metav1.SetMetaDataLabel(&rs.ObjectMeta, key, value)
		} else {
			delete(rs.Labels, key)
		}
	}
}

// selectableKeys returns the labels that borrowing changes. No Deployment selects by the hash.
func selectableKeys(selector *metav1.LabelSelector, rs *appsv1.ReplicaSet) (keys []string) {
	for key := range rs.Spec.Template.Labels {
		if key != HashLabel && key != OwnerLabel {
			keys = append(keys, key)
		}
	}
	keys = slices.AppendSeq(keys, maps.Keys(selector.MatchLabels))
	for _, requirement := range selector.MatchExpressions {
		keys = append(keys, requirement.Key)
	}
	return keys
}
