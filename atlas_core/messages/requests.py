"""What goes to a model, in no provider's format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from atlas_core.messages.message import Message
from atlas_core.messages.native import NativeRequest
from atlas_core.messages.parts import (
    CacheMark,
    Document,
    NativePart,
    Part,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolResult,
)

Operation = Literal["text", "image", "speech", "transcription", "embedding"]


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """What a model is told about a tool. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    strict: bool = False
    cache: CacheMark | None = None


@dataclass(frozen=True, slots=True)
class JsonFormat:
    """Asks for JSON through the provider's structured output, where it has one."""

    schema: Mapping[str, Any] | None = None
    name: str = "answer"
    strict: bool = False


@dataclass(frozen=True, slots=True)
class Request:
    """One call for text. An option left at None is not sent."""

    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    #: "auto", "none", "required", or the name of the tool to call.
    tool_choice: str | None = None
    parallel_tool_calls: bool | None = None
    json_format: JsonFormat | None = None
    max_output_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    stop: tuple[str, ...] = ()
    seed: int | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    reasoning_effort: str | None = None
    #: Later requests will begin with this one, so a provider that must be asked should cache it.
    cache_prompt: bool = False
    #: Further fields for the provider's JSON. An object is merged with the one of its name.
    extra_body: Mapping[str, Any] | None = None
    #: The hints to leave out, because the model has refused them.
    omit: frozenset[str] = frozenset()
    #: What a client of the gateway sent.
    native: NativeRequest | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class ImageRequest:
    """One call for pictures."""

    prompt: str
    size: str | None = None
    count: int = 1
    #: Further fields of OpenAI's API, for a model that speaks it. Any other drops them.
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class SpeechRequest:
    """One call to read a text aloud."""

    text: str
    voice: str | None = None
    #: As in `ImageRequest`.
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class TranscriptionRequest:
    """One call to write down a recording."""

    audio: bytes = field(repr=False)
    media_type: str = "audio/wav"
    language: str | None = None
    #: As in `ImageRequest`.
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class EmbeddingRequest:
    """One call for a vector of each text."""

    texts: tuple[str, ...]
    dimensions: int | None = None
    #: In place of `texts`, for a model that speaks OpenAI's API.
    token_ids: tuple[Sequence[int], ...] = field(default=(), repr=False)

    @property
    def count(self) -> int:
        """How many vectors it asks for."""
        return len(self.texts or self.token_ids)

    def batch(self, start: int, end: int) -> "EmbeddingRequest":
        """The request for these of its inputs."""
        return replace(self, texts=self.texts[start:end], token_ids=self.token_ids[start:end])


MediaRequest = ImageRequest | SpeechRequest | TranscriptionRequest | EmbeddingRequest


_OPERATIONS: dict[type, Operation] = {
    Request: "text",
    ImageRequest: "image",
    SpeechRequest: "speech",
    TranscriptionRequest: "transcription",
    EmbeddingRequest: "embedding",
}


def operation_of(request: Request | MediaRequest) -> Operation:
    """The log's word for this kind of request."""
    return _OPERATIONS[type(request)]


def texts_of(request: Request | MediaRequest) -> list[str]:
    """All the text that a request holds, in parts of every kind."""
    match request:
        case Request():
            return _texts_in([part for message in request.messages for part in message.parts])
        case ImageRequest():
            return [request.prompt, *_texts_among(request.options)]
        case SpeechRequest():
            return [request.text, *_texts_among(request.options)]
        case TranscriptionRequest():
            return _texts_among(request.options)
        case EmbeddingRequest():
            return list(request.texts)


def _texts_among(options: Mapping[str, Any]) -> list[str]:
    names = ("prompt", "instructions", "negative_prompt")
    return [options[name] for name in names if isinstance(options.get(name), str)]


def _texts_in(parts: Iterable[Part]) -> list[str]:
    texts: list[str] = []
    for part in parts:
        if isinstance(part, (TextPart, ReasoningPart)):
            texts.append(part.text)
        elif isinstance(part, ToolResult):
            texts += _texts_in(part.parts)
        elif isinstance(part, ToolCall):
            texts.append(part.broken_arguments or str(part.arguments))
        elif isinstance(part, NativePart):
            texts.append(str(part.state.data))
        elif isinstance(part, Document):
            texts += filter(None, (part.name, part.url, part.text))
        elif part.url:
            texts.append(part.url)
    return texts
