"""Alerts belong to incidents, and destinations can be stored. Each older alert is an incident."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_ALERTS = "atlas_alerts"


def upgrade() -> None:
    op.add_column(_ALERTS, sa.Column("incident", sa.Text, nullable=False, server_default=""))
    op.add_column(_ALERTS, sa.Column("causes", sa.Text, nullable=False, server_default="{}"))
    op.add_column(_ALERTS, sa.Column("latest", sa.Float, nullable=False, server_default="0"))
    op.add_column(_ALERTS, sa.Column("ending", sa.Text))
    op.execute("UPDATE atlas_alerts SET incident = id, latest = fired")
    op.execute("UPDATE atlas_alerts SET ending = 'recovered' WHERE resolved IS NOT NULL")
    op.create_index("atlas_alerts_incident", _ALERTS, ["incident"])
    op.create_table(
        "atlas_alert_destinations",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("sealed", sa.Text, nullable=False),
        sa.Column("added", sa.Float, nullable=False),
    )
