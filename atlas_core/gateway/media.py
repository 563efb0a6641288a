"""Images, speech and transcripts, in OpenAI's shapes."""

import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from atlas_core.calls.prompts import refuse
from atlas_core.calls.replies import MediaReply
from atlas_core.gateway.exchange import ClientExchange
from atlas_core.gateway.forms import Upload, read_form
from atlas_core.gateway.routes import GatewayRequest, GatewayRoute, answer_headers
from atlas_core.messages import (
    Image,
    ImageRequest,
    MediaRequest,
    SpeechRequest,
    TranscriptionRequest,
    Usage,
)
from atlas_core.providers.protocols.fields import Fields
from atlas_core.providers.wire import Json, as_objects, dumps, to_base64

MOST_IMAGES = 10

_MOST_FRAMES = 1_000
#: With these a provider would call other models, which the client's key may not allow.
_WITHHELD = ("models", "fallbacks", "svg")
#: These ask for pieces of an answer, and the gateway sends it whole.
_FOR_PIECES = ("partial_images",)
_TRANSCRIPT_FORMATS = ("json", "text", "verbose_json", "diarized_json", "srt", "vtt")
_MEDIA_TYPE = re.compile(r"audio/[ -~]{1,100}")

#: A response's body and its content type.
Content = tuple[bytes, str]


@dataclass(frozen=True, slots=True)
class ClientMediaRequest:
    """A client's request for an image, speech or a transcript, read."""

    target: str
    request: MediaRequest
    user: str | None
    #: The fields that no provider gets.
    withheld: tuple[str, ...]
    write: Callable[[MediaReply], Content]


def read_image(body: Json) -> ClientMediaRequest:
    """A request for images. Raises `InvalidRequestError`, whose `code` is the field at fault."""
    fields, checked = Fields(body), Fields(body)
    target, user = fields.required("model", str), fields.user()
    prompt, size = fields.required("prompt", str), fields.optional("size", str)
    count, stream = fields.number("n", 1, MOST_IMAGES) or 1, fields.optional("stream", bool)
    checked.number("frame_count", 1, _MOST_FRAMES)
    as_url = _choice(checked, "response_format", "b64_json", "url") == "url"
    options, withheld = _options(fields)
    request = ImageRequest(prompt, None if size == "auto" else size, count, options)
    write = _image_events if stream else partial(_images, as_url=as_url)
    return ClientMediaRequest(target, request, user, withheld, write)


def read_speech(body: Json) -> ClientMediaRequest:
    """A request to read a text aloud."""
    fields, checked = Fields(body), Fields(body)
    target, user = fields.required("model", str), fields.user()
    if isinstance(body.get("voice"), dict):
        refuse("voice", "must be a name, since all keys share the provider's stored voices")
    text, voice = fields.required("input", str), fields.optional("voice", str)
    checked.number("speed", 0.25, 4.0)
    checked.optional("instructions", str)
    checked.optional("response_format", str)
    fields.optional("stream", bool)
    as_events = _choice(fields, "stream_format", "audio", "sse") == "sse"
    options, withheld = _options(fields)
    write = _speech_events if as_events else _speech
    return ClientMediaRequest(target, SpeechRequest(text, voice, options), user, withheld, write)


def read_transcription(form: Json, upload: Upload) -> ClientMediaRequest:
    """A request to write down a recording. All of a form's values are text."""
    fields = Fields(form)
    target, user = fields.required("model", str), fields.user()
    if not upload.data:
        refuse("file", "is empty")
    language = fields.optional("language", str) or None
    stream = (fields.optional("stream", str) or "").lower() in ("true", "1")
    wanted = _choice(fields, "response_format", *_TRANSCRIPT_FORMATS)
    options, withheld = _options(fields)
    # Plain text is made from JSON, which alone tells the usage.
    if wanted not in ("json", "text"):
        options["response_format"] = wanted
    request = TranscriptionRequest(upload.data, upload.audio_type(), language, options)
    write = _transcript_events if stream else partial(_transcript, wanted=wanted)
    return ClientMediaRequest(target, request, user, withheld, write)


def _choice(fields: Fields, name: str, *choices: str) -> str:
    """The first of the choices is the default."""
    return fields.choice(name, *choices) if name in fields else choices[0]


def _options(fields: Fields) -> tuple[Json, tuple[str, ...]]:
    """The fields that are left, and the names of those among them that no provider gets."""
    options = dict(fields.rest())
    return options, tuple(name for name in _WITHHELD + _FOR_PIECES if options.pop(name, None))


def _images(reply: MediaReply, *, as_url: bool) -> Content:
    own = as_objects(reply.native.get("data"))
    own = own if len(own) == len(reply.images) else [{}] * len(reply.images)
    pairs = zip(own, reply.images, strict=True)
    data = [entry | _image_fields(image, as_url=as_url) for entry, image in pairs]
    body = {"created": int(time.time()), **reply.native, "model": reply.model, "data": data}
    return _json(body | {"usage": _image_usage(reply)})


def _image_fields(image: Image, *, as_url: bool) -> Json:
    """One image of the response. The gateway hosts no files, so its own URLs are data URLs."""
    if image.url:
        return {"url": image.url}
    encoded = to_base64(image.data)
    return {"url": f"data:{image.media_type};base64,{encoded}"} if as_url else {"b64_json": encoded}


def _image_usage(reply: MediaReply) -> Json:
    details = {"text_tokens": reply.usage.input_tokens, "image_tokens": 0}
    own = reply.native.get("usage")
    usage = {"input_tokens_details": details, **(own if isinstance(own, dict) else {})}
    return usage | _counts(reply.usage)


def _image_events(reply: MediaReply) -> Content:
    shared = {name: reply.native.get(name) or "auto" for name in ("background", "quality", "size")}
    shared |= {"created_at": int(time.time()), "usage": _image_usage(reply)}
    return _events(
        *(
            {"type": "image_generation.completed", **shared, **_image_fields(image, as_url=False)}
            | {"output_format": image.media_type.removeprefix("image/")}
            for image in reply.images
        )
    )


def _speech(reply: MediaReply) -> Content:
    assert reply.audio
    is_fit = _MEDIA_TYPE.fullmatch(reply.audio.media_type)
    return reply.audio.data, reply.audio.media_type if is_fit else "application/octet-stream"


def _speech_events(reply: MediaReply) -> Content:
    assert reply.audio
    return _events(
        {"type": "speech.audio.delta", "audio": to_base64(reply.audio.data)},
        {"type": "speech.audio.done", "usage": _counts(reply.usage)},
    )


def _transcript(reply: MediaReply, *, wanted: str) -> Content:
    if not wanted.endswith("json"):
        return reply.text.encode(errors="replace"), "text/plain; charset=utf-8"
    # Its segments repeat the text, so they do not hold once middleware has changed that.
    body: Json = {"text": reply.text}
    if reply.native.get("text") == reply.text:
        body |= reply.native
    usage = body.get("usage")
    if wanted == "json" and not (isinstance(usage, dict) and "type" in usage):
        body["usage"] = {"type": "tokens", **_counts(reply.usage)}
    return _json(body)


def _transcript_events(reply: MediaReply) -> Content:
    usage = {"type": "tokens", **_counts(reply.usage)}
    return _events(
        {"type": "transcript.text.delta", "delta": reply.text},
        {"type": "transcript.text.done", "text": reply.text, "usage": usage},
    )


def _counts(usage: Usage) -> Json:
    return {
        name: getattr(usage, name) for name in ("input_tokens", "output_tokens", "total_tokens")
    }


def _json(body: Json) -> Content:
    return dumps(body), "application/json"


def _events(*events: Json) -> Content:
    return b"".join(b"data: %s\n\n" % dumps(event) for event in events), "text/event-stream"


async def _from_json(read: Callable[[Json], Any], exchange: ClientExchange) -> Any:
    return read(await exchange.read_json())


async def _from_form(exchange: ClientExchange) -> ClientMediaRequest:
    content_type = exchange.headers.get("content-type", "")
    return read_transcription(*await read_form(content_type, await exchange.read_body()))


async def _serve(
    read: Callable[[ClientExchange], Awaitable[ClientMediaRequest]], call: GatewayRequest
) -> None:
    asked = await read(call.exchange)
    call.check_allowed(asked.target)
    await call.exchange.while_connected(_answer(call, asked))


async def _answer(call: GatewayRequest, asked: ClientMediaRequest) -> None:
    scope, patience = call.scope(asked.user), call.exchange.patience
    reply = await call.engine.media(asked.target, asked.request, scope, patience=patience)
    dropped = (*reply.dropped, *asked.withheld)
    headers = answer_headers(reply.model, len(reply.attempts), dropped, reply.cost)
    await call.exchange.send_content(200, *asked.write(reply), headers)


ROUTES = (
    GatewayRoute("POST", "/images/generations", partial(_serve, partial(_from_json, read_image))),
    GatewayRoute("POST", "/audio/speech", partial(_serve, partial(_from_json, read_speech))),
    GatewayRoute("POST", "/audio/transcriptions", partial(_serve, _from_form)),
)
