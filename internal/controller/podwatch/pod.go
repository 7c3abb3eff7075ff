package podwatch

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// pod is all that is kept of one.
type pod struct {
	name, resourceVersion string
	// owner is empty unless the pod is ready, and a ReplicaSet controls it.
	owner      types.UID
	readySince int64
}

// GetObjectMeta lets the informer find a pod's key, although it has no ObjectMeta of its own.
func (p *pod) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Name: p.name, ResourceVersion: p.resourceVersion}
}

func trim(item any) (any, error) {
	whole, isWhole := item.(*corev1.Pod)
	if !isWhole {
		return item, nil
	}
	p := &pod{name: whole.Name, resourceVersion: whole.ResourceVersion}
	owner := metav1.GetControllerOfNoCopy(whole)
	if owner == nil || owner.Kind != "ReplicaSet" || whole.DeletionTimestamp != nil {
		return p, nil
	}
	for _, c := range whole.Status.Conditions {
		if c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue {
			p.owner, p.readySince = owner.UID, c.LastTransitionTime.Unix()
		}
	}
	return p, nil
}

const ownerIndex = "owner"

func ownerOf(item any) ([]string, error) {
	if p := item.(*pod); p.owner != "" {
		return []string{string(p.owner)}, nil
	}
	return nil, nil
}

func (p *pod) readyAt() time.Time { return time.Unix(p.readySince, 0) }
