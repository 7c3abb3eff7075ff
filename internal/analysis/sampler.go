package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/analysis/judge"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
	"github.com/plimsoll-dev/plimsoll/providers/kit/outbound"
)

// maxCallTime bounds a sample that is not a Task.
const maxCallTime = 5 * time.Minute

// Sampler takes one sample at a time: it has the check's provider measure, and has the reading judged.
type Sampler struct {
	providers map[string]provider
	gate      outbound.Gate
	cluster   client.Client
}

// NewSampler returns a Sampler. cluster must be uncached: it reads Secrets and Jobs.
func NewSampler(options Options, cluster client.Client) Sampler {
	return Sampler{options.providers, options.Gate(cluster), cluster}
}

// Take returns the result of a sample at req.At, or its counts, which judge.Once can judge outside a rollout.
// The Cleaner is nil unless the sample left something in the cluster.
func (s Sampler) Take(ctx context.Context, req providers.Request) (providers.Outcome, providers.Cleaner) {
	if s.isTask(req.Check) {
		outcome, cleaner := s.take(ctx, req)
		outcome.At = cmp.Or(outcome.At, time.Now())
		return outcome, cleaner
	}
	ctx, cancel := context.WithTimeout(ctx, min(cmp.Or(req.Check.Timeout, maxCallTime), maxCallTime))
	defer cancel()
	outcome, cleaner := s.take(ctx, req)
	outcome.At = req.At
	return outcome, cleaner
}

func (s Sampler) take(ctx context.Context, req providers.Request) (providers.Outcome, providers.Cleaner) {
	if !s.isTask(req.Check) && !req.Check.Counts() && req.TooEarly(req.At) {
		return providers.Skipped("the window of %s reaches back to before the canary had its traffic at this step", req.Check.Window), nil
	}
	measurer, err := s.open(ctx, req)
	if err != nil {
		return outcomeOf(err), nil
	}
	cleaner, _ := measurer.(providers.Cleaner)
	if !req.Check.Counts() {
		return measure(ctx, measurer, req), cleaner
	}
	counted, err := count(ctx, measurer, s.providers[req.Check.Provider].Language, req)
	if err != nil {
		return outcomeOf(err), cleaner
	}
	return providers.Outcome{Counted: counted}, cleaner
}

func (s Sampler) isTask(check *providers.Check) bool {
	return s.providers[check.Provider].Kind == providers.Task
}

// open completes req, and gives it to the check's provider.
func (s Sampler) open(ctx context.Context, req providers.Request) (_ providers.Measurer, err error) {
	provider, found := s.providers[req.Check.Provider]
	if !found {
		return nil, outbound.Refusal("this controller was built without the provider %q; run one that has it, or change the check", req.Check.Provider)
	}
	if req.Check.Required && req.Values.Service == "" && lang.Uses(req.Check.Templates(), lang.Service) {
		return nil, lang.NoValue("{{service}} has no value: the check is required, so it needs a Service that selects the Deployment's pods; name one with service")
	}
	req.Values.Now = cmp.Or(req.At, req.Values.Now)
	if req.Query, err = lang.Expand(provider.Language, req.Check.Query, req.Values); err != nil {
		return nil, fmt.Errorf("query: %w", err)
	}
	if req.BadQuery, err = lang.Expand(provider.Language, req.Check.BadQuery, req.Values); err != nil {
		return nil, fmt.Errorf("badQuery: %w", err)
	}
	if req.RequestsQuery, err = lang.Expand(provider.Language, req.Check.RequestsQuery, req.Values); err != nil {
		return nil, fmt.Errorf("requestsQuery: %w", err)
	}
	req.Gate, req.Cluster = s.gate.WithSecretsOf(req.Check.SecretNamespace), s.cluster
	return provider.open(ctx, req)
}

func measure(ctx context.Context, measurer providers.Measurer, req providers.Request) providers.Outcome {
	canary, err := measurer.Measure(ctx, req.Key.Revision)
	if err != nil {
		return outcomeOf(err)
	}
	return judge.Sample(req.Check, canary)
}

// outcomeOf never passes or fails. A refusal is NoData, because enough errors abort, and it says nothing about the canary.
func outcomeOf(err error) providers.Outcome {
	switch outcome, _ := errors.AsType[providers.Outcome](err); {
	case outcome.Skipped || isRefusal(err):
		return providers.Skipped("%v", err)
	case outcome.Result == v1alpha1.SampleNoData:
		return providers.NoData("%v", err)
	}
	return providers.Errored("%v", err)
}

// isRefusal reports whether the check could not be asked: a rule forbids it, or a placeholder has no value.
func isRefusal(err error) bool {
	call, found := errors.AsType[*outbound.Error](err)
	_, noValue := errors.AsType[lang.NoValue](err)
	return noValue || found && call.Refused
}

// Receiver is where a notification goes, and the namespace of its Secret if that is not the Deployment's.
type Receiver struct {
	outbound.Endpoint
	SecretNamespace string
}

// Review returns why checks and notifications could not run for the Deployment that values names,
// and where they would not do what they say. It calls no server and writes nothing.
func (s Sampler) Review(ctx context.Context, values lang.Values, checks []providers.Check, receivers []Receiver) (problems []error, warnings []string) {
	var subject string
	s.gate.Warn = func(message string) { warnings = append(warnings, subject+": "+message) }
	for _, check := range checks {
		subject, values.Args = "check "+check.Name, check.Args
		if _, err := s.open(ctx, providers.Request{Probe: providers.Probe{Check: &check}, Values: values}); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", subject, err))
		}
	}
	for i, receiver := range receivers {
		subject = fmt.Sprintf("notifications[%d]", i)
		if _, err := s.gate.WithSecretsOf(receiver.SecretNamespace).Open(ctx, receiver.Endpoint, lang.Values{Namespace: values.Namespace, Deployment: values.Deployment}); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", subject, err))
		}
	}
	return problems, warnings
}
