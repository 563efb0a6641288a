"""Tells a request's protocol and operation from its path, and reads it."""

import email
import email.policy
from typing import Any

import httpx
import orjson

from atlas_core.providers.clouds import CLOUDS
from atlas_core.providers.http import HttpRequest
from atlas_core.providers.protocols import registry
from atlas_core.providers.scripted.api import ScriptedApi
from atlas_core.providers.scripted.received import Received
from atlas_core.providers.wire import Json

_LISTS: dict[str, Any] = {"models": "models", "voices": "voices"}


def api_of(received: Received) -> ScriptedApi:
    """Answers in the protocol that the request came in."""
    return registry.protocol_named(received.protocol).scripted


def receive(request: HttpRequest) -> Received | None:
    """The view of a request; None for a path that no provider has.

    Raises:
        InvalidRequestError: No provider of its protocol would accept it.
    """
    path, protocols = request.path, registry.all_protocols()
    headers = httpx.Headers(request.headers)
    view: dict[str, Any] = {"url": httpx.URL(request.url), "headers": headers}
    if operation := _LISTS.get(path.rpartition("/")[2]):
        protocol = next((p for p in protocols if p.scripted.recognizes(request)), protocols[0])
        return Received(protocol=protocol.name, operation=operation, **view)
    is_form = request.headers.get("content-type", "").startswith("multipart/")
    body = sent = _form(request) if is_form else orjson.loads(request.content or b"{}")
    for cloud in CLOUDS.values():
        path, body, _ = cloud.unwrap(path, body) or (path, body, None)
    for protocol in protocols:
        for end, operation in protocol.scripted.routes.items():
            if path.endswith(end):
                received = Received(protocol=protocol.name, operation=operation, json=sent, **view)
                received.model, received.stream = body.get("model", ""), bool(body.get("stream"))
                protocol.scripted.read(body, received)
                return received
    return None


def _form(request: HttpRequest) -> Json:
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    form = email.message_from_bytes(head + request.content, policy=email.policy.HTTP)
    fields = {}
    for part in form.iter_parts():
        value: Any = part.get_payload(decode=True)
        name = part.get_param("name", header="content-disposition")
        fields[str(name)] = value if part.get_filename() else value.decode()
    return fields
