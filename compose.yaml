# Two replicas on PostgreSQL, behind a balancer. See docs/deployment.md.
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: moothall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put it in .env, as docs/deployment.md shows}
    volumes: [store:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username moothall
      interval: 2s
      retries: 30

  hub:
    build: .
    restart: unless-stopped
    init: true
    deploy: {replicas: 2}
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      MOOTHALL_DB: postgresql://moothall@postgres/moothall
      PGPASSWORD: ${POSTGRES_PASSWORD}
      MOOTHALL_ENCRYPTION_KEY: ${MOOTHALL_ENCRYPTION_KEY:-}
    volumes: [redaction_key:/home/moothall/.config]

  balancer:
    image: caddy:2
    restart: unless-stopped
    depends_on: [hub]
    ports: ["127.0.0.1:8470:8470"]
    configs:
      - {source: caddy, target: /etc/caddy/Caddyfile}

configs:
  caddy:
    content: |
      :8470 {
        reverse_proxy {
          dynamic a hub 8470 {
            refresh 5s
          }
          lb_try_duration 5s
        }
      }

volumes:
  redaction_key:
  store:
