global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: chainkeep
    dns_sd_configs:
      - { names: [indexers], type: A, port: 9090 }
