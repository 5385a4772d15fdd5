# One container, with its private state store in a volume.
services:
  tailrace:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: tailrace
    restart: unless-stopped
    # Pipelines finish their work in flight, and then the state store stops.
    stop_grace_period: 60s
    environment:
      TAILRACE_PUBLIC_URL: ${TAILRACE_PUBLIC_URL:-http://127.0.0.1:3000}
      # Left empty, one is generated, and printed in the container's log.
      TAILRACE_TOKEN: ${TAILRACE_TOKEN:-}
    ports:
      - 127.0.0.1:3000:3000
    # The name by which a pipeline reaches a database on the Docker host.
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - data:/var/lib/tailrace
    healthcheck:
      test: [CMD, node, --eval, "fetch('http://127.0.0.1:3000/api/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 30s
      start_period: 30s

volumes:
  data:
