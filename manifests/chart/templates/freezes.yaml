{{- /* An upgrade with --reuse-values has no such value, and must not turn it off. */}}
{{- if ne (toString .Values.clusterFreezes) "false" }}
{{- /* Releases that manage their own namespaces may share a name, and this grant is cluster-wide. */}}
{{- $name := printf "%scluster-freezes" (ternary "" (printf "%s-" .Release.Namespace) (empty .Values.namespaces)) }}
{{- include "plimsoll.grant" (dict "root" . "name" $name "rules" (toYaml (.Files.Get "generated/rules.yaml" | fromYaml).clusterFreezes)) }}
{{- end }}

{{- if .Values.roles.create }}
---
# A RoleBinding lets somebody freeze one namespace; a ClusterRoleBinding, any namespace and the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plimsoll-freezer
  labels:
    {{- include "plimsoll.labels" . | nindent 4 }}
    {{- if .Values.roles.aggregate }}
    {{- /* Not edit, which is what pipelines have: those that a freeze holds must not be able to lift it. */}}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    {{- end }}
rules:
  - {apiGroups: [plimsoll.dev], resources: [freezes, clusterfreezes], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [plimsoll.dev], resources: [shifts], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get]}
{{- end }}
