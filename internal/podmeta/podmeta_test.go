package podmeta

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestEachRoleReplacesTheLastAndTheOwnValuesComeBack(t *testing.T) {
	own := metav1.ObjectMeta{Labels: map[string]string{"app": "web", "role": "own", "empty": ""}, Annotations: map[string]string{"note": "own"}}
	untouched := *own.DeepCopy()
	canary := Metadata{Labels: map[string]string{"role": "canary", "new": "yes", "empty": "no"}, Annotations: map[string]string{"note": "canary"}}.Encode()
	stable := Metadata{Labels: map[string]string{"role": "stable"}}.Encode()

	asCanary := With(own, canary)
	assert.Equal(t, map[string]string{"app": "web", "role": "canary", "new": "yes", "empty": "no"}, asCanary.Labels)
	assert.Equal(t, canary, Of(&asCanary))
	assert.Equal(t, asCanary, With(asCanary, canary))

	asStable := With(asCanary, stable)
	assert.Equal(t, map[string]string{"app": "web", "role": "stable", "empty": ""}, asStable.Labels)
	assert.Equal(t, "own", asStable.Annotations["note"])
	assert.Equal(t, stable, Of(&asStable))

	assert.Equal(t, untouched, With(asStable, ""))
	assert.Equal(t, untouched, own)
	assert.Empty(t, Of(&own))
}

func TestADamagedListIsRemoved(t *testing.T) {
	assert.Empty(t, Without(metav1.ObjectMeta{Annotations: map[string]string{ReplacedAnnotation: "{"}}).Annotations)
}
