"""The calls that each process has in the queue for a model's limits."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    for name, kind in (("queued", sa.Integer), ("longest_queued", sa.Float)):
        op.add_column("atlas_in_flight", sa.Column(name, kind, nullable=False, server_default="0"))
