"""What a script is made of. Each step answers one request."""

import re
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, get_args

import orjson

from atlas_core.errors import ATTEMPT_ERRORS
from atlas_core.messages import Usage
from atlas_core.providers.scripted.received import Received

#: Seconds to wait, or an event to wait for.
Pause = float | threading.Event

#: How an answer breaks off. "cut" drops the connection, "end" closes it cleanly with no finish
#: marker, "hang" goes silent, "stall" sends only keep-alives, "garbage" sends broken JSON.
Break = Literal["cut", "end", "hang", "stall", "garbage"]


@dataclass(frozen=True)
class Call:
    """A call of a tool. Arguments given as a string are sent as they are, broken or not."""

    name: str
    arguments: Mapping[str, Any] | str = field(default_factory=dict)
    id: str | None = None

    @property
    def written(self) -> str:
        """The arguments as the model writes them."""
        if isinstance(self.arguments, str):
            return self.arguments
        return orjson.dumps(dict(self.arguments)).decode()

    @property
    def halves(self) -> tuple[str, str]:
        """The written arguments in the two pieces that a stream sends."""
        written = self.written
        return written[: len(written) // 2], written[len(written) // 2 :]


@dataclass(frozen=True)
class Fail:
    """An error of one of Atlas's kinds, in the format of the provider's protocol."""

    kind: str
    _: KW_ONLY
    message: str | None = None
    retry_after: float | None = None
    delay: Pause = 0.0

    def __post_init__(self) -> None:
        if self.kind not in ATTEMPT_ERRORS:
            raise ValueError(f"{self.kind!r} is not one of: {', '.join(ATTEMPT_ERRORS)}.")


@dataclass(frozen=True)
class Say:
    """An answer. A string is streamed word by word; a list gives the pieces, and any pauses."""

    text: str | Sequence[str | Pause] = ""
    _: KW_ONLY
    calls: Sequence[Call] = ()
    #: "counted" reports one token for every four characters; with None, no usage is reported.
    usage: Usage | Literal["counted"] | None = "counted"
    #: The reasoning that comes before the text.
    thinking: str = ""
    #: Opaque reasoning state, which `Received.signatures` holds when it comes back.
    signature: str | None = None
    truncated: bool = False
    #: The vectors that answer an embedding request, in place of ones made from its texts.
    vectors: Sequence[Sequence[float]] | None = None
    #: Seconds to wait, or an event to wait for, before the response begins.
    delay: Pause = 0.0
    #: Seconds between the pieces of a stream.
    pace: float = 0.0
    #: How the answer breaks off after its text; None for a normal end.
    then: Break | Fail | None = None

    def __post_init__(self) -> None:
        if isinstance(self.then, str) and self.then not in get_args(Break):
            raise ValueError(f"{self.then!r} is not one of: {', '.join(get_args(Break))}.")

    @property
    def pieces(self) -> Sequence[str | Pause]:
        """What a stream sends, in order: text and pauses."""
        return re.findall(r"\s*\S+|\s+", self.text) if isinstance(self.text, str) else self.text

    @property
    def whole_text(self) -> str:
        """The text without its pauses."""
        if isinstance(self.text, str):
            return self.text
        return "".join(piece for piece in self.text if isinstance(piece, str))

    def usage_for(self, received: Received) -> Usage | None:
        """The usage to report for this answer to the request `received`."""
        if self.usage != "counted":
            return self.usage
        written = len(self.whole_text) + sum(len(call.name + call.written) for call in self.calls)
        thought = len(self.thinking) // 4
        output = written // 4 + 1 + thought
        return Usage(len(received.text) // 4 + 1, output, reasoning_tokens=thought)


@dataclass(frozen=True)
class Hang:
    """No answer at all, until the client gives up."""


@dataclass(frozen=True)
class Raw:
    """Exactly this response. A body that is neither text nor bytes is sent as JSON."""

    status: int = 200
    body: Any = b""
    _: KW_ONLY
    headers: Mapping[str, str] = field(default_factory=dict)
    #: Drop the connection after the body.
    cut: bool = False
    delay: Pause = 0.0


#: A string is short for `Say(text)`, and a `Call` for `Say(calls=[call])`.
Step = str | Say | Call | Fail | Hang | Raw | Callable[[Received], "Step | Awaitable[Step]"]
