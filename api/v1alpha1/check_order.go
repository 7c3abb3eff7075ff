package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OrderedStep stands for the step of a sample that a CheckOrder asks for. No rollout counts such a sample.
const OrderedStep int32 = -2

// SampleNotRun is the result of a check that a CheckOrder left out.
const SampleNotRun SampleResult = "NotRun"

// CheckOrder is carried out once for each ID. It can only choose among the policy's own checks.
type CheckOrder struct {
	Signature `json:",inline"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`
	// Only names the checks to run. Empty is all of them.
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:MaxLength=63
	Only []string `json:"only,omitempty"`
	// Jobs lets the checks run that start work in the cluster, unless a rollout is running.
	Jobs bool `json:"jobs,omitempty"`
}

// CheckReport is how far a CheckOrder has come.
type CheckReport struct {
	ID string `json:"id"`
	// Revision is the pod-template-hash that is measured.
	Revision  string           `json:"revision"`
	StartedAt metav1.MicroTime `json:"startedAt"`
	// Refusal says why no check is run.
	Refusal string `json:"refusal,omitempty"`
	// Checks run one at a time, in this order.
	Checks []CheckResult `json:"checks,omitempty"`
}

// Next returns the index of the first check that has no result yet, or -1.
func (r *CheckReport) Next() int {
	return slices.IndexFunc(r.Checks, func(check CheckResult) bool { return check.Result == "" })
}

// CheckResult is one check's part of a CheckReport.
type CheckResult struct {
	Name string `json:"name"`
	// Limit is the longest that the check may take, until it has a result.
	Limit   *metav1.Duration `json:"limit,omitempty"`
	Result  SampleResult     `json:"result,omitempty"`
	Message string           `json:"message,omitempty"`
	Queries []Query          `json:"queries,omitempty"`
}

// Query is one question to a server.
type Query struct {
	// Text has its placeholders filled in, and nothing from a Secret. A long one is cut.
	Text string `json:"text"`
	// Answer is a number or an HTTP status, never the server's own words. It is empty if there was neither.
	Answer string `json:"answer,omitempty"`
}
