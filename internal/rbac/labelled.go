package rbac

// LabelledPolicies lets the controller read every ConfigMap, because RBAC cannot select by label.
const LabelledPolicies Feature = "labelledPolicies"
