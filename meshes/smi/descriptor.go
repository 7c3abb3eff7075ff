package smi

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/plimsoll-dev/plimsoll/form"
	"github.com/plimsoll-dev/plimsoll/meshes"
	"github.com/plimsoll-dev/plimsoll/meshes/kit"
)

const meshName = "smi"

// Descriptor describes the mesh.
func Descriptor() meshes.Descriptor {
	return meshes.Descriptor{
		Name:         meshName,
		Doc:          "`smi` is Linkerd's TrafficSplit.",
		New:          New,
		Capabilities: driver{}.Capabilities(),
		Options:      meshes.DefineOptions(optionsForm, "Chooses the TrafficSplit.", meshes.FoundFromService),
		Rules:        []rbacv1.PolicyRule{meshes.MayOwn(splitKind.Group, "trafficsplits"), meshes.MayRead("linkerd.io", "serviceprofiles")},
		Writes: []meshes.Written{{
			Group: splitKind.Group, Kind: splitKind.Kind, Pointers: []string{"/spec/backends"}, AtRest: true,
			// Our backends take the place of the user's.
			Ours: []string{`.spec.backends[]? | select(.service | . == "web" or ` + kit.JQIsBackend(meshName) + `)`},
		}},
		Doctor: ignoredSettings,
	}
}

// Options is a policy's field smi. Shifts store it, so its JSON form never changes.
type Options struct {
	TrafficSplit string `json:"trafficSplit,omitempty"`
}

var optionsForm = form.Object("SMI options", "", form.Table[Options]{
	form.Define("trafficSplit", form.ObjectName, func(o *Options) *string { return &o.TrafficSplit },
		"The TrafficSplit to write.").Unset(meshes.FoundFromService),
})
