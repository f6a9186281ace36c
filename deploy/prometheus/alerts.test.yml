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
