package istio

import (
	"cmp"
	"context"
	"slices"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/plimsoll-dev/plimsoll/meshes/internal/rules"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

type (
	destinationRule  = istiov1.DestinationRule
	destinationRules []*destinationRule
)

func readDestinationRules(ctx context.Context, pass *kit.Pass, names ...string) (all destinationRules, err error) {
	objects, _, err := pass.Find(ctx, destinationRuleKind, names...)
	for _, object := range objects {
		all = append(all, destinationRuleOf(object))
	}
	return all, err
}

func (d destinationRules) where(keep func(*destinationRule) bool) destinationRules {
	return slices.DeleteFunc(slices.Clone(d), func(rule *destinationRule) bool { return !keep(rule) })
}

// forAllClients reports whether a rule has no workloadSelector. A client that is
// selected by one rule gets nothing from those for all clients, not even their subsets.
func forAllClients(rule *destinationRule) bool { return rule.Spec.WorkloadSelector == nil }

// closestWildcard returns the rule that applies to a Service that has none of its own, or nil.
func (d destinationRules) closestWildcard() (closest *destinationRule) {
	for _, rule := range d.where(forAllClients) {
		if covers(rule.Spec.Host, rule.Namespace) && (closest == nil || len(rule.Spec.Host) > len(closest.Spec.Host)) {
			closest = rule
		}
	}
	return closest
}

// release deletes our DestinationRules and takes our subsets out of the user's.
func (d destinationRules) release(pass *kit.Pass) {
	for _, current := range d {
		if pass.Owns(current) {
			pass.Delete(toWrite(current))
			continue
		}
		rule := current.DeepCopy()
		rule.Spec.Subsets, _ = splitSubsets(pass, rule)
		pass.Unmark(rule)
		pass.Patch(kit.Break, toWrite(current), toWrite(rule))
	}
}

// backends makes what the divided routes name: a subset or a Service for each revision.
type backends struct {
	pass      *kit.Pass
	revisions []string
	// all are the namespace's rules that may concern the Deployment, and users the user's for the Service.
	all, users destinationRules
	// general is the rule for all clients. If the user has none, it is the one that we would generate.
	general *destinationRule
	// services are those that the revisions have so far.
	services []*corev1.Service
	// usersSubsets are those that the divided routes lead to, with "" for none.
	usersSubsets []string
	// inUse names the rules that this pass has written to or created.
	inUse []string
}

func readBackends(ctx context.Context, pass *kit.Pass, revisions []string) (b *backends, err error) {
	names := []string{generatedName(pass)}
	for _, revision := range revisions {
		names = append(names, pass.BackendName(revision), "*") // A generated rule copies a wildcard one.
	}
	b = &backends{pass: pass, revisions: revisions}
	if b.all, err = readDestinationRules(ctx, pass, names...); err != nil {
		return nil, err
	}
	b.users = b.all.where(func(rule *destinationRule) bool {
		return kit.Creator(rule) == "" && namesService(pass, rule.Namespace, rule.Spec.Host)
	})
	if b.general, err = chooseGeneral(pass, b.users.where(forAllClients)); b.general == nil {
		// A rule for the host would switch the policy of the wildcard rule off, so it starts as a copy of that.
		b.general = newRule(pass, generatedName(pass), cmp.Or(b.all.closestWildcard(), &destinationRule{}))
		b.general.Spec.Host = pass.Service.Name
	}
	return b, err
}

// sharesByPods is false if the user's routes lead to a subset, or if a rule may prefer nearby pods. Outlier detection is enough to turn that on.
func (b *backends) sharesByPods() bool {
	prefersNearby := func(rule *destinationRule) bool {
		policy := rule.Spec.GetTrafficPolicy()
		return policy.GetOutlierDetection() != nil || policy.GetLoadBalancer().GetLocalityLbSetting() != nil || len(policy.GetPortLevelSettings()) > 0
	}
	return kit.SharesByPods(b.pass.Service) && !prefersNearby(b.general) && !slices.ContainsFunc(b.users, prefersNearby) &&
		!slices.ContainsFunc(b.usersSubsets, func(subset string) bool { return subset != "" })
}

// newRule returns a rule of ours with a copy of another's spec.
func newRule(pass *kit.Pass, name string, like *destinationRule) *destinationRule {
	rule := &destinationRule{}
	rule.Namespace, rule.Name = pass.Deployment.Namespace, name
	like.Spec.DeepCopyInto(&rule.Spec)
	return rule
}

// chooseGeneral returns the user's rule for all clients, or nil if they have none.
func chooseGeneral(pass *kit.Pass, candidates destinationRules) (*destinationRule, error) {
	name := kit.OptionsOf[Options](pass).DestinationRule
	marked := candidates.where(func(rule *destinationRule) bool { return pass.Marked(rule) })
	switch named := rules.Named(candidates, name); {
	case named != nil:
		return named, nil
	// With KeepToDivided the Problem has been reported, and must not keep the weights from moving.
	case name != "" && !pass.KeepToDivided:
		return nil, kit.Problemf("there is no DestinationRule %s for all clients of Service %s; create it or correct istio.destinationRule", name, pass.Service.Name)
	case len(marked) > 0:
		return marked[0], nil
	case len(candidates) == 0:
		return nil, nil
	case len(candidates) == 1 || pass.KeepToDivided:
		return slices.MinFunc(candidates, rules.CompareAge), nil
	}
	return nil, kit.Problemf("several DestinationRules are for Service %s: %s; name one in istio.destinationRule", pass.Service.Name, strings.Join(kit.Names(candidates), ", "))
}

// releaseUnused releases the rules that the routes no longer need. After a move to Services, the
// subsets stay until the rollout ends, since a proxy may still have the route that names them.
func (b *backends) releaseUnused(keepSubsets bool) {
	b.all.where(func(rule *destinationRule) bool {
		_, ours := splitSubsets(b.pass, rule)
		return !slices.Contains(b.inUse, rule.Name) && (!keepSubsets || len(ours) == 0)
	}).release(b.pass)
}
