package policy

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/internal/podmeta"
	"github.com/plimsoll-dev/plimsoll/weights"
)

// draft is a policy that is being read. Its other fields hold what Policy stores in another form.
type draft struct {
	Policy
	report *report
	// cluster is nil if there is no such layer.
	cluster   *Cluster
	layers    stack
	noService bool

	use        string
	required   requirements
	services   []string
	steps      []writtenStep
	checks     []form.Named[writtenCheck]
	background background
	// servers holds the options for checks that have none.
	servers []server
	flavor  string
	// written holds the fields that are in force.
	written map[string]form.Value
}

// ownFields is read from top to bottom, so whether a field applies may depend on the fields above it.
func (p *Parser) ownFields() form.Table[draft] {
	return form.Table[draft]{
		p.meshField(),
		form.Define("strategy", strategy, func(d *draft) *Strategy { return &d.Strategy },
			"Whether traffic moves in steps or all at once.").Unset("`canary`"),
		form.Define("service", serviceNames, func(d *draft) *[]string { return &d.services },
			"The Service that clients call. Blue-green takes a list, and switches [other Services](#several-services) with it.").Unset("found from the pods' labels"),
		form.Define("canaryService", form.ServiceName, func(d *draft) *string { return &d.Routing.CanaryService },
			"A Service that Plimsoll makes, for [smoke tests and load generators](providers/http.md#calling-the-canary). It leads to the canary, and between rollouts to stable.").Unset("none"),

		form.Define("steps", form.List(p.step(), MaxSteps), func(d *draft) *[]writtenStep { return &d.steps },
			"What a rollout does, in order. `setWeight: 100` is implied at the end.").Unset("none").Only(canaries),
		form.Define("analysis", backgroundAnalysis, func(d *draft) *background { return &d.background },
			"Checks that run in the background during the steps. A failure aborts the rollout.").Unset("none").Only(canaries),
		form.Define("dynamicStableScale", form.Boolean, func(d *draft) *bool { return &d.DynamicStableScale },
			"Shrink stable as it loses traffic. Otherwise it keeps all of its pods, so that an abort is quick.").Unset("`false`").Only(dynamicCanaries),
		form.Define("minPodsPerReplicaSet", form.Count, func(d *draft) *int32 { return &d.MinPodsPerReplicaSet },
			"A revision that is meant to have traffic gets at least this many pods.").Unset("none").Only(routedCanaries),
		form.Define("maxSurge", surge, func(d *draft) **intstr.IntOrString { return &d.MaxSurge },
			"How many pods may run beyond the Deployment's replicas. With a mesh it needs `dynamicStableScale` and cannot be 0.").
			Unset("25% with no mesh, else no limit").Only(surgeScope),
		form.Define("maxUnavailable", form.Optional(pods(100)), func(d *draft) **intstr.IntOrString { return &d.MaxUnavailable },
			"How many pods may be missing during a canary with no mesh. Pods that a `restart` evicts count too.").Unset("25%"),

		form.Define("previewService", form.ServiceName, func(d *draft) *string { return &d.Routing.PreviewService },
			"The Service that reaches the new revision before the switch. It is created if missing.").Unset("`<service>-preview`").Only(blueGreens),
		form.Define("previewReplicaCount", form.Optional(form.PositiveCount), func(d *draft) **int32 { return &d.PreviewReplicas },
			"How many pods the new revision has until it is approved for the switch.").Unset("all replicas").Only(blueGreens),
		form.Define("autoPromotionEnabled", form.Convert(form.Boolean, func(_ form.Value, auto bool) bool { return !auto }), func(d *draft) *bool { return &d.ManualPromotion },
			"`false` waits for `plimsoll promote` before the switch, whatever `autoPromotionSeconds` says.").Unset("`true`").Only(blueGreens),
		form.Define("autoPromotionSeconds", form.Duration, func(d *draft) *time.Duration { return &d.AutoPromotionDelay },
			"How long the preview runs before the switch.").Unset("0").Only(blueGreens),
		form.Define("prePromotionAnalysis", analysis, func(d *draft) *[]string { return &d.PrePromotion },
			"Checks that must pass before the switch.").Unset("none").Only(blueGreens),
		form.Define("postPromotionAnalysis", analysis, func(d *draft) *[]string { return &d.PostPromotion },
			"Checks that must pass after the switch. A failure switches back.").Unset("none").Only(blueGreens),

		form.Define("maxLoad", load, func(d *draft) *weights.Fraction { return &d.MaxLoad },
			"If a revision loses pods, it keeps traffic up to this share of its capacity. The rest overflows to another revision.").Unset("150%").Only(routed),
		form.Define("drainSeconds", form.Duration, func(d *draft) *time.Duration { return &d.Drain },
			"How long a revision keeps its pods after the mesh confirms a lower weight.").Unset("30").Only(routed),
		form.Define("settleSeconds", form.Duration, func(d *draft) *time.Duration { return &d.Settle },
			"How long to wait after creating a revision's backend before sending it traffic, so that the proxies know of it.").
			Unset("the mesh's own, if its page gives one; else 5, or `drainSeconds` if less").Only(routed),
		form.Define("scaleDownDelaySeconds", form.Duration, func(d *draft) *time.Duration { return &d.ScaleDownDelay },
			"How long the old stable keeps its size after losing its traffic, for a quick `undo`. With `dynamicStableScale` it shrinks as soon as it has drained.").Unset("30").Only(routed),
		form.Define("abortScaleDownDelaySeconds", form.Optional(form.Duration), func(d *draft) **time.Duration { return &d.AbortScaleDownDelay },
			"How long an aborted revision keeps its size after losing its traffic. **0 keeps it until a new template.**").
			Unset("30; with `dynamicStableScale` it shrinks as soon as it has drained").Only(routed),
		form.Define("replicaProgressThreshold", threshold, func(d *draft) **intstr.IntOrString { return &d.ReplicaProgressThreshold },
			"A step goes on once this many of the pods that it asks for are available. Lower it if frequent evictions keep a rollout from finishing.").Unset("100%"),
		form.Define("progressDeadlineSeconds", form.PositiveDuration, func(d *draft) *time.Duration { return &d.ProgressDeadline },
			"The rollout counts as stuck after it has waited this long for the cluster without progress.").Unset("600"),
		form.Define("progressDeadlineAbort", form.Boolean, func(d *draft) *bool { return &d.ProgressDeadlineAbort },
			"Abort a stuck rollout, instead of only reporting it.").Unset("`false`"),
		form.Define("rollbackWindow", rollbackWindow, func(d *draft) *int32 { return &d.RollbackWindow },
			"A recently promoted revision skips the steps when you apply it again.").Unset("none"),

		form.Define("restartAnnotations", restartAnnotations, func(d *draft) **[]string { return &d.RestartAnnotations },
			"Annotations of the pod template whose change alone [restarts the pods](pods.md#restarts), and starts no rollout. A list replaces the default.").
			Unset("`" + strings.Join(defaultRestartKeys, "`, `") + "`"),
		form.Define("canaryMetadata", podMetadata, func(d *draft) *podmeta.Metadata { return &d.CanaryMetadata },
			"Labels and annotations for the pods of the canary, or of blue-green's new revision, until it is promoted or aborted.").Unset("none"),
		form.Define("stableMetadata", podMetadata, func(d *draft) *podmeta.Metadata { return &d.StableMetadata },
			"Labels and annotations for the pods of the stable revision.").Unset("none"),

		form.Define("checks", p.checks, func(d *draft) *[]form.Named[writtenCheck] { return &d.checks },
			"Named measurements, which an analysis can then list. A layer's checks are added to those that it inherits. One of the same name replaces the inherited one, unless it has [only `args`](#arguments-of-a-check).").Unset("none"),
		form.Define("notifications", form.List(notification, form.MaxListed), func(d *draft) *[]Notification { return &d.Notifications },
			"Where to report what happens.").Unset("none"),
	}
}

var strategy = form.OneOf(Canary, BlueGreen)

var serviceNames = form.Checked(form.Set(form.ServiceName, form.MaxListed), func(v form.Value, names []string) {
	if len(names) == 0 {
		v.Fail("names no Service; list some, or leave the field out")
	}
})

var surge = form.Optional(pods(1000))

type writtenThreshold struct {
	kind  string
	value int32
}

var threshold = form.Optional(form.Checked(form.Either(pods(100), form.Convert(
	form.Object("threshold", "Argo Rollouts' way to write `replicaProgressThreshold`.", form.Table[writtenThreshold]{
		form.Define("type", form.OneOf("Percent", "Pods"), func(t *writtenThreshold) *string { return &t.kind }, "What `value` counts.").Require(),
		form.Define("value", form.PositiveCount, func(t *writtenThreshold) *int32 { return &t.value }, "How many are enough.").Require(),
	}),
	func(v form.Value, t writtenThreshold) intstr.IntOrString {
		if t.kind == "Pods" {
			return intstr.FromInt32(t.value)
		}
		if t.value > 100 {
			v.Field("value").Want("a percentage up to 100")
		}
		return percentOfPods(t.value)
	})),
	func(v form.Value, enough intstr.IntOrString) {
		if isZero(&enough) {
			v.Fail("cannot be 0, which would pass every step with no pod running; write a share such as 95%%")
		}
	}))

var rollbackWindow = form.Object("rollback window", "Only revisions that were promoted count; an aborted one runs every step again.", form.Table[int32]{
	form.Define("revisions", form.Count, itself[int32], "How many of the revisions promoted before stable may skip the steps.").Require(),
})

func itself[V any](v *V) *V { return v }
