# Every service on one machine. docs/deploying.md says how to make the .env file that holds the secrets.
name: pianoprint

x-token: &token
  PIANOPRINT_SERVICE_TOKEN: ${PIANOPRINT_SERVICE_TOKEN:?make one with openssl rand -hex 32}
x-stores: &stores
  PIANOPRINT_REDIS_URL: redis://:${REDIS_PASSWORD:?make one with openssl rand -hex 32}@redis:6379/0
  PIANOPRINT_DATABASE_URL: postgresql://pianoprint:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgres/pianoprint

x-container: &container
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # it rotates, which Docker's default does not

x-pianoprint: &pianoprint
  <<: *container
  image: pianoprint
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 30s
  env_file: [{path: settings.env, required: false}]
  healthcheck:
    test: [CMD, python, -c, "import sys, urllib.request as web; web.urlopen(sys.argv[1])", "http://127.0.0.1:3000/readyz"]
    interval: 10s
    timeout: 5s
    start_period: 60s

x-service: &service
  <<: *pianoprint
  environment: *token

x-worker: &worker
  <<: *pianoprint
  environment: {<<: *stores, PIANOPRINT_WORKER_PORT: "3000"}
  volumes: ["home:/data"]
  depends_on: &stores-ready
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  gateway:
    <<: *pianoprint
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [serve]
    environment:
      <<: [*token, *stores]
      PIANOPRINT_ADMIN_KEY: ${PIANOPRINT_ADMIN_KEY:?make one with openssl rand -hex 32}
      PIANOPRINT_CLEANUP_URL: http://cleanup:3000
      PIANOPRINT_FEATURES_URL: http://features:3000
      PIANOPRINT_MODELS_URL: http://models:3000
      PIANOPRINT_CHARTS_URL: http://charts:3000
      PIANOPRINT_TRANSCRIPTION_URL: http://transcription:3000
      PIANOPRINT_SERVE_WORKER: "false"
      PIANOPRINT_METRICS_PORT: "9090"
    # Loopback unless asked, since keys would cross the network in the clear.
    ports: ["${PUBLISH:-127.0.0.1:3000}:3000"]
    volumes: ["home:/data"]
    depends_on: *stores-ready

  cleanup:
    <<: *service
    command: [serve, --service, cleanup]

  features:
    <<: *service
    command: [serve, --service, features]

  models:
    <<: *service
    command: [serve, --service, models]
    volumes: ["home:/data"]

  charts:
    <<: *service
    command: [serve, --service, charts]
    volumes: ["home:/data"]

  transcription:
    <<: *service
    command: [serve, --service, transcription]
    # On disk, not in memory: uploads wait here, and a video of a few minutes can be of gigabytes.
    tmpfs: []
    volumes: [/tmp]

  worker-cpu:
    <<: *worker
    command: [worker, --queue, cpu]

  worker-transcription:
    <<: *worker
    command: [worker, --queue, transcription]

  worker-gpu:
    <<: *worker
    profiles: [gpu]
    image: pianoprint-cuda
    build: {context: .., dockerfile: deploy/Dockerfile, args: {EXTRA: train}}
    command: [worker, --queue, gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  migrate:
    <<: *pianoprint
    command: [migrate]
    restart: "no"
    healthcheck: {disable: true}
    environment: *stores
    volumes: ["home:/data"]
    depends_on:
      postgres: {condition: service_healthy}

  # Nothing is saved: the queue is refilled from the job records, and the rest is a cache.
  redis:
    <<: *container
    image: redis:7
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru, --requirepass, "${REDIS_PASSWORD:?}"]
    environment: {REDISCLI_AUTH: "${REDIS_PASSWORD:?}"}
    healthcheck: {test: [CMD-SHELL, redis-cli ping | grep -q PONG], interval: 5s}

  postgres:
    <<: *container
    image: postgres:15
    environment: {POSTGRES_USER: pianoprint, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}"}
    volumes: ["postgres:/var/lib/postgresql/data"]
    # Over TCP, because the server that creates the database listens on a socket alone, and then stops.
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, pianoprint], interval: 5s, start_period: 30s}

  prometheus:
    <<: *container
    profiles: [monitoring]
    image: prom/prometheus:v2.53.0
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    <<: *container
    profiles: [monitoring]
    image: grafana/grafana:11.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?make one with openssl rand -hex 32}
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  home:
  postgres:
  prometheus:
  grafana:
