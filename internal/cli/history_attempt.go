package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

// timeline prints one attempt's record.
type timeline struct{ *v1alpha1.Record }

// timelineEntry is one line of a timeline.
type timelineEntry struct {
	at   time.Time
	text string
	look style
}

var outcomeStyles = map[v1alpha1.Outcome]style{"": cyan, v1alpha1.OutcomePromoted: green, v1alpha1.OutcomeAborted: red}

// outcomeOf words how an attempt stands.
func outcomeOf(r *v1alpha1.Record) string {
	if r.Later {
		return "Not recorded"
	}
	return cmp.Or(string(r.Outcome), "Running")
}

// lasted returns how long an attempt took, or has taken so far.
func lasted(r *v1alpha1.Record, now time.Time) string {
	if r.EndedAt != nil {
		now = r.EndedAt.Time
	}
	return steer.Span(now.Sub(r.StartedAt.Time))
}

func (t timeline) print(p *printer, name string, now time.Time) {
	rows := [][]safe{cells("Name:", name), cells("Attempt:", fmt.Sprint(t.Attempt.Attempt))}
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, cells(label, value))
		}
	}
	const layout = "2006-01-02 15:04:05 MST"
	if t.Later {
		add("Note:", "only the orders given after it are on record")
	} else {
		revision := t.Revision
		if t.Number > 0 {
			revision = fmt.Sprintf("%d (%s)", t.Number, t.Revision)
		}
		add("Revision:", revision)
		add("Images:", strings.Join(t.Images, ", "))
		add("Change:", t.ChangeCause)
		add("Stable then:", strings.TrimSpace(t.Stable+" "+strings.Join(t.StableImages, ", ")))
		add("Started:", t.StartedAt.In(now.Location()).Format(layout))
		if t.EndedAt != nil {
			add("Ended:", t.EndedAt.In(now.Location()).Format(layout)+", after "+lasted(t.Record, now))
		}
		rows = append(rows, []safe{"Outcome:", p.paint(outcomeStyles[t.Outcome], outcomeOf(t.Record))})
		add("Cause:", t.Cause)
	}
	p.table(rows)
	for _, section := range [][][]safe{t.eventRows(p, now.Location()), t.sampleRows(p, now.Location())} {
		if len(section) > 1 {
			p.Printf("\n")
			p.table(section)
		}
	}
	if left := t.Omitted; left != (v1alpha1.Omitted{}) {
		p.Printf("\nTo bound its size, the record left out %s of weights and pods, %s and %s.\n",
			steer.Count(int(left.Points), "change"), steer.Count(int(left.Samples), "sample"), steer.Count(int(left.Actions), "order"))
	}
}

// clock gives the date too, if that is not the day on which the attempt started.
func (t timeline) clock(at time.Time, zone *time.Location) string {
	if at = at.In(zone); t.Later || at.Format(time.DateOnly) != t.StartedAt.In(zone).Format(time.DateOnly) {
		return at.Format("Jan 2 15:04:05")
	}
	return at.Format(time.TimeOnly)
}

// entries lists what happened. Of things that were read at one time, a cause comes before its effect.
func (t timeline) entries() (list []timelineEntry) {
	for _, action := range t.Actions {
		list = append(list, timelineEntry{action.Time.Time, action.String(), yellow})
	}
	for _, s := range t.Samples {
		if s.Decisive {
			list = append(list, timelineEntry{s.At.Time, fmt.Sprintf("check %s: %s", checkName(s), s.Result), sampleStyle(s)})
		}
	}
	skipped := 0
	for i, step := range t.Steps {
		if step.Skipped {
			skipped++
		} else if step.StartedAt != nil {
			text := fmt.Sprintf("step %d/%d: %s", i+1, len(t.Steps), step.Action)
			if skipped > 0 {
				text += ", after skipping " + steer.Count(skipped, "step")
			}
			list, skipped = append(list, timelineEntry{step.StartedAt.Time, text, bold}), 0
		}
	}
	if t.EndedAt != nil {
		list = append(list, timelineEntry{t.EndedAt.Time, strings.ToLower(string(t.Outcome)), outcomeStyles[t.Outcome]})
	}
	for _, point := range t.Points {
		if !slices.ContainsFunc(list, func(e timelineEntry) bool { return e.at.Equal(point.At.Time) }) {
			list = append(list, timelineEntry{at: point.At.Time})
		}
	}
	slices.SortStableFunc(list, func(a, b timelineEntry) int { return a.at.Compare(b.at) })
	return list
}

// eventRows gives the weights and pods on the last line of the moment at which they changed.
func (t timeline) eventRows(p *printer, zone *time.Location) [][]safe {
	rows, entries := [][]safe{cells("TIME", "SET", "ACTUAL", "PODS", "STABLE PODS", "WHAT")}, t.entries()
	for n, entry := range entries {
		row := cells(t.clock(entry.at, zone), "", "", "", "")
		last := n+1 == len(entries) || !entries[n+1].at.Equal(entry.at)
		if i := slices.IndexFunc(t.Points, func(point v1alpha1.Point) bool { return point.At.Time.Equal(entry.at) }); i >= 0 && last {
			point := t.Points[i]
			copy(row[1:], cells(point.SetWeight.String(), point.ActualWeight.String(), podsIn(point, t.Revision), podsIn(point, t.Stable)))
			entry.text = cmp.Or(entry.text, t.others(point))
		}
		rows = append(rows, append(row, p.paint(entry.look, entry.text)))
	}
	return rows
}

func podsIn(point v1alpha1.Point, hash string) string {
	if hash == "" {
		return "-"
	}
	for _, r := range point.Revisions {
		if r.Hash == hash {
			return fmt.Sprintf("%d/%d", r.Available, r.Desired)
		}
	}
	return "0/0"
}

// others describes the revisions that have no column.
func (t timeline) others(point v1alpha1.Point) string {
	var parts []string
	for _, r := range point.Revisions {
		if r.Hash != t.Revision && r.Hash != t.Stable {
			parts = append(parts, fmt.Sprintf("outgoing %s has %s and %s pods", r.Hash, r.Weight, podsIn(point, r.Hash)))
		}
	}
	return strings.Join(parts, "; ")
}

func (t timeline) sampleRows(p *printer, zone *time.Location) [][]safe {
	rows := [][]safe{cells("TIME", "CHECK", "STEP", "RESULT", "DECISIVE", "SAMPLE")}
	for _, s := range t.Samples {
		step, decisive := "background", ""
		if s.Step > 0 {
			step = fmt.Sprint(s.Step)
		}
		if s.Decisive {
			decisive = "yes"
		}
		row := append(cells(t.clock(s.At.Time, zone), checkName(s), step), p.paint(sampleStyle(s), string(s.Result)))
		rows = append(rows, append(row, cells(decisive, s.Message)...))
	}
	return rows
}

func checkName(s v1alpha1.SampleRecord) string {
	if s.DryRun {
		return s.Check + " (dry run)"
	}
	return s.Check
}

func sampleStyle(s v1alpha1.SampleRecord) style {
	return map[v1alpha1.SampleResult]style{v1alpha1.SamplePass: green, v1alpha1.SampleFail: red, v1alpha1.SampleError: red}[s.Result]
}
