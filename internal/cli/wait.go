package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// shiftTimeout is how long wait allows for a Shift to appear.
const shiftTimeout = time.Minute

type waitGoal string

const (
	untilPromoted waitGoal = "promoted"
	untilPaused   waitGoal = "paused"
	untilGate     waitGoal = "gate"
)

func (a *app) waitCommand() *cobra.Command {
	w := waiter{goal: untilPromoted}
	cmd := &cobra.Command{
		Use:   "wait NAME",
		Short: "Wait until a rollout is promoted, or needs a person",
		Long: `Wait for the rollout of the template that the Deployment has now. It is safe to
run right after kubectl apply, undo or retry: it never reports on the previous
rollout. If the template was stable already, it says that there was nothing to
roll out, and exits with 0.

--for gate returns at a step that only 'plimsoll promote' can end, so a script
may promote next. --for paused also returns at a timed pause, which promote
would cut short, and at a pause order. Both wait through a freeze.

With --image it first waits for the template to use that image, for when a
GitOps tool applies the change later. Progress goes to standard error.

Exit codes: 0 reached, 3 aborted, 4 superseded by another template, 5 timed
out, 6 degraded or stable with its gates skipped. With --for gate or paused, it
exits with 1 if the rollout ends without one.`,
		Example: `  kubectl apply -f web.yaml && plimsoll wait web --timeout 30m
  plimsoll wait web --for gate --image shop/web:1.4.2`,
	}
	addChoiceFlag(cmd, &w.goal, "for", "", "what to wait for", untilPromoted, untilGate, untilPaused)
	cmd.Flags().Var(&w.revision, "revision", "wait for this revision")
	cmd.Flags().StringVar(&w.image, "image", "", "wait for the revision that has this image")
	cmd.MarkFlagsMutuallyExclusive("revision", "image")
	limit := addTimeoutFlag(cmd)
	output := addOutputFlag(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if w.image = strings.TrimSpace(w.image); w.image == "" && cmd.Flags().Changed("image") {
			return usageErrorf("--image is empty; name the image to wait for")
		}
		return nil
	}
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		ctx, cancel := limit.bound(ctx)
		defer cancel()
		return a.wait(ctx, kube, name, &w, *output)
	})
}

func (a *app) wait(ctx context.Context, kube *cluster, name string, w *waiter, output format) error {
	lastManaged, progress := time.Now(), "no answer from the cluster"
	read := func() (steer.View, error) {
		v, err := kube.view(ctx, name)
		if _, unmanaged := errors.AsType[steer.NotManagedError](err); unmanaged && time.Since(lastManaged) < shiftTimeout {
			return v, nil
		}
		return v, err
	}
	err := poll(ctx, a.stderr, read, func(v steer.View) (bool, error) {
		if v.Shift != nil {
			lastManaged = time.Now()
		}
		done, message, err := w.evaluate(v, time.Now())
		switch {
		case err != nil:
			return true, err
		case done:
			if note := w.nothingToRollOut(v, time.Now()); note != "" {
				a.stderr.Printf("%s: %s\n", name, note)
			}
			return true, a.stdout.emit(output, v.Shift, func() { a.stdout.Printf("%s: %s\n", name, message) })
		case message != progress:
			a.stderr.Printf("%s: %s\n", name, message)
			progress = message
		}
		return false, nil
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return withExit(exitTimedOut, fmt.Errorf("timed out; %s: %s", name, progress))
	}
	return err
}

// A waiter follows one rollout through the states that it is shown.
type waiter struct {
	goal     waitGoal
	revision steer.Ref
	image    string

	// template is the one awaited, once it is known.
	template *corev1.PodTemplateSpec
	// first is the first status that it was shown.
	first *v1alpha1.ShiftStatus
}

// nothingToRollOut explains a wait that has seen neither a rollout nor a restart, or returns "".
func (w *waiter) nothingToRollOut(v steer.View, now time.Time) string {
	first, r := w.first, v.Rollout()
	if first.Rollout.Attempt != r.Attempt || first.Rollout.EndedAt == nil || first.Phase != v1alpha1.PhaseHealthy || first.Rollout.Template != r.Template ||
		!equality.Semantic.DeepEqual(first.Restart, v.Status().Restart) {
		return ""
	}
	return fmt.Sprintf("there was nothing to roll out: the pod template has been stable for %s; a change to a ConfigMap or Secret alone starts no rollout",
		steer.Span(now.Sub(first.Rollout.EndedAt.Time)))
}

// evaluate says whether the wait is over, and describes the progress. An error ends the wait as a failure.
func (w *waiter) evaluate(v steer.View, now time.Time) (done bool, message string, err error) {
	if v.Shift != nil && w.first == nil {
		w.first = v.Status()
	}
	if v.Shift != nil && v.Refusal() != "" {
		return false, "", withExit(exitDegraded, fmt.Errorf("%s cannot go on: %s", v.Name(), v.Refusal()))
	}
	if w.template == nil {
		if message, err := w.choose(v); w.template == nil {
			return false, message, err
		}
	}
	if v.Shift == nil {
		return false, "waiting for the controller to take it on", nil
	}
	if v.Released() {
		return false, "", fmt.Errorf("%s has been released; wait with 'kubectl rollout status deployment/%[1]s'", v.Name())
	}
	if v.ChangeUnread() || v.OrderUnread() {
		return false, "waiting for the controller to read the latest change", nil
	}
	if !v.SameRevision(w.template, &v.Deployment.Spec.Template) {
		return w.evaluateReplaced(v)
	}

	status, r := v.Status(), v.Rollout()
	current := v.Label(r.Revision)
	switch retry := v.Shift.Spec.Retry; {
	case r.Outcome == v1alpha1.OutcomeAborted && retry.Names(r.Attempt):
		return false, "waiting for the retry to start", nil
	case r.Outcome == v1alpha1.OutcomeAborted:
		return false, "", withExit(exitAborted, fmt.Errorf("%s of %s was aborted: %s", current, v.Name(), r.Message))
	case status.Phase == v1alpha1.PhaseDegraded:
		return false, "", withExit(exitDegraded, fmt.Errorf("%s is degraded: %s; run 'plimsoll why %[1]s'", v.Name(), v.Progress()))
	case v.GatesSkipped() != "":
		return false, "", withExit(exitDegraded, fmt.Errorf("%s was not promoted: %s", v.Name(), v.GatesSkipped()))
	case r.Outcome != "" && w.goal == untilPaused:
		return false, "", fmt.Errorf("%s will not pause: %s is stable", v.Name(), current)
	case r.Outcome != "" && w.goal == untilGate:
		return false, "", fmt.Errorf("%s has no gate left: %s is stable", v.Name(), current)
	case r.Outcome != "" && status.Phase == v1alpha1.PhaseHealthy && !v.Restarting():
		return true, current + " is promoted", nil
	case r.Frozen() || v.JustPromoted(now):
		// The script's next promote would be refused, or count as a repeat.
	case w.goal == untilGate && status.Wait != nil && status.Wait.Reason == v1alpha1.WaitPromotion:
		return true, fmt.Sprintf("%s waits for promote at step %s", current, status.Summary.Step), nil
	case w.goal == untilPaused && status.Phase == v1alpha1.PhasePaused:
		return true, fmt.Sprintf("%s is paused at step %s", current, status.Summary.Step), nil
	}
	return false, v.Progress(), nil
}

// choose sets w.template. If that is not known yet, it says what has to happen first.
func (w *waiter) choose(v steer.View) (string, error) {
	template := &v.Deployment.Spec.Template
	if v.Shift != nil && v.Shift.Spec.Undo != nil && v.Shift.Spec.Undo.Attempt == v.Rollout().Attempt && !v.ChangeUnread() {
		return "waiting for the undo to start", nil
	}
	switch {
	case w.image != "" && !slices.ContainsFunc(workload.Images(template), func(image string) bool { return sameImage(w.image, image) }):
		return fmt.Sprintf("waiting for the template to use %s; it has %s", w.image, strings.Join(workload.Images(template), ", ")), nil
	case w.revision == "":
		w.template = template
	case v.Shift == nil || v.ChangeUnread():
		return "waiting for the controller to read the latest change", nil
	case v.IsCurrent(w.revision):
		w.template = template
	case v.History.Find(w.revision) != nil:
		w.template = &v.History.Find(w.revision).ReplicaSet.Spec.Template
	default:
		return fmt.Sprintf("waiting for revision %s to appear", w.revision), nil
	}
	return "", nil
}

// evaluateReplaced ends the wait for a template that the Deployment no longer has.
func (w *waiter) evaluateReplaced(v steer.View) (bool, string, error) {
	for _, r := range v.History {
		if !v.SameRevision(w.template, &r.ReplicaSet.Spec.Template) {
			continue
		}
		if r.Hash == v.Status().Stable && w.goal == untilPromoted {
			return true, r.Label() + " is promoted, and another rollout has begun", nil
		}
		if r.State == steer.StateAborted {
			return false, "", withExit(exitAborted, fmt.Errorf("%s of %s was aborted, and has been replaced", r.Label(), v.Name()))
		}
	}
	return false, "", withExit(exitSuperseded, fmt.Errorf("the rollout of %s was superseded by %s", v.Name(), v.Label(v.Rollout().Revision)))
}

// sameImage also matches web:1 with web:1@sha256:abc.
func sameImage(wanted, image string) bool {
	tagged, _, _ := strings.Cut(image, "@")
	return wanted == image || wanted == tagged
}
