package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/record"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

// historyReport is the output of history.
type historyReport struct {
	Revisions steer.History    `json:"revisions"`
	Attempts  []attemptSummary `json:"attempts"`
}

// attemptSummary is the head of a record.
type attemptSummary struct {
	Attempt   int64             `json:"attempt"`
	Revision  string            `json:"revision"`
	Images    []string          `json:"images"`
	StartedAt metav1.MicroTime  `json:"startedAt"`
	EndedAt   *metav1.MicroTime `json:"endedAt,omitempty"`
	Outcome   v1alpha1.Outcome  `json:"outcome,omitempty"`
	Cause     string            `json:"cause,omitempty"`
}

// attemptsListed keeps the table on one screen.
const attemptsListed = 20

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "List a Deployment's revisions and attempts, or show one attempt",
		Long: `List the revisions that revisionHistoryLimit has kept, and the attempts to roll one out.
A star marks the Deployment's template. "unpromoted" revisions were superseded,
or date from before Plimsoll. 'kubectl rollout history' shows only the stable one.

With --attempt, show that attempt's timeline: its steps, weights and pods, the
samples that decided it, and each order with who gave it and why.`,
		Example: `  plimsoll history web
  plimsoll history web --attempt 7`,
	}
	output := addOutputFlag(cmd)
	attempt := cmd.Flags().Uint32("attempt", 0, "show the timeline of the attempt with this `number`")
	all := cmd.Flags().Bool("all", false, fmt.Sprintf("list every attempt on record, not the last %d", attemptsListed))
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		if cmd.Flags().Changed("attempt") {
			return a.showAttempt(ctx, kube, name, int64(*attempt), *output)
		}
		return a.listHistory(ctx, kube, name, *all, *output)
	})
}

func (a *app) listHistory(ctx context.Context, kube *cluster, name string, all bool, output format) error {
	v, err := kube.view(ctx, name)
	_, unmanaged := errors.AsType[steer.NotManagedError](err)
	if err != nil && !unmanaged {
		return err
	}
	records, unread := record.Read(ctx, kube, v.Deployment, v.Shift)
	if !unmanaged && v.Released() {
		err = fmt.Errorf("%s has been released; see 'kubectl rollout history deployment/%[1]s'", name)
	}
	switch {
	case err != nil && len(records) > 0:
		return fmt.Errorf("%w; %s, which --attempt shows", err, onRecord(records))
	case err != nil:
		return err
	case unread != nil:
		a.stderr.Warnf("%s", unread)
	}
	report := historyReport{Revisions: v.History, Attempts: []attemptSummary{}}
	for _, r := range records {
		if !r.Later {
			report.Attempts = append(report.Attempts, attemptSummary{r.Attempt.Attempt, r.Revision, r.Images, r.StartedAt, r.EndedAt, r.Outcome, r.Cause})
		}
	}
	return a.stdout.emit(output, report, func() {
		now := time.Now()
		a.stdout.table(historyRows(v.History, now))
		if len(records) == 0 {
			return
		}
		shown := records
		if !all {
			shown = records[max(0, len(records)-attemptsListed):]
		}
		a.stdout.Printf("\n")
		a.stdout.table(attemptRows(a.stdout, shown, now))
		if hidden := len(records) - len(shown); hidden > 0 {
			a.stdout.Printf("--all lists %s.\n", steer.Count(hidden, "earlier attempt"))
		}
	})
}

// showAttempt needs no Shift, since records outlast a release.
func (a *app) showAttempt(ctx context.Context, kube *cluster, name string, number int64, output format) error {
	s, err := kube.readState(ctx, name)
	_, unmanaged := errors.AsType[steer.NotManagedError](err)
	if err != nil && !unmanaged {
		return err
	}
	records, unread := record.Read(ctx, kube, s.Deployment, s.Shift)
	found := record.Find(records, number)
	switch {
	case found != nil:
	case unread != nil:
		return unread
	case unmanaged && len(records) == 0:
		return err
	default:
		return fmt.Errorf("%s has no record of attempt %d; %s", name, number, onRecord(records))
	}
	return a.stdout.emit(output, found, func() { timeline{found}.print(a.stdout, kube.key(name).String(), time.Now()) })
}

func onRecord(records []v1alpha1.Record) string {
	switch len(records) {
	case 0:
		return "none is on record yet"
	case 1:
		return fmt.Sprintf("attempt %d is on record", records[0].Attempt.Attempt)
	}
	return fmt.Sprintf("attempts %d to %d are on record", records[0].Attempt.Attempt, records[len(records)-1].Attempt.Attempt)
}

func attemptRows(p *printer, records []v1alpha1.Record, now time.Time) [][]safe {
	rows := [][]safe{cells("ATTEMPT", "HASH", "OUTCOME", "AGE", "TOOK", "IMAGES", "CAUSE")}
	for i := range records {
		r := &records[i]
		took := "-"
		if !r.Later {
			took = lasted(r, now)
		}
		row := append(cells(fmt.Sprint(r.Attempt.Attempt), r.Revision), p.paint(outcomeStyles[r.Outcome], outcomeOf(r)))
		rows = append(rows, append(row, cells(steer.Span(now.Sub(r.StartedAt.Time)), took, cmp.Or(strings.Join(r.Images, ", "), "-"), cmp.Or(r.Cause, "-"))...))
	}
	return rows
}

func historyRows(h steer.History, now time.Time) [][]safe {
	rows := [][]safe{cells("REVISION", "HASH", "STATE", "PODS", "AGE", "IMAGES", "CHANGE-CAUSE")}
	for _, r := range h {
		number := fmt.Sprint(r.Number)
		if r.Current {
			number += " *"
		}
		rows = append(rows, cells(number, r.Hash, string(r.State), fmt.Sprint(r.Available),
			steer.Span(now.Sub(r.Created)), strings.Join(r.Images, ", "), cmp.Or(r.ChangeCause, "-")))
	}
	return rows
}
