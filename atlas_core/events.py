"""The one stream of typed events behind the log, the chat, metrics, alerts and listeners.

An event's `type` is its name in the log. Only the fields of `Event` itself and those named in
`logged` are stored there, so text, arguments and evidence reach listeners and nothing else.
"""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, ClassVar, Literal

from atlas_core.messages import Document, Image, Operation, Usage

logger = logging.getLogger("atlas")

#: Only "live" traffic counts in a real provider's figures and in alerts.
Traffic = Literal["live", "sandbox", "drill", "probe"]
#: Why a model was called. "loop" and "output_retry" are calls that a guard made necessary. The last
#: three mark single attempts: one beside a slow attempt, a check that a silent model is alive, and
#: one that continues a broken stream.
Purpose = Literal["answer", "loop", "output_retry", "judge", "summary", "hedge", "probe", "resume"]


def new_id() -> str:
    """An id for a request, a run or a conversation."""
    return os.urandom(8).hex()


@dataclass(frozen=True, slots=True)
class Scope:
    """On whose behalf something happens. `run_id` is the request id that users see."""

    run_id: str | None = None
    user: str | None = None
    agent: str | None = None
    #: The chain's name; None where the target was one "provider/model".
    chain: str | None = None
    #: The name of the gateway key.
    key: str | None = None
    purpose: Purpose = "answer"
    traffic: Traffic = "live"


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """The base class of all events. Subclasses say what `kind` and `message` mean for them."""

    #: None for an event that is not logged.
    type: ClassVar[str | None] = None
    logged: ClassVar[tuple[str, ...]] = ()

    #: Unix time at which it happened or, for what takes time, ended.
    time: float
    scope: Scope = Scope()
    #: "ok", an error's kind, or what each type says.
    kind: str = "ok"
    #: "provider/model", or a provider's name where the whole provider is meant.
    model: str | None = None
    #: Safe to store and show as text: no key, prompt or reply.
    message: str = ""
    duration: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt(Event):
    """One request to a provider. The attempts of one call can overlap in time.

    `kind` is "ok", the error's kind, or why Atlas closed it: "superseded" (another attempt won),
    "abandoned" (the caller left after a long silence) or "cancelled" (the caller left otherwise).
    An attempt at a model that was found stalled ends as "timeout", with the `code` "stalled".
    """

    type = "attempt"
    logged = (
        "number",
        "operation",
        "streamed",
        "first_token",
        "first_output",
        "workload",
        "status_code",
        "code",
        "provider_request_id",
        "retry_after",
        "rate_limits",
        "usage",
        "cost",
    )

    model: str
    duration: float
    #: Counts from 1 through the whole call.
    number: int = 1
    operation: Operation = "text"
    streamed: bool = False
    #: Seconds until a stream's first text, and until its first output of any kind.
    first_token: float | None = None
    first_output: float | None = None
    #: Names the streams that should start equally fast: by reasoning effort and prompt size.
    workload: str | None = None
    status_code: int | None = None
    code: str | None = None
    provider_request_id: str | None = None
    retry_after: float | None = None
    #: What the provider's headers said: for "requests" and "tokens", what is left and the limit.
    rate_limits: dict[str, list[int | None]] | None = None
    usage: Usage = field(default=Usage())
    #: USD; None where tokens were used at an unknown price.
    cost: Decimal | None = Decimal(0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Wait(Event):
    """A pause of `duration` begins; `kind` is that of the error which led to it."""

    type = "wait"

    duration: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Skip(Event):
    """A model was passed over with no request.

    `kind` is "circuit_open", "stalled", "resting", "recovering", "retry_budget", "full",
    "near_limit", "drained", "no_key", "unsupported" or "unpriced".
    """

    type = "skip"


@dataclass(frozen=True, slots=True, kw_only=True)
class BreakerChanged(Event):
    """`kind` is that of the error which opened the breaker, or "ok" when it closes."""

    type = "breaker"
    logged = ("state",)

    state: Literal["closed", "open", "half_open"]


@dataclass(frozen=True, slots=True, kw_only=True)
class CallFinished(Event):
    """A call ended, with all its retries and fallbacks. `kind` is what its caller saw.

    A caller that left is "abandoned" after a long silence, which is a failure, else "cancelled".
    """

    type = "call"
    logged = ("attempts", "rescued", "streamed", "restartable", "first_token", "patience")

    duration: float
    attempts: int = 1
    #: It was answered, though not by the first model's first attempt.
    rescued: bool = False
    streamed: bool = False
    #: Its consumer could take text back, so a cut stream went on to the next model.
    restartable: bool = False
    first_token: float | None = None
    #: Seconds that the caller said it would wait, by `timeout=` or its client's header.
    patience: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class TextDelta(Event):
    """A piece of an answer. It goes to the run's consumer, not to listeners."""

    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ReasoningDelta(Event):
    """A piece of the reasoning that a model shows. It goes to the run's consumer only."""

    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Restart(Event):
    """The text and reasoning so far are withdrawn; a whole answer follows from its start."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BudgetEvent(Event):
    """`kind` is "warning" (it is running low), "spent" (refused) or "switched" (to `when_spent`).

    Or it is "waited": for `duration`, the reservations of calls in flight left no room.
    """

    type = "budget"
    logged = ("budget", "holder")

    budget: str
    #: The user, agent, key or run whose allowance it is; empty for a shared one.
    holder: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class RunFinished(Event):
    """An agent's run ended. `kind` is "ok", "cancelled", "abandoned" or the error's."""

    type = "run"
    logged = ("steps",)

    duration: float
    steps: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolEvent(Event):
    """What the events about one tool call share."""

    logged: ClassVar[tuple[str, ...]] = ("tool",)

    tool: str
    call_id: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalRequested(ToolEvent):
    """A tool waits for a person; `message` says what approving allows."""

    runs_code: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolStarted(ToolEvent):
    """A tool begins to run: its call is valid and approved."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolFinished(ToolEvent):
    """`kind` is "ok", "tool_error", "denied" or "unknown_outcome"."""

    type = "tool"

    result: str = ""
    #: The images and documents of the result, whose text is in `result`.
    attachments: tuple[Image | Document, ...] = ()
    exception: BaseException | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class InvalidToolCall(ToolEvent):
    """A call that never ran. `kind` is "unknown_tool" or "bad_arguments"."""

    type = "invalid_tool_call"

    result: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class LoopDetected(ToolEvent):
    """`kind` is "warned" (a tool call was not run, or got a remark) or "stopped" (the run ends).

    With no `tool`, a model repeated its own text, and that attempt was "stopped".
    """

    type = "loop"
    logged = ("tool", "pattern")

    #: How the tool calls went round: "repeat", "cycle", "invalid_calls", "same_error" or
    #: "same_result".
    pattern: str | None = None
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class OutputRejected(Event):
    """`kind` names the check: "json", "python", "truncated" or "judge"."""

    type = "output_rejected"

    #: May quote the answer, so it is not logged.
    reason: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Compacted(Event):
    """`kind` is "near_window" or "context_overflow"."""

    type = "compaction"
    logged = ("messages",)

    #: How many messages the summary stands for.
    messages: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class OperatorAction(Event):
    """`scope.user` did it. `kind` is "drain", "undrain", "close_breaker", "probe" or "drill"."""

    type = "action"


Listener = Callable[[Event], object]


class EventBus:
    """Hands each event to every listener, in the emitter's thread. Listeners must be quick."""

    def __init__(self) -> None:
        self._listeners: tuple[Listener, ...] = ()

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Add `listener`, and return the function that removes it."""
        self._listeners += (listener,)

        def unsubscribe() -> None:
            self._listeners = tuple(other for other in self._listeners if other is not listener)

        return unsubscribe

    def emit(self, event: Event) -> None:
        """Call every listener with `event`. What one raises is logged, and stops no other."""
        for listener in self._listeners:
            try:
                listener(event)
            except Exception:
                logger.exception("A listener failed on %s", type(event).__name__)
