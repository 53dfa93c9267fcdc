"""The aggregator's tables."""

import sqlalchemy as sa
from alembic import op

revision = "aggregator_1"
down_revision = None


def upgrade() -> None:
    """Create everything."""
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("run", sa.Text, nullable=False, unique=True),
        sa.Column("time", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False, index=True),
        sa.Column("scheduled", sa.Boolean, nullable=False),
        sa.Column("published", sa.Boolean, nullable=False),
        sa.Column("job", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("summary", sa.Text),
        sa.Column("provenance", sa.Text),
        sa.Column("model", sa.LargeBinary),
    )
    op.create_table(
        "checkpoints",
        sa.Column("run", sa.Text, sa.ForeignKey("runs.run"), primary_key=True),
        sa.Column("round", sa.Integer, primary_key=True),
        sa.Column("state", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "rounds",
        sa.Column("run", sa.Text, sa.ForeignKey("runs.run"), primary_key=True),
        sa.Column("round", sa.Integer, primary_key=True),
        sa.Column("time", sa.Text, nullable=False),
        sa.Column("seconds", sa.Float, nullable=False),
        sa.Column("stations", sa.Integer, nullable=False),
        sa.Column("loss", sa.Float, nullable=False),
        sa.Column("validation_error", sa.Float),
        sa.Column("reference_error", sa.Float),
        sa.Column("working_mean_s", sa.Float, nullable=False),
        sa.Column("working_rsd", sa.Float),
        sa.Column("model_sha256", sa.Text, nullable=False),
    )
    op.create_table(
        "contributions",
        sa.Column("run", sa.Text, sa.ForeignKey("runs.run"), primary_key=True),
        sa.Column("round", sa.Integer, primary_key=True),
        sa.Column("station", sa.Text, primary_key=True),
        sa.Column("problem", sa.Text),
        sa.Column("samples", sa.Integer, nullable=False),
        sa.Column("staleness", sa.Integer, nullable=False),
        sa.Column("loss", sa.Float),
        sa.Column("validation_error", sa.Float),
        sa.Column("reference_error", sa.Float),
        sa.Column("compute_s", sa.Float),
        sa.Column("working_s", sa.Float),
        sa.Column("bytes_up", sa.BigInteger, nullable=False),
        sa.Column("bytes_down", sa.BigInteger, nullable=False),
        sa.Column("start_s", sa.Float),
        sa.Column("cpu_s", sa.Float),
        sa.Column("memory_mb", sa.Float),
        sa.Column("temperature_c", sa.Float),
        sa.Column("calls", sa.Float, nullable=False),
        sa.Column("activations", sa.Float, nullable=False),
        sa.Column("multiplies", sa.Float, nullable=False),
    )
    op.create_table(
        "refusals",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("time", sa.Text, nullable=False),
        sa.Column("station", sa.Text, nullable=False),
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
    )
    op.create_table(
        "stations",
        sa.Column("station", sa.Text, primary_key=True),
        sa.Column("time", sa.Text, nullable=False),
        sa.Column("online_since", sa.Text),
        sa.Column("version", sa.Text),
        sa.Column("simulated", sa.Boolean, nullable=False),
        sa.Column("alerts", sa.Text, nullable=False),
    )
