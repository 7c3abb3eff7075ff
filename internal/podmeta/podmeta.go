// Package podmeta puts a role's labels and annotations on a pod or a pod template, and takes them off again.
package podmeta

import (
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReplacedAnnotation is on whatever has a role's metadata. It lists the keys, each with the value that it replaced or null.
const ReplacedAnnotation = "plimsoll.dev/replaced-metadata"

// Metadata is a policy's canaryMetadata or stableMetadata.
type Metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Encoded is Metadata in a form that == compares. The zero value is none.
type Encoded string

// Encode returns m's one encoded form.
func (m Metadata) Encode() Encoded {
	if len(m.Labels)+len(m.Annotations) == 0 {
		return ""
	}
	// Maps of strings always marshal, with their keys in order.
	text, _ := json.Marshal(m)
	return Encoded(text)
}

type replaced struct {
	Labels      map[string]*string `json:"labels,omitempty"`
	Annotations map[string]*string `json:"annotations,omitempty"`
}

func replacedIn(object *metav1.ObjectMeta) (was replaced, found bool) {
	text, found := object.Annotations[ReplacedAnnotation]
	if found {
		// A damaged list restores nothing, and is removed like any other.
		_ = json.Unmarshal([]byte(text), &was)
	}
	return was, found
}

// Of returns the role's metadata that an object has now.
func Of(object *metav1.ObjectMeta) Encoded {
	was, _ := replacedIn(object)
	return Metadata{pick(object.Labels, was.Labels), pick(object.Annotations, was.Annotations)}.Encode()
}

func pick(from map[string]string, keys map[string]*string) map[string]string {
	if len(keys) == 0 {
		return nil
	}
	picked := maps.Clone(from)
	maps.DeleteFunc(picked, func(key, _ string) bool {
		_, listed := keys[key]
		return !listed
	})
	return picked
}

// Without returns an object's metadata as it was before it got a role's. It changes no map, and may share them.
func Without(object metav1.ObjectMeta) metav1.ObjectMeta {
	if was, found := replacedIn(&object); found {
		object.Labels, object.Annotations = restore(object.Labels, was.Labels), restore(object.Annotations, was.Annotations)
		delete(object.Annotations, ReplacedAnnotation)
	}
	return object
}

func restore(now map[string]string, was map[string]*string) map[string]string {
	restored := make(map[string]string, len(now))
	maps.Copy(restored, now)
	for key, value := range was {
		if delete(restored, key); value != nil {
			restored[key] = *value
		}
	}
	return restored
}

// With returns an object's metadata with wanted in place of any earlier role's. It changes no map, and may share them.
func With(object metav1.ObjectMeta, wanted Encoded) metav1.ObjectMeta {
	object = Without(object)
	var m Metadata
	if wanted == "" || json.Unmarshal([]byte(wanted), &m) != nil {
		return object
	}
	var was replaced
	object.Labels, was.Labels = replace(object.Labels, m.Labels)
	object.Annotations, was.Annotations = replace(object.Annotations, m.Annotations)
	text, _ := json.Marshal(was)
	object.Annotations[ReplacedAnnotation] = string(text)
	return object
}

func replace(own, wanted map[string]string) (merged map[string]string, was map[string]*string) {
	merged, was = make(map[string]string, len(own)+len(wanted)), map[string]*string{}
	maps.Copy(merged, own)
	for key, value := range wanted {
		merged[key], was[key] = value, nil
		if old, had := own[key]; had {
			was[key] = &old
		}
	}
	return merged, was
}
