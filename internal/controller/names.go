package controller

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
)

const (
	// falseNameRefusal starts the message of the chart's admission policy.
	falseNameRefusal = "Plimsoll refuses a false name"
	// nameCheckTimeout is the longest that an abort waits to learn whether its name is verified.
	nameCheckTimeout = 2 * time.Second
)

// nameCheck reports whether the API server refuses a false name on the orders and freezes of a namespace.
type nameCheck func(ctx context.Context, namespace string) bool

// checkNamesWith tries a false name, in a dry run. A flag or a look at the admission policy would
// only say that it should be in force. With no clear answer, names count as claimed.
func checkNamesWith(live client.Writer) nameCheck {
	return func(ctx context.Context, namespace string) bool {
		ctx, cancel := context.WithTimeout(ctx, nameCheckTimeout)
		defer cancel()
		trial := &v1alpha1.Shift{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "name-check-"}}
		trial.Spec.Restart = &v1alpha1.RestartOrder{ID: "name-check"}
		trial.Spec.Restart.By = "plimsoll's check that a false name is refused"
		err := live.Create(ctx, trial, client.DryRunAll)
		return apierrors.IsForbidden(err) && strings.Contains(err.Error(), falseNameRefusal)
	}
}

// hasNewNames reports whether a Shift has unread orders, and a name on any. The admission policy
// lets a Shift be created with any names, for backups, so those are never verified.
func hasNewNames(shift *v1alpha1.Shift) bool {
	return shift.Generation != shift.Status.ObservedGeneration && !shift.Status.IsBlank() &&
		slices.ContainsFunc(shift.Spec.Orders(), func(order v1alpha1.Order) bool { return order.Origin.By != "" })
}
