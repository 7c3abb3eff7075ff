package alb

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// inherit makes a revision's target group like the user's: a Service's
// annotations set its health checks, and instance targets need node ports.
var inherit = kit.Inherit{Prefixes: []string{annotationPrefix}, NodePorts: true}

type driver struct{ verifier *verifier }

func (driver) Capabilities() route.Capabilities {
	return route.Capabilities{MaxBackends: maxGroups, Headers: true, FixedPorts: true}
}

func keyOf(target meshes.Target) types.NamespacedName {
	return client.ObjectKeyFromObject(target.Deployment)
}

// Plan builds each Ingress afresh from the user's form of it, so their edits
// carry over, and one that is no longer chosen is restored.
func (d driver) Plan(ctx context.Context, pass *kit.Pass, want route.Route) error {
	current, users, err := readIngresses(ctx, pass)
	if err != nil {
		return err
	}
	chosen, problem := choose(users, pass.Service.Name, kit.OptionsOf[PolicyOptions](pass).Ingresses)
	pass.Report.Written = written(pass, current, want)
	reportUncontrolled(ctx, pass, chosen)
	if reason := d.verifier.whyNotAsked(); reason != "" {
		reportUnverified(pass, reason, users)
	}
	if want.AtRest() {
		// No problem may stand in the way of restoring the user's route.
		if err := restore(ctx, pass, current, users); err != nil || pass.HasWrites() {
			return err
		}
		d.verifier.stop(keyOf(pass.Target))
		return problem
	}

	var q question
	if problem == nil {
		q, problem = queueSplit(ctx, pass, current, users, chosen, want)
	}
	if problem != nil {
		// The weights that were last written still carry traffic, so their targets still count.
		q = question{forwards: splitForwards(pass, current, want)}
	}
	return cmp.Or(problem, d.confirm(ctx, pass, users, want, q))
}

// queueSplit queues the writes that make the chosen Ingresses say want, and returns what AWS should then show.
func queueSplit(ctx context.Context, pass *kit.Pass, current, users []*networkingv1.Ingress, chosen choice, want route.Route) (q question, err error) {
	if len(want.Mirrors) > 0 {
		return q, kit.Problemf("an ALB cannot mirror requests; remove the setMirrorRoute step")
	}
	ours := ownServices{pass, pass.Service.Name, kit.Revisions(want)}
	for i, ingress := range users {
		if slices.Contains(chosen.driven, ingress.Name) {
			if ingress, err = rewritten(pass, ingress, want); err != nil {
				return q, err
			}
			q.forwards = append(q.forwards, ours.forwardsOf(ingress)...)
			pass.AskToIgnore(ignoreRule(users[i], ingress))
			// An apply would delete the revisions' target groups, and make a new, empty one.
			pass.Exclusive(users[i])
		}
		q.unwritten = q.unwritten || !equality.Semantic.DeepEqual(current[i], ingress)
		pass.Patch(kit.Switch, current[i], ingress)
	}
	return q, pass.Backends(ctx, ours.revisions, inherit)
}

func (driver) Restore(ctx context.Context, pass *kit.Pass) error {
	current, users, err := readIngresses(ctx, pass)
	if err != nil {
		return err
	}
	return restore(ctx, pass, current, users)
}

func restore(ctx context.Context, pass *kit.Pass, current, users []*networkingv1.Ingress) error {
	for i := range current {
		pass.Patch(kit.Switch, current[i], users[i])
	}
	return pass.Backends(ctx, nil, inherit)
}

// readIngresses returns, by name, the Ingresses that may concern the target: as
// they are, which must not be changed, and as the user wrote them.
func readIngresses(ctx context.Context, pass *kit.Pass) (current, users []*networkingv1.Ingress, err error) {
	keys := append(kit.Concerning{pass.MarkKey()}, kit.OptionsOf[PolicyOptions](pass).Ingresses...)
	if pass.Service != nil {
		keys = append(keys, pass.Service.Name, string(namesFor(pass.Deployment.Name)))
	}
	current, err = kit.List(ctx, pass, &networkingv1.IngressList{}, "Ingresses", func(ingress *networkingv1.Ingress) bool {
		// A client with no index returns them all.
		return slices.ContainsFunc(append(kit.Concerns(ingress), actionKeys(ingress)...), func(key string) bool { return slices.Contains(keys, key) })
	}, keys)
	for _, ingress := range current {
		users = append(users, restored(pass, ingress))
	}
	return current, users, err
}

// reportUncontrolled names the ways to the Service that we leave as they are.
func reportUncontrolled(ctx context.Context, pass *kit.Pass, chosen choice) {
	report, service := &pass.Report, pass.Service.Name
	for _, name := range chosen.notDriven {
		pass.Uncontrolledf("Ingress %s leads to Service %s and is not driven, "+
			"so it sends requests to every revision; if an ALB serves it, list it with the others in alb.ingresses", name, service)
	}
	bindings, _, err := readBindings(ctx, pass, bindingKind)
	if err != nil {
		report.Advice = append(report.Advice, fmt.Sprintf("cannot tell whether other target groups lead to Service %s: %v", service, err))
	}
	for _, b := range bindings {
		if b.Spec.ServiceRef.Name == service && !b.mayBeForIngress() {
			pass.Uncontrolledf("TargetGroupBinding %s leads to Service %s and is no Ingress's, "+
				"so its load balancer sends requests to every revision; send them through an Ingress that names the Service", b.Name, service)
		}
	}
}

// ignoreRule names what a GitOps tool would put back: fields that the user wrote and we changed.
func ignoreRule(user, ours *networkingv1.Ingress) string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(user.Annotations)) {
		if ours.Annotations[key] != user.Annotations[key] {
			paths = append(paths, ".metadata.annotations["+strconv.Quote(key)+"]")
		}
	}
	if !equality.Semantic.DeepEqual(user.Spec.Rules, ours.Spec.Rules) {
		paths = append(paths, ".spec.rules")
	}
	if !equality.Semantic.DeepEqual(user.Spec.DefaultBackend, ours.Spec.DefaultBackend) {
		paths = append(paths, ".spec.defaultBackend")
	}
	return "Ingress " + user.Name + ": " + strings.Join(paths, ", ")
}
