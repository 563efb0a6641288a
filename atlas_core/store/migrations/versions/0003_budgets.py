"""The budgets' meters and reservations."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _amounts() -> list[sa.Column[Any]]:
    return [
        sa.Column("ends", sa.BigInteger, nullable=False),
        sa.Column("series", sa.Text, nullable=False),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("nanos", sa.BigInteger, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
    ]


def upgrade() -> None:
    op.create_table(
        "atlas_meters",
        *_amounts(),
        sa.Column("marks", sa.Text, nullable=False),
        sa.Column("touched", sa.Float, nullable=False),
        sa.PrimaryKeyConstraint("ends", "series", "holder"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "atlas_holds",
        *_amounts(),
        sa.Column("reservation", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("renewed", sa.Float),
        sa.PrimaryKeyConstraint("ends", "series", "holder", "reservation"),
        sqlite_with_rowid=False,
    )
