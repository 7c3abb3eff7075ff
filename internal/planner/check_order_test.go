package planner

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// checkOrder is one order's inputs, with v1 as stable.
type checkOrder struct {
	order   v1alpha1.CheckOrder
	state   PolicyState
	outcome v1alpha1.Outcome
	service *canaryService
}

func newCheckOrder() checkOrder {
	return checkOrder{
		order: v1alpha1.CheckOrder{ID: "a"}, outcome: v1alpha1.OutcomeStable, service: &canaryService{name: "canary", leadsTo: "v1"},
		state: PolicyState{InForce: &policy.Policy{Checks: []providers.Check{
			{Name: "errors", Query: "{{canaryHash}} {{canary.image}}"}, {Name: "smoke", Query: "{{canaryService}}"}, {Name: "load", Query: "http://canary.shop"},
		}}},
	}
}

func (c checkOrder) pass(report *v1alpha1.CheckReport, samples ...providers.ProbeResult) (*v1alpha1.CheckReport, []providers.Probe) {
	return trackCheck(&c.order, report, samples, c.state, progress{stable: "v1", attempt: v1alpha1.Rollout{Outcome: c.outcome}}, c.service, &clock{now: time.Unix(1, 0)})
}

// finish answers each probe with queries, until there is none.
func (c checkOrder) finish(t *testing.T, queries ...v1alpha1.Query) *v1alpha1.CheckReport {
	report, probes := c.pass(nil)
	for len(probes) > 0 {
		require.Len(t, probes, 1)
		require.True(t, probes[0].Ordered() && probes[0].Key.Revision == "v1")
		stored, before := report, report.DeepCopy()
		report, probes = c.pass(report, providers.ProbeResult{Key: probes[0].Key, Sample: v1alpha1.Sample{Result: v1alpha1.SamplePass}, Queries: queries})
		require.Equal(t, before, stored, "the stored status was changed in place")
	}
	return report
}

func TestACheckOrder(t *testing.T) {
	for want, change := range map[string]func(*checkOrder){
		"errors=Pass smoke=Pass load=Pass":     func(*checkOrder) {},
		"load=Pass":                            func(c *checkOrder) { c.order.Only = []string{"load"} },
		"errors=Pass smoke=NotRun load=NotRun": func(c *checkOrder) { c.outcome, c.service.leadsTo = "", "v2" },
		"errors=Pass smoke=NoData load=NoData": func(c *checkOrder) { c.service.leadsTo, c.service.problem = "", "taken" },
		"errors= smoke= load=":                 func(c *checkOrder) { c.service.leadsTo = "v2" },

		`no analysis in its policy names a check "lod"`: func(c *checkOrder) { c.order.Only = []string{"load", "lod"} },
		"its entry is not in force: typo":               func(c *checkOrder) { c.state.Problem = "typo" },
	} {
		c := newCheckOrder()
		change(&c)
		report := c.finish(t)
		got := report.Refusal
		for _, check := range report.Checks {
			got += fmt.Sprintf(" %s=%s", check.Name, check.Result)
		}
		assert.Equal(t, want, strings.TrimSpace(got))
	}
}

func TestACheckOrderIsCarriedOutOnceForEachID(t *testing.T) {
	c := newCheckOrder()
	done := c.finish(t)
	again, probes := c.pass(done)
	assert.Equal(t, done, again)
	assert.Empty(t, probes)

	c.order.ID = "b"
	_, probes = c.pass(done)
	require.Len(t, probes, 1)
	assert.Contains(t, probes[0].WhyNoTask, "--jobs")
	c.order.Jobs = true
	_, probes = c.pass(done)
	assert.Empty(t, probes[0].WhyNoTask)
	c.outcome = ""
	_, probes = c.pass(done)
	assert.Contains(t, probes[0].WhyNoTask, "after the rollout")
}

func TestACheckOrderWithholdsTheServicesThatMayNotLeadToStable(t *testing.T) {
	c := newCheckOrder()
	c.order.Jobs, c.state.Service, c.state.InForce.Strategy = true, "web", policy.BlueGreen
	c.state.InForce.Checks[2].Query = "http://web-preview.shop"
	_, probes := c.pass(nil)
	assert.Empty(t, probes[0].Withheld)

	c.service.problem = "taken"
	_, probes = c.pass(nil)
	assert.Equal(t, map[string]providers.Outcome{"canary": providers.NoData("taken")}, probes[0].Withheld)
	assert.Equal(t, "taken", probes[0].WhyNoTask)

	c.outcome, c.service.problem = "", ""
	_, probes = c.pass(nil)
	assert.Equal(t, v1alpha1.SampleNotRun, probes[0].Withheld["canary"].Result)
	assert.Contains(t, c.finish(t).Checks[2].Message, "Service web-preview leads to the canary")
	c.state.InForce.Routing.PreviewService = "next"
	assert.Equal(t, v1alpha1.SamplePass, c.finish(t).Checks[2].Result)
}

func TestACheckReportIsBounded(t *testing.T) {
	c := newCheckOrder()
	for i := range policy.MaxChecks {
		c.state.InForce.Checks = append(c.state.InForce.Checks, providers.Check{Name: fmt.Sprint(i)})
	}
	long := v1alpha1.Query{Text: strings.Repeat("é", 16<<10)}
	stored, err := json.Marshal(c.finish(t, long, long, long))
	require.NoError(t, err)
	assert.Less(t, len(stored), mostQueryBytes+8<<10)
}

func TestAStepWaitsUntilTheCanaryServiceHasLedToTheCanaryForAWhile(t *testing.T) {
	service, attempt := &canaryService{name: "next", leadsTo: "v1", settle: 5 * time.Second}, &v1alpha1.Rollout{}
	canary := &revision{Revision: v1alpha1.Revision{Hash: "v2", Available: 1}}
	at := func(second int64) *wait { return service.await(attempt, canary, &clock{now: time.Unix(second, 0)}) }
	assert.Equal(t, v1alpha1.WaitMesh, at(0).Reason)
	service.leadsTo = "v2"
	assert.Equal(t, v1alpha1.WaitSettle, at(10).Reason)
	assert.Equal(t, v1alpha1.WaitSettle, at(14).Reason)
	assert.Nil(t, at(15))

	service.leadsTo = ""
	assert.Equal(t, v1alpha1.WaitMesh, at(20).Reason, "it was deleted")
	service.leadsTo = "v2"
	assert.Equal(t, v1alpha1.WaitSettle, at(21).Reason)
}
