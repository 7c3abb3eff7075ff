package controller

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAConfigMapWakesOnlyTheKeysThatChanged(t *testing.T) {
	name := metav1.ObjectMeta{Namespace: "shop", Name: "plimsoll"}
	before := &corev1.ConfigMap{ObjectMeta: name, Data: map[string]string{"same": "a", "edited": "a", "gone": "", "recoded": ""}}
	after := &corev1.ConfigMap{
		ObjectMeta: name, Data: map[string]string{"same": "a", "edited": "b", "new": ""},
		BinaryData: map[string][]byte{"recoded": {0xe9}, "binary": {0xe9}},
	}
	assert.ElementsMatch(t, []string{"edited", "gone", "new", "recoded", "binary"}, changedKeys(before, after))
	assert.ElementsMatch(t, []string{"same", "edited", "gone", "recoded"}, changedKeys(before, nil))
}
