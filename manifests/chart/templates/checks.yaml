{{- /* Changes that would strand Deployments. lookup finds nothing under `helm template`. */}}
{{- range (lookup "apps/v1" "Deployment" .Release.Namespace "").items }}
{{- $labels := .metadata.labels | default dict }}
{{- $instance := get $labels "app.kubernetes.io/instance" }}
{{- if eq (get $labels "app.kubernetes.io/name") "plimsoll" }}
{{- if ne $instance $.Release.Name }}
{{- fail (printf "namespace %s already has the Plimsoll release %s, and two would share a Lease, so that only one acts; use another namespace" $.Release.Namespace $instance) }}
{{- end }}

{{- $args := (first .spec.template.spec.containers).args | default list }}
{{- if and (has "--labelled-policies" $args) (not ($.Values.policy).labelledConfigMaps) (not (has "--labelled-policies" $.Values.extraArgs)) }}
{{- range $.Values.namespaces | default (list "") }}
{{- range (lookup "plimsoll.dev/v1alpha1" "Shift" . "").items }}
{{- $from := (dig "status" "policy" "{}" . | fromJson).from | default dict }}
{{- if and $from.labelled (hasPrefix (print $.Release.Namespace "/") ($from.cluster | default "")) }}
{{- fail (printf "policy.labelledConfigMaps is off, so Deployment %[1]s/%[2]s would lose its entry and its gates; set it, or first run 'plimsoll release %[2]s -n %[1]s'" .metadata.namespace .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- if and $.Values.namespaces ($.Capabilities.APIVersions.Has "plimsoll.dev/v1alpha1/Shift") }}
{{- $before := list "" }}
{{- range (first .spec.template.spec.containers).args }}
{{- if hasPrefix "--namespaces=" . }}
{{- $before = trimPrefix "--namespaces=" . | splitList "," }}
{{- end }}
{{- end }}
{{- range $before }}
{{- if not (has . $.Values.namespaces) }}
{{- range (lookup "plimsoll.dev/v1alpha1" "Shift" . "").items }}
{{- if and (ne (dig "status" "phase" "" .) "Released") (not (has .metadata.namespace $.Values.namespaces)) }}
{{- fail (printf "namespaces leaves out %[1]s, whose Deployment %[2]s would stay paused; first run 'plimsoll release --all -n %[1]s'" .metadata.namespace .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
