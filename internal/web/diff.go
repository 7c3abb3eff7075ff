package web

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/internal/web/wire"
)

// diffOf compares an attempt's template with that of the revision that was stable when it began.
func (r *reading) diffOf(record *v1alpha1.Record) wire.Diff {
	if record.Stable == "" || record.Stable == record.Revision {
		return wire.Diff{Note: "This is the stable revision's own template."}
	}
	before, beforeErr := r.templateOf(record.Stable)
	after, afterErr := r.templateOf(record.Revision)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return wire.Diff{Note: "They cannot be shown: " + err.Error() + "."}
	}
	const headerLines = 3
	lines := strings.Split(strings.TrimSuffix(string(diff.Diff("stable", before, "new", after)), "\n"), "\n")
	if len(lines) <= headerLines {
		return wire.Diff{Note: "The templates differ in no field that this version of plimsoll knows."}
	}
	return wire.Diff{Against: r.label(record.Stable), Lines: lines[headerLines:]}
}

func (r *reading) templateOf(hash string) ([]byte, error) {
	template := &r.Deployment.Spec.Template
	if known := r.History.Find(steer.Ref(hash)); known != nil {
		template = known.ReplicaSet.Spec.Template.DeepCopy()
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	} else if hash != r.Rollout().Revision || r.ChangeUnread() {
		return nil, fmt.Errorf("the ReplicaSet of revision %s is gone", hash)
	}
	return yaml.Marshal(template)
}
