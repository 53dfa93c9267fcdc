# A station, for `balena push`. Settings are balena variables; see docs/deploy.md.
# balena's older parser needs the version, and neither of its parsers takes bind mounts.
version: "2.4"

services:
  acquisition:
    build:
      context: .
      dockerfile: services/Dockerfile
      args:
        SERVICE: acquisition
    restart: always
    devices:
      - /dev/i2c-1:/dev/i2c-1
    volumes:
      - station-data:/data

  preprocessing:
    build:
      context: .
      dockerfile: services/Dockerfile
      args:
        SERVICE: preprocessing
    restart: always
    volumes:
      - station-data:/data

  client:
    build:
      context: .
      dockerfile: services/Dockerfile
      args:
        SERVICE: client
    restart: always
    volumes:
      - station-data:/data

  monitor:
    build:
      context: .
      dockerfile: services/Dockerfile
      args:
        SERVICE: monitor
    restart: always
    # A container sees the counters of its own network only.
    network_mode: host
    volumes:
      - station-data:/data

volumes:
  # Renaming this leaves every station's data behind.
  station-data: {}
