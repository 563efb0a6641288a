"""A gateway client's request and a provider's answer, as their protocol wrote them.

Where the two share a protocol, these pass through, so that nothing is lost in translation.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from atlas_core.messages.message import Message

if TYPE_CHECKING:
    from atlas_core.messages.requests import Request

#: Told each model that is asked, and the names of what was left out for it.
OnSent = Callable[[str, tuple[str, ...]], object]


@dataclass(frozen=True, slots=True)
class ToolForm:
    """How a client declared a tool that other protocols are offered as a plain function."""

    name: str
    #: The group that it belongs to.
    namespace: str | None = None
    #: Its input is any text, which the function takes as the argument "input".
    freeform: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class NativeRequest:
    """What a client sent. A model of its protocol gets `body`, with any changes since `parsed`."""

    protocol: str
    body: dict[str, Any] = field(repr=False)
    parsed: "Request" = field(repr=False)
    #: Beta and version headers.
    headers: Mapping[str, str]
    #: What a `Request` cannot hold and an answer can do without, by name. Another protocol gets
    #: the value if it has a field for that name, and if the value is not None.
    hints: Mapping[str, Any] = field(repr=False)
    #: The fields that rule out every other protocol.
    required: tuple[str, ...]
    #: The fields that no provider gets.
    withheld: tuple[str, ...]
    #: By the name that other protocols are given.
    tool_forms: Mapping[str, ToolForm]
    #: How many tools the provider itself defines.
    hosted_tools: int
    on_sent: OnSent | None = None


@dataclass(slots=True)
class NativeEvents:
    """A stream's events since its last delta."""

    #: The same object for all events of one attempt.
    stream: object
    events: list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class NativeAnswer:
    """A provider's whole reply, or else the last events of its stream."""

    #: What it was read as. Once middleware has changed the answer, the reply no longer holds.
    message: Message
    body: dict[str, Any] | None
    rest: NativeEvents
