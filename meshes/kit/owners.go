package kit

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/internal/ownership"
)

// Exclusive is for a mesh that would fail requests if the user's form of an object, users, came back while the route
// is pinned. From then until the route is restored we own what we have changed in it, so that a server-side apply of
// that form conflicts. Call it before [Pass.Patch]. Any other object's fields stay with the tool that deploys it.
func (p *Pass) Exclusive(users client.Object) {
	if p.exclusive == nil {
		p.exclusive = map[string]client.Object{}
	}
	p.exclusive[Describe(users)] = users
}

// terms says who should own the fields of a user's object that goes from before to after.
func (p *Pass) terms(before, after client.Object) ownership.Terms {
	if !hasMarks(after) {
		return ownership.Terms{Stage: ownership.Restored}
	}
	holds := func() bool { return ownership.Holds(before, ownership.Terms{}) }
	shared := slices.ContainsFunc(Traces(after), func(trace Trace) bool { return trace.Deployment != p.Deployment.Name })
	// The listing comes while the upgrade that started the rollout may have yet to apply the route, so it takes nothing.
	switch users := p.exclusive[Describe(after)]; {
	case users != nil && p.Marked(after) && (p.pinned || holds()):
		return ownership.Terms{Stage: ownership.Exclusive, Users: users}
	case shared && holds():
		// The other Deployment's rollout may need that.
		return ownership.Terms{Stage: ownership.Exclusive}
	case shared || p.listed:
		return ownership.Terms{Stage: ownership.Changing}
	}
	return ownership.Terms{Stage: ownership.Resting}
}

// patchUsers changes an object that we did not create.
func (p *Pass) patchUsers(ctx context.Context, w write) error {
	patch, err := mergePatch(w.before, w.after)
	if err != nil {
		return err
	}
	// An earlier write of this pass has changed the owners.
	current := w.before
	if reply, found := p.replies[w.before]; found {
		current = reply
	}
	reply, err := ownership.Write(ctx, p.Client, current, patch, p.terms(current, w.after))
	if err != nil {
		return err
	}
	if p.replies == nil {
		p.replies = map[client.Object]client.Object{}
	}
	p.replies[w.after] = reply
	return nil
}
