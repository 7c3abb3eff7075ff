package planner

import (
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// Helm, kustomize and Argo CD delete a hashed ConfigMap once the template stops naming it. Stable's
// pods run on, but no other can start. So a pod that stable gives up is then lost to an abort.

const (
	// pruneDelay is how long such a tool is given to delete it, which it does after it has applied the template.
	pruneDelay = 10 * time.Second
	// configMapPoll looks again for one that is missing, since none is watched.
	configMapPoll = 10 * time.Second
)

// ConfigMapUse says which ConfigMaps a ReplicaSet's pods cannot start without.
type ConfigMapUse int

// The uses.
const (
	NoConfigMaps ConfigMapUse = iota
	// SharedConfigMaps are all named by the Deployment's template too.
	SharedConfigMaps
	// OwnConfigMaps include one that it does not name.
	OwnConfigMaps
)

// ConfigMapReport is the answer to a plan's ReadConfigMaps.
type ConfigMapReport struct {
	Revision string
	v1alpha1.ConfigMapProblem
}

// stableConfig is what is known of the ConfigMaps that stable needs.
type stableConfig struct {
	v1alpha1.ConfigMapProblem
	// unknown means that they were not read for this pass, and settling that one may be about to be deleted.
	unknown, settling bool
}

func (c *stableConfig) missing() bool { return len(c.Missing) > 0 }
func (c *stableConfig) faulty() bool  { return c.missing() || c.Unread != "" }

// keepsPods reports whether stable may give up no pod, because it is not known that it could start another.
func (c *stableConfig) keepsPods() bool { return c.faulty() || c.unknown || c.settling }

func checkConfigMaps(stable *revision, report *ConfigMapReport, status *v1alpha1.ShiftStatus, attempt *v1alpha1.Rollout, clock *clock) (c stableConfig) {
	if stable.rs == nil || stable.rs.ConfigMaps == NoConfigMaps {
		return c
	}
	if status.StableConfigMaps != nil && status.Stable == stable.Hash {
		c.ConfigMapProblem = *status.StableConfigMaps
	}
	switch {
	case report == nil || report.Revision != stable.Hash:
		c.unknown = true
	case report.Unread != "":
		c.Unread = report.Unread
	default:
		c.ConfigMapProblem = report.ConfigMapProblem
	}
	c.settling = stable.rs.ConfigMaps == OwnConfigMaps && attempt.Outcome == "" && !clock.elapsed(attempt.StartedAt, pruneDelay)
	return c
}

// leastSize returns the pods that a revision keeps for the sake of its ConfigMaps. It still follows the demand down.
func (r *revision) leastSize(demand int32) int32 {
	if !r.config.keepsPods() {
		return 0
	}
	return min(r.size(), demand)
}

// keptBeyondSurge returns how many of stable's pods do not count against maxSurge. With 10 replicas
// and a surge of 3, a stable that kept all 10 would otherwise hold the canary at 3 pods for ever.
func keptBeyondSurge(stable *revision, demand, canaryPods int32) int32 {
	if !stable.config.missing() {
		return 0
	}
	return max(0, stable.leastSize(demand)-max(0, demand-canaryPods))
}

// configMapsToRead returns stable if its ConfigMaps are worth a call now: they decide
// its size, were last found faulty, may explain missing pods, or may have been pruned by now.
func configMapsToRead(stable *revision, before, attempt *v1alpha1.Rollout) string {
	if !stable.config.unknown {
		return ""
	}
	moved := before.Attempt != attempt.Attempt || before.Step != attempt.Step || before.Outcome != attempt.Outcome
	if stable.keptPods || stable.config.faulty() || !stable.rs.Current && (stable.Available < stable.Desired || moved && stable.rs.ConfigMaps == OwnConfigMaps) {
		return stable.Hash
	}
	return ""
}

// reportConfigMaps records a problem with stable's ConfigMaps, and adds it to a wait that it may cause.
func reportConfigMaps(status *v1alpha1.ShiftStatus, config stableConfig, clock *clock) {
	if !config.faulty() {
		return
	}
	status.StableConfigMaps = &config.ConfigMapProblem
	if status.Wait == nil {
		return
	}
	clock.reached(clock.now.Add(configMapPoll))
	if reason := status.Wait.Reason; reason == v1alpha1.WaitStablePods || reason == v1alpha1.WaitRestart || reason == v1alpha1.WaitCanaryPods && !config.missing() {
		status.Wait.Message += "; " + configMapMessage(status)
	}
}

func configMapMessage(status *v1alpha1.ShiftStatus) string {
	const mostNamed = 5
	problem := status.StableConfigMaps
	if len(problem.Missing) == 0 {
		return fmt.Sprintf("stable revision %s keeps its pods until the controller can tell that its ConfigMaps exist: %s", status.Stable, problem.Unread)
	}
	names := "ConfigMap " + problem.Missing[0] + ", which is"
	if len(problem.Missing) > 1 {
		listed := problem.Missing
		if len(listed) > mostNamed {
			listed = append(listed[:mostNamed:mostNamed], fmt.Sprintf("%d more", len(listed)-mostNamed))
		}
		names = "the ConfigMaps " + strings.Join(listed, ", ") + ", which are"
	}
	return fmt.Sprintf("stable revision %s cannot start a pod without %s missing, so it keeps the pods that it has; to go back to it, apply its manifests again",
		status.Stable, names)
}

func configMapReason(problem *v1alpha1.ConfigMapProblem) string {
	if len(problem.Missing) == 0 {
		return "ConfigMapUnknown"
	}
	return string(v1alpha1.EventConfigMapMissing)
}
