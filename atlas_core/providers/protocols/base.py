"""What a protocol consists of, and what the writers of its requests share."""

import mimetypes
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from atlas_core.messages import (
    Document,
    Image,
    Message,
    Part,
    Request,
    ToolCall,
    ToolForm,
)
from atlas_core.providers.presets import Preset
from atlas_core.providers.profiles import Profile
from atlas_core.providers.protocols.answer import Decoder
from atlas_core.providers.protocols.history import CALL_ID
from atlas_core.providers.protocols.media import MediaApi
from atlas_core.providers.protocols.server import ServerSide
from atlas_core.providers.wire import Json, dumps, to_base64

if TYPE_CHECKING:
    from atlas_core.providers.scripted.api import ScriptedApi


@dataclass(frozen=True, slots=True)
class Target:
    """The model that a request is written for."""

    model: str
    #: "provider/model", which the state of its answers is tagged with.
    source: str
    protocol: str
    preset: Preset
    #: How the client of the gateway declared its tools, if it speaks this protocol too.
    tool_forms: Mapping[str, ToolForm] | None = None
    profile: Profile = field(default_factory=Profile)

    def state_of(self, part: Part) -> Json:
        """The part's own fields if this model may have them, else none."""
        state = part.state
        if state and state.protocol == self.protocol and state.model in (None, self.source):
            return state.data
        return {}


@dataclass(frozen=True, slots=True, kw_only=True)
class PassThrough:
    """What must change in a gateway client's request, for a model of the client's own protocol."""

    #: The fields that hold the instructions and the messages.
    history_fields: tuple[str, ...]
    #: The pattern of the call ids that the server takes; None where that is unknown.
    call_id: Callable[[Preset], str | None] = lambda preset: CALL_ID
    #: The fields of a body that the server would refuse, and that `encode` must write instead.
    unfit_fields: Callable[[Json, Request, Target], Collection[str]] = lambda *_: ()
    #: Makes any small changes, at the top of the body only.
    adapt: Callable[[Json, Request, Target], None] = lambda *_: None


@dataclass(frozen=True, slots=True, kw_only=True)
class WireProtocol:
    """One protocol, in both directions. Only the clouds, which wrap it, go by its name."""

    name: str
    #: For people.
    label: str

    #: What a base address usually ends with.
    version_path: str = "/v1"
    #: Below the base address, given the model and whether to stream.
    path: Callable[[str, bool], str]
    encode: Callable[[Request, Target, bool], Json]
    decoder: type[Decoder]
    #: The entry of `auth.AUTH_SCHEMES` to use, unless the preset names another.
    auth: str = "bearer"
    headers: Mapping[str, str] = field(default_factory=dict)
    #: Every request must state its output limit.
    needs_output_limit: bool = False
    #: The options of a `Request` that it has no place for.
    lacks: Callable[[Preset], Collection[str]] = lambda preset: ()
    #: Where it has each hint: options of a `Request`, and fields that other protocols share.
    hint_paths: Callable[[Preset], Mapping[str, tuple[str, ...]]] = lambda preset: {}
    takes_cache_marks: Callable[[Preset], bool] = lambda preset: False
    #: Whether it can carry this document.
    takes_document: Callable[[Document, Preset], bool] = lambda document, preset: True
    #: Asks for the largest page of models.
    models_query: Mapping[str, int] = field(default_factory=dict)
    #: None where it has only text.
    media: MediaApi | None = None

    server: ServerSide
    #: Needed where the gateway serves it.
    pass_through: PassThrough | None = None
    scripted: "ScriptedApi"


def url_of(file: Image | Document) -> str:
    """Its address, or else its content as a data: URL."""
    return file.url or f"data:{file.media_type};base64,{to_base64(file.data)}"


def file_name(document: Document) -> str:
    """OpenAI tells a file's type by its name, and insists on one."""
    return document.name or f"document{mimetypes.guess_extension(document.media_type) or ''}"


def as_plain_text(document: Document) -> str | None:
    """A text file's content under its name, which every model can read; None for other files."""
    text = document.text
    return f"{document.name}:\n{text}" if document.name and text is not None else text


def written_arguments(call: ToolCall, form: ToolForm | None = None) -> str:
    """The call's arguments as JSON text or, for a free-form tool, its input."""
    if call.broken_arguments:
        return call.broken_arguments
    if form and form.freeform and isinstance(text := call.arguments.get("input"), str):
        return text
    return dumps(call.arguments).decode()


def asking_for_json(request: Request, *, with_schema: bool) -> tuple[Message, ...]:
    """The messages, with the wish for JSON put in words.

    That stands in for structured output, and JSON modes insist that the prompt says "JSON".
    """
    schema = request.json_format.schema if request.json_format and with_schema else None
    if schema is None and any("json" in message.text.lower() for message in request.messages):
        return request.messages
    wish = "Give your final answer as JSON alone, with no code fence."
    if schema is not None:
        wish += f" It must fit this JSON Schema: {dumps(schema).decode()}"
    first, *rest = request.messages
    if first.role == "system":
        return (replace(first, text=f"{first.text}\n\n{wish}"), *rest)
    return (Message("system", wish), *request.messages)


def text_or_blocks(blocks: list[Json], text_type: str, separator: str = "\n") -> str | list[Json]:
    """One string where the blocks are bare text, since not every server takes a list."""
    for block in blocks:
        if len(block) != 2 or block.get("type") != text_type or "text" not in block:
            return blocks
    return separator.join([block["text"] for block in blocks])
