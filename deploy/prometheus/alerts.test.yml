# promtool test rules alerts.test.yml
rule_files:
  - alerts.yml

tests:
  - name: a follower with a slot delay, a daily job and a reorg raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="chainkeep"}', values: 1+0x30 }
      - { series: beacon_indexer_chain_head_slot, values: 0+12x30 }
      - { series: chainkeep_execution_chain_head_block, values: 0+12x30 }
      - { series: 'beacon_indexer_chain_lag_slots{stage="raw", name="blocks"}', values: 700+0x30 }
      - { series: 'beacon_indexer_chain_lag_slots{stage="transformed", name="blocks"}', values: 710+0x30 }
      - { series: 'beacon_indexer_chain_lag_slots{stage="raw", name="validators"}', values: 17000+12x30 }
      - { series: 'chainkeep_execution_chain_lag_blocks{stage="raw", name="blocks"}', values: 1+0x30 }
      - { series: 'beacon_indexer_chunks_total{loader="blocks", status="completed"}', values: 0+12x30 }
      - { series: 'beacon_indexer_chunks_total{loader="blocks", status="failed"}', values: 3+0x30 }
      - { series: chainkeep_failed_checks_total, values: 0+0x20 2+0x9 }
      - { series: chainkeep_retries_total, values: 0+1x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: no target at all
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="ChainkeepDown"}', value: 1 }

  - name: each fault raises its alert, for the loader that has it
    interval: 1m
    input_series:
      - { series: 'up{job="chainkeep"}', values: 0+0x30 }
      - { series: beacon_indexer_chain_head_slot, values: 500+0x30 }
      - { series: 'beacon_indexer_chain_lag_slots{stage="raw", name="blocks"}', values: 0+0x30 }
      - { series: 'beacon_indexer_chain_lag_slots{stage="transformed", name="blocks"}', values: 400+0x30 }
      - { series: 'beacon_indexer_chain_lag_slots{stage="raw", name="rewards"}', values: 2000+0x30 }
      - { series: 'beacon_indexer_chain_lag_slots{stage="transformed", name="rewards"}', values: 2000+0x30 }
      - { series: 'beacon_indexer_chain_lag_slots{stage="raw", name="validators"}', values: 30000+0x30 }
      - { series: 'chainkeep_execution_chain_lag_blocks{stage="raw", name="blocks"}', values: 400+0x30 }
      - { series: 'beacon_indexer_chunks_total{loader="rewards", status="failed"}', values: 0+0x25 1+0x4 }
      - { series: 'chainkeep_execution_chunks_total{loader="blocks", status="failed"}', values: 0+1x30 }
      - { series: 'beacon_indexer_transform_failures_total{loader="validators", fork="fulu"}', values: 1+6x30 }
      - { series: chainkeep_failed_checks_total, values: 0+2x30 }
      - { series: chainkeep_retries_total, values: 0+12x30 }
      - { series: 'beacon_indexer_unknown_fork_total{fork="heze"}', values: 1+0x30 }
    promql_expr_test:
      - expr: count by (alertname, name, loader, fork) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="ChainkeepDown"}', value: 1 }
          - { labels: '{alertname="ChainkeepHeadStuck"}', value: 1 }
          - { labels: '{alertname="ChainkeepLoadLagging", name="rewards"}', value: 1 }
          - { labels: '{alertname="ChainkeepSnapshotsLagging"}', value: 1 }
          - { labels: '{alertname="ChainkeepTransformLagging", name="blocks"}', value: 1 }
          - { labels: '{alertname="ChainkeepExecutionLagging"}', value: 1 }
          - { labels: '{alertname="ChainkeepChunksFailing", loader="rewards"}', value: 1 }
          - { labels: '{alertname="ChainkeepChunksFailing", loader="blocks"}', value: 1 }
          - { labels: '{alertname="ChainkeepChunksFailing", loader="validators"}', value: 1 }
          - { labels: '{alertname="ChainkeepBadData"}', value: 1 }
          - { labels: '{alertname="ChainkeepRetrying"}', value: 1 }
          - { labels: '{alertname="ChainkeepUnknownFork", fork="heze"}', value: 1 }

  - name: one missed vote, a few missed sync duties and a restart raise nothing
    interval: 1m
    input_series:
      - { series: 'up{job="chainkeep"}', values: 1+0x30 }
      - { series: 'chainkeep_validators_known{instance="follower"}', values: 1+0x25 0+0x4 }
      - { series: 'chainkeep_validators_offline{label="home"}', values: 0+0x30 }
      - { series: 'chainkeep_validators_missed_attestations_in_a_row{label="home"}', values: 1+0x30 }
      - { series: 'chainkeep_validators_missed_proposals{label="home"}', values: 0+0x30 }
      - { series: 'chainkeep_validators_slashings{label="home"}', values: 0+0x30 }
      - { series: 'chainkeep_validators_wrong_fee_recipients{label="home"}', values: 0+0x30 }
      - { series: 'chainkeep_validators_sync_duties{label="home"}', values: 7000+0x30 }
      - { series: 'chainkeep_validators_missed_sync_duties{label="home"}', values: 200+0x30 }
      - { series: 'chainkeep_validators_sync_duties{label="just begun"}', values: 10+0x30 }
      - { series: 'chainkeep_validators_missed_sync_duties{label="just begun"}', values: 3+0x30 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: [] }

  - name: an offline validator fires at the second look, once for all processes, and clears; its label stays inert
    interval: 1m
    input_series:
      - { series: 'chainkeep_validators_offline{instance="a", label="<!channel> {{ 1 }}"}', values: 2 2 0 }
      - { series: 'chainkeep_validators_offline{instance="b", label="<!channel> {{ 1 }}"}', values: 2 2 0 }
    alert_rule_test:
      - { alertname: ChainkeepValidatorOffline, eval_time: 0m, exp_alerts: [] }
      - alertname: ChainkeepValidatorOffline
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, label: "<!channel> {{ 1 }}" }
            exp_annotations:
              summary: "Validators with this label have stopped voting: 2. The status page names them."
      - { alertname: ChainkeepValidatorOffline, eval_time: 2m, exp_alerts: [] }

  - name: a follower that falls behind says unknown in place of offline
    interval: 1m
    input_series:
      - { series: 'up{job="chainkeep"}', values: 1+0x10 }
      - { series: chainkeep_validators_known, values: 1 1 0+0x8 }
      - { series: 'chainkeep_validators_offline{label="home"}', values: 1 1 stale }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - { labels: '{alertname="ChainkeepValidatorsUnknown"}', value: 1 }

  - name: each fault of a validator raises its alert, for the label that has it or for none
    interval: 1m
    input_series:
      - { series: 'up{job="chainkeep"}', values: 1 1 }
      - { series: chainkeep_validators_offline, values: 1 1 }
      - { series: 'chainkeep_validators_missed_proposals{label="home"}', values: 0 1 }
      - { series: 'chainkeep_validators_missed_proposals{label="office"}', values: 0 0 }
      - { series: 'chainkeep_validators_sync_duties{label="office"}', values: 300 305 }
      - { series: 'chainkeep_validators_missed_sync_duties{label="office"}', values: 30 35 }
      - { series: 'chainkeep_validators_slashings{label="home"}', values: 0 1 }
      - { series: 'chainkeep_validators_wrong_fee_recipients{label="office"}', values: 0 1 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 0m, exp_samples: [] }
      - expr: count by (alertname, label) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - { labels: '{alertname="ChainkeepValidatorOffline"}', value: 1 }
          - { labels: '{alertname="ChainkeepProposalMissed", label="home"}', value: 1 }
          - { labels: '{alertname="ChainkeepSyncDutiesMissed", label="office"}', value: 1 }
          - { labels: '{alertname="ChainkeepValidatorSlashed", label="home"}', value: 1 }
          - { labels: '{alertname="ChainkeepWrongFeeRecipient", label="office"}', value: 1 }
