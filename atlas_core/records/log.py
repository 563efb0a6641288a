"""The log's rows, and their sums."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

#: Units of stored time in a second.
MICROSECONDS = 1_000_000
#: The most rows that are read of one request.
REQUEST_ROWS = 2000
#: The types whose durations are counted in histograms.
TIMED_TYPES = ("attempt", "call")
#: The types whose rows are errors, unless their kind is one of `NOT_FAILURES`.
FALLIBLE_TYPES = ("attempt", "call", "run", "tool")
#: The types whose kind is what the caller saw.
ENDING_TYPES = ("call", "run")
#: The types that are also counted by their detail.
GUARD_TYPES = ("loop", "budget")
NOT_FAILURES = ("ok", "cancelled", "superseded")


class Position(NamedTuple):
    """A place in the log's order."""

    microseconds: int
    id: int


@dataclass(frozen=True, slots=True)
class LogRow:
    """One event. A name that it does not have is ""."""

    id: int
    time: float
    type: str
    kind: str
    traffic: str
    model: str
    chain: str
    agent: str
    user: str
    key: str
    purpose: str
    pattern: int
    input_tokens: int
    output_tokens: int
    #: USD; None where tokens were used at an unknown price.
    cost: Decimal | None
    rescued: bool
    duration: float | None
    first_token: float | None
    run_id: str
    message: str
    #: The other fields that its type logs.
    detail: dict[str, Any]

    @property
    def failed(self) -> bool:
        return self.kind not in NOT_FAILURES


@dataclass(frozen=True, slots=True, kw_only=True)
class RequestSummary:
    """A request as a whole. An event that belongs to no request stands for itself."""

    #: Its gravest event that the filter lets through; of several, the last that was logged.
    event: LogRow
    #: The kind that its caller saw; None if it has not ended.
    outcome: str | None
    #: The kinds of its other events that were problems, in order of first occurrence.
    problems: tuple[str, ...]
    #: The model that was asked last.
    model: str
    #: Without probes.
    attempts: int
    duration: float | None
    #: USD, for the attempts that have a price; `unpriced` counts the others.
    cost: Decimal
    unpriced: int
    estimated: bool


class RequestCursor(NamedTuple):
    """Where a page of requests begins: among which requests, and before which of their events."""

    rank: int
    before: Position | None = None


@dataclass(frozen=True, slots=True)
class RequestPage:
    requests: list[RequestSummary]
    #: None when no request is left.
    next: RequestCursor | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Total:
    """The sums of a group of rows. What the rows were not grouped by stays empty."""

    start: int = 0
    type: str = ""
    kind: str = ""
    traffic: str = ""
    model: str = ""
    chain: str = ""
    agent: str = ""
    user: str = ""
    key: str = ""
    purpose: str = ""
    pattern: int = 0
    detail: dict[str, Any] = field(default_factory=dict, hash=False)

    count: int
    input_tokens: int
    output_tokens: int
    #: USD, for the attempts that have a price; `unpriced` counts the others.
    cost: Decimal
    unpriced: int
    #: Calls that a retry or a fallback saved.
    rescued: int
    first_seen: float
    last_seen: float

    @property
    def failed(self) -> bool:
        return self.kind not in ("", *NOT_FAILURES)


@dataclass(frozen=True, slots=True)
class ErrorGroup:
    """Errors of one kind whose messages differ only in ids and numbers."""

    pattern: int
    type: str
    kind: str
    #: The most affected first.
    models: tuple[str, ...]
    #: The latest one's; empty once its row is pruned.
    message: str
    count: int
    first_seen: float
    last_seen: float
