"""Writes a Chat Completions answer."""

import time
from typing import Any

from atlas_core.messages import Usage
from atlas_core.providers.protocols.writing import AnswerWriter
from atlas_core.providers.wire import Json, as_object, as_objects, dig

_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    429: "rate_limit_error",
    500: "server_error",
    502: "server_error",
    503: "service_unavailable_error",
}
_ENVELOPE = {"id", "object", "created", "model", "choices", "usage"}
#: What the pieces say, in the one form that every client reads.
_FROM_PIECES = ("role", "content", "tool_calls", "reasoning_content", "refusal")
_CALL_FIELDS = ("index", "id", "type", "function")


class ChatWriter(AnswerWriter):
    """Reasoning is `reasoning_content`, as DeepSeek and most clients name it.

    Servers stream text and calls in many odd ways, so those always come from the pieces. The other
    fields of a relayed chunk join the chunk of its piece.
    """

    names_events = False
    relays_content = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._created = int(time.time())
        self._started = False
        self._pieces: dict[str, list[str]] = {"content": [], "reasoning_content": []}
        self._details: Json = {}
        self._calls: list[tuple[Json, str, list[str]]] = []
        self._reason: str | None = None
        self._usage: Json | None = None
        #: The provider put the usage beside a choice, where Mistral's clients expect it unasked.
        self._usage_with_choice = False
        #: What relayed chunks had beside the pieces: at the top, in the choice, and in its delta.
        self._top: Json = {}
        self._choice: Json = {}
        self._delta: Json = {}
        self._call_fields: Json = {}

    @staticmethod
    def error_body(status: int, code: str, message: str, param: str | None) -> Json:
        family = _ERROR_TYPES.get(status, "invalid_request_error")
        return {"error": {"message": message, "type": family, "param": param, "code": code}}

    def start(self, usage: Usage | None = None) -> None:
        if not self._started:
            self._started = True
            opening = {"role": "assistant", "content": ""}
            self._send_choices({"index": 0, "delta": opening, "finish_reason": None})

    def text(self, piece: str) -> None:
        self._pieces["content"].append(piece)
        self._chunk({"content": piece})

    def reasoning(self, piece: str, signature: str | None = None) -> None:
        self._pieces["reasoning_content"].append(piece)
        if signature:  # As OpenRouter sends it.
            detail = {"type": "reasoning.encrypted", "data": signature, "index": 0}
            self._details = {"reasoning_details": [detail]}
            self._delta |= self._details
        self._chunk({"reasoning_content": piece} if piece else {})

    def call(self, call_id: str, name: str) -> None:
        kind, field = ("custom", "input") if name in self.tool_forms else ("function", "arguments")
        call = {"id": call_id, "type": kind, kind: {"name": name, field: ""}, **self._call_fields}
        self._call_fields = {}
        self._chunk({"tool_calls": [{"index": len(self._calls), **call}]})
        self._calls.append((call, field, []))

    def arguments(self, piece: str) -> None:
        call, field, pieces = self._calls[-1]
        pieces.append(piece)
        self._chunk({"tool_calls": [{"index": len(self._calls) - 1, call["type"]: {field: piece}}]})

    def finish(self, usage: Usage | None, *, truncated: bool) -> None:
        if truncated or self._calls or self._reason is None:
            self._reason = "length" if truncated else "tool_calls" if self._calls else "stop"
        self._usage = _merged(usage_json(usage), self._usage or {}) if usage else None
        if not self.streams:
            return
        is_asked = dig(self.body, "stream_options", "include_usage")
        self.start()
        if self._usage and self._usage_with_choice and is_asked is None:
            self._top["usage"] = self._usage
        self._chunk({}, self._reason)
        if self._usage and is_asked:
            self.send(
                self._envelope("chat.completion.chunk") | {"choices": [], "usage": self._usage}
            )
        self.send(b"data: [DONE]\n\n")

    def whole(self) -> Json:
        text, reasoning = ("".join(pieces) for pieces in self._pieces.values())
        message: Json = {"role": "assistant", "content": text, "refusal": None, **self._details}
        if reasoning:
            message["reasoning_content"] = reasoning
        for call, field, pieces in self._calls:
            call[call["type"]][field] = "".join(pieces)
        if self._calls:
            message |= {"content": text or None, "tool_calls": [call for call, _, _ in self._calls]}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": self._reason}
        body = self._envelope("chat.completion") | {"choices": [choice]}
        return body | {"usage": self._usage} if self._usage else body

    def adopt(self, body: Json) -> Json:
        """The first choice's text, calls and reason are those of `whole`, as in a stream."""
        own, (first, *others) = self.whole(), as_objects(body["choices"])
        sent, written = as_object(first.get("message")), own["choices"][0]["message"]
        self._record_audio(sent)
        calls = as_objects(sent.get("tool_calls"))
        native = [call for call in calls if "custom" in call]
        functions = [call for call in calls if "custom" not in call]
        pairs = zip(functions, written.get("tool_calls", ()), strict=False)
        message = written | sent | {"content": written["content"]}
        if calls:
            message["tool_calls"] = [*(_merged_call(*pair) for pair in pairs), *native]
        if native or sent.get("function_call") or sent.get("audio"):
            self._reason, message["content"] = first.get("finish_reason"), sent.get("content")
        choice = own["choices"][0] | first | {"message": message, "finish_reason": self._reason}
        usage = _merged(self._usage or {}, as_object(body.get("usage")))
        return own | body | {"model": self.model, "choices": [choice, *others], "usage": usage}

    def relay(self, events: list[Json]) -> None:
        for event in events:
            if self._choice or self._delta:
                self._chunk({})
            if not event.keys() <= _ENVELOPE:
                self._top |= {name: v for name, v in event.items() if name not in _ENVELOPE}
            if isinstance(event.get("usage"), dict):
                self._usage, self._usage_with_choice = event["usage"], bool(event.get("choices"))
            for choice in as_objects(event.get("choices")):
                if choice.get("index"):
                    self.start()
                    self._send_choices(choice)
                else:
                    self._keep_extras(choice, as_object(choice.get("delta")))

    def _keep_extras(self, choice: Json, delta: Json) -> None:
        skipped = ("index", "delta", "message", "finish_reason")
        self._choice = {name: v for name, v in choice.items() if v and name not in skipped}
        self._delta = {name: v for name, v in delta.items() if v and name not in _FROM_PIECES}
        for call in as_objects(delta.get("tool_calls")):
            if "custom" in call:
                self._delta.setdefault("tool_calls", []).append(call)
                self._reason = "tool_calls"
            else:
                self._call_fields |= {k: v for k, v in call.items() if k not in _CALL_FIELDS}
        if "function_call" in self._delta:
            self._reason = "function_call"
        self._record_audio(delta)

    def _record_audio(self, message: Json) -> None:
        if "audio" in message:
            self.record_references({"audio": dig(message, "audio", "id")})

    def interrupt(self) -> None:
        self._choice, self._delta, self._usage = {}, {}, None

    def _chunk(self, delta: Json, reason: str | None = None) -> None:
        if not self.streams:
            return
        self.start()
        choice = {"index": 0, "delta": self._delta | delta, "finish_reason": reason, **self._choice}
        self._choice, self._delta = {}, {}
        self._send_choices(choice)

    def _send_choices(self, choice: Json) -> None:
        self.send(self._envelope("chat.completion.chunk") | {"choices": [choice]})
        self._top = {}

    def _envelope(self, kind: str) -> Json:
        own = {"object": kind, "created": self._created, "model": self.model}
        return {"id": f"chatcmpl-{self.answer_id}", **own, **self._top}


def usage_json(usage: Usage) -> Json:
    """As a server reports it."""
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total_tokens,
        "prompt_tokens_details": {
            "cached_tokens": usage.cached_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
        },
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }


def _merged_call(theirs: Json, own: Json) -> Json:
    """The provider's call under Atlas's id. Arguments in the usual form stay as written."""
    written = dig(theirs, "function", "arguments")
    is_usual = isinstance(written, str) and written.startswith("{")
    return theirs | own | ({"function": theirs["function"]} if is_usual else {})


def _merged(own: Json, theirs: Json) -> Json:
    """Atlas's counts, which mean the same for every server, among the provider's other figures."""
    merged = theirs | own
    for name, value in theirs.items():
        if isinstance(value, dict) and isinstance(own.get(name), dict):
            merged[name] = value | own[name]
    return merged


def model_entry(name: str, owner: str) -> Json:
    """One entry of /models."""
    return {"id": name, "object": "model", "created": 0, "owned_by": owner}


def model_list(entries: list[Json]) -> Json:
    """The answer of /models."""
    return {"object": "list", "data": entries}
