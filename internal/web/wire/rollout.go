package wire

import "time"

// Rollout is all that one rollout's page shows.
type Rollout struct {
	Row Row `json:"row"`
	Why Why `json:"why"`
	// Pin is what an order must send back.
	Pin       Pin        `json:"pin"`
	Offers    []Offer    `json:"offers"`
	Revisions []Revision `json:"revisions,omitempty"`
	// Attempts lists those on record, newest first.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Shown is the attempt that was asked for, or else the current one. It is absent if there is no record of that.
	Shown *Shown `json:"shown,omitempty"`
}

// Why is what `plimsoll why` prints.
type Why struct {
	Summary  string   `json:"summary"`
	Next     string   `json:"next,omitempty"`
	Causes   []string `json:"causes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Revision is one that has pods or traffic now.
type Revision struct {
	Hash      string   `json:"hash"`
	Number    int64    `json:"number"`
	Role      string   `json:"role"`
	Images    []string `json:"images,omitempty"`
	Desired   int32    `json:"desired"`
	Available int32    `json:"available"`
	Weight    float64  `json:"weight"`
}

// Attempt sums one attempt up.
type Attempt struct {
	Number   int64  `json:"number"`
	Hash     string `json:"hash"`
	Revision string `json:"revision"`
	// Outcome is empty while it runs.
	Outcome     string     `json:"outcome"`
	Cause       string     `json:"cause,omitempty"`
	ChangeCause string     `json:"changeCause,omitempty"`
	Images      []string   `json:"images,omitempty"`
	Started     time.Time  `json:"started"`
	Ended       *time.Time `json:"ended,omitempty"`
}

// Shown is one attempt in full.
type Shown struct {
	Attempt Attempt `json:"attempt"`
	// Current means that it is the attempt of the Deployment's template.
	Current bool `json:"current"`
	// Growing means that the last point holds until now.
	Growing bool     `json:"growing"`
	Points  []Point  `json:"points,omitempty"`
	Series  []Series `json:"series,omitempty"`
	Steps   []Step   `json:"steps,omitempty"`
	Checks  []Check  `json:"checks,omitempty"`
	Actions []Action `json:"actions,omitempty"`
	Diff    Diff     `json:"diff"`
	// Omitted says what the record has dropped to stay small.
	Omitted string `json:"omitted,omitempty"`
}

// Point is how an attempt stood until the next point.
type Point struct {
	At     time.Time `json:"at"`
	Set    float64   `json:"set"`
	Actual float64   `json:"actual"`
	// Pods has the available pods of each Series.
	Pods []int32 `json:"pods"`
}

// Series is one revision's line in the chart of pods.
type Series struct {
	Hash  string `json:"hash"`
	Label string `json:"label"`
	Part  Part   `json:"part"`
}

// Part is what a revision was to an attempt.
type Part string

// The parts.
const (
	PartNew    Part = "new"
	PartStable Part = "stable"
	PartOther  Part = "other"
)

// Step is one step of an attempt.
type Step struct {
	Action  string     `json:"action"`
	State   StepState  `json:"state"`
	Started *time.Time `json:"started,omitempty"`
	Ended   *time.Time `json:"ended,omitempty"`
}

// StepState is what became of a step.
type StepState string

// The states.
const (
	StepStateDone    StepState = "done"
	StepStateNow     StepState = "now"
	StepStateStopped StepState = "stopped"
	StepStateSkipped StepState = "skipped"
	StepStateAhead   StepState = "ahead"
)

// Check is one check at one step, with its evidence.
type Check struct {
	Name string `json:"name"`
	// Step is 0 in the background.
	Step    int32    `json:"step"`
	Verdict string   `json:"verdict"`
	DryRun  bool     `json:"dryRun"`
	Samples []Sample `json:"samples,omitempty"`
}

// Sample is one measurement.
type Sample struct {
	At       time.Time `json:"at"`
	Result   string    `json:"result"`
	Message  string    `json:"message"`
	Decisive bool      `json:"decisive"`
}

// Action is an order or a freeze on record.
type Action struct {
	At     time.Time `json:"at"`
	Kind   string    `json:"kind"`
	Detail string    `json:"detail,omitempty"`
	Who    string    `json:"who,omitempty"`
	Reason string    `json:"reason,omitempty"`
}

// Diff compares an attempt's template with the one that was stable.
type Diff struct {
	Against string `json:"against,omitempty"`
	// Lines are those of a unified diff, without its header.
	Lines []string `json:"lines,omitempty"`
	// Note says why there are none.
	Note string `json:"note,omitempty"`
}
