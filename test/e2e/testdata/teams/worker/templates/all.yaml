apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
spec:
  selector:
    matchLabels: {app: mailer}
  template:
    metadata:
      labels: {app: mailer}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: mailer
          image: {{ quote .Values.image }}
          resources:
            requests: {cpu: 10m}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: mailer}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: mailer}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: mailer-rollout
  labels: {plimsoll.dev/policy: "true"}
data:
  mailer: |
    steps: [{setWeight: 50}, {pause: {}}]
