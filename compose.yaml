# The dashboard, a gateway with two workers, and PostgreSQL. docs/team.md says what goes in .env.
name: atlas

x-atlas: &atlas
  build: .
  env_file: .env
  environment:
    ATLAS_DATABASE_URL: postgresql://atlas:${POSTGRES_PASSWORD:?Set it in .env}@database/atlas
    ATLAS_SECRET_KEY: ${ATLAS_SECRET_KEY:?Set it in .env}
  volumes:
    - home:/data
  depends_on:
    database:
      condition: service_healthy
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Running answers get 25 seconds, and then the log is written.
  stop_grace_period: 40s

services:
  dashboard:
    <<: *atlas
    ports:
      - 127.0.0.1:8501:8501

  gateway:
    <<: *atlas
    command: [serve, --host, 0.0.0.0, --gateway-only, --workers, "${ATLAS_WORKERS:-2}"]
    ports:
      - 127.0.0.1:8502:8501

  database:
    image: postgres:17
    # Each Atlas process opens up to 32.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: atlas
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on a Unix socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, atlas]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  home:
  database:
