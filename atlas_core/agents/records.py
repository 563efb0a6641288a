"""What a run gives back, and what it asks of its caller."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from atlas_core.events import ApprovalRequested, Attempt, Event, Purpose
from atlas_core.messages import ToolCall, Usage
from atlas_core.store.entries import Outcome

#: Says whether a tool call may run. It may block, or be async.
Approve = Callable[[ApprovalRequested], bool | Awaitable[bool]]


@dataclass(frozen=True, slots=True)
class ModelStep:
    """A model answered. `purpose` sets the judge's and the summaries' calls apart."""

    model: str
    purpose: Purpose
    text: str
    tool_calls: tuple[ToolCall, ...]
    usage: Usage
    cost: Decimal | None
    attempts: tuple[Attempt, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class ToolCallStep:
    """A model called a tool. `result` is what it was told, whether or not the tool ran."""

    tool: str
    arguments: dict[str, Any]
    result: str
    outcome: Outcome
    duration: float | None = None


Step = ModelStep | ToolCallStep


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """An agent's answer, and the work behind it."""

    text: str
    steps: tuple[Step, ...] = field(repr=False)
    #: The checked answer: decoded JSON, a Pydantic model, Python source, or else `text`.
    output: Any = field(repr=False)
    #: Tokens of every attempt, the judge's and the summaries' included.
    usage: Usage
    #: USD for the same; None where a price is unknown.
    cost: Decimal | None
    #: "provider/model" of the model that gave the answer.
    model: str
    #: Finds this run in the log.
    request_id: str
    duration: float = 0.0
    #: The answer stopped at the output limit.
    truncated: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class RunStarted(Event):
    """The first event of a run: its prompt is stored. It goes to the run's consumer alone."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RunCompleted(Event):
    """The last event of a run that succeeded. It goes to the run's consumer, not to listeners."""

    run: Run
