package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

// ConfigMapRef is one place where a pod names a ConfigMap.
type ConfigMapRef struct {
	Name     string
	Optional bool
	// Volume is false for environment variables, which are read only when a container starts.
	Volume bool
}

// ConfigMapRefs returns every place where a pod names a ConfigMap.
func ConfigMapRefs(pod *corev1.PodSpec) (refs []ConfigMapRef) {
	add := func(name string, optional *bool, volume bool) {
		refs = append(refs, ConfigMapRef{Name: name, Optional: ptr.Deref(optional, false), Volume: volume})
	}
	for _, volume := range pod.Volumes {
		if source := volume.ConfigMap; source != nil {
			add(source.Name, source.Optional, true)
		}
		for _, projection := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if source := projection.ConfigMap; source != nil {
				add(source.Name, source.Optional, true)
			}
		}
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			for _, from := range containers[i].EnvFrom {
				if source := from.ConfigMapRef; source != nil {
					add(source.Name, source.Optional, false)
				}
			}
			for _, env := range containers[i].Env {
				if env.ValueFrom != nil && env.ValueFrom.ConfigMapKeyRef != nil {
					add(env.ValueFrom.ConfigMapKeyRef.Name, env.ValueFrom.ConfigMapKeyRef.Optional, false)
				}
			}
		}
	}
	return refs
}

// NeededConfigMaps returns, in order, the ConfigMaps without which a pod cannot start.
func NeededConfigMaps(pod *corev1.PodSpec) (names []string) {
	for _, ref := range ConfigMapRefs(pod) {
		if !ref.Optional && ref.Name != "" {
			names = append(names, ref.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func configMapUse(pod, newest *corev1.PodSpec) planner.ConfigMapUse {
	needed := NeededConfigMaps(pod)
	if len(needed) == 0 {
		return planner.NoConfigMaps
	}
	for _, ref := range ConfigMapRefs(newest) {
		needed = slices.DeleteFunc(needed, func(name string) bool { return name == ref.Name })
	}
	if len(needed) > 0 {
		return planner.OwnConfigMaps
	}
	return planner.SharedConfigMaps
}
