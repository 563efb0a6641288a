"""The log's rows, and the rollups that the writer keeps of them.

A name that is missing is "", so that it can be part of a key. Times of events are microseconds
of Unix time, and money is billionths of a dollar: integers add and divide alike everywhere.
"""

from typing import Any

from sqlalchemy import BigInteger, Index, PrimaryKeyConstraint, text
from sqlmodel import Field

from atlas_core.store.tables.base import JsonText, Row, SafeText, Serial, table_of


def _partial_index(name: str, *columns: str, where: str) -> Index:
    # PostgreSQL has the condition from its migration: naming it here would load that dialect.
    return Index(name, *columns, sqlite_where=text(where))


def _keyed_by(*columns: str) -> tuple[Any, ...]:
    return PrimaryKeyConstraint(*columns), {"sqlite_with_rowid": False}


class EventRow(Row, table=True):
    __tablename__ = "atlas_log"
    __table_args__ = (
        Index("atlas_log_time", "time"),
        Index("atlas_log_run", "run_id"),
        _partial_index("atlas_log_user", "user", "time", where="\"user\" <> ''"),
        _partial_index("atlas_log_problems", "time", where="kind <> 'ok'"),
        _partial_index(
            "atlas_log_failures", "time", where="kind <> 'ok' AND type IN ('call', 'run')"
        ),
    )

    id: int = Field(primary_key=True, sa_type=Serial)
    time: int = Field(sa_type=BigInteger)
    type: str = Field(sa_type=SafeText)
    kind: str = Field(sa_type=SafeText)
    traffic: str = Field(sa_type=SafeText)
    model: str = Field(sa_type=SafeText)
    chain: str = Field(sa_type=SafeText)
    agent: str = Field(sa_type=SafeText)
    user: str = Field(sa_type=SafeText)
    key: str = Field(sa_type=SafeText)
    purpose: str = Field(sa_type=SafeText)
    #: A digest of an error's message without its ids and numbers; 0 for other rows.
    pattern: int = Field(sa_type=BigInteger)
    input_tokens: int = Field(sa_type=BigInteger)
    output_tokens: int = Field(sa_type=BigInteger)
    cost: int = Field(sa_type=BigInteger)
    #: 1 where tokens were used at an unknown price.
    unpriced: int
    #: 1 for a call that a retry or a fallback saved.
    rescued: int
    duration: float | None
    first_token: float | None
    run_id: str = Field(sa_type=SafeText)
    message: str = Field(sa_type=SafeText)
    #: The other fields that the event's type logs.
    detail: dict[str, Any] = Field(sa_type=JsonText)


class BatchRow(Row, table=True):
    """Each writer's last batch, so that one whose commit went unconfirmed is not written twice."""

    __tablename__ = "atlas_log_batches"

    writer: str = Field(primary_key=True, sa_type=SafeText)
    number: int = Field(sa_type=BigInteger)
    time: float


class _Bucket(Row):
    #: The bucket's length and beginning, in seconds.
    grain: int
    start: int = Field(sa_type=BigInteger)
    traffic: str = Field(sa_type=SafeText)
    count: int = Field(sa_type=BigInteger)


class _Sums(_Bucket):
    kind: str = Field(sa_type=SafeText)
    input_tokens: int = Field(sa_type=BigInteger)
    output_tokens: int = Field(sa_type=BigInteger)
    cost: int = Field(sa_type=BigInteger)
    unpriced: int = Field(sa_type=BigInteger)
    rescued: int = Field(sa_type=BigInteger)
    first_seen: int = Field(sa_type=BigInteger)
    last_seen: int = Field(sa_type=BigInteger)


class CountRow(_Sums, table=True):
    __tablename__ = "atlas_log_counts"
    __table_args__ = _keyed_by(
        "grain", "start", "type", "kind", "traffic", "model", "chain", "agent", "pattern"
    )

    type: str = Field(sa_type=SafeText)
    model: str = Field(sa_type=SafeText)
    chain: str = Field(sa_type=SafeText)
    agent: str = Field(sa_type=SafeText)
    pattern: int = Field(sa_type=BigInteger)


class UserCountRow(_Sums, table=True):
    __tablename__ = "atlas_log_user_counts"
    __table_args__ = _keyed_by(
        "grain", "start", "user", "type", "kind", "traffic", "model", "pattern"
    )

    user: str = Field(sa_type=SafeText)
    type: str = Field(sa_type=SafeText)
    model: str = Field(sa_type=SafeText)
    pattern: int = Field(sa_type=BigInteger)


class GuardCountRow(_Sums, table=True):
    """Loops and budget events, by their detail: the tool and pattern, or the budget and holder."""

    __tablename__ = "atlas_log_guard_counts"
    __table_args__ = _keyed_by(
        "grain", "start", "type", "kind", "traffic", "model", "chain", "agent", "user", "detail"
    )

    type: str = Field(sa_type=SafeText)
    model: str = Field(sa_type=SafeText)
    chain: str = Field(sa_type=SafeText)
    agent: str = Field(sa_type=SafeText)
    user: str = Field(sa_type=SafeText)
    detail: dict[str, Any] = Field(sa_type=JsonText)


class LatencyRow(_Bucket, table=True):
    """One bin of a histogram of the attempts or calls that succeeded."""

    __tablename__ = "atlas_log_latencies"
    __table_args__ = _keyed_by(
        "grain", "start", "type", "measure", "traffic", "model", "chain", "bin"
    )

    type: str = Field(sa_type=SafeText)
    #: "duration" or "first_token".
    measure: str = Field(sa_type=SafeText)
    model: str = Field(sa_type=SafeText)
    chain: str = Field(sa_type=SafeText)
    bin: int


class SpendRow(_Sums, table=True):
    """Attempts by everything that spend is broken down by. The next two tables condense it."""

    __tablename__ = "atlas_spend"
    __table_args__ = _keyed_by(
        "grain", "start", "user", "agent", "key", "model", "purpose", "kind", "traffic"
    )

    user: str = Field(sa_type=SafeText)
    agent: str = Field(sa_type=SafeText)
    key: str = Field(sa_type=SafeText)
    model: str = Field(sa_type=SafeText)
    purpose: str = Field(sa_type=SafeText)


class SpendTotalRow(_Sums, table=True):
    __tablename__ = "atlas_spend_totals"
    __table_args__ = _keyed_by(
        "grain", "start", "agent", "key", "model", "purpose", "kind", "traffic"
    )

    agent: str = Field(sa_type=SafeText)
    key: str = Field(sa_type=SafeText)
    model: str = Field(sa_type=SafeText)
    purpose: str = Field(sa_type=SafeText)


class UserSpendRow(_Sums, table=True):
    __tablename__ = "atlas_spend_users"
    __table_args__ = _keyed_by("grain", "start", "user", "purpose", "kind", "traffic")

    user: str = Field(sa_type=SafeText)
    purpose: str = Field(sa_type=SafeText)


class EstimatedSpendRow(_Sums, table=True):
    """The part of `SpendRow` that Atlas estimated, because no usage arrived."""

    __tablename__ = "atlas_spend_estimates"
    __table_args__ = _keyed_by(
        "grain", "start", "user", "agent", "key", "model", "purpose", "kind", "traffic"
    )

    user: str = Field(sa_type=SafeText)
    agent: str = Field(sa_type=SafeText)
    key: str = Field(sa_type=SafeText)
    model: str = Field(sa_type=SafeText)
    purpose: str = Field(sa_type=SafeText)


EVENTS = table_of(EventRow)
BATCHES = table_of(BatchRow)
COUNTS = table_of(CountRow)
USER_COUNTS = table_of(UserCountRow)
GUARD_COUNTS = table_of(GuardCountRow)
LATENCIES = table_of(LatencyRow)
SPEND = table_of(SpendRow)
SPEND_TOTALS = table_of(SpendTotalRow)
USER_SPEND = table_of(UserSpendRow)
SPEND_ESTIMATES = table_of(EstimatedSpendRow)
