package workload

import (
	"crypto/sha256"
	"encoding/json"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
)

const (
	// HeldAnnotation is on a held Deployment, with the values that the hold replaced.
	HeldAnnotation = "plimsoll.dev/held"
	// AbortedAnnotation holds a digest of the Deployment's template while that is aborted.
	AbortedAnnotation = "plimsoll.dev/aborted"
	// LeftPausedAnnotation says why a released Deployment is still paused.
	LeftPausedAnnotation = "plimsoll.dev/left-paused"
	// UninstallLabel is on a released Deployment that an uninstall has yet to resume.
	// Kubernetes would copy an annotation onto the ReplicaSet, where it would stay.
	UninstallLabel = "plimsoll.dev/paused-for-uninstall"

	// noDeadline turns the Deployment's own progress tracking off. Without it,
	// Flux waits for ever on a paused Deployment.
	noDeadline      = math.MaxInt32
	defaultDeadline = 600
)

// original is what a hold replaces.
type original struct {
	Paused                  bool  `json:"paused"`
	ProgressDeadlineSeconds int32 `json:"progressDeadlineSeconds"`
}

// IsHeld reports whether d has been taken on.
func IsHeld(d *appsv1.Deployment) bool { return metav1.HasAnnotation(d.ObjectMeta, HeldAnnotation) }

// Describe returns the planner's view of a Deployment, under a policy with those restartAnnotations.
func Describe(d *appsv1.Deployment, restartKeys ...string) planner.Deployment {
	// A note of the whole template was written before one of its annotations was listed.
	aborted, noted := d.Annotations[AbortedAnnotation]
	return planner.Deployment{
		Name:            d.Name,
		UID:             d.UID,
		Created:         d.CreationTimestamp.Time,
		AbortNoted:      noted,
		Aborted:         noted && (aborted == AbortNote(d, restartKeys...) || aborted == AbortNote(d)),
		Generation:      d.Generation,
		Observed:        d.Status.ObservedGeneration >= d.Generation,
		Replicas:        ptr.Deref(d.Spec.Replicas, 1),
		Template:        TemplateDigest(d),
		BaseTemplate:    baseDigest(d, restartKeys),
		HistoryLimit:    ptr.Deref(d.Spec.RevisionHistoryLimit, 10),
		Paused:          d.Spec.Paused,
		OwnsUsersFields: IsHeld(d) && ownsUsersFields(d),
		TakenOn:         IsHeld(d),
		Held:            IsHeld(d) && ptr.Deref(d.Spec.ProgressDeadlineSeconds, 0) == noDeadline,
		Images:          Images(&d.Spec.Template),
		ChangeCause:     d.Annotations["kubernetes.io/change-cause"],
		Condition:       conditionOf(d),
	}
}

// AbortNote returns the AbortedAnnotation for d's template. It leaves
// out the UID and the restart annotations, so that it survives a restore and a restart.
func AbortNote(d *appsv1.Deployment, restartKeys ...string) string {
	return digest(templateText(asWritten(&d.Spec.Template, restartKeys...)))
}

// leftByUs reports whether a released Deployment's pause is not the user's wish.
func leftByUs(d *appsv1.Deployment) bool {
	return metav1.HasAnnotation(d.ObjectMeta, LeftPausedAnnotation) || metav1.HasLabel(d.ObjectMeta, UninstallLabel)
}

func originalOf(d *appsv1.Deployment) original {
	was := original{Paused: d.Spec.Paused && !leftByUs(d), ProgressDeadlineSeconds: defaultDeadline}
	if IsHeld(d) {
		was.Paused = false
		// A damaged annotation leaves Kubernetes's defaults, which is better than never letting go.
		_ = json.Unmarshal([]byte(d.Annotations[HeldAnnotation]), &was)
	}
	if deadline := ptr.Deref(d.Spec.ProgressDeadlineSeconds, noDeadline); deadline != noDeadline {
		was.ProgressDeadlineSeconds = deadline
	} else if !IsHeld(d) {
		// Either the user wrote it, or only the annotation was removed, and then the pause is ours.
		was = original{ProgressDeadlineSeconds: noDeadline}
	}
	return was
}

// Hold pauses d, so that a template change waits for us.
func Hold(d *appsv1.Deployment) {
	was, _ := json.Marshal(originalOf(d))
	metav1.SetMetaDataAnnotation(&d.ObjectMeta, HeldAnnotation, string(was))
	delete(d.Annotations, LeftPausedAnnotation)
	delete(d.Labels, UninstallLabel)
	d.Spec.Paused, d.Spec.ProgressDeadlineSeconds = true, new(int32(noDeadline))
}

// Release reverses Hold. With a reason to leave d paused, it notes that instead of resuming.
func Release(d *appsv1.Deployment, release planner.Release) {
	if !IsHeld(d) {
		return
	}
	was := originalOf(d)
	delete(d.Annotations, HeldAnnotation)
	delete(d.Annotations, AbortedAnnotation)
	d.Spec.Paused, d.Spec.ProgressDeadlineSeconds = was.Paused, new(max(was.ProgressDeadlineSeconds, d.Spec.MinReadySeconds+1))
	if release.LeavePaused != "" {
		d.Spec.Paused = true
		d.Annotations[LeftPausedAnnotation] = release.LeavePaused
	}
	if release.StayPaused && !d.Spec.Paused {
		PauseForUninstall(d)
	}
}

// PauseForUninstall pauses a released Deployment, and labels the pause as ours.
func PauseForUninstall(d *appsv1.Deployment) {
	d.Spec.Paused = true
	metav1.SetMetaDataLabel(&d.ObjectMeta, UninstallLabel, "true")
}

// TemplateDigest returns the pod-template-hash that we give d's template. It
// takes in the UID, so no two Deployments share a hash in Services or metrics.
func TemplateDigest(d *appsv1.Deployment) string {
	return digest(append(templateText(&d.Spec.Template), d.UID...))
}

func templateText(template *corev1.PodTemplateSpec) []byte {
	// Marshalling a template that came from the API server cannot fail.
	text, _ := json.Marshal(asWritten(template))
	return text
}

// digest returns ten characters of the alphabet that Kubernetes uses for hashes.
func digest(data []byte) string {
	sum := sha256.Sum256(data)
	for i := range sum {
		sum[i] &= 0x7f
	}
	return rand.SafeEncodeString(string(sum[:10]))
}
