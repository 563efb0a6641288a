"""Rollups of estimated spend, loops and budget events, filled from the rows that are left.

Also an index of the calls and runs that failed, which the Log page lists first.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

_SUMS = ("input_tokens", "output_tokens", "cost", "unpriced", "rescued")


def _rollup(name: str, dimensions: str, grains: tuple[int, ...], where: str) -> None:
    names, measures = dimensions.split(), ("count", *_SUMS, "first_seen", "last_seen")
    op.create_table(
        name,
        sa.Column("grain", sa.Integer, nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        *(sa.Column(each, sa.Text, nullable=False) for each in names),
        *(sa.Column(each, sa.BigInteger, nullable=False) for each in measures),
        sa.PrimaryKeyConstraint("grain", "start", *names),
        sqlite_with_rowid=False,
    )
    quoted = ", ".join(f'"{each}"' for each in names)
    sums = ", ".join(f"sum({each})" for each in _SUMS)
    for grain in grains:
        start = f"time / 1000000 / {grain} * {grain}"
        op.execute(
            f"INSERT INTO {name} (grain, start, {quoted}, {', '.join(measures)}) "
            f"SELECT {grain}, {start}, {quoted}, count(*), {sums}, min(time), max(time) "
            f"FROM atlas_log WHERE {where} GROUP BY {start}, {quoted}"
        )


def upgrade() -> None:
    failed = sa.text("kind <> 'ok' AND type IN ('call', 'run')")
    dialect = op.get_bind().dialect.name
    where: dict[str, Any] = {f"{dialect}_where": failed}
    op.create_index("atlas_log_failures", "atlas_log", ["time"], **where)
    _rollup(
        "atlas_spend_estimates",
        "user agent key model purpose kind traffic",
        (3600,),
        r"""type = 'attempt' AND detail LIKE '%"estimated"\:true%'""",
    )
    _rollup(
        "atlas_log_guard_counts",
        "type kind traffic model chain agent user detail",
        (3600, 86400),
        "kind <> 'ok' AND type IN ('loop', 'budget')",
    )
    # Only a row said that its cost was an estimate, so that is unknown where the rows are gone.
    op.execute(
        "INSERT INTO atlas_marks (name, value) "
        "SELECT 'spend_estimates_since', value FROM atlas_marks WHERE name = 'log_rows_since'"
    )
