rule_files: [../../../manifests/monitoring/deployment-alerts.yaml]
evaluation_interval: 1m
tests:
  # Stable is borrowed at a long pause. The Deployment's own count is 0, which is the false alarm, but no pod is missing.
  - interval: 1m
    input_series:
      - series: 'kube_deployment_spec_replicas{namespace="shop",deployment="web"}'
        values: '4+0x40'
      - series: 'kube_deployment_status_replicas_available{namespace="shop",deployment="web"}'
        values: '0+0x40'
      - series: 'kube_deployment_status_replicas_updated{namespace="shop",deployment="web"}'
        values: '0+0x40'
      - series: 'kube_replicaset_owner{namespace="shop",replicaset="web-a",owner_kind="Deployment",owner_name="web",owner_is_controller="false"}'
        values: '1+0x40'
      - series: 'kube_replicaset_status_ready_replicas{namespace="shop",replicaset="web-a"}'
        values: '3+0x40'
      - series: 'kube_replicaset_owner{namespace="shop",replicaset="web-b",owner_kind="Deployment",owner_name="web",owner_is_controller="false"}'
        values: '1+0x40'
      - series: 'kube_replicaset_status_ready_replicas{namespace="shop",replicaset="web-b"}'
        values: '1+0x40'
    promql_expr_test:
      - expr: count(kube_deployment_spec_replicas > kube_deployment_status_replicas_available)
        eval_time: 30m
        exp_samples: [{value: 1}]
      - expr: count without (alertname, alertstate) (ALERTS{alertname="KubeDeploymentReplicasMismatch", alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  # The same Deployment loses a pod for twenty minutes. Two copies of kube-state-metrics do not make up for it.
  - interval: 1m
    input_series:
      - series: 'kube_deployment_spec_replicas{namespace="shop",deployment="web"}'
        values: '4+0x40'
      - series: 'kube_deployment_status_replicas_available{namespace="shop",deployment="web"}'
        values: '0+0x40'
      - series: 'kube_deployment_status_replicas_updated{namespace="shop",deployment="web"}'
        values: '0+0x40'
      - series: 'kube_replicaset_owner{namespace="shop",replicaset="web-a",owner_kind="Deployment",owner_name="web",owner_is_controller="false"}'
        values: '1+0x40'
      - series: 'kube_replicaset_status_ready_replicas{namespace="shop",replicaset="web-a"}'
        values: '3 2+0x19 3+0x19'
      - series: 'kube_replicaset_owner{namespace="shop",replicaset="web-a",pod="second",owner_kind="Deployment",owner_name="web",owner_is_controller="false"}'
        values: '1+0x40'
      - series: 'kube_replicaset_status_ready_replicas{namespace="shop",replicaset="web-a",pod="second"}'
        values: '3 2+0x19 3+0x19'
      - series: 'kube_replicaset_owner{namespace="shop",replicaset="web-b",owner_kind="Deployment",owner_name="web",owner_is_controller="false"}'
        values: '1+0x40'
      - series: 'kube_replicaset_status_ready_replicas{namespace="shop",replicaset="web-b"}'
        values: '1+0x40'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="KubeDeploymentReplicasMismatch", alertstate="firing"})
        eval_time: 15m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="KubeDeploymentReplicasMismatch", alertstate="firing"})
        eval_time: 17m
        exp_samples:
          - {labels: '{namespace="shop",deployment="web",severity="warning"}', value: 1}
      - expr: count without (alertname, alertstate) (ALERTS{alertname="KubeDeploymentReplicasMismatch", alertstate="firing"})
        eval_time: 22m
        exp_samples: []

  # Short of pods: a managed Deployment at rest, and an unmanaged one. Not so: a whole one, and one that is still rolling.
  - interval: 1m
    input_series:
      - series: 'kube_deployment_spec_replicas{namespace="shop",deployment="managed"}'
        values: '4+0x40'
      - series: 'kube_deployment_status_replicas_available{namespace="shop",deployment="managed"}'
        values: '3+0x40'
      - series: 'kube_deployment_status_replicas_updated{namespace="shop",deployment="managed"}'
        values: '4+0x40'
      - series: 'kube_replicaset_owner{namespace="shop",replicaset="managed-a",owner_kind="Deployment",owner_name="managed",owner_is_controller="true"}'
        values: '1+0x40'
      - series: 'kube_replicaset_status_ready_replicas{namespace="shop",replicaset="managed-a"}'
        values: '3+0x40'
      - series: 'kube_replicaset_owner{namespace="shop",replicaset="managed-old",owner_kind="Deployment",owner_name="managed",owner_is_controller="false"}'
        values: '1+0x40'
      - series: 'kube_replicaset_status_ready_replicas{namespace="shop",replicaset="managed-old"}'
        values: '0+0x40'
      - series: 'kube_deployment_spec_replicas{namespace="shop",deployment="plain"}'
        values: '4+0x40'
      - series: 'kube_deployment_status_replicas_available{namespace="shop",deployment="plain"}'
        values: '3+0x40'
      - series: 'kube_deployment_status_replicas_updated{namespace="shop",deployment="plain"}'
        values: '4+0x40'
      - series: 'kube_replicaset_owner{namespace="shop",replicaset="plain-a",owner_kind="Deployment",owner_name="plain",owner_is_controller="true"}'
        values: '1+0x40'
      - series: 'kube_replicaset_status_ready_replicas{namespace="shop",replicaset="plain-a"}'
        values: '3+0x40'
      - series: 'kube_deployment_spec_replicas{namespace="shop",deployment="whole"}'
        values: '4+0x40'
      - series: 'kube_deployment_status_replicas_available{namespace="shop",deployment="whole"}'
        values: '4+0x40'
      - series: 'kube_deployment_status_replicas_updated{namespace="shop",deployment="whole"}'
        values: '4+0x40'
      - series: 'kube_deployment_spec_replicas{namespace="shop",deployment="rolling"}'
        values: '4+0x40'
      - series: 'kube_deployment_status_replicas_available{namespace="shop",deployment="rolling"}'
        values: '3+0x40'
      - series: 'kube_deployment_status_replicas_updated{namespace="shop",deployment="rolling"}'
        values: '0+0x7 1+0x7 2+0x7 3+0x7'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="KubeDeploymentReplicasMismatch", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{namespace="shop",deployment="managed",severity="warning"}', value: 1}
          - {labels: '{namespace="shop",deployment="plain",severity="warning"}', value: 1}

  # Past a deadline, Kubernetes's or Plimsoll's. A pause for a person is not stuck, and nor is an abort.
  - interval: 1m
    input_series:
      - series: 'kube_deployment_status_condition{namespace="shop",deployment="plain",condition="Progressing",status="false"}'
        values: '1+0x40'
      - series: 'kube_deployment_status_condition{namespace="shop",deployment="whole",condition="Progressing",status="false"}'
        values: '0+0x40'
      - series: 'plimsoll_phase{namespace="shop",deployment="managed",phase="Degraded"}'
        values: '1+0x40'
      - series: 'plimsoll_phase{namespace="shop",deployment="paused",phase="Paused"}'
        values: '1+0x40'
      - series: 'plimsoll_phase{namespace="shop",deployment="aborted",phase="Aborted"}'
        values: '1+0x40'
      - series: 'kube_deployment_status_condition{namespace="shop",deployment="aborted",condition="Shift",status="false"}'
        values: '1+0x40'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="KubeDeploymentRolloutStuck", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="KubeDeploymentRolloutStuck", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{namespace="shop",deployment="managed",severity="warning"}', value: 1}
          - {labels: '{namespace="shop",deployment="plain",severity="warning"}', value: 1}
