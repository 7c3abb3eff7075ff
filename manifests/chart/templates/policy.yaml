{{- /* helm upgrade --reuse-values leaves out the values that are new since. */}}
{{- $policy := .Values.policy | default dict }}
{{- $defaults := $policy.defaults | default dict }}
{{- $name := include "plimsoll.clusterPolicy" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "plimsoll.labels" . | nindent 4 }}
    plimsoll.dev/cluster-policy: "true"
data:
  {{- dict "defaults" (ternary $defaults (print (toYaml $defaults) "\n") (kindIs "string" $defaults)) | toYaml | nindent 2 }}

{{- /* With namespaces, the controller has no other right in its own namespace, where this layer and its Secrets are. */}}
{{- $rules := list (dict "apiGroups" (list "") "resources" (list "configmaps") "resourceNames" (list $name) "verbs" (list "get" "list" "watch")) }}
{{- if and $defaults .Values.namespaces }}
{{- $rules = concat $rules (include "plimsoll.secretRules" . | fromYamlArray) }}
{{- end }}
{{- include "plimsoll.grant" (dict "root" . "name" "cluster-policy" "namespace" .Release.Namespace "rules" (toYaml $rules)) }}

{{- with $policy.readers }}
{{- $subjects := list }}
{{- range . }}
{{- $subjects = append $subjects (dict "apiGroup" "rbac.authorization.k8s.io" "kind" "Group" "name" .) }}
{{- end }}
{{- $read := printf `- {apiGroups: [""], resources: [configmaps], resourceNames: [%q], verbs: [get]}` $name }}
{{- include "plimsoll.grant" (dict "root" $ "name" "policy-readers" "namespace" $.Release.Namespace "rules" $read "subjects" $subjects) }}
{{- end }}
