# Debian's Mosquitto, on the same base as the other images.
ARG BASE=docker.io/library/python:3.14-slim-bookworm
FROM ${BASE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends mosquitto \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /run/broker
COPY start-broker /opt/
CMD ["sh", "/opt/start-broker"]
