package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

const argoManager = "argocd-controller"

// argoCD stands in for Argo CD 3: its ignore rules, its diff, and its sync with ApplyOutOfSyncOnly.
// As there, gojq runs the rules, and kubectl's own code applies the manifests.
type argoCD struct {
	t   *testing.T
	app *harness.App
	// serverSide turns on both ServerSideApply and ServerSideDiff.
	serverSide bool
	rules      []argoRule
}

type argoRule struct {
	Group, Kind, Name string
	JQPathExpressions []string
}

// shippedArgoRules returns the rules as a user copies them, with or without those that are commented out.
func shippedArgoRules(t *testing.T, sharedWeights bool) []argoRule {
	data, err := os.ReadFile(manifests + "gitops/argocd/application.yaml")
	require.NoError(t, err)
	text := string(data)
	if sharedWeights {
		text = strings.ReplaceAll(text, "# - '", "- '")
	}
	var application struct {
		Spec struct {
			SyncPolicy        struct{ SyncOptions []string }
			IgnoreDifferences []argoRule
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(text), &application))
	require.Equal(t, []string{"ApplyOutOfSyncOnly=true"}, application.Spec.SyncPolicy.SyncOptions)
	return application.Spec.IgnoreDifferences
}

// normalize deletes what each expression selects, one after another. Argo CD would pass over one that fails.
func (a argoCD) normalize(object *unstructured.Unstructured) []byte {
	object = object.DeepCopy()
	annotations := object.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	if object.SetAnnotations(nil); len(annotations) > 0 {
		object.SetAnnotations(annotations)
	}
	object.SetManagedFields(nil)
	object.SetResourceVersion("")
	object.SetGeneration(0)
	delete(object.Object, "status")
	text, err := json.Marshal(object)
	require.NoError(a.t, err)
	for _, rule := range a.rules {
		if kind := object.GroupVersionKind(); rule.Group != kind.Group || rule.Kind != kind.Kind || rule.Name != object.GetName() {
			continue
		}
		for _, expression := range rule.JQPathExpressions {
			query, err := gojq.Parse("del(" + expression + ")")
			require.NoError(a.t, err, expression)
			var document map[string]any
			require.NoError(a.t, json.Unmarshal(text, &document))
			results := query.Run(document)
			result, _ := results.Next()
			require.IsType(a.t, document, result, "%s: %v", expression, result)
			_, more := results.Next()
			require.False(a.t, more, expression)
			text, err = json.Marshal(result)
			require.NoError(a.t, err)
		}
	}
	return text
}

// differs reports whether applying config would change anything that the rules leave in the diff.
func (a argoCD) differs(config *unstructured.Unstructured) bool {
	live := config.DeepCopy()
	err := a.app.Client.Get(a.t.Context(), client.ObjectKeyFromObject(config), live)
	if require.NoError(a.t, client.IgnoreNotFound(err)); err != nil {
		return true
	}
	if a.serverSide {
		predicted := config.DeepCopy()
		require.NoError(a.t, a.app.Client.Apply(a.t.Context(), client.ApplyConfigurationFromUnstructured(predicted),
			client.FieldOwner(argoManager), client.ForceOwnership, client.DryRunAll))
		if predicted.GetResourceVersion() != live.GetResourceVersion() {
			return a.differs(config)
		}
		return string(a.normalize(predicted)) != string(a.normalize(live))
	}

	applied := &unstructured.Unstructured{}
	require.NoError(a.t, applied.UnmarshalJSON([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])))
	before, wanted, current := a.normalize(applied), a.normalize(config), a.normalize(live)
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(before, wanted, current)
	if typed, unknown := clientgoscheme.Scheme.New(config.GroupVersionKind()); unknown == nil {
		patch, err = strategicpatch.CreateThreeWayMergePatch(before, wanted, current, strategicpatch.PatchMetaFromStruct{T: strategicpatch.GetTagStructTypeOrDie(typed)}, true)
	}
	require.NoError(a.t, err)
	return string(patch) != "{}"
}

// outOfSync returns the documents of git that differ, by kind.
func (a argoCD) outOfSync(git string) map[string]string {
	documents := map[string]string{}
	for document := range strings.SplitSeq(git, "\n---\n") {
		config := &unstructured.Unstructured{}
		require.NoError(a.t, yaml.Unmarshal([]byte(document), config))
		if config.SetNamespace(a.app.Namespace); a.differs(config) {
			documents[config.GetKind()] = document
		}
	}
	return documents
}

// sync applies what differs, and returns its kinds.
func (a argoCD) sync(git string) (kinds []string) {
	var documents string
	for kind, document := range a.outOfSync(git) {
		kinds, documents = append(kinds, kind), documents+"\n---\n"+document
	}
	args := []string{"apply", "--filename=-", "--validate=false", "--field-manager=" + argoManager}
	if a.serverSide {
		args = append(args, "--server-side", "--force-conflicts")
	}
	if len(kinds) > 0 {
		a.app.Kubectl(documents, args...)
	}
	return kinds
}
