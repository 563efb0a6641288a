"""Budgets and allowances in words. Results are plain text unless they say otherwise."""

from datetime import tzinfo

from atlas_core.budgets.usage import Allowance
from atlas_core.settings import BudgetSettings
from atlas_core.ui import format, theme

LOOKS = {
    "ok": theme.Look("Within budget", theme.GOOD),
    "warning": theme.Look("Running low", theme.WARNING),
    "spent": theme.Look("Spent", theme.BAD),
}
#: Who stands behind a name that is empty.
NAMELESS = {
    "model": "(no model)",
    "user": "(no user)",
    "agent": "(no agent)",
    "key": "(no key)",
    "all": "Everyone",
}
_PERIODS = {"hour": " an hour", "day": " a day", "month": " a month", None: ""}


def terms(budget: BudgetSettings) -> str:
    """Such as "$5.00 a day for each user"."""
    limits = [] if budget.usd is None else [format.money(budget.usd)]
    if budget.tokens is not None:
        limits.append(f"{format.count(budget.tokens)} tokens")
    if budget.per == "all":
        whom = "for all calls together"
    elif len(budget.only) == 1:
        whom = f"for {budget.per} {budget.only[0] or NAMELESS[budget.per]}"
    elif budget.only:
        whom = f"for each of {format.plural(len(budget.only), budget.per)}"
    else:
        whom = f"for each {budget.per}"
    then = f"; after that, calls go to {budget.when_spent}" if budget.when_spent else ""
    return f"{' and '.join(limits)}{_PERIODS[budget.period]} {whom}{then}"


def holder(allowance: Allowance) -> str:
    return allowance.cap.holder or NAMELESS[allowance.cap.budget.per]


def left(allowance: Allowance) -> str:
    amounts = [] if allowance.usd_left is None else [format.money(allowance.usd_left)]
    if allowance.tokens_left is not None:
        amounts.append(f"{format.count(allowance.tokens_left)} tokens")
    return " and ".join(amounts)


def reset(allowance: Allowance, zone: tzinfo) -> str:
    return format.moment(allowance.resets_at, zone) if allowance.resets_at else format.MISSING
