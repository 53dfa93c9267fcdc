# The fleet's server. Run `airfed fleet init --host NAME` first, which makes ./fleet.
name: airfed-server

x-logging: &logging
  driver: json-file
  options:
    max-size: 10m

services:
  broker:
    build:
      context: .
      dockerfile: Dockerfile
    restart: unless-stopped
    logging: *logging
    ports:
      - "8883:8883"
      - "${WSS_PORT:-443}:8443"
    volumes:
      - ./fleet/broker:/config:ro

  aggregator:
    build:
      context: ..
      dockerfile: services/Dockerfile
      args:
        SERVICE: aggregator
    restart: unless-stopped
    logging: *logging
    # It reaches the broker at the published port, so the engine needs no DNS of its own.
    network_mode: host
    healthcheck:
      test: ["CMD", "sh", "/opt/airfed/alive"]
      interval: 1m
    depends_on:
      - broker
    env_file:
      - fleet/aggregator.env
    environment:
      AIRFED_BROKER_URL: mqtts://127.0.0.1:8883
    volumes:
      - aggregator-data:/data

volumes:
  aggregator-data: {}
