package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

// checkOrderTimeout is how long a controller may take to read a check order. It outlasts a change of leader.
const checkOrderTimeout = 30 * time.Second

// checkOutput is what check prints as JSON.
type checkOutput struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Revision is stable's pod-template-hash.
	Revision string `json:"revision"`
	// OK is false if a check failed, met an error or had no data.
	OK     bool                   `json:"ok"`
	Checks []v1alpha1.CheckResult `json:"checks"`
}

func (a *app) checkCommand() *cobra.Command {
	var order v1alpha1.CheckOrder
	cmd := &cobra.Command{
		Use:   "check NAME",
		Short: "Run each check once, now, against the stable revision",
		Long: `Have the controller run each check of the Deployment's policy once, with stable
in the canary's place. It shows each query as it was sent, the answer and the
verdict, so that a mistake shows before a rollout. No rollout counts the results.

HTTP checks are really called. A Job check only has its template read, unless
you pass --jobs. While a rollout is running, Job checks and those that use
canaryService or the preview Service are not run.

Exit codes: 0 no check failed, 4 another check replaced this one, 5 timed out or
no controller answered, 7 a check failed, met an error or had no data.`,
		Example: `  plimsoll check web
  plimsoll check web --only smoke --jobs`,
	}
	cmd.Flags().StringSliceVar(&order.Only, "only", nil, "run only the checks of these names")
	cmd.Flags().BoolVar(&order.Jobs, "jobs", false, "also start the Job checks, and wait for them")
	reason := addReasonFlag(cmd)
	limit := addTimeoutFlag(cmd)
	output := addOutputFlag(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("only") && (len(order.Only) == 0 || slices.Contains(order.Only, "")) {
			return usageErrorf("--only has an empty name; name the checks to run")
		}
		return nil
	}
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		ctx, cancel := limit.bound(ctx)
		defer cancel()
		order.ID = rand.Text()
		s, err := a.runChecks(ctx, kube, name, order, a.origin(ctx, kube, *reason))
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return withExit(exitTimedOut, fmt.Errorf("the checks of %s did not end within --timeout", name))
		} else if err != nil {
			return err
		}
		result := checkOutputOf(s)
		if err := a.stdout.emit(*output, result, func() { printChecks(a.stdout, result, s.Label(result.Revision)) }); err != nil || result.OK {
			return err
		}
		return withExit(exitCheckFailed, errReported)
	})
}

// runChecks returns the state whose status has the whole report.
func (a *app) runChecks(ctx context.Context, kube *cluster, name string, order v1alpha1.CheckOrder, origin v1alpha1.Origin) (last steer.State, err error) {
	// An order that stayed would be carried out by a controller that starts later, and its report would stay in the status.
	defer kube.withdrawCheck(ctx, name, order.ID)
	_, err = steer.Give(ctx, kube, kube.key(name), steer.Order{Request: steer.Check(order), Origin: origin})
	if err != nil {
		return last, err
	}
	waiter := checkWaiter{id: order.ID, since: time.Now()}
	err = poll(ctx, a.stderr, func() (steer.State, error) { return kube.readState(ctx, name) }, func(s steer.State) (bool, error) {
		last = s
		return waiter.evaluate(s, time.Now())
	})
	return last, err
}

// withdrawCheck leaves another command's order alone. Its failure is harmless, since an order is carried out only once.
func (c *cluster) withdrawCheck(ctx context.Context, name, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), steer.ControllerTimeout)
	defer cancel()
	patch := fmt.Appendf(nil, `[{"op": "test", "path": "/spec/check/id", "value": %q}, {"op": "remove", "path": "/spec/check"}]`, id)
	_ = c.Patch(ctx, &v1alpha1.Shift{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: name}}, client.RawPatch(types.JSONPatchType, patch))
}

// checkWaiter follows one check order.
type checkWaiter struct {
	id string
	// running names the check that has been awaited since since. It is empty until the order has been read.
	running string
	since   time.Time
}

func (w *checkWaiter) evaluate(s steer.State, now time.Time) (done bool, err error) {
	report, order := s.Status().Check, s.Shift.Spec.Check
	answered := report != nil && report.ID == w.id
	switch {
	case answered && report.Refusal != "":
		return true, fmt.Errorf("the checks of %s were not run: %s", s.Name(), report.Refusal)
	case answered && report.Next() < 0:
		return true, nil
	case order == nil:
		return true, withExit(exitSuperseded, errors.New("the order is gone from the Shift: another 'plimsoll check' replaced it, or the CRD is older than this command; try again, or run 'plimsoll doctor'"))
	case order.ID != w.id:
		return true, withExit(exitSuperseded, fmt.Errorf("another 'plimsoll check' of %s replaced this one; try again when it has ended", s.Name()))
	case answered:
		return w.awaitResult(report.Checks[report.Next()], now)
	case s.OrderUnread() && s.Refusal() != "":
		return true, fmt.Errorf("the controller reads no order until this is fixed: %s", s.Refusal())
	case !s.OrderUnread():
		why := cmp.Or(s.Status().Wait, &v1alpha1.Wait{Message: "it may be older than this command; run 'plimsoll doctor'"})
		return true, fmt.Errorf("the controller ran no check of %s: %s", s.Name(), why.Message)
	case now.Sub(w.since) > checkOrderTimeout:
		return true, withExit(exitTimedOut, fmt.Errorf("no controller has answered in %s, and only a controller can run checks; run 'plimsoll doctor'", checkOrderTimeout))
	}
	return false, nil
}

func (w *checkWaiter) awaitResult(check v1alpha1.CheckResult, now time.Time) (done bool, err error) {
	if check.Name != w.running {
		w.running, w.since = check.Name, now
	}
	if limit := cmp.Or(check.Limit, &metav1.Duration{}).Duration; now.Sub(w.since) > limit {
		return true, withExit(exitTimedOut, fmt.Errorf("the controller has given no result for check %s in %s; run 'plimsoll doctor'", check.Name, limit))
	}
	return false, nil
}

func checkOutputOf(s steer.State) checkOutput {
	report := s.Status().Check
	return checkOutput{
		Namespace: s.Shift.Namespace, Name: s.Name(), Revision: report.Revision, Checks: append([]v1alpha1.CheckResult{}, report.Checks...),
		OK: !slices.ContainsFunc(report.Checks, func(check v1alpha1.CheckResult) bool { return styleOfResult(check.Result) == red }),
	}
}

// styleOfResult is red for the results that would hold or abort a rollout, whatever more samples showed.
func styleOfResult(result v1alpha1.SampleResult) style {
	switch result {
	case v1alpha1.SamplePass:
		return green
	case v1alpha1.SampleUndecided, v1alpha1.SampleNotRun:
		return yellow
	}
	return red
}

func printChecks(p *printer, result checkOutput, revision string) {
	if len(result.Checks) == 0 {
		p.Printf("%s: its policy runs no check\n", result.Name)
		return
	}
	p.Printf("%s: checks against stable, %s\n", result.Name, revision)
	for _, check := range result.Checks {
		p.Printf("\n%s\n", p.paint(bold, check.Name))
		for _, query := range check.Queries {
			p.Printf("  query    %s\n", queryLines(query.Text))
			if query.Answer != "" {
				p.Printf("  answer   %s\n", query.Answer)
			}
		}
		p.Printf("  verdict  %s: %s\n", p.paint(styleOfResult(check.Result), string(check.Result)), check.Message)
	}
}

// longestQueryLine keeps the verdict on the screen. A built-in check's query is one line of several thousand characters.
const longestQueryLine = 500

func queryLines(query string) safe {
	lines := strings.Split(strings.TrimSpace(query), "\n")
	for i, line := range lines {
		if utf8.RuneCountInString(line) > longestQueryLine {
			lines[i] = fmt.Sprintf("%.*s... (-o json has the rest)", longestQueryLine, line)
		}
	}
	return paragraphs(strings.Join(lines, "\n           "))
}
