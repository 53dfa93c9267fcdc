"""The station's tables, and the five views that users query."""

from alembic import op

revision = "station_1"
down_revision = None

_STATEMENTS = """
CREATE TABLE series (
    id INTEGER NOT NULL PRIMARY KEY,
    source TEXT NOT NULL,
    boot TEXT NOT NULL,
    UNIQUE (source, boot)
);
CREATE TABLE reading (
    series_id INTEGER NOT NULL REFERENCES series (id),
    sequence INTEGER NOT NULL,
    clock_s INTEGER NOT NULL,
    time_s INTEGER NOT NULL,
    monotonic_ms INTEGER,
    flags INTEGER NOT NULL DEFAULT 0,
    pm1_0 FLOAT, pm2_5 FLOAT, pm10 FLOAT,
    temperature_c FLOAT, humidity_pct FLOAT, pressure_hpa FLOAT,
    pm1_0_cf1 FLOAT, pm2_5_cf1 FLOAT, pm10_cf1 FLOAT,
    count_0_3 INTEGER, count_0_5 INTEGER, count_1_0 INTEGER,
    count_2_5 INTEGER, count_5_0 INTEGER, count_10 INTEGER,
    gas_ohm INTEGER,
    time TEXT GENERATED ALWAYS AS (strftime('%Y-%m-%dT%H:%M:%SZ', time_s, 'unixepoch')) VIRTUAL,
    PRIMARY KEY (series_id, sequence)
) WITHOUT ROWID;
CREATE INDEX ix_reading_time ON reading (time);
CREATE TABLE stale_hour (
    hour INTEGER NOT NULL PRIMARY KEY,
    changes INTEGER NOT NULL
);
CREATE TABLE hour (
    hour INTEGER NOT NULL PRIMARY KEY,
    pm1_0 FLOAT, pm2_5 FLOAT, pm10 FLOAT,
    temperature_c FLOAT, humidity_pct FLOAT, pressure_hpa FLOAT,
    readings INTEGER NOT NULL,
    simulated BOOLEAN NOT NULL
);
CREATE TABLE "window" (
    start INTEGER NOT NULL PRIMARY KEY,
    valid BOOLEAN NOT NULL
);
CREATE TABLE system_sample (
    id INTEGER NOT NULL PRIMARY KEY,
    time_s INTEGER NOT NULL,
    cpu_pct FLOAT, cpu_temperature_c FLOAT,
    memory_used_mb INTEGER, memory_available_mb INTEGER,
    disk_used_mb INTEGER, disk_free_mb INTEGER,
    network_sent_bytes INTEGER, network_received_bytes INTEGER,
    time TEXT GENERATED ALWAYS AS (strftime('%Y-%m-%dT%H:%M:%SZ', time_s, 'unixepoch')) VIRTUAL
);
CREATE INDEX ix_system_sample_time ON system_sample (time);
CREATE TABLE forecast (
    last_hour INTEGER NOT NULL,
    horizon INTEGER NOT NULL,
    pm2_5 FLOAT NOT NULL,
    model TEXT NOT NULL,
    issued_s INTEGER NOT NULL,
    PRIMARY KEY (last_hour, horizon)
) WITHOUT ROWID;
CREATE TABLE published_model (
    id INTEGER NOT NULL PRIMARY KEY,
    run TEXT NOT NULL,
    status TEXT NOT NULL,
    trained_until INTEGER NOT NULL,
    mse FLOAT, persistence_mse FLOAT,
    publication BLOB NOT NULL
);
CREATE TABLE participation (
    part TEXT NOT NULL PRIMARY KEY,
    record BLOB NOT NULL
);
CREATE TABLE local_round (
    run TEXT NOT NULL,
    round INTEGER NOT NULL,
    time_s INTEGER NOT NULL,
    job TEXT NOT NULL,
    samples INTEGER NOT NULL,
    loss FLOAT, validation_error FLOAT, reference_error FLOAT, compute_s FLOAT,
    update_bytes INTEGER NOT NULL,
    PRIMARY KEY (run, round)
) WITHOUT ROWID;

CREATE VIEW readings AS
SELECT time, pm1_0, pm2_5, pm10, temperature_c, humidity_pct, pressure_hpa, gas_ohm,
    pm1_0_cf1, pm2_5_cf1, pm10_cf1,
    count_0_3, count_0_5, count_1_0, count_2_5, count_5_0, count_10,
    flags, (SELECT source FROM series WHERE id = series_id) AS source
FROM reading;

CREATE VIEW hourly AS
SELECT strftime('%Y-%m-%dT%H:%M:%SZ', hour * 3600, 'unixepoch') AS time,
    pm1_0, pm2_5, pm10, temperature_c, humidity_pct, pressure_hpa, readings, simulated
FROM hour;

CREATE VIEW forecasts AS
SELECT strftime('%Y-%m-%dT%H:%M:%SZ', last_hour * 3600, 'unixepoch') AS time,
    horizon,
    strftime('%Y-%m-%dT%H:%M:%SZ', (last_hour + horizon) * 3600, 'unixepoch') AS target_time,
    pm2_5, model,
    strftime('%Y-%m-%dT%H:%M:%SZ', issued_s, 'unixepoch') AS issued
FROM forecast;

CREATE VIEW system AS
SELECT time, cpu_pct, cpu_temperature_c, memory_used_mb, memory_available_mb,
    disk_used_mb, disk_free_mb, network_sent_bytes, network_received_bytes
FROM system_sample;

CREATE VIEW rounds AS
SELECT strftime('%Y-%m-%dT%H:%M:%SZ', time_s, 'unixepoch') AS time,
    run, job, round, samples, loss, validation_error, reference_error AS persistence_error,
    compute_s, update_bytes
FROM local_round
"""


def upgrade() -> None:
    """Create everything."""
    for statement in _STATEMENTS.split(";"):
        op.get_bind().exec_driver_sql(statement)
