"""Alerts, their silences and their deliveries."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "atlas_alerts",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("rule", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("chain", sa.Text, nullable=False),
        sa.Column("log", sa.Text, nullable=False),
        sa.Column("began", sa.Float, nullable=False),
        sa.Column("fired", sa.Float, nullable=False),
        sa.Column("resolved", sa.Float),
        sa.Column("acknowledged", sa.Float),
        sa.Column("acknowledged_by", sa.Text, nullable=False),
        sa.Column("muted", sa.Boolean, nullable=False),
    )
    op.create_index("atlas_alerts_resolved", "atlas_alerts", ["resolved"])
    op.create_table(
        "atlas_alert_silences",
        sa.Column("rule", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("until", sa.Float, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
    )
    op.create_table(
        "atlas_alert_deliveries",
        sa.Column("alert", sa.Text, primary_key=True),
        sa.Column("news", sa.Text, primary_key=True),
        sa.Column("destination", sa.Text, primary_key=True),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("due", sa.Float, nullable=False),
        sa.Column("sent", sa.Float),
        sa.Column("error", sa.Text, nullable=False),
    )
