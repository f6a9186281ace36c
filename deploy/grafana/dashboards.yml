apiVersion: 1
providers:
  - { name: chainkeep, type: file, options: { path: /etc/grafana/dashboards } }
