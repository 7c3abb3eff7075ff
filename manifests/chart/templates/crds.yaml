{{- if .Values.crds.install }}
{{- /* Templates, because Helm never upgrades crds/. Kept, because deleting a CRD deletes every object of its kind. */}}
{{- range $path, $_ := .Files.Glob "generated/plimsoll.dev_*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
