"""Anthropic Messages, from the provider's side."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any

from atlas_core.messages import Image, Message, ToolCall, Usage
from atlas_core.providers.scripted import wire
from atlas_core.providers.scripted.received import Received
from atlas_core.providers.scripted.steps import Call, Fail, Pause, Say
from atlas_core.providers.scripted.wire import Frames, Json

KEEP_ALIVE = wire.event({"type": "ping"}, named=True)

_INVALID = "invalid_request_error"
#: Status, type and message. Several kinds differ by their message alone.
_ERRORS = {
    "auth": (401, "authentication_error", "invalid x-api-key"),
    "permission": (403, "permission_error", "Your API key does not have permission."),
    "rate_limit": (429, "rate_limit_error", "This request would exceed your rate limit."),
    "overloaded": (529, "overloaded_error", "Overloaded"),
    "quota": (400, _INVALID, "Your credit balance is too low to access the Anthropic API."),
    "invalid_request": (400, _INVALID, "messages: Input should be a valid list"),
    "context_overflow": (400, _INVALID, "prompt is too long: 250000 tokens > 200000 maximum"),
    "content_filter": (400, _INVALID, "Output blocked by content filtering policy"),
    "model_not_found": (404, "not_found_error", "model: not found"),
    "server": (500, "api_error", "Internal server error"),
    "timeout": (504, "timeout_error", "Request timed out"),
}


def read(body: Json, received: Received) -> None:
    messages = [Message("system", wire.text_of(body["system"]))] if body.get("system") else []
    signatures = []
    for turn in body["messages"]:
        blocks = wire.parts_of(turn["content"])
        messages += _messages(turn["role"], blocks)
        signatures += [block["signature"] for block in blocks if "signature" in block]
    received.messages = tuple(messages)
    received.signatures = tuple(signatures)
    received.tools = tuple(tool["name"] for tool in body.get("tools", ()))
    received.max_output_tokens = body.get("max_tokens")


def _messages(role: Any, blocks: list[Json]) -> Iterator[Message]:
    results = [block for block in blocks if block["type"] == "tool_result"]
    for result in results:
        yield Message(
            "tool",
            wire.text_of(result.get("content")),
            tool_call_id=result["tool_use_id"],
            is_error=result.get("is_error", False),
        )
    if len(blocks) > len(results):
        images = (_image(block["source"]) for block in blocks if block["type"] == "image")
        calls = (ToolCall(b["id"], b["name"], b["input"]) for b in blocks if "input" in b)
        yield Message(role, wire.text_of(blocks), tuple(images), tuple(calls))


def _image(source: Json) -> Image:
    if source["type"] == "url":
        return Image(url=source["url"])
    return Image(base64.b64decode(source["data"]), source["media_type"])


def answer(say: Say, received: Received) -> Json:
    content: list[Json] = []
    if say.thinking or say.signature:
        content.append({"type": "thinking", "thinking": say.thinking, "signature": _signature(say)})
    if say.text:
        content.append({"type": "text", "text": say.whole_text})
    content += [_tool_use(call, call.decoded) for call in say.calls]
    message = {
        "id": "msg_scripted",
        "type": "message",
        "role": "assistant",
        "model": received.model,
        "content": content,
        "stop_reason": "max_tokens" if say.truncated else "tool_use" if say.calls else "end_turn",
        "stop_sequence": None,
    }
    usage = wire.usage_of(say, received)
    return {**message, "usage": _usage(usage)} if usage else message


def stream(say: Say, received: Received) -> Frames:
    def event(name: str, **fields: Any) -> bytes:
        return wire.event({"type": name, **fields}, named=True)

    message = answer(say, received)
    begun: Json = message | {"content": [], "stop_reason": None}
    final = {}
    if "usage" in message:
        begun["usage"] = message["usage"] | {"output_tokens": 1}
        final["usage"] = {"output_tokens": message["usage"]["output_tokens"]}
    yield event("message_start", message=begun)
    blocks = list(_blocks(say))
    for index, (block, deltas) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=block)
        for delta in deltas:
            if isinstance(delta, dict):
                yield event("content_block_delta", index=index, delta=delta)
            else:
                yield delta
        if not say.then or index < len(blocks) - 1:
            yield event("content_block_stop", index=index)
    if not say.then:
        stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield event("message_delta", delta=stop, **final)
        yield event("message_stop")


def _blocks(say: Say) -> Iterator[tuple[Json, Sequence[Json | Pause]]]:
    """Each block as it starts, with its deltas."""
    if say.thinking or say.signature:
        thought = {"type": "thinking_delta", "thinking": say.thinking}
        signed = {"type": "signature_delta", "signature": _signature(say)}
        yield {"type": "thinking", "thinking": "", "signature": ""}, [thought, signed]
    if say.text:
        pieces = wire.paced(say)
        texts = [{"type": "text_delta", "text": p} if isinstance(p, str) else p for p in pieces]
        yield {"type": "text", "text": ""}, texts
    for call in say.calls:
        halves = [{"type": "input_json_delta", "partial_json": half} for half in call.halves]
        yield _tool_use(call, {}), halves


def error(fail: Fail) -> tuple[int, Json]:
    status, family, message = _ERRORS[fail.kind]
    if fail.message:
        message = f"{message}: {fail.message}" if family == _INVALID else fail.message
    detail = {"type": family, "message": message}
    return status, {"type": "error", "error": detail, "request_id": "req_scripted"}


def error_event(fail: Fail) -> bytes:
    return wire.event(error(fail)[1], named=True)


def listing(models: Sequence[str]) -> Json:
    shared = {"type": "model", "created_at": "2026-01-01T00:00:00Z"}
    data = [{"id": model, "display_name": model, **shared} for model in models]
    ends = {"first_id": models[0], "last_id": models[-1]} if models else {}
    return {"data": data, "has_more": False, **ends}


def _signature(say: Say) -> str:
    return say.signature or "scripted"


def _tool_use(call: Call, arguments: Any) -> Json:
    return {"type": "tool_use", "id": call.wire_id("toolu"), "name": call.name, "input": arguments}


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens,
        "cache_read_input_tokens": usage.cached_tokens,
        "cache_creation_input_tokens": usage.cache_write_tokens,
        "output_tokens": usage.output_tokens,
    }
