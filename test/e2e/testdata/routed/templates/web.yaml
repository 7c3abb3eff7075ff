# The tests also render this for kubectl, so it uses none of Helm's functions. The route holds .Values.change.
apiVersion: v1
kind: ConfigMap
metadata: {name: plimsoll}
data:
  web: |
    drainSeconds: 200ms
    settleSeconds: {{ .Values.settle }}
    scaleDownDelaySeconds: 0
{{- if eq .Values.route "selector" }}
    strategy: blueGreen
    autoPromotionEnabled: false
{{- else }}
    mesh: {{ .Values.mesh }}
    steps: [{setWeight: 50}, {pause: {}}]
{{- end }}
{{- if eq .Values.route "istio-hosts" }}
    istio: {hosts: true}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: {{ .Values.port }}}
{{- if eq .Values.route "selector" }}
    - {name: admin, port: {{ .Values.change }}, targetPort: 8080}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  progressDeadlineSeconds: {{ .Values.change }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      automountServiceAccountToken: false
      hostNetwork: false
      containers:
        - name: web
          image: {{ .Values.image }}
          ports: [{name: http, containerPort: {{ .Values.port }}}]
          resources: {}
{{- if eq .Values.image "web:v1" }}
          env: [{name: ONLY_IN_V1, value: "yes"}]
{{- end }}
{{- if eq .Values.mesh "gateway" }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{group: "", kind: Service, name: web, port: 80}]
  rules:
    - backendRefs: [{name: web, port: 80}]
      timeouts: {request: {{ .Values.change }}s}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches: [{method: {service: shop.V{{ .Values.change }}}}]
      backendRefs: [{name: web, port: 80}]
{{- else if eq .Values.mesh "istio" }}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: web}
spec:
  host: web
  subsets: [{name: all-{{ .Values.change }}, labels: {app: web}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: web}
spec:
  hosts: [web]
  http:
    - route: [{destination: {host: web}}]
      timeout: {{ .Values.change }}s
{{- else if eq .Values.mesh "smi" }}
---
apiVersion: split.smi-spec.io/v1alpha2
kind: TrafficSplit
metadata: {name: web}
spec:
  service: web
  backends: [{service: web, weight: {{ .Values.change }}}]
{{- else if eq .Values.mesh "alb" }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    alb.ingress.kubernetes.io/target-type: ip
spec:
  ingressClassName: alb
  rules:
    - http:
        paths:
          - {path: /{{ .Values.change }}, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
{{- end }}
