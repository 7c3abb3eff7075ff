{{- if and .Values.shards .Values.namespaces }}
{{- fail "set shards or namespaces, not both: a shard finds its namespaces by their label" }}
{{- end }}
{{- range $shard := prepend (without .Values.shards "default") "" }}
{{- $name := printf "%s-%s" (include "plimsoll.name" $) $shard | trimSuffix "-" }}
{{- $selector := printf "%s\nplimsoll.dev/shard: %q" (include "plimsoll.selector" $) $shard }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $selector) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "plimsoll.name" . }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ include "plimsoll.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - controller
            - --leader-elect
            - --leader-election-namespace={{ .Release.Namespace }}
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --cluster-policy={{ .Release.Namespace }}/{{ include "plimsoll.clusterPolicy" . }}
            {{- if (.Values.policy).labelledConfigMaps }}
            - --labelled-policies
            {{- end }}
            {{- with .Values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            {{- if eq (toString .Values.clusterFreezes) "false" }}
            - --cluster-freezes=false
            {{- end }}
            {{- if $.Values.shards }}
            - --shard={{ $shard | default "default" }}
            {{- end }}
            {{- with .Values.analysis.prometheusAddress }}
            - {{ printf "--prometheus-address=%s" . | quote }}
            {{- end }}
            {{- range .Values.analysis.prometheusTenants }}
            - {{ printf "--prometheus-tenant=%s" . | quote }}
            {{- end }}
            {{- with .Values.analysis.prometheusTenantHeader }}
            - {{ printf "--prometheus-tenant-header=%s" . | quote }}
            {{- end }}
            {{- with .Values.analysis.prometheusAWSRegion }}
            - {{ printf "--prometheus-aws-region=%s" . | quote }}
            {{- end }}
            {{- with .Values.analysis.cloudWatchNamespaces }}
            - {{ printf "--cloudwatch-namespaces=%s" (join "," .) | quote }}
            {{- end }}
            {{- range .Values.analysis.allowAddresses }}
            - {{ printf "--allow-address=%s" . | quote }}
            {{- end }}
            {{- with (.Values.notifications).clusterName }}
            - {{ printf "--cluster-name=%s" . | quote }}
            {{- end }}
            {{- with (.Values.notifications).link }}
            - {{ printf "--notification-link=%s" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- $selector | nindent 14 }}
      {{- include "plimsoll.placement" . }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "plimsoll.name" . }}-metrics
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "plimsoll.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
