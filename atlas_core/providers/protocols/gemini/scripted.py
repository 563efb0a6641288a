"""Gemini's generateContent, as the scripted provider plays it."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import orjson

from atlas_core.providers.http import HttpRequest
from atlas_core.providers.protocols.gemini.encode import inline
from atlas_core.providers.protocols.gemini.write import finished
from atlas_core.providers.protocols.history import UNSIGNED
from atlas_core.providers.protocols.writing import AnswerWriter
from atlas_core.providers.scripted import media
from atlas_core.providers.scripted.api import ScriptedApi
from atlas_core.providers.scripted.received import Received
from atlas_core.providers.scripted.steps import Fail, Raw, Say
from atlas_core.providers.wire import Json, dig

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


class ScriptedGemini(ScriptedApi):
    """The model is named in the path, and one method serves most modalities."""

    routes: ClassVar[Mapping[str, Any]] = {
        ":generateContent": "text",
        ":streamGenerateContent": "text",
        ":batchEmbedContents": "embedding",
    }
    call_prefix = None
    has_wait_headers = False

    def recognizes(self, request: HttpRequest) -> bool:
        return "x-goog-api-key" in request.headers or "/v1beta/" in request.path

    def read(self, body: Json, received: Received) -> None:
        received.model, _, method = received.url.path.partition("/models/")[2].rpartition(":")
        received.stream = method == "streamGenerateContent"
        if received.operation == "embedding":
            contents = (each["content"]["parts"] for each in body["requests"])
            received.inputs = tuple("".join(p["text"] for p in parts) for parts in contents)
            return
        super().read(body | {"model": received.model}, received)
        modalities = dig(body, "generationConfig", "responseModalities") or ()
        files = (file for message in received.messages for file in message.documents)
        if "IMAGE" in modalities or "AUDIO" in modalities:
            received.operation = "image" if "IMAGE" in modalities else "speech"
            received.inputs, received.messages = (received.prompt,), ()
        elif any(file.media_type.startswith("audio/") for file in files):
            received.operation = "transcription"

    def signatures(self, body: Json) -> Iterator[str]:
        found = (
            part.get("thoughtSignature") for turn in body["contents"] for part in turn["parts"]
        )
        return (signature for signature in found if signature not in (None, UNSIGNED))

    def error(self, fail: Fail) -> tuple[int, Json]:
        if fail.kind == "content_filter":
            return 200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
        status, code, message = _ERRORS[fail.kind]
        if fail.message:
            message = f"{message} {fail.message}" if code == _INVALID else fail.message
        details = _DETAILS.get(fail.kind, [])
        if fail.retry_after is not None:
            wait = {"@type": f"{_RPC}RetryInfo", "retryDelay": f"{fail.retry_after}s"}
            details = [*details, wait]
        body = self.server.writer.error_body(status, code, message, None)
        body["error"]["details"] = details
        return status, body

    def fail_stream(self, fail: Fail, writer: AnswerWriter) -> None:
        status, body = self.error(fail)
        # An error in mid-stream is bare JSON over several lines, and no event.
        writer.send(body if status == 200 else orjson.dumps(body, option=orjson.OPT_INDENT_2))

    def voices(self) -> Json:
        return {"voices": [{"name": "voices/scripted", "id": "scripted"}]}

    def media(self, say: Say, received: Received) -> Raw:
        match received.operation:
            case "embedding":
                first = received.json["requests"][0]
                dimensions = first.get("embedContentConfig", first).get("outputDimensionality")
                vectors = media.vectors(say, received, dimensions)
                return Raw(body={"embeddings": [{"values": vector} for vector in vectors]})
            case "image":
                part = inline(media.png(received.prompt), "image/png")
            case "speech":
                part = inline(media.tone(), f"audio/L16;codec=pcm;rate={media.SAMPLE_RATE}")
            case _:
                return Raw(body=self.answer(say, received))
        return Raw(body=finished([part], received.model, say.usage_for(received), say.truncated))
