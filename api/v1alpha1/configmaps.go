package v1alpha1

// ConfigMapProblem is why a revision may be unable to start a pod.
type ConfigMapProblem struct {
	// Missing names the ConfigMaps that its pods need, and that did not exist when they were last read.
	Missing []string `json:"missing,omitempty"`
	// Unread is why they could not be read.
	Unread string `json:"unread,omitempty"`
}
