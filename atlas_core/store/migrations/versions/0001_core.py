"""Settings, keys, the audit trail, shared state and the log."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from atlas_core.store.tables.base import Serial

revision = "0001"
down_revision = None


def _columns(kind: Any, names: str, *, nullable: bool = False) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name in names.split()]


def _table(name: str, key: str, *groups: list[sa.Column[Any]], **options: Any) -> None:
    columns = [column for group in groups for column in group]
    op.create_table(name, *columns, sa.PrimaryKeyConstraint(*key.split()), **options)


def _rollup(name: str, dimensions: str, measures: str) -> None:
    kinds = {"pattern": sa.BigInteger, "bin": sa.Integer}
    _table(
        name,
        f"grain start {dimensions}",
        _columns(sa.Integer, "grain"),
        _columns(sa.BigInteger, "start"),
        *(_columns(kinds.get(dimension, sa.Text), dimension) for dimension in dimensions.split()),
        _columns(sa.BigInteger, measures),
        sqlite_with_rowid=False,
    )


def _log_index(name: str, columns: str, where: str) -> None:
    only = sa.text(where)
    op.create_index(name, "atlas_log", columns.split(), sqlite_where=only, postgresql_where=only)


def upgrade() -> None:
    _table("atlas_marks", "name", _columns(sa.Text, "name"), _columns(sa.BigInteger, "value"))
    _table(
        "atlas_revisions",
        "number",
        [sa.Column("number", sa.Integer, nullable=False, autoincrement=False)],
        _columns(sa.Float, "time"),
        _columns(sa.Text, "author note settings"),
    )
    _table(
        "atlas_provider_keys", "provider base_url", _columns(sa.Text, "provider base_url sealed")
    )
    _table(
        "atlas_audit",
        "id",
        _columns(Serial, "id"),
        _columns(sa.Float, "time"),
        _columns(sa.Text, "author action subject detail"),
    )
    _table("atlas_breakers", "name identity", _columns(sa.Text, "name identity state"))
    _table(
        "atlas_drains",
        "name",
        _columns(sa.Text, "name reason author"),
        _columns(sa.Float, "until", nullable=True),
    )
    _table("atlas_leases", "name", _columns(sa.Text, "name holder"), _columns(sa.Float, "until"))

    _table(
        "atlas_log",
        "id",
        _columns(Serial, "id"),
        _columns(sa.BigInteger, "time"),
        _columns(sa.Text, "type kind traffic model chain agent user key purpose"),
        _columns(sa.BigInteger, "pattern input_tokens output_tokens cost"),
        _columns(sa.Integer, "unpriced rescued"),
        _columns(sa.Float, "duration first_token", nullable=True),
        _columns(sa.Text, "run_id message detail"),
    )
    op.create_index("atlas_log_time", "atlas_log", ["time"])
    op.create_index("atlas_log_run", "atlas_log", ["run_id"])
    _log_index("atlas_log_user", "user time", where="\"user\" <> ''")
    _log_index("atlas_log_problems", "time", where="kind <> 'ok'")
    _table(
        "atlas_log_batches",
        "writer",
        _columns(sa.Text, "writer"),
        _columns(sa.BigInteger, "number"),
        _columns(sa.Float, "time"),
    )

    sums = "count input_tokens output_tokens cost unpriced rescued first_seen last_seen"
    _rollup("atlas_log_counts", "type kind traffic model chain agent pattern", sums)
    _rollup("atlas_log_user_counts", "user type kind traffic model pattern", sums)
    _rollup("atlas_log_latencies", "type measure traffic model chain bin", "count")
    _rollup("atlas_spend", "user agent key model purpose kind traffic", sums)
    _rollup("atlas_spend_totals", "agent key model purpose kind traffic", sums)
    _rollup("atlas_spend_users", "user purpose kind traffic", sums)
