"""What a run returns, and the approval function that it calls."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Generic

from atlas_core.common.generics import Output
from atlas_core.events import ApprovalRequested, Attempt, Event, Purpose
from atlas_core.messages import Document, Image, ToolCall, Usage
from atlas_core.records.conversations import Outcome

#: Says whether a tool call may run. It may block, or be async.
Approve = Callable[[ApprovalRequested], bool | Awaitable[bool]]


@dataclass(frozen=True, slots=True)
class ModelStep:
    """One model call of a run, with its retries and fallbacks.

    Attributes:
        model: The "provider/model" that answered.
        purpose: "answer", or the guard that needed the call: "loop", "output_retry", "judge" or
            "summary".
        text: The reply's text.
        tool_calls: The calls that the reply asked for.
        usage: Tokens of the attempt that answered.
        cost: USD for all attempts; None where a price is unknown.
        attempts: Every request that was sent.
        reasoning: The reasoning that the model showed; empty where it showed none.
    """

    model: str
    purpose: Purpose
    text: str
    tool_calls: tuple[ToolCall, ...]
    usage: Usage
    cost: Decimal | None
    attempts: tuple[Attempt, ...] = field(repr=False)
    reasoning: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class ToolCallStep:
    """One tool call that a model asked for, whether or not it ran.

    Attributes:
        tool: The tool's name.
        arguments: The arguments that the model gave.
        result: What the model was told.
        outcome: "ok", "tool_error", "unknown_outcome", "invalid", "repeat" or "denied".
        duration: Seconds that the tool ran; None if it did not run.
        attachments: The images and documents that it returned.
    """

    tool: str
    arguments: dict[str, Any]
    result: str
    outcome: Outcome
    duration: float | None = None
    attachments: tuple[Image | Document, ...] = ()


Step = ModelStep | ToolCallStep


@dataclass(frozen=True, slots=True, kw_only=True)
class Run(Generic[Output]):
    """An agent's answer, with the steps, tokens and cost that led to it."""

    #: The answer, always as a string.
    text: str
    #: A `ModelStep` for each model call and a `ToolCallStep` for each tool call, in order.
    steps: tuple[Step, ...] = field(repr=False)
    #: The checked answer: of the type that was asked for, decoded JSON, or else `text`.
    output: Output = field(repr=False)
    #: Tokens of every attempt, the judge's and the summaries' included.
    usage: Usage
    #: USD for the same; None where a price is unknown.
    cost: Decimal | None
    #: "provider/model" of the model that gave the answer.
    model: str
    #: The id of this run in the log.
    request_id: str
    #: Seconds for the whole run.
    duration: float = 0.0
    #: Whether a plain-text answer stopped at the output limit.
    truncated: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class RunStarted(Event):
    """The first event of a streamed run: its prompt is stored. Listeners do not get it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RunCompleted(Event):
    """The last event of a streamed run that succeeded. Listeners do not get it."""

    run: Run
