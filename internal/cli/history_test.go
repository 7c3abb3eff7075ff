package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/weights"
)

func TestTimelineLayout(t *testing.T) {
	at := func(d time.Duration) *metav1.MicroTime { return &metav1.MicroTime{Time: noon.Add(d)} }
	point := func(d time.Duration, step int32, set, actual int64, available, desired int32) v1alpha1.Point {
		return v1alpha1.Point{
			At: *at(d), Step: step, SetWeight: weights.Percent(set), ActualWeight: weights.Percent(actual),
			Revisions: []v1alpha1.RevisionPoint{{Hash: "v1", Available: 10, Desired: 10}, {Hash: "v2", Available: available, Desired: desired}},
		}
	}
	const day = 24 * time.Hour
	record := &v1alpha1.Record{
		Attempt: v1alpha1.Attempt{Revision: "v2", Attempt: 7}, Number: 2, Images: []string{"web:2"}, Stable: "v1", StableImages: []string{"web:1"},
		StartedAt: *at(0), EndedAt: at(day + 31*time.Second), Outcome: v1alpha1.OutcomeAborted, Cause: `check "errors" failed`,
		Steps: []v1alpha1.StepRecord{
			{Action: "setWeight 20%", StartedAt: at(0)}, {Action: "pause until promoted", StartedAt: at(time.Minute)},
			{Action: "analysis errors", StartedAt: at(day)}, {Action: "setWeight 100%"},
		},
		Points: []v1alpha1.Point{
			point(0, 1, 20, 0, 0, 2), point(time.Minute, 2, 20, 20, 2, 2), point(time.Hour, 2, 20, 10, 1, 2), point(day, 3, 20, 10, 1, 2), point(day+31*time.Second, 0, 0, 0, 1, 2),
		},
		Actions: []v1alpha1.Action{{Time: *at(day), Kind: "promote", Detail: "step 2", Attribution: v1alpha1.Attribution{Origin: v1alpha1.Origin{By: "alice", Reason: "fine\x1b[2J\nreally"}}}},
		Samples: []v1alpha1.SampleRecord{{Check: "errors", Step: 3, Decisive: true, Sample: v1alpha1.Sample{At: *at(day + 30*time.Second), Result: v1alpha1.SampleFail, Message: "9% failed"}}},
		Omitted: v1alpha1.Omitted{Points: 1},
	}
	var text strings.Builder
	timeline{record}.print(&printer{raw: &text}, "shop/web", noon.Add(7*day))
	assert.Equal(t, `Name:         shop/web
Attempt:      7
Revision:     2 (v2)
Images:       web:2
Stable then:  v1 web:1
Started:      2030-01-01 12:00:00 UTC
Ended:        2030-01-02 12:00:31 UTC, after 24h
Outcome:      Aborted
Cause:        check "errors" failed

TIME            SET  ACTUAL  PODS  STABLE PODS  WHAT
12:00:00        20%  0%      0/2   10/10        step 1/4: setWeight 20%
12:01:00        20%  20%     2/2   10/10        step 2/4: pause until promoted
13:00:00        20%  10%     1/2   10/10
Jan 2 12:00:00                                  promote (step 2) by alice (claimed): fine[2J really
Jan 2 12:00:00  20%  10%     1/2   10/10        step 3/4: analysis errors
Jan 2 12:00:30                                  check errors: Fail
Jan 2 12:00:31  0%   0%      1/2   10/10        aborted

TIME            CHECK   STEP  RESULT  DECISIVE  SAMPLE
Jan 2 12:00:30  errors  3     Fail    yes       9% failed

To bound its size, the record left out 1 change of weights and pods, 0 samples and 0 orders.
`, text.String())
}
