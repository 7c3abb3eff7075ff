package planner

import (
	"math"
	"slices"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

// The bounds of one record. It is part of each status write while it is open.
const (
	mostPoints    = 60
	mostRevisions = 4
	mostSamples   = 30
	mostActions   = 50
	mostImages    = 10

	mostImageBytes   = 300
	mostStepBytes    = 80
	mostMessageBytes = 500
	// mostActionBytes is for the names and reasons of all actions together.
	mostActionBytes = 12 << 10

	// lastPointsKept is how many points before the end are never dropped. They show what led to it.
	lastPointsKept = 8
)

func clipImages(images []string) (clipped []string) {
	for _, image := range images[:min(len(images), mostImages)] {
		clipped = append(clipped, clip(image, mostImageBytes))
	}
	return clipped
}

// addPoint adds a point that differs from the last, and drops the one that is missed least if there are too many.
func addPoint(record *v1alpha1.Record, point v1alpha1.Point) {
	if n := len(record.Points); n > 0 {
		if last := record.Points[n-1]; last.Step == point.Step && last.SetWeight == point.SetWeight && slices.Equal(last.Revisions, point.Revisions) {
			return
		}
	}
	points := slices.Concat(record.Points, []v1alpha1.Point{point})
	if record.Points = points; len(points) <= mostPoints {
		return
	}
	end := slices.IndexFunc(points, func(p v1alpha1.Point) bool { return p.Step == 0 })
	if end < 0 {
		end = len(points) - 1
	}
	first := 1
	if len(points)-1-end > lastPointsKept {
		// A revision may keep its pods for days after the end. Scaling meanwhile must not push out the attempt itself.
		first = end + 1
	}
	drop, least := 0, math.Inf(1)
	for i := first; i < len(points)-1; i++ {
		if loss := lossWithout(points[i-1], points[i], points[i+1]); loss < least && (i < end-lastPointsKept || i > end) {
			drop, least = i, loss
		}
	}
	record.Points = slices.Delete(points, drop, drop+1)
	record.Omitted.Points++
}

// lossWithout says how wrong the picture would be if before held until next.
//
// Time counts by its square root. In a pause of a day, a canary that lost half of its
// pods for a minute must outlast a stable that had one more of fifty for an hour.
func lossWithout(before, p, next v1alpha1.Point) float64 {
	change := math.Abs(p.SetWeight.Float() - before.SetWeight.Float())
	for _, r := range p.Revisions {
		var was v1alpha1.RevisionPoint
		if i := slices.IndexFunc(before.Revisions, func(other v1alpha1.RevisionPoint) bool { return other.Hash == r.Hash }); i >= 0 {
			was = before.Revisions[i]
		}
		pods := math.Abs(float64(r.Available-was.Available)) + math.Abs(float64(r.Desired-was.Desired))
		change += math.Abs(r.Weight.Float()-was.Weight.Float()) + pods/float64(max(1, r.Desired, was.Desired, r.Available, was.Available))/2
	}
	loss := change * math.Sqrt(max(0, next.At.Sub(p.At.Time).Seconds()))
	if p.Step != before.Step {
		// A step's first point goes only when little else is left.
		loss += 1e4
	}
	return loss
}

// boundSamples drops the sample that is worth least if there are too many.
func boundSamples(record *v1alpha1.Record) {
	samples := record.Samples
	if len(samples) <= mostSamples {
		return
	}
	drop := 0
	for i := range samples {
		if sampleWorth(samples, i) < sampleWorth(samples, drop) {
			drop = i
		}
	}
	record.Samples = slices.Delete(samples, drop, drop+1)
	record.Omitted.Samples++
}

// sampleWorth ranks a sample. Of those that are worth least, the oldest is dropped.
func sampleWorth(samples []v1alpha1.SampleRecord, i int) int {
	switch s := samples[i]; {
	case s.Verdict == v1alpha1.VerdictFailed && !s.DryRun:
		return 4
	case !slices.ContainsFunc(samples[i+1:], func(later v1alpha1.SampleRecord) bool { return sameRun(later, s) }):
		return 3
	case s.Decisive || s.Result == v1alpha1.SampleFail:
		return 2
	case i >= len(samples)-mostSamples/3:
		return 1
	}
	return 0
}

// addActions keeps the first action, which may have begun the attempt, an abort, and the latest of the rest.
func addActions(record *v1alpha1.Record, actions ...v1alpha1.Action) {
	if len(actions) == 0 {
		return
	}
	kept := slices.Concat(record.Actions, actions)
	size := func() (bytes int) {
		for _, action := range kept {
			bytes += len(action.By) + len(action.Reason)
		}
		return bytes
	}
	for len(kept) > mostActions || size() > mostActionBytes {
		drop := 1
		if isAbort := func(a v1alpha1.Action) bool { return a.Kind == v1alpha1.ActionKind(v1alpha1.OrderAbort) }; slices.IndexFunc(kept, isAbort) == drop {
			drop++
		}
		if drop >= len(kept) {
			break
		}
		kept = slices.Delete(kept, drop, drop+1)
		record.Omitted.Actions++
	}
	record.Actions = kept
}
