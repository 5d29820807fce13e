# Choose a database password once, and start:
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up --build --detach
x-hakari: &hakari
  build: .
  init: true
  restart: unless-stopped
  environment:
    HAKARI_DATABASE_URL: postgresql://hakari@db/hakari
    # Apart from the URL, so that the password may hold any character.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a password of your own in .env}
    # Passed on from .env, if they are set there.
    HAKARI_PUBLIC_URL:
    HAKARI_TRUSTED_PROXIES:
    HAKARI_AUTO_CALIBRATE_ANSWERS:
    HAKARI_GUEST_STARTS:
    HAKARI_OPEN_TEST_QUESTIONS:
    HAKARI_JOB_TIME_LIMIT_SECONDS:
    HAKARI_LOG_LEVEL:
    HAKARI_METRICS_TOKEN:
  volumes:
    - files:/data # for backups
  stop_grace_period: 15s
  depends_on:
    db:
      condition: service_healthy

services:
  web:
    <<: *hakari
    command: [hakari, serve, --host, 0.0.0.0, --no-worker]
    ports:
      - ${HAKARI_BIND:-127.0.0.1}:8000:8000

  worker:
    <<: *hakari
    command: [hakari, worker]
    healthcheck:
      disable: true # the image's check is for the web server

  db:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: hakari
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hakari]
      interval: 5s
      retries: 12

volumes:
  database:
  files:
