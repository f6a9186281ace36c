# chainkeep on ClickHouse, with Prometheus and Grafana. Fill in .env from .env.example first.
name: chainkeep

x-account: &account
  CLICKHOUSE_USER: chainkeep
  CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in .env}

x-chainkeep: &chainkeep
  build: { context: .., dockerfile: deploy/Dockerfile }
  env_file: .env
  environment:
    <<: *account
    BEACON_NODE_URL: ${BEACON_NODE_URL:?set it in .env}
    STORAGE_BACKEND: clickhouse
    CLICKHOUSE_HOST: clickhouse
    CLICKHOUSE_PORT: 8123
    CLICKHOUSE_SECURE: "false"
    METRICS_PORT: 9090
  depends_on:
    clickhouse: { condition: service_healthy }
  restart: unless-stopped

x-monitored: &monitored
  <<: *chainkeep
  # Prometheus finds whichever of them run by this one name.
  networks:
    default: { aliases: [indexers] }
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9090/health"]

services:
  sync:
    <<: *monitored
    profiles: [sync]
    command: sync --follow

  realtime:
    <<: *monitored
    profiles: [workloads]
    command: load realtime

  transform:
    <<: *monitored
    profiles: [workloads]
    command: transform run --continuous

  validators:
    <<: *chainkeep
    profiles: [workloads]
    init: true
    entrypoint: [sh, -c, "while true; do chainkeep load backfill --loaders validators; sleep 1d; done"]

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    environment: *account
    ports: ["127.0.0.1:8123:8123"]
    volumes: ["clickhouse:/var/lib/clickhouse"]
    ulimits: { nofile: 262144 }
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/chainkeep.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/chainkeep.yml:ro
      - ./grafana/chainkeep.json:/etc/grafana/dashboards/chainkeep.json:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  clickhouse:
  prometheus:
  grafana:
