# For one store, whose processes are scraped as the job `chainkeep`.
groups:
  - name: chainkeep
    rules:
      - alert: ChainkeepDown
        expr: up{job="chainkeep"} == 0 or absent(up{job="chainkeep"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A process does not answer, or none is found.

      # A node that has stopped leaves the lag at 0.
      - alert: ChainkeepHeadStuck
        expr: changes(beacon_indexer_chain_head_slot[10m]) == 0 or changes(chainkeep_execution_chain_head_block[10m]) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The nodes tell no new head. Run chainkeep doctor.

      # Keep the limit above REALTIME_SLOT_DELAY.
      - alert: ChainkeepLoadLagging
        expr: max by (name) (beacon_indexer_chain_lag_slots{stage="raw", name!~"all|validators"}) > 1000
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.name }} is far behind the head."

      # A daily job may load these. The limit is 30 hours of 5-second slots, and 3 days of 12-second ones.
      - alert: ChainkeepSnapshotsLagging
        expr: max(beacon_indexer_chain_lag_slots{stage="raw", name="validators"}) > 21600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A snapshot of the validators is overdue.

      - alert: ChainkeepTransformLagging
        expr: |
          max by (name) (
            beacon_indexer_chain_lag_slots{stage="transformed"}
            - ignoring (stage) beacon_indexer_chain_lag_slots{stage="raw"}
          ) > 300
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.name }} is loaded, and not derived."

      - alert: ChainkeepExecutionLagging
        expr: max by (stage) (chainkeep_execution_chain_lag_blocks{name="blocks"}) > 300
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "The execution layer is far behind the head at the {{ $labels.stage }} stage."

      - alert: ChainkeepChunksFailing
        expr: |
          sum by (loader) (increase(beacon_indexer_chunks_total{status="failed"}[15m])) > 0
          or sum by (loader) (increase(chainkeep_execution_chunks_total{status="failed"}[15m])) > 0
          or sum by (loader) (increase(beacon_indexer_transform_failures_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Chunks of {{ $labels.loader }} have failed. Run chainkeep maintain check."

      # A reorg can fail a check or two.
      - alert: ChainkeepBadData
        expr: increase(chainkeep_failed_checks_total[15m]) > 10
        labels: { severity: warning }
        annotations:
          summary: Data keeps failing to decode or to hash. The log names its source.

      - alert: ChainkeepRetrying
        expr: rate(chainkeep_retries_total[5m]) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A node or the database keeps failing.

      - alert: ChainkeepUnknownFork
        expr: max by (fork) (beacon_indexer_unknown_fork_total) > 0
        labels: { severity: warning }
        annotations:
          summary: "The network has scheduled {{ $labels.fork }}, which this release cannot decode."

  # These go by label, as only the first 1,000 validators have series by index. A label is anyone's text, and a chat
  # would take it for markup, so no summary quotes it.
  - name: validators
    rules:
      # The metric waits for two missed votes. If the second is only late, it shows for a slot or two.
      - alert: ChainkeepValidatorOffline
        expr: max by (label) (chainkeep_validators_offline) > 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "Validators with this label have stopped voting: {{ $value }}. The status page names them."

      # No other rule of this group can fire meanwhile.
      - alert: ChainkeepValidatorsUnknown
        expr: max(chainkeep_validators_known) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: chainkeep cannot tell how the validators are doing. The status page says why.

      - alert: ChainkeepProposalMissed
        expr: max by (label) (chainkeep_validators_missed_proposals) > 0
        labels: { severity: warning }
        annotations:
          summary: "Proposals missed with this label in the last 24 hours: {{ $value }}."

      # A sound validator misses a few in a hundred, and its first few say little.
      - alert: ChainkeepSyncDutiesMissed
        expr: |
          max by (label) (chainkeep_validators_missed_sync_duties) > max by (label) (chainkeep_validators_sync_duties) / 10
          and max by (label) (chainkeep_validators_missed_sync_duties) > 32
        labels: { severity: warning }
        annotations:
          summary: "Sync signatures missed with this label in the last 24 hours: {{ $value }}, which is over a tenth."

      - alert: ChainkeepValidatorSlashed
        expr: max by (label) (chainkeep_validators_slashings) > 0
        labels: { severity: critical }
        annotations:
          summary: "Validators slashed with this label: {{ $value }}. Check that no key runs in two places."

      - alert: ChainkeepWrongFeeRecipient
        expr: max by (label) (chainkeep_validators_wrong_fee_recipients) > 0
        labels: { severity: critical }
        annotations:
          summary: "Blocks with this label that did not pay the expected address in the last 24 hours: {{ $value }}."
