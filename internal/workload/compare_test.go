package workload_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// wholeAndAbridged describes rs as the API server has it, and as the cache does.
func wholeAndAbridged(d *appsv1.Deployment, rs *appsv1.ReplicaSet) []planner.ReplicaSet {
	cached := rs.DeepCopy()
	workload.Abridge(cached)
	return workload.DescribeReplicaSets(d, *rs, *cached)
}

func TestAReplicaSetSaysWhenOnlyAnnotationsDiffer(t *testing.T) {
	d := deployment()
	d.Spec.Template.Annotations = map[string]string{"changed": "1", "removed": "1", "kept": "1"}
	rs := replicaSet(t, d, planner.Change{Hash: "abc"})
	d.Spec.Template.Annotations = map[string]string{"changed": "2", "added": "", "kept": "1"}
	for _, view := range wholeAndAbridged(d, rs) {
		assert.False(t, view.Current)
		assert.Equal(t, []string{"added", "changed", "removed"}, view.OtherAnnotations)
	}

	workload.CopyAnnotations(d, rs, []string{"added", "changed", "removed"})
	for _, view := range wholeAndAbridged(d, rs) {
		assert.True(t, view.Current)
	}

	d.Spec.Template.Annotations["changed"], d.Spec.Template.Labels["tier"] = "3", "back"
	for _, view := range wholeAndAbridged(d, rs) {
		assert.False(t, view.Current)
		assert.Empty(t, view.OtherAnnotations)
	}
}

func TestTheNoteOfAnAbortSurvivesARestartAndAnEditOfTheList(t *testing.T) {
	d := deployment()
	d.Spec.Template.Annotations = map[string]string{"restart": "1"}
	d.Annotations[workload.AbortedAnnotation] = workload.AbortNote(d)
	assert.True(t, workload.Describe(d, "restart").Aborted, "a note from before the key was listed")
	assert.Equal(t, workload.Describe(d).Template, workload.Describe(d, "restart").Template, "a stored attempt must still be recognised")

	d.Annotations[workload.AbortedAnnotation] = workload.AbortNote(d, "restart")
	d.Spec.Template.Annotations["restart"] = "2"
	assert.True(t, workload.Describe(d, "restart").Aborted)
	assert.Equal(t, workload.TemplateDigest(deployment()), workload.Describe(d, "restart").BaseTemplate)
	d.Spec.Template.Annotations["other"] = "1"
	assert.False(t, workload.Describe(d, "restart").Aborted)
}

func TestARolesMetadataMakesNoOtherTemplate(t *testing.T) {
	d := deployment()
	canary := podmeta.Metadata{Labels: map[string]string{"tier": "canary", "role": "new"}, Annotations: map[string]string{"note": "new"}}.Encode()
	rs := replicaSet(t, d, planner.Change{Hash: "abc", Metadata: canary, PodsMarked: true})
	assert.Equal(t, map[string]string{"app": "web", "tier": "canary", "role": "new", workload.HashLabel: "abc"}, rs.Spec.Template.Labels)
	assert.Equal(t, "new", rs.Spec.Template.Annotations["note"])
	assert.True(t, workload.SameTemplate(&d.Spec.Template, &rs.Spec.Template))
	for _, view := range wholeAndAbridged(d, rs) {
		assert.True(t, view.Current)
		assert.Equal(t, canary, view.Metadata)
	}

	forUndo, err := workload.ReadTemplate(t.Context(), fake.NewClientBuilder().WithObjects(rs.DeepCopy()).Build(), "ReplicaSet", client.ObjectKeyFromObject(rs))
	require.NoError(t, err)
	var template corev1.PodTemplateSpec
	require.NoError(t, yaml.Unmarshal([]byte(forUndo), &template))
	assert.Equal(t, d.Spec.Template, template)

	plain := replicaSet(t, d, planner.Change{Hash: "abc", Controlled: true})
	workload.HandBack(d, rs)
	assert.Equal(t, plain.Labels, rs.Labels)
	assert.Equal(t, plain.Spec.Template.Labels, rs.Spec.Template.Labels)
	assert.Empty(t, rs.Spec.Template.Annotations)
}

func TestAPodNeedsEveryConfigMapThatIsNotOptional(t *testing.T) {
	d := deployment()
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
volumes:
  - configMap: {name: volume}
  - configMap: {name: optional-volume, optional: true}
  - projected: {sources: [{configMap: {name: projected, optional: false}}, {configMap: {name: optional-projected, optional: true}}, {secret: {name: secret}}]}
initContainers:
  - envFrom: [{configMapRef: {name: init}}, {configMapRef: {name: optional-init, optional: true}}]
containers:
  - envFrom: [{configMapRef: {name: volume}}]
    env: [{value: plain}, {valueFrom: {configMapKeyRef: {name: env}}}, {valueFrom: {configMapKeyRef: {name: optional-env, optional: true}}}]
`), &d.Spec.Template.Spec))
	assert.Equal(t, []string{"env", "init", "projected", "volume"}, workload.NeededConfigMaps(&d.Spec.Template.Spec))

	rs := replicaSet(t, d, planner.Change{Hash: "abc", Size: 1})
	assert.Equal(t, planner.SharedConfigMaps, workload.DescribeReplicaSets(d, *rs)[0].ConfigMaps)
	d.Spec.Template.Spec.InitContainers = nil
	assert.Equal(t, planner.OwnConfigMaps, workload.DescribeReplicaSets(d, *rs)[0].ConfigMaps)
}
