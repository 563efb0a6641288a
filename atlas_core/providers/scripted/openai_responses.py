"""OpenAI Responses, from the provider's side."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from atlas_core.messages import Message, Role, Usage
from atlas_core.providers.scripted import openai_chat, wire
from atlas_core.providers.scripted.received import Received
from atlas_core.providers.scripted.steps import Fail, Pause, Say
from atlas_core.providers.scripted.wire import Frames, Json

KEEP_ALIVE = openai_chat.KEEP_ALIVE
error = openai_chat.error
listing = openai_chat.listing


def read(body: Json, received: Received) -> None:
    items = body["input"]
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    messages = [Message("system", body["instructions"])] if body.get("instructions") else []
    for item in items:
        match item.get("type", "message"):
            case "message":
                messages.append(_message(item))
            case "function_call":
                call = wire.written_call(item["call_id"], item["name"], item["arguments"])
                joins = messages and messages[-1].role == "assistant"
                turn = messages.pop() if joins else Message("assistant")
                messages.append(replace(turn, tool_calls=(*turn.tool_calls, call)))
            case "function_call_output":
                result = wire.text_of(item["output"])
                messages.append(Message("tool", result, tool_call_id=item["call_id"]))
    received.messages = tuple(messages)
    received.tools = tuple(tool["name"] for tool in body.get("tools", ()))
    received.max_output_tokens = body.get("max_output_tokens")
    received.signatures = tuple(i["encrypted_content"] for i in items if i.get("encrypted_content"))


def _message(item: Json) -> Message:
    parts = wire.parts_of(item["content"])
    images = tuple(wire.image_at(part["image_url"]) for part in parts if "image_url" in part)
    role: Role = "system" if item["role"] == "developer" else item["role"]
    return Message(role, wire.text_of(parts), images)


def answer(say: Say, received: Received) -> Json:
    usage = wire.usage_of(say, received)
    return {
        "id": "resp_scripted",
        "object": "response",
        "created_at": 1,
        "model": received.model,
        "status": "incomplete" if say.truncated else "completed",
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if say.truncated else None,
        "output": list(_items(say)),
        "usage": usage and _usage(usage),
    }


def _items(say: Say) -> Iterator[Json]:
    if say.thinking or say.signature:
        yield {
            "type": "reasoning",
            "id": "rs_scripted",
            "summary": [{"type": "summary_text", "text": say.thinking}] if say.thinking else [],
            "encrypted_content": say.signature,
        }
    if say.text:
        yield {
            "type": "message",
            "id": "msg_scripted",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": say.whole_text, "annotations": []}],
        }
    for index, call in enumerate(say.calls):
        yield {
            "type": "function_call",
            "id": f"fc_scripted{index}",
            "call_id": call.wire_id("call"),
            "name": call.name,
            "arguments": call.written,
            "status": "completed",
        }


def stream(say: Say, received: Received) -> Frames:
    numbers = itertools.count()
    for step in _events(say, answer(say, received)):
        if isinstance(step, dict):
            yield wire.event({**step, "sequence_number": next(numbers)}, named=True)
        else:
            yield step


def _event(name: str, **fields: Any) -> Json:
    return {"type": f"response.{name}", **fields}


def _events(say: Say, response: Json) -> Iterator[Json | Pause]:
    begun: Json = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield _event("created", response=response | begun)
    for index, item in enumerate(response["output"]):
        blank: Json = {"content": [], "summary": [], "arguments": "", "encrypted_content": None}
        empty = {key: blank.get(key, value) for key, value in item.items()}
        yield _event("output_item.added", output_index=index, item=empty)
        yield from _deltas(say, item, {"item_id": item["id"], "output_index": index})
        if say.then and item is response["output"][-1]:
            break
        yield _event("output_item.done", output_index=index, item=item)
    if not say.then:
        yield _event(response["status"], response=response)


def _deltas(say: Say, item: Json, place: Json) -> Iterator[Json | Pause]:
    if item["type"] == "function_call":
        middle = len(item["arguments"]) // 2
        for half in (item["arguments"][:middle], item["arguments"][middle:]):
            yield _event("function_call_arguments.delta", delta=half, **place)
    elif item["type"] == "message":
        part = item["content"][0] | {"text": ""}
        yield _event("content_part.added", content_index=0, part=part, **place)
        for piece in wire.paced(say):
            if isinstance(piece, str):
                yield _event("output_text.delta", content_index=0, delta=piece, **place)
            else:
                yield piece
    elif say.thinking:
        yield _event("reasoning_summary_text.delta", summary_index=0, delta=say.thinking, **place)


def error_event(fail: Fail) -> bytes:
    return wire.event({"type": "error", **error(fail)[1]}, named=True)


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "total_tokens": usage.total_tokens,
        "input_tokens_details": {"cached_tokens": usage.cached_tokens},
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
