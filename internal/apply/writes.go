package apply

import (
	"errors"
	"reflect"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

const (
	// persistentFailures is how many passes in a row must fail before a passing fault is reported.
	persistentFailures = 8
	// refusalRefresh is how long a refusal keeps its words. An error may name a port or a
	// request, and each new text is a status write, which brings the next pass and the next error.
	refusalRefresh = 30 * time.Second
)

// Writes remembers how one Deployment's writes have gone. Losing it costs time, never safety.
type Writes struct {
	// route is the one that every mesh last took, until one is seen to differ.
	route *route.Route
	// failures counts the earlier passes in a row that failed, and refusal tells people of it.
	failures  int
	refusal   string
	refusedAt time.Time
	records   records
}

// Inform adds what is remembered to a snapshot.
func (w *Writes) Inform(s *planner.Snapshot) {
	if s.Status.IsBlank() {
		w.route = nil
	}
	s.Records.Written = w.records.written
	s.Refusal, s.RouteWritten = w.refusal, w.route != nil && reflect.DeepEqual(*w.route, s.AskedRoute())
}

// Run carries out a plan, or halts if a write before its status keeps failing.
// It returns the plan whose status is now the stored one, if any.
func (w *Writes) Run(s *planner.Snapshot, plan *planner.Plan, cluster Cluster) (*planner.Plan, error) {
	if plan.EndsOldFailure(s) && cluster.SetCondition(*plan.Condition) == nil {
		plan.Condition = nil
	}
	result := Run(s, plan, cluster)
	if result.Blocked {
		return w.Halt(s, result.Err, cluster)
	}
	if w.note(result.Err, s.Now); !result.Recorded {
		return nil, result.Err
	}
	defer w.records.store(s.Now, plan, cluster)
	if problem := s.HasMeshProblem(); plan.Route != nil || problem {
		if w.route = nil; result.RouteWritten && !problem {
			w.route = plan.Route
		}
	}
	// A status that quotes an earlier pass's refusal says nothing of this generation. Another pass follows.
	if outdated := s.Refusal != "" && w.refusal == ""; outdated || plan.Release != nil {
		return plan, result.Err
	}
	return plan, errors.Join(result.Err, setCondition(plan.Condition, cluster))
}

// Halt ends a pass that err stopped before its status, and records the refusal once there is one.
func (w *Writes) Halt(s *planner.Snapshot, err error, cluster Cluster) (*planner.Plan, error) {
	if w.note(err, s.Now); w.refusal == "" || errors.Is(err, ErrStale) {
		return nil, err
	}
	s.Refusal = w.refusal
	plan := planner.Halt(s)
	result := Run(s, &plan, cluster)
	if !result.Recorded {
		return nil, errors.Join(err, result.Err)
	}
	return &plan, errors.Join(err, result.Err, setCondition(plan.Condition, cluster))
}

func (w *Writes) note(err error, now time.Time) {
	_, refused := errors.AsType[Refused](err)
	switch {
	case err == nil:
		w.refusal = ""
	case w.refusal != "" && now.Sub(w.refusedAt) < refusalRefresh:
	case refused || w.failures+1 >= persistentFailures && !apierrors.IsConflict(err):
		w.refusal, w.refusedAt = planner.ClipMessage(strings.ReplaceAll(err.Error(), "\n", "; ")), now
	}
}

// EndPass counts a pass, and returns how long to back off if it failed. Events cut that short.
func (w *Writes) EndPass(err error) (retry time.Duration) {
	if err == nil {
		w.failures = 0
		return 0
	}
	w.failures++
	return min(20*time.Millisecond<<min(w.failures, 10), 10*time.Second)
}
