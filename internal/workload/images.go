package workload

import corev1 "k8s.io/api/core/v1"

// Images lists the images of a template's containers, and then those of its init containers.
func Images(template *corev1.PodTemplateSpec) (images []string) {
	for _, containers := range [][]corev1.Container{template.Spec.Containers, template.Spec.InitContainers} {
		for i := range containers {
			images = append(images, containers[i].Image)
		}
	}
	return images
}
