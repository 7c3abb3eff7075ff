package analysis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/plimsoll-dev/plimsoll/internal/analysis/judge"
	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

func TestARequiredCheckTakesNoOtherWorkloadsService(t *testing.T) {
	probe := probeOf(t, `query: 'up{service="{{service}}"}', min: 1`)
	probe.Check.Required = true
	assert.Empty(t, shop.Request(probe).Ports)
	assert.Contains(t, startRunner(t, nil).sample(t, probe), "NoData: {{service}} has no value")

	own := targetIn("shop")
	own.Service.Spec.Selector = map[string]string{"app": "web"}
	own.Deployment.Spec.Template.Labels = own.Service.Spec.Selector
	assert.Equal(t, "front", own.Request(probe).Values.Service)
}

func TestArgsReachTheRequestAndTellEvidenceApart(t *testing.T) {
	const check = `badQuery: 'bad{route="{{args.route}}"}', requestsQuery: all, min: 99%, args: {route: `
	a, b := probeOf(t, check+"/a}"), probeOf(t, check+"/b}")
	assert.Equal(t, []lang.Arg{{Name: "route", Value: "/a"}}, shop.Request(a).Values.Args)
	now := time.Now()
	assert.NotEqual(t, judge.Recall(a.Check, nil, 1).SkipTo(now).Store().State, judge.Recall(b.Check, nil, 1).SkipTo(now).Store().State)
}
