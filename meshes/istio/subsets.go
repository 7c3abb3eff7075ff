package istio

import (
	"cmp"
	"context"
	"slices"
	"strings"

	networking "istio.io/api/networking/v1"

	"github.com/plimsoll-dev/plimsoll/meshes/internal/rules"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

type subset = networking.Subset

// splitSubsets returns the user's subsets of a rule, and ours. rule may be nil.
func splitSubsets(pass *kit.Pass, rule *destinationRule) (users, ours []*subset) {
	prefix := subsetPrefix(pass)
	for _, s := range cmp.Or(rule, &destinationRule{}).Spec.Subsets {
		if strings.HasPrefix(s.Name, prefix) {
			ours = append(ours, s)
		} else {
			users = append(users, s)
		}
	}
	return users, ours
}

// addSubsets puts each revision's subsets into the general rule, and into those for particular clients.
func (b *backends) addSubsets(ctx context.Context) error {
	_, present := splitSubsets(b.pass, rules.Named(b.all, b.general.Name))
	if len(present) == 0 {
		if err := b.pass.RequireAlone(ctx); err != nil {
			return err
		}
	}
	for _, name := range b.usersSubsets {
		isNew := func(revision string) bool { return rules.Named(present, subsetName(b.pass, revision, name)) == nil }
		if err := b.requireSubset(name, slices.ContainsFunc(b.revisions, isNew)); err != nil {
			return err
		}
	}
	particular := b.users.where(func(rule *destinationRule) bool { return !forAllClients(rule) })
	for _, rule := range slices.Insert(particular, 0, b.general) {
		if err := b.writeSubsets(rule); err != nil {
			return err
		}
	}
	return nil
}

// requireSubset checks a subset that a route leads to. For a new backend it also checks
// that the subset will have pods after the rollout. The weights of an old one must always be free to move.
func (b *backends) requireSubset(name string, newBackend bool) error {
	found, deployment := rules.Named(b.general.Spec.Subsets, name), b.pass.Deployment
	if name != "" && found == nil {
		return kit.Problemf("a route leads to subset %s of Service %s, which its DestinationRule lacks; add it, or set istio.destinationRule", name, b.pass.Service.Name)
	}
	if !newBackend {
		return nil
	}
	for key, value := range found.GetLabels() {
		if value != deployment.Spec.Template.Labels[key] {
			return kit.Problemf("a route leads to subset %s, whose labels the pod template of Deployment %s lacks; use only labels that every revision has", name, deployment.Name)
		}
	}
	return b.pass.RequireSelected()
}

// narrowSubset returns a copy of the user's subset for one revision, so that its traffic policy still applies. The
// general rule supplies a subset that rule lacks. The user's labels go, since an upgrade may change one that the old pods keep.
func (b *backends) narrowSubset(rule *destinationRule, name, revision string) *subset {
	narrowed := cmp.Or(rules.Named(rule.Spec.Subsets, name), rules.Named(b.general.Spec.Subsets, name), &subset{}).DeepCopy()
	narrowed.Labels = b.pass.RevisionLabels(revision)
	return narrowed
}

// writeSubsets adds the new subsets to a rule before the routes change, and removes the old ones after.
func (b *backends) writeSubsets(rule *destinationRule) (err error) {
	pass, current, wanted := b.pass, rules.Named(b.all, rule.Name), rule.DeepCopy()
	users, _ := splitSubsets(pass, rule)
	_, ours := splitSubsets(pass, current)
	var needed []string
	for _, revision := range b.revisions {
		for _, name := range b.usersSubsets {
			narrowed := b.narrowSubset(rule, name, revision)
			narrowed.Name = subsetName(pass, revision, name)
			ours, needed = withSubset(ours, narrowed), append(needed, narrowed.Name)
		}
	}
	wanted.Spec.Subsets, b.inUse = slices.Concat(users, ours), append(b.inUse, rule.Name)
	grown := toWrite(wanted)
	if rule == current {
		pass.AskToIgnore("ignore /spec/subsets of " + kit.Describe(current))
		err = kit.SetMark(pass, grown, struct{}{})
		asWritten := rule.DeepCopy()
		asWritten.Spec.Subsets = users
		pass.Exclusive(toWrite(asWritten))
		pass.Patch(kit.Make, toWrite(current), grown)
	} else {
		grown, err = rules.Ensure(pass, kit.Make, toWrite(current), grown)
	}
	if err != nil {
		return err
	}
	final := destinationRuleOf(grown)
	final.Spec.Subsets = slices.Concat(users, slices.DeleteFunc(ours, func(s *subset) bool { return !slices.Contains(needed, s.Name) }))
	pass.Patch(kit.Break, grown, toWrite(final))
	return nil
}

// withSubset replaces the subset of the same name, or else appends.
func withSubset(all []*subset, added *subset) []*subset {
	if i := slices.Index(all, rules.Named(all, added.Name)); i >= 0 {
		return slices.Replace(all, i, i+1, added)
	}
	return append(all, added)
}
