"""OpenAI Chat Completions, from the provider's side."""

from collections.abc import Sequence

from atlas_core.messages import Message
from atlas_core.providers.protocols.openai_chat.encode import encode_usage
from atlas_core.providers.scripted import wire
from atlas_core.providers.scripted.received import Received
from atlas_core.providers.scripted.steps import Call, Fail, Say
from atlas_core.providers.scripted.wire import Frames, Json

KEEP_ALIVE = b": keep-alive\n\n"

_INVALID = "invalid_request_error"
#: Status, type, code and message.
_ERRORS = {
    "auth": (401, _INVALID, "invalid_api_key", "Incorrect API key provided."),
    "permission": (
        403,
        "request_forbidden",
        "unsupported_country_region_territory",
        "Country, region, or territory not supported",
    ),
    "rate_limit": (429, "requests", "rate_limit_exceeded", "Rate limit reached for requests."),
    "overloaded": (
        503,
        "service_unavailable_error",
        "server_is_overloaded",
        "Our servers are currently overloaded.",
    ),
    "quota": (429, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."),
    "invalid_request": (400, _INVALID, "invalid_value", "Invalid value for a parameter."),
    "context_overflow": (
        400,
        _INVALID,
        "context_length_exceeded",
        "Your input exceeds the context window of this model.",
    ),
    "content_filter": (400, _INVALID, "content_filter", "The prompt was filtered."),
    "model_not_found": (404, _INVALID, "model_not_found", "The requested model does not exist."),
    "server": (500, "server_error", "server_error", "The server had an error."),
    "timeout": (504, "timeout_error", "timeout", "Request timed out."),
}


def read(body: Json, received: Received) -> None:
    received.messages = tuple(map(_message, body["messages"]))
    received.tools = tuple(tool["function"]["name"] for tool in body.get("tools", ()))
    received.max_output_tokens = body.get("max_completion_tokens", body.get("max_tokens"))
    details = (d for message in body["messages"] for d in message.get("reasoning_details", ()))
    received.signatures = tuple(detail["data"] for detail in details if "data" in detail)


def _message(message: Json) -> Message:
    parts = wire.parts_of(message.get("content"))
    return Message(
        "system" if message["role"] == "developer" else message["role"],
        wire.text_of(parts),
        tuple(wire.image_at(part["image_url"]["url"]) for part in parts if "image_url" in part),
        tuple(
            wire.written_call(call["id"], call["function"]["name"], call["function"]["arguments"])
            for call in message.get("tool_calls", ())
        ),
        message.get("tool_call_id"),
    )


def answer(say: Say, received: Received) -> Json:
    message = {"role": "assistant", "content": say.whole_text or None, **_reasoning(say)}
    if say.calls:
        message["tool_calls"] = [_call(call, call.written) for call in say.calls]
    body = _envelope("chat.completion", received)
    body["choices"] = [{"index": 0, "message": message, "finish_reason": _finish(say)}]
    if usage := wire.usage_of(say, received):
        body["usage"] = encode_usage(usage)
    return body


def stream(say: Say, received: Received) -> Frames:
    envelope = _envelope("chat.completion.chunk", received)

    def chunk(delta: Json, finish: str | None = None) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return wire.event({**envelope, "choices": [choice]})

    yield chunk({"role": "assistant", "content": "", **_reasoning(say)})
    for piece in wire.paced(say):
        yield chunk({"content": piece}) if isinstance(piece, str) else piece
    for index, call in enumerate(say.calls):
        first, second = call.halves
        yield chunk({"tool_calls": [{"index": index, **_call(call, first)}]})
        yield chunk({"tool_calls": [{"index": index, "function": {"arguments": second}}]})
    if say.then:
        return
    yield chunk({}, _finish(say))
    usage = wire.usage_of(say, received)
    if usage and received.json.get("stream_options", {}).get("include_usage"):
        yield wire.event({**envelope, "choices": [], "usage": encode_usage(usage)})
    yield b"data: [DONE]\n\n"


def error(fail: Fail) -> tuple[int, Json]:
    status, family, code, message = _ERRORS[fail.kind]
    detail = {"message": fail.message or message, "type": family, "param": None, "code": code}
    return status, {"error": detail}


def error_event(fail: Fail) -> bytes:
    return wire.event(error(fail)[1])


def listing(models: Sequence[str]) -> Json:
    shared = {"object": "model", "created": 1, "owned_by": "scripted"}
    return {"object": "list", "data": [{"id": model, **shared} for model in models]}


def _envelope(kind: str, received: Received) -> Json:
    return {"id": "chatcmpl-scripted", "object": kind, "created": 1, "model": received.model}


def _reasoning(say: Say) -> Json:
    """Thinking as DeepSeek sends it, and its opaque state as OpenRouter does."""
    fields: Json = {"reasoning_content": say.thinking} if say.thinking else {}
    if say.signature:
        detail = {"type": "reasoning.encrypted", "data": say.signature, "index": 0}
        fields["reasoning_details"] = [detail]
    return fields


def _call(call: Call, arguments: str) -> Json:
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.wire_id("call"), "type": "function", "function": function}


def _finish(say: Say) -> str:
    return "length" if say.truncated else "tool_calls" if say.calls else "stop"
