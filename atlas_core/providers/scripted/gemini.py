"""Gemini's generateContent, from the provider's side."""

import base64
from collections.abc import Iterator, Sequence

import orjson

from atlas_core.messages import Image, Message, ToolCall, Usage
from atlas_core.providers.scripted import wire
from atlas_core.providers.scripted.received import Received
from atlas_core.providers.scripted.steps import Fail, Say
from atlas_core.providers.scripted.wire import Frames, Json

KEEP_ALIVE = b"\r\n"

_INVALID = "INVALID_ARGUMENT"
#: Code, status and message. Several kinds differ by their message alone.
_ERRORS = {
    "auth": (400, _INVALID, "API key not valid. Please pass a valid API key."),
    "permission": (403, "PERMISSION_DENIED", "The caller does not have permission"),
    "rate_limit": (429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later."),
    "overloaded": (503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
    "quota": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota."),
    "invalid_request": (400, _INVALID, "Request contains an invalid argument."),
    "context_overflow": (
        400,
        _INVALID,
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    ),
    "model_not_found": (404, "NOT_FOUND", "The model is not found for API version v1beta."),
    "server": (500, "INTERNAL", "An internal error has occurred."),
    "timeout": (504, "DEADLINE_EXCEEDED", "Deadline expired before operation could complete."),
}
_RPC = "type.googleapis.com/google.rpc."
_DAILY_QUOTA = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}
_DETAILS: dict[str, list[Json]] = {
    "auth": [{"@type": f"{_RPC}ErrorInfo", "reason": "API_KEY_INVALID"}],
    "quota": [{"@type": f"{_RPC}QuotaFailure", "violations": [_DAILY_QUOTA]}],
}


def read(body: Json, received: Received) -> None:
    system = body.get("systemInstruction")
    messages = [Message("system", wire.text_of(system["parts"]))] if system else []
    for turn in body["contents"]:
        messages += _messages(turn)
    received.messages = tuple(messages)
    parts = [part for turn in body["contents"] for part in turn["parts"]]
    signatures = (part["thoughtSignature"] for part in parts if "thoughtSignature" in part)
    received.signatures = tuple(s for s in signatures if s != "skip_thought_signature_validator")
    declared = (d for tool in body.get("tools", ()) for d in tool["functionDeclarations"])
    received.tools = tuple(declaration["name"] for declaration in declared)
    received.max_output_tokens = body.get("generationConfig", {}).get("maxOutputTokens")


def _messages(turn: Json) -> Iterator[Message]:
    def each(kind: str) -> list[Json]:
        return [part[kind] for part in turn["parts"] if kind in part]

    results = each("functionResponse")
    for result in results:
        response = result["response"]
        said = response.get("error", response.get("output", response))
        yield Message(
            "tool",
            said if isinstance(said, str) else orjson.dumps(said).decode(),
            tool_call_id=result.get("id"),
            tool_name=result["name"],
            is_error="error" in response,
        )
    if len(turn["parts"]) > len(results):
        images = [Image(base64.b64decode(i["data"]), i["mimeType"]) for i in each("inlineData")]
        images += [Image(url=file["fileUri"]) for file in each("fileData")]
        yield Message(
            "assistant" if turn.get("role") == "model" else "user",
            wire.text_of([part for part in turn["parts"] if not part.get("thought")]),
            tuple(images),
            tuple(ToolCall(c.get("id", ""), c["name"], c["args"]) for c in each("functionCall")),
        )


def answer(say: Say, received: Received) -> Json:
    parts: list[Json] = [{"text": say.thinking, "thought": True}] if say.thinking else []
    if say.text:
        parts.append({"text": say.whole_text, **({} if say.calls else _signed(say))})
    return finished([*parts, *_calls(say)], say, received)


def stream(say: Say, received: Received) -> Frames:
    if say.thinking:
        yield wire.event(_candidate([{"text": say.thinking, "thought": True}]))
    for piece in wire.paced(say):
        yield wire.event(_candidate([{"text": piece}])) if isinstance(piece, str) else piece
    if say.calls:
        yield wire.event(_candidate(_calls(say)))
    if not say.then:
        last = {"text": "", **({} if say.calls else _signed(say))}
        yield wire.event(finished([last], say, received))


def finished(parts: list[Json], say: Say, received: Received) -> Json:
    body = _candidate(parts, finishReason="MAX_TOKENS" if say.truncated else "STOP")
    if usage := wire.usage_of(say, received):
        body["usageMetadata"] = _usage(usage)
    return body | {"modelVersion": received.model, "responseId": "scripted"}


def error(fail: Fail) -> tuple[int, Json]:
    if fail.kind == "content_filter":
        return 200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    code, status, message = _ERRORS[fail.kind]
    if fail.message:
        message = f"{message} {fail.message}" if status == _INVALID else fail.message
    details = _DETAILS.get(fail.kind, [])
    if fail.retry_after is not None:
        details = [*details, {"@type": f"{_RPC}RetryInfo", "retryDelay": f"{fail.retry_after}s"}]
    return code, {"error": {"code": code, "message": message, "status": status, "details": details}}


def error_event(fail: Fail) -> bytes:
    status, body = error(fail)
    # An error in mid-stream is bare JSON over several lines, and no event.
    return wire.event(body) if status == 200 else orjson.dumps(body, option=orjson.OPT_INDENT_2)


def listing(models: Sequence[str]) -> Json:
    shared = {"supportedGenerationMethods": ["generateContent"]}
    return {"models": [{"name": f"models/{m}", "displayName": m, **shared} for m in models]}


def _candidate(parts: list[Json], **fields: str) -> Json:
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **fields}]}


def _signed(say: Say) -> Json:
    return {"thoughtSignature": say.signature} if say.signature else {}


def _calls(say: Say) -> list[Json]:
    parts: list[Json] = [
        {"functionCall": {"name": c.name, "args": c.decoded, **({"id": c.id} if c.id else {})}}
        for c in say.calls
    ]
    if parts:
        parts[0] |= _signed(say)
    return parts


def _usage(usage: Usage) -> Json:
    return {
        "promptTokenCount": usage.input_tokens,
        "cachedContentTokenCount": usage.cached_tokens,
        "candidatesTokenCount": usage.output_tokens - usage.reasoning_tokens,
        "thoughtsTokenCount": usage.reasoning_tokens,
        "totalTokenCount": usage.total_tokens,
    }
