package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/steer/steertest"
)

func named(name string, changes ...func(*fixture)) steer.State {
	s := atGate(changes...).State
	s.Shift.Name, s.Deployment.Name, s.Deployment.Namespace = name, name, s.Shift.Namespace
	return s
}

func queryFor(output format) listQuery {
	return listQuery{output: &output, everywhere: new(false), stuckOnly: new(false)}
}

func TestListLayout(t *testing.T) {
	abortedAt := func(actual string) func(*fixture) {
		return func(s *fixture) {
			aborted(s)
			s.Rollout().EndedAt, s.Status().Summary = new(metav1.NewMicroTime(noon.Add(-time.Minute))), v1alpha1.Summary{Step: "-", SetWeight: "0%", ActualWeight: actual}
		}
	}
	onV2 := func(s *fixture) {
		s.Status().StableTemplate = &v1alpha1.PodTemplate{JSON: `{"spec": {"containers": [{"image": "web:v2"}, {"image": "proxy:1"}]}}`}
	}
	rollouts := []steer.State{named("api", abortedAt("0%")), named("cart", abortedAt("10%")), named("web", steertest.Frozen, onV2), named("worker", promoted, steertest.Covered)}
	var out strings.Builder
	p := &printer{raw: &out}
	p.table(queryFor(formatWide).rows(p, rollouts, noon))
	printFreezes(p, rollouts)
	assert.Equal(t, `NAME    PHASE    STEP  SET      ACTUAL  WAITING                    IMAGES  STABLE-IMAGES
api     Aborted  -     aborted  -       aborted 60s ago: by order  web:v3  -
cart    Aborted  -     aborted  10%     aborted 60s ago: by order  web:v3  -
web     Paused   2/5   10%      10%     Frozen for 60m             web:v3  web:v2,proxy:1
worker  Healthy  2/5   10%      10%     - (frozen)                 web:v3  -
Freeze: the cluster is frozen by alice: checkout is down
`, out.String())
}

func TestAWatchedListPrintsOnlyChanges(t *testing.T) {
	var out strings.Builder
	p, stream := &printer{raw: &out}, listStream{query: queryFor(formatText)}
	stream.printRows(p, []steer.State{named("api"), named("web")}, noon)
	stream.printRows(p, []steer.State{named("api"), named("web")}, noon.Add(time.Hour))
	stream.printRows(p, []steer.State{named("web", steertest.Frozen)}, noon)
	assert.Equal(t, `NAME  PHASE   STEP  SET  ACTUAL  WAITING
api   Paused  2/5   10%  10%     Promotion for 60m
web   Paused  2/5   10%  10%     Promotion for 60m
web   Paused  2/5   10%  10%     Frozen for 60m
api   (gone)
`, out.String())
}
