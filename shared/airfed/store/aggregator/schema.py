"""The aggregator's tables, in portable SQL. `time` is UTC text, as on a station."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Text, nullable=False, unique=True),
    Column("time", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("scheduled", Boolean, nullable=False),
    Column("published", Boolean, nullable=False, default=False),
    Column("job", Text, nullable=False),
    Column("reason", Text),
    Column("summary", Text),
    Column("provenance", Text),
    Column("model", LargeBinary),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("run", ForeignKey("runs.run"), primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("state", LargeBinary, nullable=False),
)

rounds = Table(
    "rounds",
    metadata,
    Column("run", ForeignKey("runs.run"), primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("time", Text, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("stations", Integer, nullable=False),
    Column("loss", Float, nullable=False),
    Column("validation_error", Float),
    Column("reference_error", Float),
    Column("working_mean_s", Float, nullable=False),
    Column("working_rsd", Float),
    Column("model_sha256", Text, nullable=False),
)

contributions = Table(
    "contributions",
    metadata,
    Column("run", ForeignKey("runs.run"), primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("station", Text, primary_key=True),
    Column("problem", Text),
    Column("samples", Integer, nullable=False),
    Column("staleness", Integer, nullable=False),
    Column("loss", Float),
    Column("validation_error", Float),
    Column("reference_error", Float),
    Column("compute_s", Float),
    Column("working_s", Float),
    Column("bytes_up", BigInteger, nullable=False),
    Column("bytes_down", BigInteger, nullable=False),
    Column("start_s", Float),
    Column("cpu_s", Float),
    Column("memory_mb", Float),
    Column("temperature_c", Float),
    Column("calls", Float, nullable=False),
    Column("activations", Float, nullable=False),
    Column("multiplies", Float, nullable=False),
)

refusals = Table(
    "refusals",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Text, nullable=False),
    Column("station", Text, nullable=False),
    Column("run", Text, nullable=False),
    Column("round", Integer, nullable=False),
    Column("reason", Text, nullable=False),
)

# `time` is when a station was last heard, to within five minutes.
stations = Table(
    "stations",
    metadata,
    Column("station", Text, primary_key=True),
    Column("time", Text, nullable=False),
    Column("online_since", Text),
    Column("version", Text),
    Column("simulated", Boolean, nullable=False),
    Column("alerts", Text, nullable=False),
)
