"""Embeddings, in OpenAI's shape."""

import base64
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from atlas_core.calls.prompts import refuse
from atlas_core.gateway.routes import GatewayRequest, GatewayRoute, answer_headers
from atlas_core.messages import EmbeddingRequest
from atlas_core.providers.protocols.fields import Fields
from atlas_core.providers.wire import Json

_MOST_DIMENSIONS = 65_536
_MOST_INPUTS = 2_048
_MOST_TOKEN_IDS = 2_000_000


@dataclass(frozen=True, slots=True)
class EmbeddingCall:
    """A client's request for vectors, read."""

    target: str
    request: EmbeddingRequest
    user: str | None
    base64: bool


def read_embedding(body: Json) -> EmbeddingCall:
    """Reads the request. It refuses an unknown field, which could change the vectors."""
    fields = Fields(body)
    target = fields.required("model", str)
    if "input" not in fields:
        refuse("input", "is required")
    given = body["input"]
    has_ids = isinstance(given, list) and given and not isinstance(given[0], str)
    ids = _token_ids(fields.required("input", list)) if has_ids else ()
    texts = fields.strings("input")
    request = EmbeddingRequest(texts, fields.number("dimensions", 1, _MOST_DIMENSIONS), ids)
    if request.count > _MOST_INPUTS:
        refuse("input", f"must hold at most {_MOST_INPUTS:,} texts")
    packed = "encoding_format" in fields and (
        fields.choice("encoding_format", "float", "base64") == "base64"
    )
    user = fields.user()
    for name in fields.rest():
        refuse(name[:100], "is not supported by this gateway; leave it out")
    return EmbeddingCall(target, request, user, packed)


def _token_ids(given: list[Any]) -> tuple[list[int], ...]:
    """One text's ids, or a list of such lists."""
    inputs = given if isinstance(given[0], list) else [given]
    if sum(len(ids) for ids in inputs if isinstance(ids, list)) > _MOST_TOKEN_IDS:
        refuse("input", f"must hold at most {_MOST_TOKEN_IDS:,} token ids")
    for ids in inputs:
        are_whole = isinstance(ids, list) and set(map(type, ids)) == {int}
        if not (are_whole and min(ids) >= 0 and max(ids) < 2**31):
            refuse("input", "must be strings, or lists of token ids that are not empty")
    return tuple(inputs)


async def _serve(call: GatewayRequest) -> None:
    asked = read_embedding(await call.exchange.read_json())
    call.check_allowed(asked.target)
    await call.exchange.while_connected(_embed(call, asked))


async def _embed(call: GatewayRequest, asked: EmbeddingCall) -> None:
    reply = await call.engine.media(asked.target, asked.request, call.scope(asked.user))
    data = [
        {"object": "embedding", "index": index, "embedding": _pack(v) if asked.base64 else v}
        for index, v in enumerate(reply.vectors)
    ]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), reply.usage.input_tokens)
    body = {"object": "list", "model": reply.model, "data": data, "usage": usage}
    headers = answer_headers(reply.model, len(reply.attempts), cost=reply.cost)
    await call.exchange.send_json(200, body, headers)


def _pack(vector: Sequence[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()


ROUTES = (GatewayRoute("POST", "/embeddings", _serve),)
