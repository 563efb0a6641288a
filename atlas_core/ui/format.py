"""Numbers and times as people read them. Results are plain text: see `text.literal`."""

from datetime import datetime, tzinfo
from decimal import Decimal

from atlas_core.monitoring.durations import format_duration

#: Stands for a figure that there is no data for.
MISSING = "–"


def about(figure: str, estimated: bool) -> str:
    """`figure`, marked if it is an estimate."""
    return f"about {figure}" if estimated else figure


def money(usd: Decimal | float | None, *, estimated: bool = False) -> str:
    """Dollars, with enough digits that a small cost never reads as nothing."""
    if usd is None:
        return "unpriced"
    if estimated and usd:
        return about(money(usd), estimated)
    amount = Decimal(str(usd))
    if amount < 0:
        return f"−{money(-amount)}"
    if not amount or amount >= 1:
        return f"${amount:,.2f}"
    whole, _, digits = f"{amount:.{max(3, 1 - amount.adjusted())}f}".partition(".")
    return f"${whole}.{digits.rstrip('0'):0<2}"


def duration(seconds: float | None) -> str:
    return MISSING if seconds is None else format_duration(seconds)


def count(number: float | None) -> str:
    """A count, in full up to 99,999."""
    if number is None:
        return MISSING
    for suffix, size, start in (("B", 1e9, 999.95e6), ("M", 1e6, 999_950), ("k", 1e3, 1e5)):
        if number >= start:
            return f"{number / size:,.1f}".removesuffix(".0") + suffix
    return f"{number:,.0f}"


def percent(share: float | None) -> str:
    """A share of 1. Only none reads as 0%, and only all as 100%."""
    if share is None:
        return MISSING
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def local(time: float | datetime, zone: tzinfo) -> datetime:
    """A Unix time or an aware datetime in the viewer's zone. Plotly draws its wall time."""
    if isinstance(time, datetime):
        return time.astimezone(zone)
    return datetime.fromtimestamp(time, zone)


def moment(time: float | datetime, zone: tzinfo, *, seconds: bool = False) -> str:
    """Such as "3 Mar 2027, 14:05 CET"."""
    there = local(time, zone)
    clock = "%H:%M:%S" if seconds else "%H:%M"
    return f"{there.day} {there:%b %Y}, {there:{clock} %Z}"


def ago(seconds: float) -> str:
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        if seconds >= max(size, 2):
            return f"{plural(int(seconds // size), unit)} ago"
    return "just now"
