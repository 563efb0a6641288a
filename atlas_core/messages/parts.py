"""The parts that a message's content is made of."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class CacheMark:
    """Asks the provider to cache the prompt up to and including the marked part.

    Args:
        ttl: How long, in the provider's words, such as "1h". None leaves it to the provider.
    """

    ttl: str | None = None


@dataclass(frozen=True, slots=True)
class ProviderState:
    """Fields of a part that only one protocol can read, such as a signature.

    Args:
        protocol: The protocol whose JSON `data` is.
        model: The "provider/model" that issued it, and the only one to get it back. With None,
            every model of the protocol gets it.
        data: The fields.
    """

    protocol: str
    model: str | None
    data: dict[str, Any] = field(repr=False)


@dataclass(frozen=True, slots=True)
class TextPart:
    """A piece of text."""

    text: str
    _: KW_ONLY
    cache: CacheMark | None = None
    state: ProviderState | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Image:
    """An image.

    Args:
        data: The file's bytes.
        media_type: Such as "image/png".
        url: In place of `data`, an address that the provider (never Atlas) fetches.
        detail: How closely a model looks: "low", "high" or "original". None leaves it open.
    """

    data: bytes = field(default=b"", repr=False)
    media_type: str = "image/png"
    url: str | None = None
    detail: str | None = None
    _: KW_ONLY
    cache: CacheMark | None = None
    state: ProviderState | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Document:
    """A file for a model to read. A model that cannot take it, or its text, is skipped.

    Args:
        data: The file's bytes. Text is read as UTF-8, or as UTF-16 after a byte order mark.
        media_type: Such as "application/pdf" or "text/csv".
        url: In place of `data`, an address that the provider (never Atlas) fetches.
        name: The file's name, which the model sees.
        extracted_text: What a model that cannot take the file gets in its place.
    """

    data: bytes = field(default=b"", repr=False)
    media_type: str = "application/pdf"
    url: str | None = None
    name: str | None = None
    _: KW_ONLY
    extracted_text: str | None = field(default=None, repr=False)
    cache: CacheMark | None = None
    state: ProviderState | None = field(default=None, repr=False)

    @property
    def text(self) -> str | None:
        """The content of a text file; None for any other document."""
        kind = self.media_type.partition(";")[0]
        if self.url or not kind.startswith(("text/", "application/json", "application/xml")):
            return None
        wide = self.data.startswith((b"\xff\xfe", b"\xfe\xff"))
        return self.data.decode("utf-16" if wide else "utf-8-sig", "replace")


@dataclass(frozen=True, slots=True)
class ReasoningPart:
    """A model's reasoning. `text` is what it showed; only `state` ever goes back to it."""

    text: str = ""
    _: KW_ONLY
    cache: CacheMark | None = None
    state: ProviderState | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's request to run a tool.

    Where the model's arguments were no JSON object, `arguments` is empty and `broken_arguments`
    holds what it wrote. Such a call never runs.
    """

    id: str
    name: str
    arguments: dict[str, Any]
    broken_arguments: str | None = None
    _: KW_ONLY
    cache: CacheMark | None = None
    state: ProviderState | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class NativePart:
    """A part that only its own protocol understands, such as a hosted tool's call.

    `state.data` is the whole part, as that protocol writes it. A model that cannot read it is
    skipped, unless the part is `optional`: then it is left out.
    """

    state: ProviderState
    _: KW_ONLY
    optional: bool = False
    cache: CacheMark | None = None


@dataclass(frozen=True, slots=True)
class ToolResult:
    """What a tool returned. It is the only part of a message whose role is "tool".

    Args:
        call_id: The id of the call that it answers.
        parts: Its text, images and documents, in order.
        name: The tool's name. Atlas fills it in from the call.
        is_error: Whether the tool failed.
    """

    call_id: str | None
    parts: tuple["Part", ...] = ()
    name: str | None = None
    is_error: bool = False
    _: KW_ONLY
    cache: CacheMark | None = None
    state: ProviderState | None = field(default=None, repr=False)


Part = TextPart | Image | Document | ReasoningPart | ToolCall | ToolResult | NativePart
