package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/planner"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// policyReport is the output of policy.
type policyReport struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Summary   string `json:"summary"`
	// Fields are as the layers write them. They are empty unless those layers give the policy in force.
	Fields []policyField `json:"fields"`
	// LayersUnknown says why Fields could not be told.
	LayersUnknown string   `json:"layersUnknown,omitempty"`
	Warnings      []string `json:"warnings,omitempty"`
	// Policy is the complete form that the Shift stores.
	Policy *policy.Policy `json:"policy"`
}

type policyField struct {
	Field     string       `json:"field"`
	Value     writtenValue `json:"value"`
	Layer     policy.Layer `json:"layer"`
	ConfigMap string       `json:"configMap,omitempty"`
	Profile   string       `json:"profile,omitempty"`
	// Line counts from the start of the key's text.
	Line int `json:"line,omitempty"`
}

func (a *app) policyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy NAME",
		Short: "Print the policy in force, and where each field came from",
		Long: `Print the policy in force, each field with the layer that it came from.

The policy is always the one that the controller has stored in the Shift. The
layers are named only if you may read them and they still give that policy.
Otherwise it says why not, and prints the fields in their stored form.`,
		Example: `  plimsoll policy web
  plimsoll policy web -o json`,
	}
	output := addOutputFlag(cmd)
	return a.onDeployment(cmd, func(ctx context.Context, kube *cluster, name string) error {
		s, err := steer.Read(ctx, kube, kube.key(name))
		if err != nil {
			return err
		}
		report, err := a.policyInForce(ctx, kube, s)
		if err != nil {
			return err
		}
		return a.stdout.emit(*output, report, func() { report.print(a.stdout) })
	})
}

func (a *app) policyInForce(ctx context.Context, kube *cluster, s steer.State) (policyReport, error) {
	status := s.Status()
	stored, problem := storedPolicy(status), policyProblem(status)
	switch {
	case s.Released():
		return policyReport{}, fmt.Errorf("%s has been released, so no policy is in force", s.Name())
	case stored == nil && problem != "":
		return policyReport{}, fmt.Errorf("%s has no policy in force: %s", s.Name(), problem)
	case stored == nil:
		return policyReport{}, fmt.Errorf("no controller has stored a policy for %s yet; if that lasts, run 'plimsoll doctor'", s.Name())
	}
	report := policyReport{Namespace: kube.namespace, Name: s.Name(), Summary: stored.Summary(), Fields: []policyField{}, Policy: stored}
	if problem != "" {
		report.Warnings = append(report.Warnings, "this is the last good policy: "+problem)
	}
	if removed := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionEntryRemoved); removed != nil {
		report.Warnings = append(report.Warnings, removed.Message)
	}
	if s.Running() && stored.Strategy == policy.Canary && !runsSteps(s.Rollout().Steps, stored.Steps) {
		report.Warnings = append(report.Warnings, "the running rollout has other steps, which 'plimsoll status "+s.Name()+"' shows; these apply to the next")
	}
	fields, err := a.fieldsOf(ctx, kube, s, stored)
	if err != nil {
		report.LayersUnknown = err.Error()
	}
	for _, f := range fields {
		field := policyField{Field: f.Path, Value: writtenValue{f.Value}, Layer: f.From.Layer, Profile: f.From.Profile, Line: f.From.Line}
		if f.From.ConfigMap.Name != "" {
			field.ConfigMap = f.From.ConfigMap.String()
		}
		report.Fields = append(report.Fields, field)
	}
	return report, ctx.Err()
}

// runsSteps allows for the steps that the controller adds at the end.
func runsSteps(running, written []v1alpha1.Step) bool {
	return len(running) >= len(written) && slices.EqualFunc(running[:len(written)], written, func(a, b v1alpha1.Step) bool { return reflect.DeepEqual(a, b) })
}

// fieldsOf reads the layers that a stored policy names, so it needs no sight of the controller.
func (a *app) fieldsOf(ctx context.Context, kube *cluster, s steer.State, stored *policy.Policy) ([]policy.Field, error) {
	layers, err := sourcesOf(stored.From).Gather(ctx, kube, s.Deployment)
	switch layers = a.withoutUnusedCluster(layers, stored); {
	case err != nil:
		return nil, err
	case layers.Unknown() != "":
		return nil, withReadersHint(layers)
	case !layers.Listed():
		return nil, errors.New("its entry is gone")
	}
	resolved, err := a.parser.Resolve(layers)
	if err != nil {
		return nil, errors.New("they have an error now")
	}
	// A running rollout keeps the checks that it names, though the layers have dropped them.
	inForce := *stored
	inForce.Checks = slices.DeleteFunc(slices.Clone(stored.Checks), func(check providers.Check) bool {
		return s.Running() && !check.Required && resolved.Policy.Check(check.Name) == nil
	})
	if planner.Store(&inForce).Text != planner.Store(resolved.Policy).Text {
		return nil, errors.New("they now give another policy, which the controller has not put in force; if that lasts, run 'plimsoll doctor'")
	}
	return resolved.Fields, nil
}

// storedPolicy returns the policy in force, or nil.
func storedPolicy(status *v1alpha1.ShiftStatus) *policy.Policy {
	return planner.Recall(planner.LastGood{}, planner.Entry{}, status, false).Policy
}

// policyProblem says why the controller does not follow the layers as they are, or returns "".
func policyProblem(status *v1alpha1.ShiftStatus) string {
	if valid := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionPolicyValid); valid != nil && valid.Status == metav1.ConditionFalse {
		return valid.Message
	}
	return ""
}

func (r policyReport) print(p *printer) {
	p.Printf("%s/%s: %s\n", r.Namespace, r.Name, r.Summary)
	for _, warning := range r.Warnings {
		p.Printf("%s %s\n", p.paint(yellow, "Warning:"), warning)
	}
	if r.LayersUnknown != "" {
		p.Printf("%s the layers cannot be named: %s\n\n", p.paint(yellow, "Warning:"), r.LayersUnknown)
		rows := [][]safe{cells("STORED FIELD", "VALUE")}
		for _, field := range storedFields(r.Policy) {
			rows = append(rows, valueRows(writtenValue{field.Value}, field.Key)...)
		}
		p.table(rows)
		return
	}
	if len(r.Fields) == 0 {
		p.Printf("No layer sets a field, so each has its default.\n")
		return
	}
	rows := [][]safe{cells("FIELD", "LAYER", "CONFIGMAP", "VALUE")}
	for _, f := range r.Fields {
		rows = append(rows, valueRows(f.Value, f.Field, strings.TrimSpace(string(f.Layer)+" "+f.Profile), cmp.Or(f.ConfigMap, "-"))...)
	}
	p.Printf("\n")
	p.table(rows)
	p.Printf("\nEvery other field has its default.\n")
}
