// Package meshes is the interface between Plimsoll and whatever splits traffic.
//
// An adapter writes the route that it is given and reports whether that route
// is in effect. It decides nothing: waits, weights and order come from the
// planner, which changes the route one safe move at a time.
package meshes

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/meshes/route"
)

// Adapter drives one kind of mesh. One value serves every Deployment, from
// many goroutines, and its methods wait for nothing but the API server.
//
// Reads through Target.Client come from a cache whose objects lack the text
// of kubectl's last-applied annotation, so an adapter never calls Update. It
// patches, with the resourceVersion that it read, and leaves the fields of a user's
// object with the tool that deploys it, as kit.Pass does. A read of a kind whose
// CRD is absent fails with a meta.NoKindMatchError.
type Adapter interface {
	// Observe compares the mesh's objects with want. It writes nothing. What a
	// person has to fix goes into Report.Problem, not into the error.
	Observe(ctx context.Context, target Target, want route.Route) (route.Report, error)

	// Apply makes the mesh's objects say want, writing only what differs: new
	// backends first, then routes, then it removes backends that want omits.
	// It may be cut off between any two writes and called with another route.
	// If a header route, a mirror or a new backend with no weight is refused, it
	// should still write the weights before it fails; so it may be called despite a Problem.
	Apply(ctx context.Context, target Target, want route.Route) error

	// Release restores the user's objects and deletes the adapter's own. It
	// finds them by their marks, so target.Service may be nil.
	Release(ctx context.Context, target Target) error

	// Capabilities says what the mesh can do.
	Capabilities() route.Capabilities
}

// Target is the workload whose traffic an adapter splits.
type Target struct {
	Client client.Client
	// Deployment owns whatever the adapter creates.
	Deployment *appsv1.Deployment
	// Service is the user's Service, which clients call.
	Service *corev1.Service
	Options route.Options
	// KeepBackends has Release restore the routes only, so that proxies can stop
	// using the backends before another Release deletes them.
	KeepBackends bool
	// Wake asks for another pass, for an adapter that learns something outside
	// the cluster. It is safe to keep and to call from any goroutine.
	Wake func()
}

// Steering is how a policy divides its Service's traffic. With none of these, the pod counts do.
type Steering struct {
	Mesh, BlueGreen bool
	// Subsets means that a mesh reaches every revision through the user's Service.
	Subsets bool
	// FixedPorts means that one of the meshes has that capability.
	FixedPorts bool
}
