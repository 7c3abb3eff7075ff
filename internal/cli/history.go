package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/steer"
)

// historyReport is the output of history.
type historyReport struct {
	Revisions steer.History `json:"revisions"`
}

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "List a Deployment's revisions",
		Long: `List the revisions that revisionHistoryLimit has kept, and what became of each.
A star marks the Deployment's template. "unpromoted" revisions were superseded,
or date from before Plimsoll. 'kubectl rollout history' shows only the stable one.`,
		Example: "  plimsoll history web",
	}
	output := addOutputFlag(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		v, err := kube.view(ctx, name)
		if err != nil {
			return err
		}
		if v.Released() {
			return fmt.Errorf("%s has been released; see 'kubectl rollout history deployment/%[1]s'", name)
		}
		return a.stdout.emit(*output, historyReport{v.History}, func() { a.stdout.table(historyRows(v.History, time.Now())) })
	})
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
