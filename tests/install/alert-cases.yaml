# For `promtool test rules`.
rule_files: [../../packaging/prometheus/alerts.yaml]
tests:
  - name: a healthy controller beside a backup that stopped writing
    interval: 1m
    input_series:
      - {series: 'tollgate_heartbeat_timestamp_seconds{instance="primary"}', values: 0+60x60}
      - {series: 'tollgate_heartbeat_timestamp_seconds{instance="backup"}', values: 0+0x60}
      - {series: tollgate_collect_heartbeat_timestamp_seconds, values: 0+60x60}
      - {series: tollgate_policy_loaded, values: 1+0x60}
      - {series: tollgate_weight_repairs_total, values: 2+0x60}
      - {series: tollgate_balances_ok, values: 0 0 1+0x58}
      - {series: 'tollgate_budget_granted{account="physics",unit="SU"}', values: 1000+0x60}
      - {series: 'tollgate_budget_balance{account="physics",unit="SU"}', values: 1000-15x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: a controller and a collector that stopped, a first error, and a receiver that is down
    interval: 1m
    input_series:
      - {series: tollgate_heartbeat_timestamp_seconds, values: 0+0x60}
      - {series: tollgate_collect_heartbeat_timestamp_seconds, values: 0+0x60}
      - {series: 'tollgate_rule_decisions_total{rule="qos",kind="error"}', values: _x55 1+0x5}
      - {series: 'tollgate_collect_delivery_backlog{receiver="billing"}', values: 0+1x60}
      - {series: 'tollgate_collect_receiver_up{receiver="billing"}', values: 0+0x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="TollgateSilent"}', value: 1}
          - {labels: '{alertname="TollgateCollectorStalled"}', value: 1}
          - {labels: '{alertname="TollgateRuleErrors"}', value: 1}
          - {labels: '{alertname="TollgateDeliveryBehind"}', value: 1}

  - name: no balances, and one account of two that is nearly out
    interval: 1m
    input_series:
      - {series: tollgate_balances_ok, values: 0+0x10}
      - {series: 'tollgate_budget_granted{account="physics",unit="SU"}', values: 1000+0x10}
      - {series: 'tollgate_budget_balance{account="physics",unit="SU"}', values: 99+0x10}
      - {series: 'tollgate_budget_granted{account="biology",unit="SU"}', values: 100+0x10}
      - {series: 'tollgate_budget_balance{account="biology",unit="SU"}', values: 99+0x10}
    alert_rule_test:
      - alertname: TollgateBudgetsNotEnforced
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The controller has no balances, so only free jobs start"}
      - alertname: TollgateBudgetNearlyUsed
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: info, account: physics, unit: SU}
            exp_annotations: {summary: Account physics has less than a tenth of its SU left}

  - name: each other fault
    interval: 1m
    input_series:
      - {series: tollgate_heartbeat_timestamp_seconds, values: 0+60x60}
      - {series: tollgate_policy_loaded, values: 0+0x60}
      - {series: tollgate_policy_file_ok, values: 0+0x60}
      - {series: tollgate_forecast_misses_total, values: 0+0x30 1+0x29}
      - {series: 'tollgate_hook_seconds_bucket{le="0.005"}', values: 0+90x60}
      - {series: 'tollgate_hook_seconds_bucket{le="0.01"}', values: 0+100x60}
      - {series: 'tollgate_hook_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: tollgate_weight_repairs_total, values: 0+1x60}
      - {series: tollgate_collect_problems, values: 1+0x60}
      - {series: tollgate_collect_unpriced_runs, values: 0+0x30 1+0x29}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="TollgateHasNoPolicy"}', value: 1}
          - {labels: '{alertname="TollgatePolicyFileBroken"}', value: 1}
          - {labels: '{alertname="TollgateForecastMisses"}', value: 1}
          - {labels: '{alertname="TollgateHookSlow"}', value: 1}
          - {labels: '{alertname="TollgateWeightsContested"}', value: 1}
          - {labels: '{alertname="TollgateProblem"}', value: 1}
          - {labels: '{alertname="TollgateUnpricedRuns"}', value: 1}
