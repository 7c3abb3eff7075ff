// Package workload reads and changes a Deployment and its ReplicaSets: holding,
// borrowing and handing back. Its functions change copies; callers write them.
package workload

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

const (
	// OwnerLabel holds the Deployment's UID on every ReplicaSet that we manage
	// and every object that we create.
	OwnerLabel = kit.LabelDeploymentUID
	// MarkAnnotation holds a ReplicaSet's planner.Mark.
	MarkAnnotation = v1alpha1.AnnotationState
	// PodsAnnotation is on a ReplicaSet whose pods may have a role's labels and annotations.
	PodsAnnotation = "plimsoll.dev/pods-have-metadata"
	// NumberAnnotation is Kubernetes's own revision number.
	NumberAnnotation = "deployment.kubernetes.io/revision"
	// HashLabel names a revision on its ReplicaSet and pods.
	HashLabel = appsv1.DefaultDeploymentUniqueLabelKey

	changeCauseAnnotation = "kubernetes.io/change-cause"
)

// Hash returns the revision that a ReplicaSet is.
func Hash(rs *appsv1.ReplicaSet) string {
	// One made by hand and adopted has no hash, but still has to be told apart and scaled down.
	return cmp.Or(rs.Spec.Template.Labels[HashLabel], digest([]byte(rs.UID)))
}

// Number returns a ReplicaSet's place in the history, or 0.
func Number(rs *appsv1.ReplicaSet) int64 {
	number, _ := strconv.ParseInt(rs.Annotations[NumberAnnotation], 10, 64)
	return number
}

// MarkOf returns what a ReplicaSet remembers of its rollout.
func MarkOf(rs *appsv1.ReplicaSet) planner.Mark { return planner.Mark(rs.Annotations[MarkAnnotation]) }

// Owns reports whether rs is d's, borrowed or not.
func Owns(d *appsv1.Deployment, rs *appsv1.ReplicaSet) bool { return ownerIndex(d, rs) >= 0 }

func ownerIndex(d *appsv1.Deployment, rs *appsv1.ReplicaSet) int {
	return slices.IndexFunc(rs.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == d.UID })
}

// DescribeReplicaSets returns the planner's view of d's ReplicaSets.
func DescribeReplicaSets(d *appsv1.Deployment, sets ...appsv1.ReplicaSet) []planner.ReplicaSet {
	views, compare := make([]planner.ReplicaSet, len(sets)), comparedWith(d)
	for i := range sets {
		views[i] = describeReplicaSet(d, &sets[i])
		views[i].Current, views[i].OtherAnnotations = compare(&sets[i])
	}
	return views
}

func describeReplicaSet(d *appsv1.Deployment, rs *appsv1.ReplicaSet) planner.ReplicaSet {
	view := planner.ReplicaSet{
		Hash:       Hash(rs),
		Number:     Number(rs),
		Mark:       MarkOf(rs),
		Images:     Images(&rs.Spec.Template),
		Size:       ptr.Deref(rs.Spec.Replicas, 1),
		Pods:       rs.Status.Replicas,
		Available:  rs.Status.AvailableReplicas,
		Observed:   rs.Status.ObservedGeneration >= rs.Generation,
		Controlled: metav1.IsControlledBy(rs, d),
		Labelled:   rs.Labels[OwnerLabel] == string(d.UID),

		RestartBefore: restartBefore(rs),
		ConfigMaps:    configMapUse(&rs.Spec.Template.Spec, &d.Spec.Template.Spec),
		Metadata:      podmeta.Of(&rs.Spec.Template.ObjectMeta),
		PodsMarked:    metav1.HasAnnotation(rs.ObjectMeta, PodsAnnotation),
	}
	view.Inherited = !view.Labelled && rs.Labels[OwnerLabel] != ""
	for _, condition := range rs.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
			view.Failure = withoutPodName(condition.Message)
		}
	}
	return view
}

// newReplicaSet returns the ReplicaSet for a template of d's, as the Deployment controller would make it.
func newReplicaSet(d *appsv1.Deployment, template *corev1.PodTemplateSpec, change planner.Change) *appsv1.ReplicaSet {
	metav1.SetMetaDataLabel(&template.ObjectMeta, HashLabel, change.Hash)
	selector := d.Spec.Selector.DeepCopy()
	metav1.AddLabelToSelector(selector, HashLabel, change.Hash)
	prefix := d.Name[:min(len(d.Name), validation.DNS1123SubdomainMaxLength-1-len(change.Hash))]
	rs := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace,
			Name:      strings.TrimRight(prefix, ".-") + "-" + change.Hash,
			Labels:    maps.Clone(template.Labels),
		},
		Spec: appsv1.ReplicaSetSpec{MinReadySeconds: d.Spec.MinReadySeconds, Selector: selector, Template: *template},
	}
	if cause, given := d.Annotations[changeCauseAnnotation]; given && change.Template == "" {
		metav1.SetMetaDataAnnotation(&rs.ObjectMeta, changeCauseAnnotation, cause)
	}
	Change(d, rs, change)
	return rs
}

// Change gives rs the state that the plan wants.
func Change(d *appsv1.Deployment, rs *appsv1.ReplicaSet, change planner.Change) {
	rs.Spec.Replicas = &change.Size
	removeRoleMetadata(rs)
	if current, _ := comparedWith(d)(rs); current {
		rs.Spec.MinReadySeconds = max(d.Spec.MinReadySeconds, int32(math.Ceil(change.MinReady.Seconds())))
	}
	metav1.SetMetaDataLabel(&rs.ObjectMeta, OwnerLabel, string(d.UID))
	metav1.SetMetaDataAnnotation(&rs.ObjectMeta, NumberAnnotation, strconv.FormatInt(change.Number, 10))
	metav1.SetMetaDataAnnotation(&rs.ObjectMeta, MarkAnnotation, string(change.Mark))
	if change.Mark == planner.Unmarked {
		delete(rs.Annotations, MarkAnnotation)
	}
	if change.Controlled {
		HandBack(d, rs)
	} else {
		borrow(d, rs)
	}
	if !change.RestartBefore.IsZero() {
		rs.Annotations[RestartAnnotation] = change.RestartBefore.UTC().Format(time.RFC3339)
	}
	if delete(rs.Annotations, PodsAnnotation); change.PodsMarked {
		rs.Annotations[PodsAnnotation] = "true"
	}
	// Last, because borrowing and handing back go by the template's own labels.
	rs.Spec.Template.ObjectMeta = podmeta.With(rs.Spec.Template.ObjectMeta, change.Metadata)
}

func removeRoleMetadata(rs *appsv1.ReplicaSet) {
	rs.Spec.Template.ObjectMeta = podmeta.Without(rs.Spec.Template.ObjectMeta)
}

// Unmark removes our traces from a released Deployment's ReplicaSet, but for an
// abort, which must hold if the Deployment is taken on again.
func Unmark(rs *appsv1.ReplicaSet) {
	delete(rs.Labels, OwnerLabel)
	delete(rs.Annotations, RestartAnnotation)
	delete(rs.Annotations, PodsAnnotation)
	// The Deployment controller copies the Deployment's annotations to its ReplicaSets.
	delete(rs.Annotations, HeldAnnotation)
	delete(rs.Annotations, AbortedAnnotation)
	if MarkOf(rs) != planner.MarkAborted {
		delete(rs.Annotations, MarkAnnotation)
	}
}

var generatedPodName = regexp.MustCompile(`pods "[^"]*" is `)

// withoutPodName keeps a refusal the same from one try to the next, each of which names a new pod.
func withoutPodName(message string) string {
	return generatedPodName.ReplaceAllString(message, "new pods are ")
}
