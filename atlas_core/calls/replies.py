"""What a call returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Generic, cast

from atlas_core.common.generics import Output
from atlas_core.events import Attempt
from atlas_core.messages import Audio, Image, Message, NativeAnswer, ToolCall, Usage


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """What every kind of reply has."""

    #: "provider/model" of the model that answered.
    model: str
    #: Tokens of the attempt that answered.
    usage: Usage
    #: USD for all attempts; None where a price is unknown.
    cost: Decimal | None
    #: Every request that was sent to a provider for this call.
    attempts: tuple[Attempt, ...] = field(repr=False)
    #: The id of this request in the log.
    request_id: str
    #: Seconds, with all retries and fallbacks.
    duration: float

    @property
    def estimated(self) -> bool:
        """Whether `cost` holds an estimate, for an attempt whose usage never arrived."""
        return any(each.usage.estimated and not each.usage.stated_cost for each in self.attempts)


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply(Result, Generic[Output]):
    """A model's answer to `text` or `stream`, with its tokens, cost and attempts."""

    #: Append it to the prompt to continue the conversation. It keeps the model's reasoning state.
    message: Message
    #: Whether the answer stopped at the output limit.
    truncated: bool = False
    #: The names of the options that were left out because the model lacks them, such as "seed".
    dropped: tuple[str, ...] = ()
    #: The provider's own reply, where the gateway passes that on.
    native: NativeAnswer | None = field(default=None, repr=False, compare=False)
    _output: Any = field(default=..., repr=False, compare=False)

    @property
    def output(self) -> Output:
        """The answer as the type that `output=` named, or else `text`.

        Where a type was named and the model only calls tools, it is None.
        """
        return cast(Output, self.text if self._output is ... else self._output)

    @property
    def text(self) -> str:
        """The answer's text; empty where the model only calls tools."""
        return self.message.text

    @property
    def reasoning(self) -> str:
        """The reasoning that the model showed; empty where it showed none."""
        return self.message.reasoning

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """The tools that the model wants called. `text` does not run them."""
        return self.message.tool_calls


@dataclass(frozen=True, slots=True, kw_only=True)
class MediaReply(Result):
    """The result of `image`, `speech`, `transcribe` or `embed`.

    Each fills one field: `images`, `audio`, `text` or `vectors`.
    """

    images: tuple[Image, ...] = ()
    audio: Audio | None = None
    text: str = ""
    vectors: tuple[list[float], ...] = field(default=(), repr=False)
    #: The names of the options that the model was not given.
    dropped: tuple[str, ...] = ()
    #: The rest of a reply in OpenAI's shape, such as a transcript's segments.
    native: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
