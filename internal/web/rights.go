package web

import (
	"context"
	"fmt"
	"net/http"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

const readOnlyRefusal = "this dashboard was started with --read-only"

// rightsLast is how long an answer about the user's rights is used.
const rightsLast = 30 * time.Second

// rights says why the user may not do something to one rollout. An empty field allows it.
type rights struct {
	order string
	// lift is for each scope of freeze.
	lift map[v1alpha1.FreezeScope]string
}

// rememberRights returns a function that gives the rights on a rollout, and asks for them only now and then.
func (s *Server) rememberRights(key client.ObjectKey) func(context.Context) rights {
	var known rights
	var asked time.Time
	return func(ctx context.Context) rights {
		if time.Since(asked) > rightsLast {
			asked, known = time.Now(), rights{
				order: s.refusal(ctx, "shifts", key, "give orders in "+steer.InNamespace(key.Namespace).String(), "plimsoll-promoter", "patch"),
				lift: map[v1alpha1.FreezeScope]string{
					v1alpha1.ScopeCluster:   s.liftRefusal(ctx, steer.WholeCluster),
					v1alpha1.ScopeNamespace: s.liftRefusal(ctx, steer.InNamespace(key.Namespace)),
				},
			}
		}
		return known
	}
}

func scopeOf(namespace string) steer.Scope {
	if namespace == "" {
		return steer.WholeCluster
	}
	return steer.InNamespace(namespace)
}

func (s *Server) freezeRights(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
	defer cancel()
	scope := scopeOf(r.URL.Query().Get("namespace"))
	reply(w, http.StatusOK, wire.FreezeRights{
		Freeze:   s.refusal(ctx, scope.Resource(), client.ObjectKey{Namespace: scope.Namespace}, "freeze "+scope.String(), "plimsoll-freezer", "get", "create", "patch"),
		Unfreeze: s.liftRefusal(ctx, scope),
	})
}

func (s *Server) liftRefusal(ctx context.Context, scope steer.Scope) string {
	return s.refusal(ctx, scope.Resource(), client.ObjectKey{Namespace: scope.Namespace}, "lift a freeze of "+scope.String(), "plimsoll-freezer", "get", "list", "patch")
}

// refusal asks the API server whether the user has some verbs, and returns "" unless it says no. This only
// disables buttons: the API server judges the order itself, and a failure to ask must not keep anybody from aborting.
func (s *Server) refusal(ctx context.Context, resource string, key client.ObjectKey, what, role string, verbs ...string) string {
	if s.ReadOnly {
		return readOnlyRefusal
	}
	for _, verb := range verbs {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Group: v1alpha1.GroupVersion.Group, Resource: resource, Namespace: key.Namespace, Name: key.Name, Verb: verb,
			},
		}}
		if s.Client.Create(ctx, review) == nil && !review.Status.Allowed {
			return fmt.Sprintf("you may not %s; ask for the %s role", what, role)
		}
	}
	return ""
}
