package gateway

import (
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

func writesTo(kind string) meshes.Written {
	ours := kit.JQIsBackend(meshName)
	return meshes.Written{
		Group: apiGroup, Kind: kind, Pointers: []string{"/spec/rules"},
		Ours: []string{
			// A mirror's rule, then a header route's: a rule of the user's that leads to a revision has a backend at weight 0.
			`.spec.rules[]? | select(any(.filters[]?.requestMirror.backendRef.name | strings; ` + ours + `))`,
			`.spec.rules[]? | select(any(.backendRefs[]?.name; ` + ours + `) and all(.backendRefs[]; .weight != 0))`,
			`.spec.rules[]?.backendRefs[]? | select(.name | ` + ours + `)`,
			`.spec.rules[]? | [.backendRefs[]? | select(.name == "web" or .weight != 0)] as $used | select($used | length == 1) | .backendRefs[] | select(.name == "web").weight`,
		},
		SharedWeights: `.spec.rules[]? | select(any(.backendRefs[]?; .name == "web")).backendRefs[].weight`,
	}
}
