"""A conversation, and the entries that it consists of."""

import time
from dataclasses import dataclass
from typing import Any, Literal

from atlas_core.messages import Message

TITLE_CHARACTERS = 80
# Far longer than a run's lease. One that ends later was taken before the clock stepped back.
_LONGEST_HOLD = 60.0

#: A viewer's request to a run, which may be in another process.
Signal = Literal["stop", "approve", "deny"]
#: What became of a tool call.
Outcome = Literal["ok", "tool_error", "denied", "unknown_outcome", "invalid", "repeat", "not_run"]


@dataclass(frozen=True, slots=True)
class MessageEntry:
    """A message of the history. `outcome` and `duration` belong to a tool's result."""

    message: Message
    outcome: Outcome = "ok"
    duration: float | None = None


@dataclass(frozen=True, slots=True)
class Note:
    """Atlas's own remark, which no model sees.

    "withdrawn" takes back the answer before it, if another follows. "edited" comes before an
    edited question: its `text` is the name of the conversation with the earlier version.
    "parallel" is for crash recovery alone: its `evidence` holds the ids of tool calls that are
    about to start together.
    """

    kind: Literal[
        "restart", "loop", "rejected", "budget", "left_out", "withdrawn", "edited", "parallel"
    ]
    text: str = ""
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Summary:
    """Replaces the earlier messages in what models get, except those at the positions `kept`."""

    text: str
    kept: tuple[int, ...]
    messages: int


@dataclass(frozen=True, slots=True)
class AttemptRecord:
    """One request to a model, or one model passed over."""

    model: str
    kind: str
    purpose: str
    duration: float | None
    message: str


@dataclass(frozen=True, slots=True)
class Ending:
    """How a run ended. `kind` is "ok", "cancelled", "interrupted" or the error's."""

    kind: str
    #: For an error, what happened and what to do next.
    text: str = ""
    #: The provider's own words or, after a stop, the unfinished answer.
    detail: str = ""
    model: str | None = None
    duration: float | None = None
    #: USD as a decimal string; None where a price is unknown.
    cost: str | None = "0"
    tokens: int = 0
    #: The cost and the tokens include an estimate.
    estimated: bool = False
    #: What the answer was checked to be: "text", "json" or "python".
    form: str = "text"
    truncated: bool = False
    #: When the spent budget resets, in ISO form with its zone's offset.
    resets_at: str | None = None
    tries: tuple[AttemptRecord, ...] = ()
    agent: str | None = None
    #: The chain or model that was chosen in place of the agent's own.
    chain: str | None = None


Item = MessageEntry | Note | Summary | Ending


@dataclass(frozen=True, slots=True)
class Entry:
    """An item at its place in a conversation."""

    #: Counts from 1, with no gaps.
    position: int
    run_id: str
    item: Item


@dataclass(frozen=True, slots=True)
class Approval:
    """A tool call that waits for a person. An answer names the `ticket` that was on screen."""

    ticket: str
    tool: str
    arguments: dict[str, Any]
    #: What approving allows.
    text: str
    runs_code: bool


@dataclass(frozen=True, slots=True)
class Conversation:
    """A conversation's own row, without its entries."""

    id: str
    #: The id that its owner knows it by.
    name: str
    agent: str
    title: str
    created: float
    updated: float
    #: The last entry's position.
    length: int = 0
    #: No model needs an entry before this one.
    context_from: int = 1
    #: The run that holds it, or that died holding it.
    run_id: str | None = None
    held_until: float = 0.0
    approval: Approval | None = None
    signal: Signal | None = None

    @property
    def running(self) -> bool:
        left = self.held_until - time.time()
        return self.run_id is not None and 0 < left <= _LONGEST_HOLD
