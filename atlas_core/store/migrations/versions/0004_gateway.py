"""Gateway keys, and the reasoning state of the gateway's tool conversations."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "atlas_gateway_keys",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("ending", sa.Text, nullable=False),
        sa.Column("chains", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("created", sa.Float, nullable=False),
        sa.Column("revoked", sa.Float),
    )
    op.create_table(
        "atlas_gateway_turns",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("time", sa.Float, nullable=False, index=True),
        sa.Column("sealed", sa.Text, nullable=False),
    )
