"""What the client needs of a protocol."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from atlas_core.messages import Image, Message, Request
from atlas_core.providers.presets import Preset
from atlas_core.providers.protocols.answer import Decoder
from atlas_core.providers.wire import Json, dumps, to_base64


@dataclass(frozen=True, slots=True)
class Target:
    """The model that a request is written for."""

    model: str
    #: "provider/model", which opaque reasoning is tagged with.
    source: str
    preset: Preset


@dataclass(frozen=True, slots=True, kw_only=True)
class Dialect:
    #: Below the base address, given the model and whether to stream.
    path: Callable[[str, bool], str]
    encode: Callable[[Request, Target, bool], Json]
    decoder: type[Decoder]
    #: None for a bearer token.
    key_header: str | None = None
    headers: Mapping[str, str] | None = None
    #: Options of a request that the protocol has no place for.
    lacks: frozenset[str] = frozenset()
    #: Asks for the largest page of models.
    models_query: Mapping[str, int] | None = None


def image_url(image: Image) -> str:
    return image.url or f"data:{image.media_type};base64,{to_base64(image.data)}"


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
        return (Message("system", f"{first.text}\n\n{wish}"), *rest)
    return (Message("system", wish), *request.messages)
