"""Which rows of the log a query is about."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

from atlas_core.records.log import ENDING_TYPES, MICROSECONDS

#: Later than any event, and the start of a bucket of every grain.
END_OF_TIME = 50_000 * 86400 * MICROSECONDS

#: The column that each field restricts.
COLUMN_OF = {
    "traffic": "traffic",
    "types": "type",
    "kinds": "kind",
    "providers": "model",
    "models": "model",
    "chains": "chain",
    "agents": "agent",
    "purposes": "purpose",
    "user": "user",
    "key": "key",
    "run_id": "run_id",
    "pattern": "pattern",
    "text": "message",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class LogFilter:
    """An empty tuple or None lets every value through. The name "" stands for none."""

    #: Unix times. The span includes `since` and ends before `until`.
    since: float | None = None
    until: float | None = None
    traffic: tuple[str, ...] = ("live",)
    types: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    providers: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    chains: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    purposes: tuple[str, ...] = ()
    user: str | None = None
    key: str | None = None
    run_id: str | None = None
    #: One group of errors.
    pattern: int | None = None
    #: Part of the message, or the whole of Atlas's or the provider's request id.
    text: str | None = None
    #: Only rows whose kind is a failure.
    failed: bool = False

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    @property
    def span(self) -> tuple[int, int]:
        """In microseconds, as stored."""
        since = 0 if self.since is None else _stored(self.since)
        return since, END_OF_TIME if self.until is None else _stored(self.until)

    @property
    def columns(self) -> set[str]:
        """Those that it restricts, time and `failed` aside."""
        return {COLUMN_OF[name] for name in self.restrictions}

    @property
    def only_problems(self) -> bool:
        """Whether it lets no row of the kind "ok" through."""
        return bool(self.failed or self.pattern or (self.kinds and "ok" not in self.kinds))

    @property
    def only_failed_endings(self) -> bool:
        """Whether, beyond that, it lets only calls and runs through."""
        return self.only_problems and bool(self.types) and set(self.types) <= set(ENDING_TYPES)

    def within(self, columns: tuple[str, ...]) -> Self:
        """This filter without its restrictions on other columns."""
        lifted = {
            name: value
            for name, value in self.restrictions.items()
            if COLUMN_OF[name] not in columns
        }
        return self.replace(**{n: () if isinstance(v, tuple) else None for n, v in lifted.items()})

    @property
    def restrictions(self) -> dict[str, Any]:
        """The fields that are set, with their values; time and `failed` aside."""
        values = {name: getattr(self, name) for name in COLUMN_OF}
        return {name: value for name, value in values.items() if value not in (None, ())}


def _stored(time: float) -> int:
    return round(min(max(time * MICROSECONDS, 0), END_OF_TIME))
