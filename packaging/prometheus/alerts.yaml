# Example alerts on tollgate's metrics. `tollgate doctor` on the controller gives the cause of most.
groups:
  - name: tollgate
    rules:
      # Only the controller in charge writes, so a backup's older heartbeat must not count.
      - alert: TollgateSilent
        expr: time() - max(tollgate_heartbeat_timestamp_seconds) > 120 or absent(tollgate_heartbeat_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: slurmctld is down or does not load tollgate}

      - alert: TollgateHasNoPolicy
        expr: tollgate_policy_loaded == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: Every job is refused for want of a policy}

      - alert: TollgatePolicyFileBroken
        expr: tollgate_policy_file_ok == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The policy file does not load and an older one is in force}

      - alert: TollgateRuleErrors
        # A counter first appears at 1, where increase() cannot see it.
        expr: >-
          increase(tollgate_rule_decisions_total{kind="error"}[15m]) > 0
          or (tollgate_rule_decisions_total{kind="error"} unless tollgate_rule_decisions_total offset 15m)
        labels: {severity: warning}
        annotations: {summary: "Rule {{ $labels.rule }} cannot be evaluated for some jobs"}

      - alert: TollgateForecastMisses
        expr: increase(tollgate_forecast_misses_total[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: Jobs get other resources than their forecast; the decision log has which}

      - alert: TollgateHookSlow
        expr: histogram_quantile(0.99, rate(tollgate_hook_seconds_bucket[15m])) > 0.005
        for: 30m
        labels: {severity: warning}
        annotations: {summary: One job in a hundred takes over 5 ms to judge}

      - alert: TollgateWeightsContested
        expr: changes(tollgate_weight_repairs_total[1h]) > 10
        labels: {severity: warning}
        annotations: {summary: Something else keeps changing TRESBillingWeights}

      - alert: TollgateProblem
        expr: tollgate_problems > 0 or tollgate_collect_problems > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: tollgate status lists a problem}

      - alert: TollgateCollectorStalled
        expr: time() - max(tollgate_collect_heartbeat_timestamp_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Finished jobs do not reach the ledger}

      - alert: TollgateBudgetsNotEnforced
        expr: tollgate_balances_ok == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The controller has no balances, so only free jobs start"}

      - alert: TollgateBudgetNearlyUsed
        expr: tollgate_budget_balance < 0.1 * tollgate_budget_granted
        labels: {severity: info}
        annotations: {summary: "Account {{ $labels.account }} has less than a tenth of its {{ $labels.unit }} left"}

      - alert: TollgateUnpricedRuns
        expr: delta(tollgate_collect_unpriced_runs[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: Jobs have ended that no price matches}

      - alert: TollgateDeliveryBehind
        expr: (tollgate_collect_delivery_backlog > 0 and tollgate_collect_receiver_up == 0) or tollgate_collect_set_aside > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Receiver {{ $labels.receiver }} does not take entries"}
