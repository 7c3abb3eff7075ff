// Package smi splits traffic with an SMI TrafficSplit, as Linkerd serves it.
//
// The split stays between rollouts, leading to one Service that selects all
// the pods, because a busy Linkerd proxy never notices a split that is new.
package smi

import (
	"cmp"
	"context"
	"slices"
	"strings"

	splitv1alpha2 "github.com/servicemeshinterface/smi-sdk-go/pkg/apis/split/v1alpha2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/internal/rules"
	"github.com/plimsoll-dev/plimsoll/meshes/internal/tree"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
	"github.com/plimsoll-dev/plimsoll/meshes/route"
	"github.com/plimsoll-dev/plimsoll/weights"
)

var (
	splitKind = splitv1alpha2.SchemeGroupVersion.WithKind("TrafficSplit")
	inherit   = kit.Inherit{Prefixes: []string{"config.linkerd.io/", "balancer.linkerd.io/"}}
)

// New returns the adapter.
func New() meshes.Adapter { return kit.Adapt(meshName, driver{}) }

type driver struct{}

func (driver) Capabilities() route.Capabilities { return route.Capabilities{BackendAtRest: true} }

func (driver) Plan(ctx context.Context, pass *kit.Pass, want route.Route) error {
	name := cmp.Or(kit.OptionsOf[Options](pass).TrafficSplit, pass.Deployment.Name)
	splits, installed, err := pass.Find(ctx, splitKind, name)
	if err != nil {
		return err
	}
	if !installed {
		return kit.Problem("the cluster does not serve TrafficSplit " + splitKind.GroupVersion().String() + "; install the linkerd-smi extension, or use mesh: gateway")
	}
	pass.Report.Written, pass.Report.SharesByPods = written(pass, splits), kit.SharesByPods(pass.Service)
	if kit.Headless(pass.Service) {
		return kit.Problemf("Service %s is headless, and Linkerd cannot split a headless Service; give it a cluster IP", pass.Service.Name)
	}
	chosen, err := choose(pass, splits, name)
	if err != nil {
		return err
	}
	if err := pass.Backends(ctx, append([]string{route.AllPods}, kit.Revisions(want)...), inherit); err != nil {
		return err
	}
	if want.Preparing {
		return nil
	}
	// Linkerd clears a Service's overrides only when a split of it is deleted, and
	// then even if another remains. So old splits go first, and ours never changes apex.
	if chosen != nil && apex(chosen) != pass.Service.Name {
		chosen = nil
	}
	release(pass, slices.DeleteFunc(splits, func(split *unstructured.Unstructured) bool { return split == chosen }))
	if err := write(ctx, pass, chosen, name, want); err != nil {
		return err
	}
	return reportSkipped(ctx, pass)
}

func (driver) Restore(ctx context.Context, pass *kit.Pass) error {
	splits, _, err := pass.Find(ctx, splitKind)
	if err != nil {
		return err
	}
	release(pass, splits)
	return pass.Backends(ctx, nil, inherit)
}

func apex(split *unstructured.Unstructured) string {
	name, _, _ := strings.Cut(tree.Text(tree.Spec(split), "service"), ".")
	return name
}

// choose returns the split to write, or nil if one called name must be created.
// A user's split for the Service displaces ours: two would overwrite each other.
func choose(pass *kit.Pass, splits []*unstructured.Unstructured, name string) (*unstructured.Unstructured, error) {
	var named, users *unstructured.Unstructured
	for _, split := range splits {
		if split.GetName() == name {
			named = split
		}
		if apex(split) != pass.Service.Name || pass.Owns(split) {
			continue
		}
		if other := cmp.Or(kit.Creator(split), pass.OtherMarker(split)); other != "" {
			return nil, kit.Problemf("TrafficSplit %s already splits Service %s for Deployment %s; give each Deployment a Service of its own", split.GetName(), pass.Service.Name, other)
		}
		if users != nil {
			return nil, kit.Problemf("TrafficSplits %s and %s both split Service %s and overwrite each other; delete one", users.GetName(), split.GetName(), pass.Service.Name)
		}
		users = split
	}
	switch {
	case users != nil && users != named && kit.OptionsOf[Options](pass).TrafficSplit != "":
		return nil, kit.Problemf("smi.trafficSplit is %s, but TrafficSplit %s already splits Service %s; name that one or delete it", name, users.GetName(), pass.Service.Name)
	case users != nil:
		return users, nil
	case named != nil && !pass.Owns(named):
		return nil, kit.Problemf("TrafficSplit %s already exists and splits Service %s, not %s; set smi.trafficSplit to another name", name, apex(named), pass.Service.Name)
	}
	return named, nil
}

func write(ctx context.Context, pass *kit.Pass, current *unstructured.Unstructured, name string, want route.Route) error {
	spec := splitv1alpha2.TrafficSplitSpec{Service: pass.Service.Name}
	for _, share := range kit.Shares(want, weights.FineScale) {
		spec.Backends = append(spec.Backends, splitv1alpha2.TrafficSplitBackend{Service: pass.BackendName(share.Revision), Weight: int(share.Weight)})
	}
	wanted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	if err != nil {
		return err
	}
	if current == nil || pass.Owns(current) {
		_, err := rules.Ensure(pass, kit.Switch, current, tree.New(splitKind, name, wanted))
		return err
	}
	split := current.DeepCopy()
	pass.AskToIgnore("ignore /spec/backends of TrafficSplit " + split.GetName())
	if err := adopt(ctx, pass, split, want); err != nil {
		return err
	}
	tree.Spec(split)["backends"] = wanted["backends"]
	pass.Patch(kit.Switch, current, split)
	return nil
}

// written reads the weights of the first split that names our backends.
func written(pass *kit.Pass, splits []*unstructured.Unstructured) []route.Backend {
	var shares []kit.Share
	for _, split := range splits {
		mark, _ := kit.ReadMark[original](pass, split)
		if len(shares) > 0 || mark.Leftover(pass) || pass.Leftover(split) {
			continue
		}
		for _, backend := range tree.List(tree.Spec(split), "backends") {
			name := tree.Text(backend, "service")
			known := mark.Original.Revisions
			if pass.Owns(split) {
				known = []string{name[strings.LastIndex(name, "-")+1:]}
			}
			if revision, ours := pass.BackendRevision(name, known...); ours {
				weight, _ := tree.Number(backend, "weight")
				shares = append(shares, kit.Share{Revision: revision, Weight: weight})
			}
		}
	}
	return kit.Written(shares)
}
