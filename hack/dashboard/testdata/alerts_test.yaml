rule_files: [../../../manifests/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  # The reason may change on the way; a cap that was asked for never fires.
  - interval: 1m
    input_series:
      - series: 'plimsoll_weight_capped{namespace="shop",deployment="web",reason="Pods"}'
        values: '1+0x9 stale'
      - series: 'plimsoll_weight_capped{namespace="shop",deployment="web",reason="Targets"}'
        values: '_x10 1+0x9 stale'
      - series: 'plimsoll_weight_capped{namespace="shop",deployment="api",reason="CanaryScale"}'
        values: '1+0x30'
      - series: 'plimsoll_weight_capped{namespace="shop",deployment="cart",reason="Frozen"}'
        values: '1+0x30'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollCappedTooLong", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollCappedTooLong", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{namespace="shop",deployment="web",severity="warning"}', value: 1}
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollCappedTooLong", alertstate="firing"})
        eval_time: 21m
        exp_samples: []

  # Traffic with no pod at all fires; one pod lost in ten does not.
  - interval: 1m
    input_series:
      - series: 'plimsoll_load_ratio{namespace="shop",deployment="web",role="stable"}'
        values: '1 2 2 2 Inf Inf Inf Inf 1'
      - series: 'plimsoll_load_ratio{namespace="shop",deployment="api",role="stable"}'
        values: '1.11+0x10'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollOverTheLine", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollOverTheLine", alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - {labels: '{namespace="shop",deployment="web",severity="critical"}', value: 1}
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollOverTheLine", alertstate="firing"})
        eval_time: 8m
        exp_samples: []

  # A Shift that waits for a valid policy has an alert of its own.
  - interval: 1m
    input_series:
      - series: 'plimsoll_stalled{namespace="shop",deployment="web"}'
        values: '0 1+0x8 0'
      - series: 'plimsoll_stalled{namespace="shop",deployment="api"}'
        values: '1+0x10'
      - series: 'plimsoll_waiting{namespace="shop",deployment="api",reason="InvalidPolicy"}'
        values: '1+0x10'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollStuck", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollStuck", alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - {labels: '{namespace="shop",deployment="web",severity="warning"}', value: 1}
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollStuck", alertstate="firing"})
        eval_time: 10m
        exp_samples: []

  # A freeze is meant; not being able to read the freezes is not.
  - interval: 1m
    input_series:
      - series: 'plimsoll_stalled{namespace="shop",deployment="web"}'
        values: '0+0x10'
      - series: 'plimsoll_waiting{namespace="shop",deployment="web",reason="FreezeUnknown"}'
        values: '1+0x10'
      - series: 'plimsoll_waiting{namespace="shop",deployment="api",reason="Frozen"}'
        values: '1+0x10'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollStuck", alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - {labels: '{namespace="shop",deployment="web",severity="warning"}', value: 1}

  # A hold lost while no controller ran fires too. Both end by themselves.
  - interval: 1m
    input_series:
      - series: 'plimsoll_holds_lost_total{namespace="shop",deployment="web"}'
        values: '0+0x19 1+0x30'
      - series: 'plimsoll_holds_lost_total{namespace="shop",deployment="api"}'
        values: '_x20 1+0x30'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollHoldLost", alertstate="firing"})
        eval_time: 19m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollHoldLost", alertstate="firing"})
        eval_time: 22m
        exp_samples:
          - {labels: '{namespace="shop",deployment="web",severity="warning"}', value: 1}
          - {labels: '{namespace="shop",deployment="api",severity="warning"}', value: 1}
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollHoldLost", alertstate="firing"})
        eval_time: 40m
        exp_samples: []

  # Skipped gates fire at once.
  - interval: 1m
    input_series:
      - series: 'plimsoll_gates_skipped{namespace="shop",deployment="web"}'
        values: '_x2 1+0x2 stale'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollGatesSkipped", alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{namespace="shop",deployment="web",severity="warning"}', value: 1}
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollGatesSkipped", alertstate="firing"})
        eval_time: 7m
        exp_samples: []

  # Only the broken entry fires.
  - interval: 1m
    input_series:
      - series: 'plimsoll_policy_valid{namespace="shop",deployment="web"}'
        values: '1 0+0x8 1'
      - series: 'plimsoll_policy_valid{namespace="shop",deployment="api"}'
        values: '1+0x10'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollBadPolicy", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollBadPolicy", alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - {labels: '{namespace="shop",deployment="web",severity="warning"}', value: 1}
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollBadPolicy", alertstate="firing"})
        eval_time: 10m
        exp_samples: []

  # One replica is enough; a target that vanishes counts as down.
  - interval: 1m
    input_series:
      - series: 'up{job="plimsoll",instance="a"}'
        values: '0+0x20'
      - series: 'up{job="plimsoll",instance="b"}'
        values: '1+0x9 stale'
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollControllerDown", alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollControllerDown", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollControllerDown", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{severity="critical"}', value: 1}

  # East's leader is lost and its standby never takes over. West's pods vanish. South is removed, with
  # its label. The default shard changes leader, another installation dies, and another program has no leader.
  - interval: 1m
    input_series:
      - {series: 'up{job="plimsoll",namespace="ops",instance="a"}', values: '1+0x30'}
      - {series: 'up{job="plimsoll",namespace="team",instance="z"}', values: '1+0x9 0+0x20'}
      - {series: 'leader_election_master_status{job="plimsoll",namespace="ops",name="plimsoll",instance="a"}', values: '0+0x11 1+0x18'}
      - {series: 'leader_election_master_status{job="plimsoll",namespace="ops",name="plimsoll",instance="b"}', values: '1+0x9 stale'}
      - {series: 'leader_election_master_status{job="plimsoll",namespace="ops",name="plimsoll-east",instance="c"}', values: '1+0x9 stale'}
      - {series: 'leader_election_master_status{job="plimsoll",namespace="ops",name="plimsoll-east",instance="d"}', values: '0+0x30'}
      - {series: 'leader_election_master_status{job="plimsoll",namespace="ops",name="plimsoll-west",instance="e"}', values: '1+0x9 stale'}
      - {series: 'leader_election_master_status{job="plimsoll",namespace="ops",name="plimsoll-south",instance="f"}', values: '1+0x9 stale'}
      - {series: 'leader_election_master_status{job="other",namespace="ops",name="other",instance="g"}', values: '0+0x30'}
      - {series: 'plimsoll_lease_needed{job="plimsoll",namespace="ops",name="plimsoll",instance="a"}', values: '1+0x30'}
      - {series: 'plimsoll_lease_needed{job="plimsoll",namespace="ops",name="plimsoll-west",instance="a"}', values: '1+0x30'}
      - {series: 'plimsoll_lease_needed{job="plimsoll",namespace="ops",name="plimsoll-south",instance="a"}', values: '1+0x9 stale'}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollControllerDown", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollControllerDown", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{severity="critical",namespace="ops",name="plimsoll-east"}', value: 1}
          - {labels: '{severity="critical",namespace="ops",name="plimsoll-west"}', value: 1}
          - {labels: '{severity="critical",namespace="team"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'up{job="plimsoll",namespace="ops",instance="a"}', values: '1+0x9 stale'}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollControllerDown", alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{severity="critical"}', value: 1}

  # The second Deployment is deleted a minute after its entry.
  - interval: 1m
    input_series:
      - {series: 'plimsoll_entry_removed{namespace="shop",deployment="web"}', values: '1+0x9 stale'}
      - {series: 'plimsoll_entry_removed{namespace="shop",deployment="api"}', values: '_ _ 1 1 stale'}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollEntryRemoved", alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{namespace="shop",deployment="web",severity="warning"}', value: 1}
      - expr: count without (alertname, alertstate) (ALERTS{alertname="PlimsollEntryRemoved", alertstate="firing"})
        eval_time: 11m
        exp_samples: []
