{{/* The name always holds "plimsoll": the alerts find the controller by it. */}}
{{- define "plimsoll.name" -}}
{{- ternary .Release.Name (printf "%s-plimsoll" (trunc 30 .Release.Name | trimSuffix "-")) (contains "plimsoll" .Release.Name) -}}
{{- end }}

{{- define "plimsoll.selector" -}}
app.kubernetes.io/name: plimsoll
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "plimsoll.labels" -}}
{{ include "plimsoll.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* A values file's numbers are floats, and 20260131 would print as 2.0260131e+07. */}}
{{- define "plimsoll.image" -}}
{{- with .Values.image -}}
{{- $tag := ternary (int64 .tag) .tag (kindIs "float64" .tag) -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ $tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* Where our pods may run, and how they pull their image. */}}
{{- define "plimsoll.placement" -}}
{{- range $field, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
{{- if $value }}
{{- dict $field $value | toYaml | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}

{{/* What the controller may do in a managed namespace. */}}
{{- define "plimsoll.rules" -}}
{{- $features := .Files.Get "generated/rules.yaml" | fromYaml }}
{{- $rules := $features.core }}
{{- range .Values.meshes }}
{{- $rules = concat $rules (get $features .) }}
{{- end }}
{{- range $name, $ofProvider := $features }}
{{- if and (hasSuffix "Checks" $name) (or (ne $name "jobChecks") $.Values.analysis.jobs) }}
{{- $rules = concat $rules $ofProvider }}
{{- end }}
{{- end }}
{{- if (.Values.policy).labelledConfigMaps }}
{{- $rules = concat $rules $features.labelledPolicies }}
{{- end }}
{{- toYaml (concat $rules (include "plimsoll.secretRules" . | fromYamlArray)) }}
{{- end }}

{{- define "plimsoll.secretRules" -}}
{{- $rules := list }}
{{- if .Values.analysis.secrets }}
{{- range $rule := (.Files.Get "generated/rules.yaml" | fromYaml).secrets }}
{{- with $.Values.analysis.secretNames }}{{ $_ := set $rule "resourceNames" . }}{{ end }}
{{- $rules = append $rules $rule }}
{{- end }}
{{- end }}
{{- toYaml $rules }}
{{- end }}

{{/* The ConfigMap with the cluster's layer. */}}
{{- define "plimsoll.clusterPolicy" -}}
{{ include "plimsoll.name" . }}-cluster-policy
{{- end }}

{{/* A role and its binding to the subjects, or else to the controller; with no namespace, cluster-wide. */}}
{{- define "plimsoll.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ include "plimsoll.name" .root }}-{{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "plimsoll.labels" .root | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
rules:
  {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ include "plimsoll.name" .root }}-{{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "plimsoll.labels" .root | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "plimsoll.name" .root }}-{{ .name }}
subjects:
  {{- with .subjects }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  - kind: ServiceAccount
    name: {{ include "plimsoll.name" .root }}
    namespace: {{ quote .root.Release.Namespace }}
  {{- end }}
{{- end }}
