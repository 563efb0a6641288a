"""The difference between two revisions of the settings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from atlas_core.settings.root import Settings


@dataclass(frozen=True, slots=True)
class Change:
    """One key's values; None where it is not given, so that its default applies."""

    path: tuple[str, ...]
    before: Any
    after: Any

    @property
    def key(self) -> str:
        return ".".join(self.path)


def difference(before: Settings, after: Settings) -> list[Change]:
    return list(_compare((), before.to_dict(), after.to_dict()))


def _compare(path: tuple[str, ...], before: Any, after: Any) -> Iterator[Change]:
    if before == after:
        return
    tables = all(side is None or isinstance(side, dict) for side in (before, after))
    if tables and (before or after):
        before, after = before or {}, after or {}
        for key in {**before, **after}:
            yield from _compare((*path, key), before.get(key), after.get(key))
    else:
        yield Change(path, before, after)
