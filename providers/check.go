package providers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// Check is a named measurement of the canary. Shifts store its JSON, so a field's tag and meaning never change.
// No field but Options may be stored as an object: that is how UnmarshalJSON finds the provider.
type Check struct {
	Name string `json:"name"`

	// Provider names who measures, and Options are what one of its Fields read.
	Provider string          `json:"-"`
	Options  json.RawMessage `json:"-"`
	// SecretNamespace is the cluster layer's, if that names the check's Secrets. Otherwise it is empty, for the Deployment's.
	SecretNamespace string `json:"secretNamespace,omitempty"`
	// Args fill in {{args.NAME}}.
	Args []lang.Arg `json:"args,omitempty"`
	// Required means that the cluster requires the check before any promotion.
	Required bool `json:"required,omitempty"`

	// A Metrics provider's check has one of Builtin, Query and BadQuery.
	Builtin Builtin `json:"builtin,omitempty"`
	// Flavor says whose series a built-in check reads.
	Flavor string `json:"flavor,omitempty"`
	// Quantile is the latency check's, such as 0.99.
	Quantile float64 `json:"quantile,omitempty"`
	// Query is in the provider's language, with placeholders.
	Query string `json:"query,omitempty"`
	// BadQuery counts the requests that went badly, of those that RequestsQuery counts.
	BadQuery string `json:"badQuery,omitempty"`
	// RequestsQuery counts all requests: beside BadQuery, or behind Query, for MinRequests.
	RequestsQuery string `json:"requestsQuery,omitempty"`

	// Min and Max bound the value: seconds for latency, and the share of good requests for success rate and BadQuery.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
	// NoWorseThanStableBy is the margin against stable of a check that counts, in the same unit.
	NoWorseThanStableBy *float64 `json:"noWorseThanStableBy,omitempty"`
	// Condition is an expression that a passing result makes true.
	Condition   string `json:"condition,omitempty"`
	MinRequests int64  `json:"minRequests,omitempty"`
	// Confidence is how sure the verdict of a check that counts must be, such as 0.99. Zero is the default.
	Confidence float64 `json:"confidence,omitempty"`

	InitialDelay time.Duration `json:"initialDelay,omitempty"`
	Interval     time.Duration `json:"interval"`
	// Window is how far back a sample looks, or for how long a check that counts must watch before it passes.
	// It is zero for a Task, and for a Call that gives none.
	Window  time.Duration `json:"window,omitempty"`
	Timeout time.Duration `json:"timeout"`
	// Count is how many samples must pass at a step. A background check must have one.
	Count int32 `json:"count"`
	// FailureLimit is how many samples may fail, in all. One more fails the check.
	FailureLimit int32 `json:"failureLimit,omitempty"`
	// ErrorLimit is how many errors in a row are allowed.
	ErrorLimit int32 `json:"errorLimit,omitempty"`
	// OnNoData is empty for HoldOnNoData.
	OnNoData OnNoData `json:"onNoData,omitempty"`
	// DryRun records the samples but never aborts.
	DryRun bool `json:"dryRun,omitempty"`
}

// Builtin names a query that the provider writes itself.
type Builtin string

// The built-in checks.
const (
	SuccessRate Builtin = "successRate"
	Latency     Builtin = "latency"
)

// OnNoData says what a sample with no data does.
type OnNoData string

// The choices.
const (
	HoldOnNoData OnNoData = "hold"
	// FailOnNoData counts it towards FailureLimit.
	FailOnNoData OnNoData = "fail"
	// PassOnNoData holds until the progress deadline, and then lets the rollout go on unjudged.
	PassOnNoData OnNoData = "pass"
)

// TellsRevisionsApart reports whether a check that counts can count stable's requests too.
func (c *Check) TellsRevisionsApart() bool {
	return c.Builtin != "" || canaryHash.MatchString(c.BadQuery) && canaryHash.MatchString(c.RequestsQuery)
}

var canaryHash = regexp.MustCompile(`\{\{\s*canaryHash\s*\}\}`)

// Counts reports whether the check is judged by evidence, from a Counter.
func (c *Check) Counts() bool { return c.Builtin != "" || c.BadQuery != "" }

// HasLimit reports whether the check can judge a value without stable's.
func (c *Check) HasLimit() bool { return c.Min != nil || c.Max != nil || c.Condition != "" }

// Secrets returns the Secrets that the check's options name under the keys "secret" and "headersFrom".
func (c *Check) Secrets() []string {
	named, _ := OptionsOf[struct{ Secret, HeadersFrom string }](c) // Options of another shape name no Secret.
	return slices.DeleteFunc([]string{named.Secret, named.HeadersFrom}, func(name string) bool { return name == "" })
}

// Templates returns all of the check's text that may hold placeholders.
func (c *Check) Templates() string {
	return strings.Join([]string{c.Query, c.BadQuery, c.RequestsQuery, string(c.Options)}, "\n")
}

// OptionsOf returns the options that one of the provider's Fields read.
func OptionsOf[O any](c *Check) (options O, err error) {
	if err := json.Unmarshal(c.Options, &options); err != nil {
		return options, fmt.Errorf("the stored %s options cannot be read: %w", c.Provider, err)
	}
	return options, nil
}

// commonFields is a Check without its methods.
type commonFields Check

// MarshalJSON writes the options beside the other fields, under the provider's name.
func (c Check) MarshalJSON() ([]byte, error) {
	stored, err := json.Marshal(commonFields(c))
	if err != nil || c.Provider == "" {
		return stored, err
	}
	return fmt.Appendf(stored[:len(stored)-1], ",%q:%s}", c.Provider, c.Options), nil
}

// UnmarshalJSON takes the options from the one field that holds an object.
func (c *Check) UnmarshalJSON(stored []byte) error {
	var fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(stored, (*commonFields)(c)), json.Unmarshal(stored, &fields)); err != nil {
		return err
	}
	for name, value := range fields {
		var compact bytes.Buffer
		if value[0] == '{' && json.Compact(&compact, value) == nil {
			c.Provider, c.Options = name, compact.Bytes()
		}
	}
	return nil
}
