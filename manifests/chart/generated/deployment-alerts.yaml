# Replacements for two alerts of kube-prometheus, under the same names. Turn those off, and load this
# rule file in their place. They cover every Deployment, whether or not Plimsoll manages it.
groups:
  - name: plimsoll-deployments
    rules:
      # A Deployment's status leaves out the ReplicaSets that Plimsoll has borrowed, so their pods are added.
      # One whose count of updated pods has moved lately is still rolling.
      - alert: KubeDeploymentReplicasMismatch
        expr: |-
          max by (cluster, namespace, deployment) (kube_deployment_spec_replicas)
          > sum by (cluster, namespace, deployment) (
            max by (cluster, namespace, deployment) (kube_deployment_status_replicas_available)
            or max by (cluster, namespace, replicaset) (kube_replicaset_status_ready_replicas)
            * on (cluster, namespace, replicaset) group_right
            max by (cluster, namespace, replicaset, deployment) (
              label_replace(kube_replicaset_owner{owner_kind="Deployment", owner_is_controller="false"}, "deployment", "$1", "owner_name", "(.+)")
            )
          )
          unless on (cluster, namespace, deployment) changes(kube_deployment_status_replicas_updated[10m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Deployment {{ $labels.namespace }}/{{ $labels.deployment }} has had too few pods for 15 minutes, all revisions together.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#kubedeploymentreplicasmismatch
      # Kubernetes keeps no deadline for a held Deployment, so Plimsoll's takes its place.
      - alert: KubeDeploymentRolloutStuck
        expr: |-
          max by (cluster, namespace, deployment) (
            kube_deployment_status_condition{condition="Progressing", status="false"} == 1
            or plimsoll_phase{phase="Degraded"}
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The rollout of Deployment {{ $labels.namespace }}/{{ $labels.deployment }} has been stuck for 15 minutes.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#kubedeploymentrolloutstuck
