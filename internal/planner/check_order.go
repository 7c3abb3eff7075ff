package planner

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// mostQueryBytes bounds the queries of a whole report, so that the status can always be stored.
const mostQueryBytes = 96 << 10

// trackCheck returns how far a check order has come, and the sample that it needs next. Nothing else in the plan depends on either.
//
// The checks run one at a time. Several that hang would take the namespace's slots, and a rollout's samples would have no data.
func trackCheck(order *v1alpha1.CheckOrder, report *v1alpha1.CheckReport, samples []providers.ProbeResult, state PolicyState, p progress, service *canaryService, clock *clock) (*v1alpha1.CheckReport, []providers.Probe) {
	switch {
	case order == nil:
		return nil, nil
	case report == nil || report.ID != order.ID:
		report = startCheck(order, state, p.stable, clock)
	case report.Next() >= 0:
		report = report.DeepCopy()
	}
	running := p.attempt.Outcome == ""
	withheld := withheldServices(state, service, running)
	for i := report.Next(); i >= 0; i = report.Next() {
		name := report.Checks[i].Name
		probe := providers.Probe{Check: state.InForce.Check(name), Stable: report.Revision, WhyNoTask: whyNoTask(order, service, running), Withheld: withheld, Key: providers.ProbeKey{
			Attempt: v1alpha1.Attempt{Revision: report.Revision}, StartedAt: report.StartedAt.UnixMicro(), Step: v1alpha1.OrderedStep, Check: name,
		}}
		result := v1alpha1.CheckResult{Name: name, Result: v1alpha1.SampleNotRun}
		instead, named := withheld[withheldServiceIn(probe, service)]
		switch found := slices.IndexFunc(samples, func(sample providers.ProbeResult) bool { return sample.Key == probe.Key }); {
		case found >= 0:
			result = resultOf(samples[found], mostQueryBytes/len(report.Checks))
		case probe.Check == nil:
			result.Message = "it is no longer in the policy"
		case named:
			result.Result, result.Message = instead.Result, instead.Message
		case !running && service != nil && service.problem == "" && service.leadsTo != p.stable:
			// A Job may call the Service too. The write that moves it brings the next pass.
			return report, nil
		default:
			return report, []providers.Probe{probe}
		}
		report.Checks[i] = result
	}
	return report, nil
}

func startCheck(order *v1alpha1.CheckOrder, state PolicyState, stable string, clock *clock) *v1alpha1.CheckReport {
	report := &v1alpha1.CheckReport{ID: order.ID, Revision: stable, StartedAt: *clock.stamp()}
	if state.Problem != "" {
		// The last good policy's checks could pass, and say nothing of the ones that were meant.
		report.Refusal = "its entry is not in force: " + state.Problem
		return report
	}
	for _, name := range order.Only {
		if state.InForce.Check(name) == nil {
			report.Refusal = fmt.Sprintf("no analysis in its policy names a check %q", name)
			return report
		}
	}
	for _, check := range state.InForce.Checks {
		if len(order.Only) == 0 && !slices.Contains(state.InForce.NotRun(), check.Name) || slices.Contains(order.Only, check.Name) {
			limit := sampleDeadline(clock.now, &check).Sub(clock.now)
			report.Checks = append(report.Checks, v1alpha1.CheckResult{Name: check.Name, Limit: &metav1.Duration{Duration: limit}})
		}
	}
	return report
}

func whyNoTask(order *v1alpha1.CheckOrder, service *canaryService, running bool) string {
	switch {
	case running:
		return "its work could reach the canary, or run beside the rollout's own; run it again after the rollout, with --jobs"
	case service != nil && service.problem != "":
		return service.problem
	case !order.Jobs:
		return "it starts work in the cluster; pass --jobs to run it"
	}
	return ""
}

// withheldServices returns the Services for tests that may not lead to stable now, each with the result of a check that uses it.
func withheldServices(state PolicyState, service *canaryService, running bool) map[string]providers.Outcome {
	withheld := map[string]providers.Outcome{}
	untilAfterwards := func(name string) {
		withheld[name] = providers.Outcome{
			Result: v1alpha1.SampleNotRun, Message: "Service " + name + " leads to the canary while a rollout is running; run it again afterwards",
		}
	}
	if running && state.InForce.Strategy == policy.BlueGreen {
		untilAfterwards(cmp.Or(state.InForce.Routing.PreviewService, state.Service+"-preview"))
	}
	switch {
	case service == nil:
	case running:
		untilAfterwards(service.name)
	case service.problem != "":
		withheld[service.name] = providers.NoData("%s", service.problem)
	}
	return withheld
}

// withheldServiceIn returns a withheld Service that the check has as a placeholder or written out, or "".
// A Secret's url can name one too, which only the sample finds out.
func withheldServiceIn(probe providers.Probe, service *canaryService) string {
	if probe.Check == nil {
		return ""
	}
	text := probe.Check.Templates()
	words := serviceName.FindAllString(placeholder.ReplaceAllString(text, " "), -1)
	if service != nil && lang.Uses(text, lang.CanaryService) {
		words = append(words, service.name)
	}
	for _, name := range slices.Sorted(maps.Keys(probe.Withheld)) {
		if slices.Contains(words, name) {
			return name
		}
	}
	return ""
}

var serviceName, placeholder = regexp.MustCompile(`[\w-]+`), regexp.MustCompile(`\{\{[^{}]*\}\}`)

func resultOf(sample providers.ProbeResult, queryBytes int) v1alpha1.CheckResult {
	result := v1alpha1.CheckResult{Name: sample.Key.Check, Result: sample.Sample.Result, Message: ClipMessage(sample.Sample.Message)}
	for _, query := range sample.Queries {
		result.Queries = append(result.Queries, v1alpha1.Query{Text: clip(query.Text, queryBytes/len(sample.Queries)), Answer: query.Answer})
	}
	return result
}
