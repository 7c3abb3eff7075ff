package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// rows returns the heading, and a row for each rollout.
func (q listQuery) rows(p *printer, rollouts []steer.State, now time.Time) [][]safe {
	rows := [][]safe{cells("NAMESPACE", "NAME", "PHASE", "STEP", "SET", "ACTUAL", "WAITING")}
	if *q.output == formatWide {
		rows[0] = append(rows[0], cells("IMAGES", "STABLE-IMAGES")...)
	}
	for _, s := range rollouts {
		status := s.Status()
		set, actual := cmp.Or(status.Summary.SetWeight, "-"), cmp.Or(status.Summary.ActualWeight, "-")
		if status.Rollout.Outcome == v1alpha1.OutcomeAborted {
			// What is left of its traffic still matters.
			if set = v1alpha1.SummaryAborted; actual == "0%" {
				actual = "-"
			}
		}
		row := append(cells(s.Shift.Namespace, s.Name()), p.paint(phaseStyle(status.Phase), cmp.Or(string(status.Phase), "-")))
		row = append(row, cells(cmp.Or(status.Summary.Step, "-"), set, actual, waitingCell(status, now))...)
		if *q.output == formatWide {
			row = append(row, cells(imageCells(s))...)
		}
		rows = append(rows, row)
	}
	if !*q.everywhere {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return rows
}

// longestCause keeps an abort's row on one line.
const longestCause = 60

func waitingCell(status *v1alpha1.ShiftStatus, now time.Time) string {
	switch r, wait := status.Rollout, status.Wait; {
	case r.Outcome == v1alpha1.OutcomeAborted && r.EndedAt != nil:
		cause := r.Message
		if utf8.RuneCountInString(cause) > longestCause {
			cause = fmt.Sprintf("%.*s...", longestCause, cause)
		}
		return fmt.Sprintf("aborted %s ago: %s", steer.Span(now.Sub(r.EndedAt.Time)), cause)
	case wait != nil && wait.Reason == waitLeftPaused:
		return "left paused: " + wait.Message
	case wait != nil:
		return fmt.Sprintf("%s for %s", wait.Reason, steer.Span(now.Sub(wait.Since.Time)))
	case status.Holding() != nil:
		return "- (frozen)"
	}
	return "-"
}

// imageCells returns the images of the Deployment's template, and stable's if that is another.
func imageCells(s steer.State) (current, stable string) {
	current, stable = "-", "-"
	if s.Deployment != nil {
		current = strings.Join(workload.Images(&s.Deployment.Spec.Template), ",")
	}
	var template corev1.PodTemplateSpec
	if kept := s.Status().StableTemplate; kept != nil && json.Unmarshal([]byte(kept.JSON), &template) == nil {
		stable = strings.Join(workload.Images(&template), ",")
	}
	return current, stable
}

// printFreezes names each freeze once, and each rollout that it lets through.
func printFreezes(p *printer, rollouts []steer.State) {
	var lines []string
	for _, s := range rollouts {
		for _, freeze := range s.Status().Freezes {
			line := freeze.Describe()
			if freeze.Scope == v1alpha1.ScopeNamespace {
				line = s.Shift.Namespace + ": " + line
			}
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
			if freeze.LetThrough != nil && s.Running() {
				lines = append(lines, fmt.Sprintf("%s/%s is let through the %s's freeze by %s", s.Shift.Namespace, s.Name(), freeze.Scope, freeze.LetThrough))
			}
		}
	}
	for _, line := range lines {
		p.Printf("%s %s\n", p.paint(yellow, "Freeze:"), line)
	}
}
