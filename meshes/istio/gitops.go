package istio

import (
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

func writes() []meshes.Written {
	const (
		rules   = `.spec["http", "tcp", "tls"][]?`
		service = `.destination.host | split(".")[0]`
		toWeb   = `(` + service + ` == "web")`
		subset  = `test("^plimsoll-[0-9a-f]{8}-")`
	)
	return []meshes.Written{{
		Group: apiGroup, Kind: "VirtualService", Pointers: []string{"/spec/http", "/spec/tcp", "/spec/tls"},
		Ours: []string{
			`.spec.http[]? | select(.name // "" | startswith("plimsoll-"))`,
			rules + `.route[]? | select((.destination.subset // "" | ` + subset + `) or (` + service + ` | ` + kit.JQIsBackend(meshName) + `))`,
			rules + ` | [.route[]? | select(` + toWeb + ` or .weight != 0)] as $used | select($used | length == 1) | .route[] | select` + toWeb + `.weight`,
		},
		SharedWeights: rules + ` | select(any(.route[]?; ` + toWeb + `)).route[].weight`,
	}, {
		Group: apiGroup, Kind: "DestinationRule", Pointers: []string{"/spec/subsets"}, DeletesBackends: true,
		Ours: []string{`.spec.subsets[]? | select(.name | ` + subset + `)`},
	}}
}
