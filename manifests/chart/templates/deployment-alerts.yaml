{{- if .Values.monitoring.deploymentAlerts }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "plimsoll.name" . }}-deployments
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge (include "plimsoll.labels" . | fromYaml) .Values.monitoring.labels | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "generated/deployment-alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
