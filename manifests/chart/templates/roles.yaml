{{- if .Values.roles.create }}
{{- range $role, $builtIn := dict "viewer" "view" "promoter" "edit" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plimsoll-{{ $role }}
  labels:
    {{- include "plimsoll.labels" $ | nindent 4 }}
    {{- if $.Values.roles.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-{{ $builtIn }}: "true"
    {{- end }}
rules:
  - {apiGroups: [plimsoll.dev], resources: [shifts], verbs: [get, list, watch{{ if eq $role "promoter" }}, patch{{ end }}]}
  - {apiGroups: [plimsoll.dev], resources: [attemptrecords, freezes, clusterfreezes], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
{{- end }}
{{- end }}
