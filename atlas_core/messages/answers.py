"""What comes back from a model: a stream's deltas, the whole answer, and its usage."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from atlas_core.messages.message import Message
from atlas_core.messages.native import NativeAnswer, NativeEvents
from atlas_core.messages.parts import Image
from atlas_core.messages.rate_limits import RateLimitStatus


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens of one attempt. Input includes the cached tokens, and output includes reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    #: The provider reported no usage, so Atlas estimated it.
    estimated: bool = False
    #: USD, where the provider said what the attempt cost. A sum of usages has none.
    stated_cost: Decimal | None = None

    @property
    def total_tokens(self) -> int:
        """Input and output together."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True, slots=True)
class Completion:
    """A provider's whole answer to one request."""

    message: Message
    usage: Usage | None = None
    #: The answer stopped at the output limit.
    truncated: bool = False
    provider_request_id: str | None = None
    #: The names of the hints that the model was not given.
    dropped: tuple[str, ...] = ()
    native: NativeAnswer | None = field(default=None, repr=False, compare=False)
    rate_limits: RateLimitStatus | None = None


# A delta is made for every chunk of a stream. These are not frozen, which would double that cost.
@dataclass(slots=True)
class TextPartDelta:
    """The next piece of an answer's text. It is never empty."""

    text: str
    #: Set where the gateway passes the provider's own events on.
    native: NativeEvents | None = field(default=None, repr=False, compare=False)


@dataclass(slots=True)
class ReasoningPartDelta:
    """The next piece of a model's reasoning. It is empty where the model reasons unseen.

    A model may be silent for long after it, until its next delta of another kind.
    """

    text: str = ""
    #: Set where the gateway passes the provider's own events on.
    native: NativeEvents | None = field(default=None, repr=False, compare=False)


@dataclass(slots=True)
class ToolCallPartDelta:
    """The next piece of a tool call. Only the finished answer says which calls to run."""

    #: Counts the answer's tool calls from 0. It is -1 for other output that the gateway relays.
    index: int
    #: The call's id and name as far as they are known. Both are whole once `arguments` begin.
    id: str
    name: str
    #: The next piece of the arguments' JSON text, which may be empty.
    arguments: str = ""
    #: Set where the gateway passes the provider's own events on.
    native: NativeEvents | None = field(default=None, repr=False, compare=False)


Delta = TextPartDelta | ReasoningPartDelta | ToolCallPartDelta
#: Receives a stream's deltas as they arrive. Keep-alives are never reported.
OnDelta = Callable[[Delta], object]


@dataclass(frozen=True, slots=True)
class Audio:
    """A sound file."""

    data: bytes = field(repr=False)
    media_type: str


@dataclass(frozen=True, slots=True)
class Media:
    """A provider's answer to a `MediaRequest`; the field that fits the request is filled."""

    images: tuple[Image, ...] = ()
    audio: Audio | None = None
    text: str = ""
    vectors: tuple[list[float], ...] = field(default=(), repr=False)
    usage: Usage | None = None
    provider_request_id: str | None = None
    rate_limits: RateLimitStatus | None = None
    #: The names of the options that the model was not given.
    dropped: tuple[str, ...] = ()
    #: The rest of a reply in OpenAI's shape, such as a transcript's segments.
    native: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
