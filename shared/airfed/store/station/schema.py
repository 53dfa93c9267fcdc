"""The station's tables. Users query the five views, which the migrations define.

Times are Unix seconds (`*_s`) or hours since 1970 (`hour`). Where users filter a large table by
`time`, that text is a virtual column with an index. SQLite stores a whole number in a REAL column
as a small integer, so a sensor's PM values take a byte or two without any scaling.
"""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Computed,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from airfed.air.quantities import QUANTITIES

metadata = MetaData()


def time_text(seconds: str) -> str:
    """SQL that writes a Unix time as the `time` columns do."""
    return f"strftime('%Y-%m-%dT%H:%M:%SZ', {seconds}, 'unixepoch')"


def _time() -> Column[str]:
    return Column("time", Text, Computed(time_text("time_s"), persisted=False), index=True)


def _optional(kind: type[Float[Any] | Integer], *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


series = Table(
    "series",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("source", Text, nullable=False),
    Column("boot", Text, nullable=False),
    UniqueConstraint("source", "boot"),
)

reading = Table(
    "reading",
    metadata,
    Column("series_id", ForeignKey("series.id"), primary_key=True),
    Column("sequence", Integer, primary_key=True),
    # The clock as it was read, and the best knowledge of when that really was.
    Column("clock_s", Integer, nullable=False),
    Column("time_s", Integer, nullable=False),
    Column("monotonic_ms", Integer),
    Column("flags", Integer, nullable=False, server_default="0"),
    *_optional(Float, *QUANTITIES, "pm1_0_cf1", "pm2_5_cf1", "pm10_cf1"),
    *_optional(Integer, "count_0_3", "count_0_5", "count_1_0", "count_2_5", "count_5_0"),
    *_optional(Integer, "count_10", "gas_ohm"),
    _time(),
    sqlite_with_rowid=False,
)

stale_hour = Table(
    "stale_hour",
    metadata,
    Column("hour", Integer, primary_key=True),
    Column("changes", Integer, nullable=False),
)

hour = Table(
    "hour",
    metadata,
    Column("hour", Integer, primary_key=True),
    *_optional(Float, *QUANTITIES),
    Column("readings", Integer, nullable=False),
    Column("simulated", Boolean, nullable=False),
)

window = Table(
    "window",
    metadata,
    Column("start", Integer, primary_key=True),
    Column("valid", Boolean, nullable=False),
)

system_sample = Table(
    "system_sample",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time_s", Integer, nullable=False),
    *_optional(Float, "cpu_pct", "cpu_temperature_c"),
    *_optional(Integer, "memory_used_mb", "memory_available_mb", "disk_used_mb", "disk_free_mb"),
    *_optional(Integer, "network_sent_bytes", "network_received_bytes"),
    _time(),
)

forecast = Table(
    "forecast",
    metadata,
    Column("last_hour", Integer, primary_key=True),
    Column("horizon", Integer, primary_key=True),
    Column("pm2_5", Float, nullable=False),
    Column("model", Text, nullable=False),
    Column("issued_s", Integer, nullable=False),
    sqlite_with_rowid=False,
)

published_model = Table(
    "published_model",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("trained_until", Integer, nullable=False),
    *_optional(Float, "mse", "persistence_mse"),
    Column("publication", LargeBinary, nullable=False),
)

participation = Table(
    "participation",
    metadata,
    Column("part", Text, primary_key=True),
    Column("record", LargeBinary, nullable=False),
)

local_round = Table(
    "local_round",
    metadata,
    Column("run", Text, primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("time_s", Integer, nullable=False),
    Column("job", Text, nullable=False),
    Column("samples", Integer, nullable=False),
    *_optional(Float, "loss", "validation_error", "reference_error", "compute_s"),
    Column("update_bytes", Integer, nullable=False),
    sqlite_with_rowid=False,
)
