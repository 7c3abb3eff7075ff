package ownership

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) (object tree) {
	require.NoError(t, yaml.Unmarshal([]byte(text), &object))
	return object
}

func entry(t *testing.T, manager string, operation metav1.ManagedFieldsOperationType, fields string) metav1.ManagedFieldsEntry {
	text, err := yaml.YAMLToJSON([]byte(fields))
	require.NoError(t, err)
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, APIVersion: "v1", FieldsV1: metav1.NewFieldsV1(string(text))}
}

func TestAnApplyHoldsWhatItsOwnerOwnsAndNoMore(t *testing.T) {
	all := parseOwners([]metav1.ManagedFieldsEntry{
		entry(t, "helm", "Apply", `{"f:metadata": {"f:annotations": {}}, "f:spec": {"f:selector": {}, "f:absent": {}, "f:ports": {
			'k:{"port":80,"protocol":"TCP"}': {".": {}, "f:port": {}}, 'k:{"port":53,"protocol":"UDP"}': {"f:name": {}}}}}`),
		entry(t, Manager, "Update", `{"f:metadata": {"f:annotations": {"f:smi.plimsoll.dev/web": {}}}}`),
	})
	object := parse(t, `{metadata: {annotations: {smi.plimsoll.dev/web: x}}, spec: {type: ClusterIP, selector: {app: web}, ports: [
		{port: 53, protocol: UDP, name: dns, targetPort: 53}, {port: 81, protocol: TCP}, {port: 80, protocol: TCP, targetPort: 80}]}}`)
	assert.Equal(t, parse(t, `{metadata: {annotations: {}}, spec: {selector: {app: web}, ports: [{port: 53, protocol: UDP, name: dns}, {port: 80}]}}`),
		extract(object, all[0].fields, all.union()))
}

// An apply removes a field that its owner no longer lists, so a wrong guess could cost the user that field.
func TestWhoGetsAFieldThatWeOwnWithNoRecord(t *testing.T) {
	const (
		object = `{spec: {hosts: [web], gateways: [edge], rules: [a], replicas: 3, template: {image: web}}}`
		hosts  = `{"f:spec": {"f:hosts": {}}}`
	)
	for name, c := range map[string]struct {
		ours, other string
		deployment  bool
		given       bool
	}{
		"a route's list goes to the tool that has the rest": {ours: `{"f:rules": {}}`, other: `{"f:metadata": {"f:labels": {"f:team": {}}}}`, given: true},
		"it goes to nobody in a tie":                        {ours: `{"f:rules": {}}`, other: `{"f:spec": {"f:gateways": {}}}`},
		"a Deployment's replicas go to nobody":              {ours: `{"f:replicas": {}}`, other: `{}`, deployment: true},
		"its template goes to the tool":                     {ours: `{"f:template": {"f:image": {}}}`, other: `{}`, deployment: true, given: true},
	} {
		t.Run(name, func(t *testing.T) {
			entries := []metav1.ManagedFieldsEntry{
				entry(t, "helm", "Apply", hosts), entry(t, "other", "Apply", c.other), entry(t, Manager, "Update", `{"f:spec": `+c.ours+`}`),
			}
			p := newPlan(normalized(parse(t, object)), normalized(parse(t, object)), nil, entries, Terms{Deployment: c.deployment})
			helm, other, ours := p.current[0], p.current[1], p.current[2]
			if c.given {
				helm.fields = helm.fields.Union(ours.fields)
			}
			got := p.wanted(p.current, "v1")
			assert.True(t, owners{}.plus(helm, other).equal(got), got.record())
		})
	}
}

func TestADamagedRecordNamesNobody(t *testing.T) {
	for _, text := range []string{"", "{", `[{"manager":"helm"}]`, `[{"manager":"helm","operation":"Seize","apiVersion":"v1","fieldsV1":{"f:spec":{}}}]`} {
		recorded, found := readRecord(map[string]string{recordAnnotation: text})
		assert.True(t, found)
		assert.Empty(t, recorded, text)
	}
}
