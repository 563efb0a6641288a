"""The difference between two revisions of the settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from atlas_core.settings.root import Settings

#: Where a value lies in the settings, such as ("retry", "jitter").
KeyPath = tuple[str, ...]
_MOST_LISTED = 5
_RATES = {
    ("retry", "budget"),
    ("hedging", "max_share"),
    ("breaker", "failure_rate"),
    ("alerts", "error_rate"),
}


@dataclass(frozen=True, slots=True)
class Change:
    """One key's values; None where it is not given, so that its default applies."""

    path: KeyPath
    before: Any
    after: Any
    #: What applies on the side where the key is not given; None where its table is absent.
    default: Any = None

    @property
    def key(self) -> str:
        return ".".join(self.path)


def difference(before: Settings, after: Settings) -> list[Change]:
    changes = list(compare(before.to_dict(), after.to_dict()))
    old, new = _in_force(before), _in_force(after)
    return [
        replace(each, default=value_at(old if each.before is None else new, each.path))
        if None in (each.before, each.after)
        else each
        for each in changes
    ]


def is_rate(path: KeyPath) -> bool:
    """Whether the key is a share of calls: a fraction in the settings, and percent on a page."""
    return path[-2:] in _RATES


def listed(paths: Sequence[KeyPath]) -> str:
    """The first few keys, for a sentence."""
    named = ", ".join(".".join(path) for path in paths[:_MOST_LISTED])
    return f"{named} and {len(paths) - _MOST_LISTED:,} more" if paths[_MOST_LISTED:] else named


def value_at(data: Any, path: KeyPath) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _in_force(settings: Settings) -> dict[str, Any]:
    """Every key, with the defaults and with what chains and providers inherit."""
    data = settings.model_dump(mode="json")
    for name in settings.chains:
        data["chains"][name] = settings.chain_for(name).model_dump(mode="json")
    for name in settings.providers:
        data["providers"][name]["breaker"] = settings.breaker_for(name).model_dump()
    return data


def compare(before: Any, after: Any, path: KeyPath = ()) -> Iterator[Change]:
    """The keys in which two tables differ."""
    if before == after:
        return
    tables = all(side is None or isinstance(side, dict) for side in (before, after))
    if tables and (before or after):
        before, after = before or {}, after or {}
        for key in {**before, **after}:
            yield from compare(before.get(key), after.get(key), (*path, key))
    else:
        yield Change(path, before, after)
