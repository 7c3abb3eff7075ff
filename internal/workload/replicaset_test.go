package workload_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

func deployment() *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid-1", Annotations: map[string]string{"team": "shop"}},
		Spec: appsv1.DeploymentSpec{
			ProgressDeadlineSeconds: new(int32(120)),
			Selector:                &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web", "tier": "front"}},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}},
			},
		},
	}
}

func TestBorrowingAndHandingBackUnderEverySelector(t *testing.T) {
	for _, text := range []string{
		"app=web", "app=web,tier=front", "app in (web,api)", "app", "tier notin (back)", "track notin (canary,beta)", "!track",
		"app=web,tier notin (back),!track", "tier,tier notin (back)", "app in (web,api),app notin (api)", "!track,track notin (beta)",
	} {
		t.Run(text, func(t *testing.T) {
			selector, err := labels.Parse(text)
			require.NoError(t, err)
			d := deployment()
			d.Spec.Selector, err = metav1.ParseToLabelSelector(text)
			require.NoError(t, err)
			controlled := planner.Change{Hash: "abc", Number: 3, Size: 2, Mark: planner.MarkStable, Controlled: true}
			borrowed := controlled
			borrowed.Controlled = false
			before := replicaSet(t, d, controlled)
			require.True(t, selector.Matches(labels.Set(before.Labels)))

			rs := before.DeepCopy()
			workload.Change(d, rs, borrowed)
			assert.False(t, selector.Matches(labels.Set(rs.Labels)), "it would be adopted again")
			assert.True(t, workload.Owns(d, rs))
			assert.Equal(t, before.Spec, rs.Spec, "pods must not change")
			assert.Equal(t, replicaSet(t, d, borrowed), rs)
			assert.Equal(t, planner.ReplicaSet{Hash: "abc", Number: 3, Size: 2, Mark: planner.MarkStable, Current: true, Observed: true, Labelled: true, Images: []string{"web:1"}},
				workload.DescribeReplicaSets(d, *rs)[0])

			workload.Change(d, rs, controlled)
			assert.Equal(t, before, rs)
		})
	}
}

func TestNoNeighbourSelectsABorrowedReplicaSet(t *testing.T) {
	for own, neighbour := range map[string]string{"app=web": "tier=front", "app=web,track notin (canary)": "track=canary", "app=web,!track": "track"} {
		d := deployment()
		var err error
		d.Spec.Selector, err = metav1.ParseToLabelSelector(own)
		require.NoError(t, err)
		selector, err := labels.Parse(neighbour)
		require.NoError(t, err)
		rs := replicaSet(t, d, planner.Change{Hash: "abc"})
		assert.False(t, selector.Matches(labels.Set(rs.Labels)), "%s would adopt what %s lent", neighbour, own)
	}
}

func TestAReplicaSetBorrowedWithSomeLabelsLeftIsHandedBackWhole(t *testing.T) {
	d := deployment()
	d.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "track", Operator: metav1.LabelSelectorOpDoesNotExist}}
	rs := replicaSet(t, d, planner.Change{Hash: "abc"})
	rs.Labels["tier"], rs.Labels["track"], rs.Labels["added-by"] = "front", "borrowed", "hand"
	workload.HandBack(d, rs)
	assert.Equal(t, map[string]string{"app": "web", "tier": "front", "added-by": "hand", workload.HashLabel: "abc", workload.OwnerLabel: "uid-1"}, rs.Labels)
}

func TestTheLongestNamesMakeValidReplicaSets(t *testing.T) {
	for _, name := range []string{strings.Repeat("a", 253), strings.Repeat("a.", 126) + "a", strings.Repeat("a", 239) + "---" + strings.Repeat("b", 11)} {
		d := deployment()
		d.Name = name
		require.Empty(t, validation.IsDNS1123Subdomain(name))
		hash := workload.TemplateDigest(d)
		rs := replicaSet(t, d, planner.Change{Hash: hash})
		assert.Empty(t, validation.IsDNS1123Subdomain(rs.Name))
		assert.True(t, strings.HasSuffix(rs.Name, "-"+hash))
		for _, value := range rs.Labels {
			assert.Empty(t, validation.IsValidLabelValue(value))
		}
	}
}

func TestOnlyAnAbortOutlivesARelease(t *testing.T) {
	for mark, left := range map[planner.Mark]planner.Mark{
		planner.MarkAborted: planner.MarkAborted, planner.MarkStable: "", planner.MarkPromoted: "", planner.MarkRejected: "",
	} {
		d := deployment()
		rs := replicaSet(t, d, planner.Change{Hash: "abc", Mark: mark})
		workload.Unmark(rs)
		assert.Equal(t, left, workload.MarkOf(rs))
		assert.NotContains(t, rs.Labels, workload.OwnerLabel)
	}
}

func TestARefusalReadsTheSameForEveryPod(t *testing.T) {
	d := deployment()
	rs := replicaSet(t, d, planner.Change{Hash: "abc"})
	rs.Status.Conditions = []appsv1.ReplicaSetCondition{
		{Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Message: `pods "web-abc-x7k2p" is forbidden: exceeded quota`},
	}
	assert.Equal(t, "new pods are forbidden: exceeded quota", workload.DescribeReplicaSets(d, *rs)[0].Failure)
}
