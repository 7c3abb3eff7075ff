# A Prometheus rule file. With the Prometheus Operator, it is the spec of a PrometheusRule.
groups:
  - name: plimsoll
    rules:
      # A cap from setCanaryScale, a pause or a freeze is what somebody asked for.
      - alert: PlimsollCappedTooLong
        expr: max by (namespace, deployment) (plimsoll_weight_capped{reason!~"CanaryScale|Paused|Frozen"}) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The canary of {{ $labels.namespace }}/{{ $labels.deployment }} has had less than its set weight for 15 minutes.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#plimsollcappedtoolong
      # One pod lost in ten is a load of 1.11, which should wake nobody.
      - alert: PlimsollOverTheLine
        expr: max by (namespace, deployment) (plimsoll_load_ratio) > 1.25
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A revision of {{ $labels.namespace }}/{{ $labels.deployment }} has more traffic than its available pods can carry.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#plimsollovertheline
      - alert: PlimsollStuck
        expr: |-
          max by (namespace, deployment) (plimsoll_stalled or plimsoll_waiting{reason="FreezeUnknown"}) == 1
          unless max by (namespace, deployment) (plimsoll_waiting{reason="InvalidPolicy"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The rollout of {{ $labels.namespace }}/{{ $labels.deployment }} cannot get further without help.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#plimsollstuck
      # The second half sees a counter that a new controller first reports above zero.
      - alert: PlimsollHoldLost
        expr: |-
          max by (namespace, deployment) (
            increase(plimsoll_holds_lost_total[15m]) > 0
            or (plimsoll_holds_lost_total > 0 unless plimsoll_holds_lost_total offset 15m)
          )
        labels:
          severity: warning
        annotations:
          summary: Somebody unpaused {{ $labels.namespace }}/{{ $labels.deployment }}, so Kubernetes may have rolled pods past the steps.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#plimsollholdlost
      - alert: PlimsollGatesSkipped
        expr: max by (namespace, deployment) (plimsoll_gates_skipped) == 1
        labels:
          severity: warning
        annotations:
          summary: A revision of {{ $labels.namespace }}/{{ $labels.deployment }} has all of the traffic although it passed no gates.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#plimsollgatesskipped
      # The delay is for a tool that deletes the entry some time before the Deployment.
      - alert: PlimsollEntryRemoved
        expr: max by (namespace, deployment) (plimsoll_entry_removed) == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The entry of {{ $labels.namespace }}/{{ $labels.deployment }} is gone, so its templates will ship with no gate.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#plimsollentryremoved
      - alert: PlimsollBadPolicy
        expr: min by (namespace, deployment) (plimsoll_policy_valid) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The policy of {{ $labels.namespace }}/{{ $labels.deployment }} has an error.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#plimsollbadpolicy
      # Each Lease that has candidates, or that another shard reports as needed, but no leader.
      # Then each installation of which nothing answers.
      - alert: PlimsollControllerDown
        expr: |-
          (
            max by (namespace, name) (leader_election_master_status{job=~".*plimsoll.*"} or plimsoll_lease_needed)
            unless max by (namespace, name) (leader_election_master_status{job=~".*plimsoll.*"}) == 1
          )
          or max by (namespace) (up{job=~".*plimsoll.*"}) == 0
          or absent(up{job=~".*plimsoll.*"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No Plimsoll controller {{ if $labels.name }}holds the Lease {{ $labels.name }}{{ else }}answers{{ end }}, so weights no longer follow pods.
          runbook_url: https://github.com/plimsoll-dev/plimsoll/blob/main/docs/runbooks.md#plimsollcontrollerdown
