package alb

import (
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/plimsoll-dev/plimsoll/meshes"
)

func writes() []meshes.Written {
	const paths = `.spec.rules[]?.http.paths[]?`
	names := namesFor("web")
	return []meshes.Written{{
		Group: networkingv1.GroupName, Kind: "Ingress", DeletesBackends: true,
		Pointers: []string{"/metadata/annotations/alb.ingress.kubernetes.io~1actions.web", "/spec/rules", "/spec/defaultBackend"},
		Ours: []string{
			// An action is one string, so no path selects a part of it.
			`.metadata.annotations["` + actionPrefix + `web"]`,
			paths + ` | select(.backend.service.name // "" | startswith("` + names.headers() + `"))`,
			`(` + paths + `.backend, .spec.defaultBackend).service | select(.name // "" | . == "web" or startswith("` + names.ports() + `"))`,
		},
	}}
}
