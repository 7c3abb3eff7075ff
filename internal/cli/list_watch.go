package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/watched"
)

// watchList watches, because listing every Shift twice a second would load the API server when that is least welcome.
func (a *app) watchList(ctx context.Context, kube *cluster, q listQuery) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	shifts := watched.Start[v1alpha1.Shift](ctx, kube, &v1alpha1.ShiftList{}, func() {}, kube.scope(*q.everywhere))
	var deployments *watched.List[appsv1.Deployment]
	if q.needsDeployments() {
		deployments = watched.Start[appsv1.Deployment](ctx, kube, &appsv1.DeploymentList{}, func() {}, q.deploymentOptions(kube)...)
	}
	read := func() (found listed, err error) {
		if found.shifts, err = shifts.Items(); err == nil && deployments != nil {
			found.deployments, err = deployments.Items()
		}
		return found, err
	}
	stream := listStream{query: q}
	return poll(ctx, a.stderr, read, func(found listed) (bool, error) {
		now := time.Now()
		switch rollouts := q.choose(found, now); {
		case *q.output == formatJSON || *q.output == formatYAML:
			return false, stream.printDocument(a.stdout, rollouts)
		case a.stdout.terminal:
			a.stdout.redraw(func(p *printer) {
				printFreezes(p, rollouts)
				p.table(q.rows(p, rollouts, now))
			})
		default:
			stream.printRows(a.stdout, rollouts, now)
		}
		return false, nil
	})
}

// listStream prints only what has changed since it last printed.
type listStream struct {
	query listQuery
	// shown is nil until something has been printed.
	shown map[client.ObjectKey]string
	// widths keep later rows under the heading.
	widths []int
}

func (l *listStream) printDocument(p *printer, rollouts []steer.State) error {
	versions := map[client.ObjectKey]string{}
	for _, s := range rollouts {
		versions[client.ObjectKeyFromObject(s.Shift)] = s.Shift.ResourceVersion
	}
	if l.shown != nil && maps.Equal(versions, l.shown) {
		return nil
	}
	if l.shown != nil && *l.query.output == formatYAML {
		p.Printf("---\n")
	}
	l.shown = versions
	return p.emit(*l.query.output, shiftList(rollouts), nil)
}

func (l *listStream) printRows(p *printer, rollouts []steer.State, now time.Time) {
	// Rows are compared as drawn before any wait began, so that a growing age is no change.
	rows, compared := l.query.rows(p, rollouts, now), l.query.rows(p, rollouts, time.Time{})
	var changed [][]safe
	if l.shown == nil {
		changed = append(changed, rows[0])
	}
	shown := map[client.ObjectKey]string{}
	for i, s := range rollouts {
		key := client.ObjectKeyFromObject(s.Shift)
		if shown[key] = fmt.Sprint(compared[i+1]); shown[key] != l.shown[key] {
			changed = append(changed, rows[i+1])
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(l.shown), func(a, b client.ObjectKey) int { return cmp.Compare(a.String(), b.String()) }) {
		if _, listed := shown[key]; !listed && *l.query.everywhere {
			changed = append(changed, cells(key.Namespace, key.Name, "(gone)"))
		} else if !listed {
			changed = append(changed, cells(key.Name, "(gone)"))
		}
	}
	l.shown, l.widths = shown, p.continueTable(l.widths, changed)
}
