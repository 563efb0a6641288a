"""Filters as the Log page's address holds them."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from atlas_core.common import limits
from atlas_core.errors import InvalidRequestError
from atlas_core.records.log_filter import LogFilter

#: Parameters that may be repeated, and those that may not, with their fields in a filter.
LISTS = {
    "traffic": "traffic",
    "type": "types",
    "kind": "kinds",
    "provider": "providers",
    "model": "models",
    "chain": "chains",
    "agent": "agents",
    "purpose": "purposes",
}
NAMES = {"user": "user", "key": "key", "request": "run_id", "q": "text"}

_MOST_VALUES = 100
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_AGE = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", re.ASCII)
_LATEST = datetime(2100, 1, 1, tzinfo=UTC).timestamp()


def log_query(wanted: LogFilter) -> dict[str, str | list[str]]:
    """The parameters of the Log page that shows these rows."""
    query: dict[str, str | list[str]] = {}
    for name, time in (("since", wanted.since), ("until", wanted.until)):
        if time is not None:
            query[name] = format_time(time)
    for name, field in (LISTS | NAMES).items():
        if value := getattr(wanted, field):
            query[name] = list(value) if name in LISTS else value
    if wanted.traffic == ("live",):
        del query["traffic"]  # The page begins with it, wherever there is any.
    if wanted.pattern is not None:
        query["group"] = str(wanted.pattern)
    if wanted.failed:
        query["show"] = "errors"
    return query


def read_query(query: Mapping[str, Sequence[str]], now: float) -> LogFilter:
    """The filter that parameters stand for; what they leave out is not restricted."""

    def last(name: str) -> str:
        return "".join(query.get(name, ())[-1:]).strip()[: limits.NAME_CHARACTERS]

    since, until = (
        parse_time(last(name), now) if last(name) else None for name in ("since", "until")
    )
    if since is not None and until is not None and since >= until:
        raise InvalidRequestError("The span must end after it begins.")
    if last("group") and not re.fullmatch(r"[0-9]{1,10}", last("group")):
        raise InvalidRequestError("The group of errors must be a number from the Log page.")
    if any(len(query.get(name, ())) > _MOST_VALUES for name in LISTS):
        raise InvalidRequestError(f"A filter takes at most {_MOST_VALUES} values.")
    return LogFilter(
        since=since,
        until=until,
        pattern=int(last("group")) if last("group") else None,
        failed=last("show") == "errors",
    ).replace(
        **{
            field: tuple(dict.fromkeys(filter(None, query.get(name, ()))))
            for name, field in LISTS.items()
        },
        **{field: last(name) or None for name, field in NAMES.items()},
    )


def parse_time(text: str, now: float) -> float:
    """An age such as "24h", or an ISO time, which is in UTC unless it names a zone."""
    if age := _AGE.fullmatch(text.strip().lower()):
        return max(now - float(age[1]) * _UNITS[age[2]], 0.0)
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InvalidRequestError(
            f"{text[:100]!r} is not a time. Give an age such as 30m, 24h or 7d, "
            "or a time such as 2027-03-01T14:00Z."
        ) from None
    return min(max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), 0.0), _LATEST)


def format_time(time: float) -> str:
    """A Unix time as an ISO time in UTC."""
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
