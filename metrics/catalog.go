package metrics

import "github.com/prometheus/client_golang/prometheus"

// series describes one per-Deployment metric. docs/metrics.md is generated from these.
type series struct {
	name, help string
	kind       prometheus.ValueType
	// labels follow namespace and deployment.
	labels []string
	desc   *prometheus.Desc
}

var catalog []*series

func define(kind prometheus.ValueType, name, help string, labels ...string) *series {
	s := &series{name: name, help: help, kind: kind, labels: labels,
		desc: prometheus.NewDesc(name, help, append([]string{"namespace", "deployment"}, labels...), nil)}
	catalog = append(catalog, s)
	return s
}

const (
	gauge   = prometheus.GaugeValue
	counter = prometheus.CounterValue
)

var (
	setWeight = define(gauge, "plimsoll_set_weight_ratio",
		"Share of the traffic that the steps ask for. Stable's is 1 minus the canary's; outgoing's is 0.", "role")
	actualWeight = define(gauge, "plimsoll_actual_weight_ratio",
		"Share of the traffic that the route holds, after the cap by available pods. A refused or unconfirmed weight is not counted.", "role")
	meshWeight = define(gauge, "plimsoll_mesh_weight_ratio",
		"Share of the traffic read back from a mesh. A route to all pods counts by each role's share of them.", "mesh", "role")
	desiredReplicas = define(gauge, "plimsoll_desired_replicas",
		"Pods that the role's ReplicaSets should have.", "role")
	availableReplicas = define(gauge, "plimsoll_available_replicas",
		"Pods of the role that are available.", "role")
	load = define(gauge, "plimsoll_load_ratio",
		"Actual weight divided by capacity, for the role's most loaded revision. 1 is the line; traffic with no pod is +Inf.", "role")
	capped = define(gauge, "plimsoll_weight_capped",
		"1 while the canary has less than its set weight; absent otherwise.", "reason")
	phase = define(gauge, "plimsoll_phase",
		"1 for the Shift's phase; absent for the others.", "phase")
	waiting = define(gauge, "plimsoll_waiting",
		"1 for what the Shift is waiting for; absent at rest.", "reason")
	frozen = define(gauge, "plimsoll_frozen",
		"1 while a freeze of the `cluster` or the `namespace` covers the Deployment and has not let its template through; absent otherwise.", "scope")
	step = define(gauge, "plimsoll_step",
		"Current step, counted from 1; 0 when no rollout is running.")
	steps = define(gauge, "plimsoll_steps",
		"Steps of the running rollout, its closing step included; 0 when none is running.")
	stepElapsed = define(gauge, "plimsoll_step_elapsed_seconds",
		"Time spent in the current step; 0 when no rollout is running.")
	stalled = define(gauge, "plimsoll_stalled",
		"1 while the Shift cannot get further without help, else 0.")
	gatesSkipped = define(gauge, "plimsoll_gates_skipped",
		"1 while the stable revision is one that passed no gates, because nothing else could run; absent otherwise.")
	entryRemoved = define(gauge, "plimsoll_entry_removed",
		"1 from when the Deployment loses its entry until an hour after its release, unless the entry returns or the Deployment is deleted; absent otherwise.")
	policyValid = define(gauge, "plimsoll_policy_valid",
		"0 while the Deployment's policy has an error in any layer, else 1.")
	lastDuration = define(gauge, "plimsoll_last_rollout_duration_seconds",
		"Time from start to promotion or abort of the last rollout; absent until one has ended.")
	rollouts = define(counter, "plimsoll_rollouts_total",
		"Rollouts that ended: promoted, aborted or superseded.", "outcome")
	samples = define(counter, "plimsoll_analysis_samples_total",
		"Samples taken: pass, fail, undecided, no_data or error. Absent until the Deployment runs a check.", "result")
	policyErrors = define(counter, "plimsoll_policy_errors_total",
		"Times that the Deployment's entry was found to have an error.")
	holdsLost = define(counter, "plimsoll_holds_lost_total",
		"Times that somebody unpaused the Deployment.")
)

// durations has no deployment label, which would cost each Deployment forty series.
var durations = prometheus.HistogramOpts{
	Name:    "plimsoll_rollout_duration_seconds",
	Help:    "Time from start to promotion or abort, over all Deployments.",
	Buckets: []float64{30, 60, 120, 300, 600, 1200, 1800, 3600, 2 * 3600, 6 * 3600, 24 * 3600},
}
