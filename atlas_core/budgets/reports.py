"""Who has used a budget, and how its use grew, from the log's rollups. These queries block."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import func, select

from atlas_core.budgets.caps import Cap, metered_traffic, to_dollars, to_nanos
from atlas_core.budgets.usage import Allowance, metered
from atlas_core.records.log import Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.settings import BudgetSettings
from atlas_core.store.database import Database
from atlas_core.store.log.totals import spend
from atlas_core.store.meters import Meter
from atlas_core.store.tables.budgets import HOLDS

_STEPS = {"hour": 60, "day": 3600, "month": 3600}


class Point(NamedTuple):
    """What had been used of an allowance by `time`."""

    time: float
    usd: Decimal
    tokens: int


class Abandoned(NamedTuple):
    """Calls whose process died, and their reservations, which were charged in full."""

    calls: int
    usd: Decimal
    tokens: int


@dataclass(frozen=True, slots=True)
class SpendTrend:
    """Cumulative use of an allowance in its period. The last point is the current use."""

    points: list[Point]
    #: Attempts at an unknown price, which the dollars leave out.
    unpriced: int
    #: Seconds of spending that the spending rate is measured over.
    span: float

    def projected(self, time: float) -> Point:
        """The use at a later `time`, if the spending rate holds."""
        last = self.points[-1]
        growth = 1 + (time - last.time) / self.span
        return Point(time, last.usd * Decimal(growth), round(last.tokens * growth))

    def runs_out_at(self, allowance: Allowance) -> float | None:
        """When it will be spent at this rate; None if it lasts the period or is spent already."""
        window = allowance.cap.window(allowance.time)
        if window is None or allowance.state == "spent" or not allowance.share:
            return None
        time = allowance.time + self.span * (1 / allowance.share - 1)
        return time if time < window.ends else None


def holders(
    db: Database, name: str, budget: BudgetSettings, now: float, *, sandbox: bool
) -> list[Allowance]:
    """A periodic budget's allowances, the most used first. Includes those with no meter yet."""
    found = {each.cap.holder: each for each in metered(db, name, budget, now, sandbox=sandbox)}
    logged = _logged_by_holder(db, Cap(name, budget, ""), now, sandbox)
    for holder in budget.only or logged:
        if holder not in found:
            cap = Cap(name, budget, holder)
            meter = Meter(cap.meter(now, sandbox=sandbox), *logged.get(holder, (0, 0)))
            found[holder] = Allowance(cap, meter, now)
    return sorted(found.values(), key=lambda each: (-each.share, each.cap.holder))


def trend(db: Database, allowance: Allowance, *, sandbox: bool) -> SpendTrend:
    """How a periodic allowance was used over time, for a chart and a projection."""
    cap, now = allowance.cap, allowance.time
    period = _this_period(cap, now, sandbox)
    if cap.budget.per == "agent":
        period = period.replace(agents=(cap.holder,))
    elif cap.budget.per != "all":
        period = period.replace(**{cap.budget.per: cap.holder})
    window = cap.window(now)
    assert window and cap.budget.period, "A run has no period to chart."
    totals = sorted(spend(db, period, step=_STEPS[cap.budget.period]), key=lambda t: t.first_seen)
    points = [Point(window.starts, Decimal(0), 0)]
    for total in totals:
        before = points[-1]
        # Never above the meter, which leaves out calls that began in the previous period.
        usd = min(before.usd + total.cost, allowance.usd)
        tokens = min(before.tokens + _tokens(total), allowance.tokens)
        points.append(before._replace(time=min(total.first_seen, now)))
        points.append(Point(min(total.last_seen, now), usd, tokens))
    points.append(Point(now, allowance.usd, allowance.tokens))
    # The rate is measured from the first spend, as Atlas may be newer than the period. The
    # minimum span keeps a single burst from setting it.
    since_first = now - (totals[0].first_seen if totals else window.starts)
    span = max(since_first, (window.ends - window.starts) / 24)
    return SpendTrend(points, sum(total.unpriced for total in totals), span)


def abandoned(db: Database, allowance: Allowance) -> Abandoned:
    """Use that was charged for dead processes. They log nothing, so no breakdown has it."""
    key = allowance.meter.key._asdict()
    query = select(func.count(), func.sum(HOLDS.c.nanos), func.sum(HOLDS.c.tokens)).where(
        HOLDS.c.renewed.is_(None), *(HOLDS.c[column] == value for column, value in key.items())
    )
    with db.read() as connection:
        calls, nanos, tokens = connection.execute(query).one()
    return Abandoned(calls, to_dollars(int(nanos or 0)), int(tokens or 0))


def _logged_by_holder(
    db: Database, cap: Cap, now: float, sandbox: bool
) -> dict[str, tuple[int, int]]:
    per, period = cap.budget.per, _this_period(cap, now, sandbox)
    if per == "all":
        totals = spend(db, period)
        return {
            "": (to_nanos(sum((t.cost for t in totals), Decimal(0))), sum(map(_tokens, totals)))
        }
    return {
        getattr(total, per): (to_nanos(total.cost), _tokens(total))
        for total in spend(db, period, by=(per,))
        # Calls with no user share an allowance; those with no agent or key have none.
        if getattr(total, per) or per == "user"
    }


def _this_period(cap: Cap, now: float, sandbox: bool) -> LogFilter:
    window = cap.window(now)
    traffic = metered_traffic(cap.budget.per, sandbox)
    return LogFilter(since=window.starts if window else None, traffic=traffic)


def _tokens(total: Total) -> int:
    return total.input_tokens + total.output_tokens
