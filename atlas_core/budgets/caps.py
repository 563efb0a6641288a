"""Which budgets apply to a call, and the meter that each is read from."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from sqlalchemy import Connection

from atlas_core.budgets.periods import PeriodBounds, window_at
from atlas_core.events import Scope, Traffic
from atlas_core.settings import BudgetSettings
from atlas_core.settings.budgets import Per
from atlas_core.store.meters import MeterKey, logged_use
from atlas_core.store.tables.base import storable

#: The holder of calls that name no user. It is no name, so no name collides with it.
ANONYMOUS = ""
WARNING_PERCENT = 80
NANOS_PER_DOLLAR = 10**9


def to_nanos(usd: Decimal) -> int:
    """Dollars as billionths of a dollar, rounded up so that a tiny cost is not zero."""
    return math.ceil(usd * NANOS_PER_DOLLAR)


def to_dollars(nanos: int) -> Decimal:
    return Decimal(nanos) / NANOS_PER_DOLLAR


@lru_cache(maxsize=1024)
def _written_nanos(usd: float) -> int:
    # Through its text: as a float, 0.9 is not three times 0.3.
    return to_nanos(Decimal(str(usd)))


@dataclass(frozen=True, slots=True)
class Cap:
    """One holder's allowance under one budget."""

    name: str
    budget: BudgetSettings
    holder: str
    #: False where the call has gone on with `when_spent`: it is charged, and not refused.
    enforced: bool = True

    @property
    def nanos(self) -> int | None:
        return None if self.budget.usd is None else _written_nanos(self.budget.usd)

    @property
    def tokens(self) -> int | None:
        return self.budget.tokens

    @property
    def needs_price(self) -> bool:
        return self.enforced and self.budget.usd is not None

    def window(self, now: float) -> PeriodBounds | None:
        """The period that contains `now`. None for a budget per run, which never resets."""
        period = self.budget.period
        return window_at(now, period, self.budget.timezone) if period else None

    def meter(self, now: float, *, sandbox: bool) -> MeterKey:
        """The key of its meter. It omits the budget's name and limits, so edits keep the spend."""
        window = self.window(now)
        series = f"{'sandbox' if sandbox else 'real'}/{self.budget.per}/{self.budget.period or ''}"
        return MeterKey(window.ends if window else 0, series, storable(self.holder))

    def logged(self, connection: Connection, now: float, *, sandbox: bool) -> tuple[int, int]:
        """The nanos and tokens that the log has for this allowance in the current period."""
        window = self.window(now)
        if window is None:
            return 0, 0
        per = self.budget.per
        whose: dict[str, str] = {} if per == "all" else {per: self.holder}
        return logged_use(connection, window.starts, now, metered_traffic(per, sandbox), whose)

    def reached(self, nanos: int, tokens: int, percent: int) -> bool:
        """Whether this much use is at least `percent` of either limit."""
        return any(
            limit is not None and used * 100 >= limit * percent and (used > 0 or percent == 100)
            for used, limit in ((nanos, self.nanos), (tokens, self.tokens))
        )

    def flag(self, what: str) -> str:
        """A meter flag for this cap. It includes the limits, so changing them clears it."""
        return f"{what}:{self.nanos}:{self.tokens}"


def is_scripted(scope: Scope, model: str) -> bool:
    # A drill's traffic is marked as a drill, also where the sandbox answers it.
    return scope.traffic == "sandbox" or model.startswith("sandbox/")


def metered_traffic(per: Per, sandbox: bool) -> tuple[Traffic, ...]:
    """The traffic that counts on a meter. Scripted spend has meters of its own."""
    if sandbox:
        return ("sandbox",)
    return ("live", "drill", "probe") if per == "all" else ("live", "drill")


def holder_of(budget: BudgetSettings, scope: Scope) -> str | None:
    """The user, agent, key or run that a call is charged to; None if the budget does not apply."""
    if budget.per == "all":
        return ""
    if scope.traffic == "probe":
        return None
    if budget.per == "user":
        holder: str | None = scope.user or ANONYMOUS
    else:
        holder = scope.run_id if budget.per == "run" else getattr(scope, budget.per)
    return None if budget.only and holder not in budget.only else holder


def caps_for(
    budgets: Mapping[str, BudgetSettings], scope: Scope, *, waived: Collection[str] = frozenset()
) -> tuple[Cap, ...]:
    return tuple(
        Cap(name, budget, holder, name not in waived)
        for name, budget in budgets.items()
        if (holder := holder_of(budget, scope)) is not None
    )
