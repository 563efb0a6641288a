"""Current usage of allowances. These queries block."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from atlas_core.budgets import flags, wording
from atlas_core.budgets.caps import WARNING_PERCENT, Cap, caps_for, to_dollars
from atlas_core.events import Scope
from atlas_core.settings import BudgetSettings
from atlas_core.store.database import Database
from atlas_core.store.meters import Meter, read_meter, read_series

State = Literal["ok", "warning", "spent"]


@dataclass(frozen=True, slots=True)
class Allowance:
    """One holder's use of one budget, in the period that `time` falls in."""

    cap: Cap
    meter: Meter
    time: float

    @property
    def usd(self) -> Decimal:
        return to_dollars(self.meter.nanos)

    @property
    def tokens(self) -> int:
        return self.meter.tokens

    @property
    def usd_left(self) -> Decimal | None:
        limit = self.cap.nanos
        return None if limit is None else to_dollars(max(0, limit - self.meter.nanos))

    @property
    def tokens_left(self) -> int | None:
        return None if self.cap.tokens is None else max(0, self.cap.tokens - self.tokens)

    @property
    def share(self) -> float:
        """How much is used of the limit that is nearest; it can pass 1."""
        pairs = ((self.meter.nanos, self.cap.nanos), (self.tokens, self.cap.tokens))
        return max(used / limit if limit else 1.0 for used, limit in pairs if limit is not None)

    @property
    def state(self) -> State:
        """Whether it is ok, low or spent. One that refuses calls is spent, even below 100%."""
        if self.share >= 1 or self.cap.flag("spent") in self.meter.flags:
            return "spent"
        low = self.cap.reached(self.meter.nanos, self.tokens, WARNING_PERCENT)
        return "warning" if low or self.cap.flag("low") in self.meter.flags else "ok"

    @property
    def why_spent(self) -> str:
        """A sentence for an allowance that is spent although something is left; else empty."""
        need = flags.refused_need(self.meter)
        if self.state != "spent" or self.share >= 1 or need is None:
            return ""
        return wording.why_spent(self.cap, need)

    @property
    def estimated(self) -> tuple[Decimal, int]:
        """The dollars and tokens of its use that no provider reported."""
        nanos, tokens = flags.estimated(self.meter)
        return to_dollars(nanos), tokens

    @property
    def waits(self) -> flags.Waits | None:
        """The calls that have waited for other calls' reservations, if any have."""
        return flags.waits(self.meter)

    @property
    def resets_at(self) -> datetime | None:
        return wording.resets_at(self.cap, self.time)

    @property
    def message(self) -> str:
        """Plain text about an allowance that is running low or spent."""
        used = wording.warning(self.cap, self.meter, spent=self.state == "spent")
        return f"{used} {self.why_spent}".rstrip() + wording.reset_sentence(self.cap, self.time)


def allowances_of(
    db: Database, budgets: Mapping[str, BudgetSettings], scope: Scope, now: float
) -> list[Allowance]:
    """The allowances that a call in `scope` would draw on."""
    sandbox = scope.traffic == "sandbox"
    return [allowance(db, cap, now, sandbox=sandbox) for cap in caps_for(budgets, scope)]


def allowance(db: Database, cap: Cap, now: float, *, sandbox: bool = False) -> Allowance:
    key = cap.meter(now, sandbox=sandbox)
    with db.read() as connection:
        meter = read_meter(connection, key)
        return Allowance(
            cap, meter or Meter(key, *cap.logged(connection, now, sandbox=sandbox)), now
        )


def metered(
    db: Database,
    name: str,
    budget: BudgetSettings,
    now: float,
    *,
    sandbox: bool = False,
    percent: int = 0,
) -> list[Allowance]:
    """A budget's allowances that have a meter, with at least `percent` used or a flag set."""
    anyone = Cap(name, budget, "")
    nanos, tokens = (
        None if limit is None else limit * percent // 100 for limit in (anyone.nanos, anyone.tokens)
    )
    with db.read() as connection:
        meters = read_series(
            connection, anyone.meter(now, sandbox=sandbox), nanos=nanos, tokens=tokens
        )
    return [
        Allowance(Cap(name, budget, meter.key.holder), meter, now)
        for meter in meters
        if not budget.only or meter.key.holder in budget.only
    ]


def low_allowances(
    db: Database, budgets: Mapping[str, BudgetSettings], now: float
) -> list[Allowance]:
    """Real traffic's allowances that are running low or spent. Budgets per run are left out."""
    return [
        each
        for name, budget in budgets.items()
        if budget.period
        for each in metered(db, name, budget, now, percent=WARNING_PERCENT)
        if each.state != "ok"
    ]
