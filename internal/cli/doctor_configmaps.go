package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/plimsoll-dev/plimsoll/internal/workload"
)

// versioned matches a name that ends in kustomize's hash, in a hexadecimal one, or in a version.
var versioned = regexp.MustCompile(`[-.]([bcdfghkmt24-9]{10}|[0-9a-f]{6,}|v?\d+([-.]\d+)+|v\d+)$`)

// clusterOwned are kept up to date by the cluster, and are no part of a release.
var clusterOwned = []string{"kube-root-ca.crt", "istio-ca-root-cert", "openshift-service-ca.crt"}

// checkConfigMaps warns of the template's ConfigMaps whose content can change while their name does not.
func (c *cluster) checkConfigMaps(ctx context.Context, deployment *appsv1.Deployment) (findings []finding) {
	const check = "config"
	refs := workload.ConfigMapRefs(&deployment.Spec.Template.Spec)
	// Volumes come first, so that one that is used both ways is reported as mounted.
	slices.SortStableFunc(refs, func(a, b workload.ConfigMapRef) int { return strings.Compare(a.Name, b.Name) })
	needed := workload.NeededConfigMaps(&deployment.Spec.Template.Spec)
	for _, ref := range slices.CompactFunc(refs, func(a, b workload.ConfigMapRef) bool { return a.Name == b.Name }) {
		if ref.Name == "" || slices.Contains(clusterOwned, ref.Name) {
			continue
		}
		var configMap corev1.ConfigMap
		switch err := c.Get(ctx, c.key(ref.Name), &configMap); {
		case apierrors.IsNotFound(err):
			if slices.Contains(needed, ref.Name) {
				findings = append(findings, findingf(severityError, check, "ConfigMap %s does not exist, so no pod of the template can start; create it", ref.Name))
			}
		case err != nil:
			findings = append(findings, skipped(check, err))
		case !ptr.Deref(configMap.Immutable, false) && !versioned.MatchString(ref.Name):
			reaches := "every pod that starts later, stable's too"
			if ref.Volume {
				reaches = "stable's running pods"
			}
			findings = append(findings, findingf(severityWarning, check,
				"ConfigMap %s is edited in place, so a change reaches %s, with no rollout and no way to abort; end its name with a hash of its content, as kustomize's configMapGenerator does",
				ref.Name, reaches))
		}
	}
	return findings
}
