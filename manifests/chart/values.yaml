image:
  # Where you pushed the image with `make image IMAGE=...`.
  repository: plimsoll
  # Empty is the chart's appVersion. A digest overrides the tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads; the others wait to take over.
replicas: 2

# The namespaces to manage, each through a Role of its own. Empty is all of them.
namespaces: []

# Each name adds a controller for the namespaces labelled plimsoll.dev/shard=NAME.
shards: []

# Obey 'plimsoll freeze -A'. It takes a ClusterRole, even with namespaces; turn it off only if you may not create one.
clusterFreezes: true

# The meshes whose routes the controller may read and write.
meshes: [smi, istio, alb, gateway]

policy:
  # The cluster's layer: the defaults, profiles and requirements of every namespace. A map, or its text.
  defaults: {}
  # Also read entries from ConfigMaps labelled plimsoll.dev/policy: "true", so that each team's chart
  # can have its own. The controller may then read every ConfigMap of the namespaces that it manages.
  labelledConfigMaps: false
  # The groups that may read the cluster's layer, which plimsoll policy, doctor and init do.
  readers: []

analysis:
  # The Prometheus for policies that name none.
  prometheusAddress: ""
  # Which tenant each namespace is there, such as ["{{namespace}}", "shop=retail"].
  # A namespace with none may query only its own series.
  prometheusTenants: []
  # Empty is X-Scope-OrgID.
  prometheusTenantHeader: ""
  # Sign its queries, for Amazon's managed Prometheus in this region.
  prometheusAWSRegion: ""
  # The namespaces whose checks may read CloudWatch with the controller's own AWS role.
  cloudWatchNamespaces: []
  # The addresses that policies may send checks and notifications to.
  allowAddresses: []
  # Let the controller get, never list, the Secrets that policies name.
  secrets: true
  # If not empty, only Secrets of these names.
  secretNames: []
  # Let the controller run Jobs as checks.
  jobs: true

notifications:
  # What they call this cluster.
  clusterName: ""
  # The URL that they link to. It may hold {{cluster}}, {{namespace}}, {{deployment}}, {{attempt}} and {{revision}}.
  link: ""

crds:
  # Turn off to apply manifests/crds yourself, or for a second release.
  install: true

roles:
  # Create the ClusterRoles plimsoll-viewer, plimsoll-promoter and plimsoll-freezer.
  create: true
  # Add them to Kubernetes' own view, edit and admin roles.
  aggregate: true

admissionPolicy:
  # Refuse to unpause a Deployment that Plimsoll holds, and a false name on an order.
  # Turn off only if you may not create a ValidatingAdmissionPolicy.
  enabled: true

monitoring:
  # The first three need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alerts: false
  # Replacements for two of kube-prometheus's Deployment alerts. Turn its own off: see docs/metrics.md.
  deploymentAlerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # Labels for those objects, such as the one that your Prometheus selects.
  labels: {}

serviceAccount:
  # For example the IAM role that verifies ALB weights.
  annotations: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}

extraArgs: []
env: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
