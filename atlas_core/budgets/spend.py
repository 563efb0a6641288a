"""Spend by who caused it and by when, from rollups that are never pruned. These queries block."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal, NamedTuple, Self, TypeVar

from atlas_core.budgets.caps import metered_traffic
from atlas_core.budgets.periods import window_at
from atlas_core.common.durations import DAY, HOUR
from atlas_core.errors import InvalidRequestError
from atlas_core.records.log import MICROSECONDS, Total
from atlas_core.records.log_filter import END_OF_TIME, LogFilter
from atlas_core.records.spreadsheet import csv_lines
from atlas_core.store.database import Database
from atlas_core.store.log.totals import estimated_spend, estimates_known_since, spend

Key = TypeVar("Key")
Dimension = Literal["user", "agent", "model", "key"]

_BY_PURPOSE = {
    "answer": "Answers",
    "output_retry": "Retries",
    "hedge": "Hedges",
    "probe": "Probes",
    "resume": "Resumes",
    "loop": "Loops",
    "judge": "Judges",
    "summary": "Summaries",
}
#: The categories of spend. All but the first are the overhead of resilience and guards.
CAUSES = tuple(_BY_PURPOSE.values())
_CAUSE_COLUMNS = ("traffic", "purpose", "kind")
_MONTH = re.compile(r"(20\d\d)-(0?[1-9]|1[0-2])", re.ASCII)


class SpendPeriod(NamedTuple):
    """A span of whole hours, which the rollups answer without the log's rows."""

    #: For a file's name and its first column.
    name: str
    since: float
    until: float

    @classmethod
    def month_at(cls, time: float) -> Self:
        """The calendar month in UTC."""
        month = window_at(time, "month", "UTC")
        return cls(f"{datetime.fromtimestamp(month.starts, UTC):%Y-%m}", month.starts, month.ends)

    @classmethod
    def parse_month(cls, text: str) -> Self:
        if not (given := _MONTH.fullmatch(text.strip())):
            raise InvalidRequestError(f"{text[:100]!r} is not a month. Give one such as 2027-03.")
        return cls.month_at(datetime(int(given[1]), int(given[2]), 1, tzinfo=UTC).timestamp())

    @classmethod
    def last(cls, days: int, now: float) -> Self:
        hour = now // HOUR * HOUR
        return cls(f"last-{days}d", hour - days * DAY, hour + HOUR)

    def filter(self, *, sandbox: bool = False, user: str | None = None) -> LogFilter:
        traffic = metered_traffic("all", sandbox)
        return LogFilter(since=self.since, until=self.until, traffic=traffic, user=user)


ALL_TIME = SpendPeriod("all", 0, END_OF_TIME / MICROSECONDS)


@dataclass(slots=True)
class Spend:
    """The sums of some attempts."""

    attempts: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    #: USD. It leaves out the `unpriced` attempts, whose price is unknown.
    cost: Decimal = Decimal(0)
    unpriced: int = 0
    #: The parts of `cost` and `tokens` that Atlas estimated, because no usage arrived.
    estimated_cost: Decimal = Decimal(0)
    estimated_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def estimated(self) -> "Spend":
        """The estimated part, as sums of its own."""
        return Spend(cost=self.estimated_cost, output_tokens=self.estimated_tokens)

    def add(self, total: Total, *, estimate: bool) -> None:
        """An `estimate` is a part of what has been added already."""
        if estimate:
            self.estimated_cost += total.cost
            self.estimated_tokens += total.input_tokens + total.output_tokens
        else:
            self.attempts += total.count
            self.input_tokens += total.input_tokens
            self.output_tokens += total.output_tokens
            self.cost += total.cost
            self.unpriced += total.unpriced


@dataclass(slots=True)
class SpendByCause(Spend):
    """The sums, and their parts for those of the `CAUSES` that occurred."""

    causes: dict[str, Spend] = field(default_factory=dict)

    @property
    def overhead(self) -> Spend:
        """All but the answers."""
        answers = self.causes.get(CAUSES[0], Spend())
        return Spend(
            self.attempts - answers.attempts,
            self.input_tokens - answers.input_tokens,
            self.output_tokens - answers.output_tokens,
            self.cost - answers.cost,
            self.unpriced - answers.unpriced,
        )

    def add(self, total: Total, *, estimate: bool) -> None:
        Spend.add(self, total, estimate=estimate)
        self.causes.setdefault(_cause_of(total), Spend()).add(total, estimate=estimate)


def overall(db: Database, where: LogFilter) -> SpendByCause:
    """All the spend that `where` lets through."""
    return _grouped(db, where, lambda _: "").get("", SpendByCause())


def by_name(db: Database, where: LogFilter, by: Dimension) -> dict[str, SpendByCause]:
    """The highest cost first, then the most tokens. Calls that name none are under ""."""
    found = _grouped(db, where, lambda total: str(getattr(total, by)), by=(by,))
    return dict(sorted(found.items(), key=lambda each: (-each[1].cost, -each[1].tokens, each[0])))


def over_time(db: Database, where: LogFilter, step: int) -> dict[int, SpendByCause]:
    """By the start of each `step` of seconds, oldest first."""
    return _grouped(db, where, lambda total: total.start, step=step)


def by_month(db: Database, where: LogFilter) -> dict[int, SpendByCause]:
    """By the start of each calendar month in UTC, oldest first."""
    return _grouped(db, where, lambda t: window_at(t.start, "month", "UTC").starts, step=DAY)


def caveat(db: Database, period: SpendPeriod) -> str:
    """What a reader must know of the period's estimated share; mostly nothing."""
    known_since = estimates_known_since(db)
    if period.since >= known_since:
        return ""
    day = f"{datetime.fromtimestamp(known_since, UTC):%Y-%m-%d}"
    return (
        f"Estimates made before {day} are in the totals but not in the estimated part: "
        "an earlier version of Atlas did not keep them apart."
    )


def as_csv(spenders: dict[str, SpendByCause], period: SpendPeriod, by: Dimension) -> bytes:
    """A line for each name. Dollars are exact, and empty where no price is known."""
    header = (
        *("period", by, "cost_usd", "estimated_usd", "estimated_share"),
        *("input_tokens", "output_tokens", "attempts", "unpriced_attempts"),
    )
    rows = (
        (
            period.name,
            name,
            None if spent.unpriced and not spent.cost else _plain(spent.cost),
            _plain(spent.estimated_cost),
            _plain(round(spent.estimated_cost / (spent.cost or 1), 6)),
            *(spent.input_tokens, spent.output_tokens, spent.attempts, spent.unpriced),
        )
        for name, spent in spenders.items()
    )
    return csv_lines([header, *rows])


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def _grouped(
    db: Database,
    where: LogFilter,
    key_of: Callable[[Total], Key],
    *,
    by: Sequence[str] = (),
    step: int | None = None,
) -> dict[Key, SpendByCause]:
    columns = (*by, *_CAUSE_COLUMNS)
    # Estimates are read first, so that none is missing from the sums that it is a part of.
    estimates = estimated_spend(db, where, by=columns, step=step)
    groups: defaultdict[Key, SpendByCause] = defaultdict(SpendByCause)
    for total in spend(db, where, by=columns, step=step):
        groups[key_of(total)].add(total, estimate=False)
    for total in estimates:
        groups[key_of(total)].add(total, estimate=True)
    return dict(groups)


def _cause_of(total: Total) -> str:
    if total.traffic == "probe":
        return "Probes"
    if total.kind == "superseded":
        return "Hedges"
    return "Retries" if total.failed and total.purpose == "answer" else _BY_PURPOSE[total.purpose]
