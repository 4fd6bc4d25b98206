# Prometheus alert rules for `ebb run --metrics`.
groups:
  - name: ebb
    rules:
      # Every process of an application reports the same list, hence `max`.
      - alert: EbbScopeNeedsAttention
        expr: max by (job) (ebb_attention_oldest_age_seconds) > 300
        for: 1m
        labels: { severity: page }
        annotations:
          summary: A scope of {{ $labels.job }} is stuck. Open `ebb console` to settle it.
      - alert: EbbLedgerDown
        expr: ebb_ledger_up == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot reach its ledger, so no action can start."
      # With no process there are no gauges, and no worker finishes what a crash left.
      - alert: EbbNoProcess
        expr: max by (job) (up) == 0 and on (job) max_over_time(ebb_ledger_up[1d])
        for: 1m
        labels: { severity: page }
        annotations:
          summary: No process of {{ $labels.job }} answers, so nothing is being undone.
