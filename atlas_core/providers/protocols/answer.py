"""Gathers an answer, streamed or whole, and judges whether it is complete."""

import re
import secrets
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from atlas_core.common.exact_json import loads_exactly
from atlas_core.common.limits import NAME_CHARACTERS, too_deep
from atlas_core.messages import (
    Completion,
    Message,
    NativeAnswer,
    NativeEvents,
    NativePart,
    OnDelta,
    Part,
    ProviderState,
    ReasoningPart,
    ReasoningPartDelta,
    Request,
    TextPart,
    TextPartDelta,
    ToolCall,
    ToolCallPartDelta,
    Usage,
)
from atlas_core.providers.answer_checks.cut_prompt import check_prompt_was_read
from atlas_core.providers.answer_checks.screen import AnswerScreen, follows_tool_result
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.wire import Json, fix_surrogates, map_strings

# Keeps the work on one answer in proportion; real ones have a handful.
_MOST_PARTS = 10_000
_SURROGATE = re.compile("[\ud800-\udfff]")

#: The reason of a reply that came whole, and names none.
UNSTATED = "unstated"
#: What each protocol's finish reasons mean, in lower case: "stop", "length", or an error's kind.
#: Compatible servers borrow each other's words, so one table serves all.
_ENDINGS = {
    reason: ending
    for ending, reasons in {
        "stop": "stop end_turn stop_sequence tool_calls tool_call tool_use function_call "
        f"compaction completed complete eos eos_token end {UNSTATED}",
        "length": "length max_tokens max_output_tokens model_length max_messages pause_turn "
        "model_context_window_exceeded reasoning_deadline_exceeded continuation",
        "content_filter": "content_filter content_filtered refusal safety recitation blocklist "
        "prohibited_content spii image_safety image_prohibited_content image_recitation "
        "model_armor escalation guardrail_intervened sensitive language",
        "bad_call": "malformed_function_call unexpected_tool_call too_many_tool_calls "
        "schema_enforcement_failed malformed_tool_use",
        "overloaded": "insufficient_system_resource",
        "server": "error failed network_error",
        "stream_interrupted": "abort aborted cancelled",
        "permission": "pup_limited_disabled",
        "invalid_request": "missing_thought_signature",
    }.items()
    for reason in reasons.split()
}


@dataclass(slots=True)
class PartBuilder:
    """One part of an answer, while it arrives."""

    kind: Literal["text", "call", "reasoning", "native"]
    #: The text, the reasoning, or the call's arguments as JSON text.
    pieces: list[str] = field(default_factory=list)
    id: str = ""
    name: str = ""
    #: The call's place among the answer's calls.
    index: int = 0
    #: The call's arguments, where they came decoded.
    arguments: Any = None
    #: What must go back with this part.
    state: Json = field(default_factory=dict)


class Decoder(ABC):
    """Reads one answer. A subclass fills in the parts, the usage and the finish reason."""

    protocol: ClassVar[str]
    #: Without its framing as events, a stream is one JSON list of them.
    streams_as_list: ClassVar[bool] = False

    def __init__(self, source: str, on_delta: OnDelta | None, request: Request) -> None:
        self.parts: list[PartBuilder] = []
        self.usage: Usage | None = None
        #: The provider's word for why the answer ended; empty until it has.
        self.reason = ""
        #: What the provider said of a refusal or another bad ending.
        self.explanation = ""
        #: The pieces of a refusal that the model wrote in place of an answer.
        self.refusal: list[str] = []
        #: The stream's last event has come.
        self.closed = False
        #: The reply's Server header.
        self.server = ""
        self._source = source
        self._screen = AnswerScreen(request, on_delta)
        self._on_delta = on_delta and self._screen.on_delta
        self._request = request
        self._half = ""
        self._call_count = 0
        #: Whether the gateway passes this reply on, to a client of the same protocol.
        self.relayed = request.native is not None and request.native.protocol == self.protocol
        #: If so: the reply where it came whole, and else its events since the last delta.
        self.body: Json | None = None
        self.events: list[Json] = []

    @abstractmethod
    def read_usage(self, body: Json) -> None:
        """Takes the usage from a reply, which may be a failed one."""

    @abstractmethod
    def whole(self, body: Json) -> None:
        """Takes a reply that was not streamed."""

    @abstractmethod
    def event(self, body: Json) -> None:
        """Takes one event of a stream."""

    def finish_parts(self) -> None:  # noqa: B027
        """Puts what came in pieces into the parts' states, once the answer has ended."""

    def add(self, part: PartBuilder) -> PartBuilder:
        """Appends `part`, and returns it."""
        if len(self.parts) >= _MOST_PARTS:
            raise Fault("malformed_response", f"The answer has over {_MOST_PARTS:,} parts.")
        self.parts.append(part)
        if part.kind == "call":
            part.index, self._call_count = self._call_count, self._call_count + 1
        return part

    def add_text(self, piece: str, part: PartBuilder | None = None) -> None:
        """Adds text to `part`, or to the last run of text."""
        if self._half or (not piece.isascii() and _SURROGATE.search(piece)):
            piece = self._join_halves(piece)
        if not piece:
            return
        if part is None:
            runs_on = self.parts and self.parts[-1].kind == "text"
            part = self.parts[-1] if runs_on else self.add(PartBuilder("text"))
        part.pieces.append(piece)
        if self._on_delta:
            self._on_delta(TextPartDelta(piece, self._native() if self.relayed else None))

    def _join_halves(self, piece: str) -> str:
        """Servers that count in UTF-16 can split an emoji between two events."""
        piece, self._half = self._half + piece, ""
        if "\ud800" <= piece[-1] <= "\udbff":
            piece, self._half = piece[:-1], piece[-1]
        return fix_surrogates(piece)

    def report_call(self, call: PartBuilder, arguments: str = "") -> None:
        """Tells the consumer of a tool call, and of the next piece of its arguments."""
        if self._on_delta:
            if arguments and not call.id:
                call.id = _new_call_id()
            self._on_delta(
                ToolCallPartDelta(call.index, call.id, call.name, arguments, self._native())
            )

    def add_reasoning(self, piece: str) -> None:
        """Adds to the reasoning that the model is showing, or begins a new run of it."""
        if piece:
            runs_on = self.parts and self.parts[-1].kind == "reasoning"
            (self.parts[-1] if runs_on else self.add(PartBuilder("reasoning"))).pieces.append(piece)
        self.report_reasoning(piece)

    def report_reasoning(self, text: str = "") -> None:
        """Tells the consumer that the model is reasoning, and what it shows of that."""
        if self._on_delta:
            self._on_delta(ReasoningPartDelta(text, self._native()))

    def report_refusal(self, piece: str) -> None:
        """A refusal is a sign of life, but is not passed on: another model may yet answer."""
        self.refusal.append(piece)
        if self._on_delta:
            self._on_delta(ReasoningPartDelta())

    def report_native(self) -> None:
        """Output that no part models, such as a hosted tool's call or a second choice.

        Where it is relayed it cannot be taken back, like a tool call. A long silence may follow.
        """
        if self._on_delta and self.relayed:
            self._on_delta(ToolCallPartDelta(-1, "", "", native=self._native()))
        self.report_reasoning()

    def _native(self) -> NativeEvents | None:
        if not self.relayed or self.body is not None:
            return None
        events, self.events = self.events, []
        return NativeEvents(self, events)

    def completion(self, request_id: str | None) -> Completion:
        """The answer, once its reason is known. Raises Fault where it is no answer."""
        self.finish_parts()
        text, kinds = "", set()
        for part in self.parts:
            kinds.add(part.kind)
            if part.kind == "text":
                text += "".join(part.pieces)
        calls, native = "call" in kinds, "native" in kinds
        if self.refusal:
            raise Fault("content_filter", "".join(self.refusal), code="refusal")
        truncated = self.ending() == "length"
        text = self._screened(text, truncated, calls)
        # A gateway client that sets a limit expects to be told of it, as its provider would.
        sent = self._request.native
        cut_as_asked = truncated and sent and sent.parsed.max_output_tokens
        if cut_as_asked and self.reason != "model_context_window_exceeded":
            self.parts = [part for part in self.parts if part.kind != "call"]
        elif truncated and (calls or not (text or self.reason == "pause_turn")):
            raise self._out_of_room(calls)
        elif not (calls or native) and self.reason in ("tool_calls", "tool_use"):
            raise Fault("malformed_response", "The announced tool call is missing.", blameless=True)
        elif not (text or calls or native or self._may_be_empty()):
            raise Fault("malformed_response", "The answer is empty.")
        message = Message("assistant", parts=self._finished_parts())
        reply = None
        if self.relayed and not self._screen.rewrites:
            reply = NativeAnswer(message, self.body, NativeEvents(self, self.events))
        return Completion(message, self.usage, truncated, request_id, native=reply)

    def _screened(self, text: str, truncated: bool, has_calls: bool) -> str:
        """`text` without reasoning in tags, which becomes a part. Raises Fault for a bad answer."""
        check_prompt_was_read(self._request, self.usage)
        thoughts, taken = self._screen.finish(text, truncated=truncated, has_calls=has_calls)
        if taken:
            text = text[taken:]
            for part in (part for part in self.parts if part.kind == "text"):
                own = "".join(part.pieces)
                part.pieces, taken = [own[taken:]], max(taken - len(own), 0)
            self.parts.insert(0, PartBuilder("reasoning", [thoughts]))
        reasoning = ""
        if not (text or has_calls):
            reasoning = "".join("".join(p.pieces) for p in self.parts if p.kind == "reasoning")
        self._screen.check_whole(text, reasoning, truncated=truncated)
        return text

    def _may_be_empty(self) -> bool:
        """A stop sequence can end an answer before its first word, and a tool can leave none."""
        expected = self._request.stop or follows_tool_result(self._request.messages)
        return bool(expected) and self.reason != UNSTATED

    def ending(self) -> str:
        """Either "stop" or "length". Raises Fault for every other reason, known or not."""
        reason = self.reason.lower()
        ending = _ENDINGS.get(reason, "malformed_response")
        if ending in ("stop", "length"):
            return ending
        code = self.reason[:100]
        raise Fault(
            "malformed_response" if ending == "bad_call" else ending,
            self.explanation or f"The answer ended with the reason {code}.",
            code=code,
            blameless=ending == "bad_call",
            remedy="drop_thinking" if reason == "missing_thought_signature" else None,
        )

    def _out_of_room(self, in_a_call: bool) -> Fault:
        if self.reason == "model_context_window_exceeded":
            return Fault("context_overflow", "The context window filled up.", code=self.reason)
        when = "in the middle of a tool call" if in_a_call else "before any answer was written"
        return Fault(
            "malformed_response",
            f"The output limit was reached {when}.",
            code=self.reason,
            blameless=True,
            remedy="raise_output_limit",
        )

    def _finished_parts(self) -> list[Part]:
        parts: list[Part] = []
        calls: dict[str, ToolCall] = {}
        for part in self.parts:
            state = self._state(part.state) if part.state else None
            if part.kind == "call":
                call = _tool_call(part, state)
                if calls.get(call.id) == call:
                    continue  # The very same call sent twice must run once.
                if call.id in calls or not 0 < len(call.id) <= NAME_CHARACTERS:
                    call = replace(call, id=_new_call_id())
                calls[call.id] = call
                parts.append(call)
            elif part.kind == "native" and state:
                parts.append(NativePart(state, optional=True))
            elif (text := "".join(part.pieces)) or state:
                is_text = part.kind == "text"
                parts.append(
                    TextPart(text, state=state)
                    if is_text
                    else ReasoningPart(fix_surrogates(text), state=state)
                )
        return parts

    def _state(self, data: Json) -> ProviderState:
        if too_deep(data):
            raise Fault("malformed_response", "The model's reasoning is nested too deeply.")
        return ProviderState(self.protocol, self._source, map_strings(data, fix_surrogates))


def _new_call_id() -> str:
    return f"call_{secrets.token_hex(12)}"


def _tool_call(part: PartBuilder, state: ProviderState | None) -> ToolCall:
    if not part.name or len(part.name) > NAME_CHARACTERS:
        raise Fault("malformed_response", "A tool call has no usable name.", blameless=True)
    return ToolCall(
        fix_surrogates(part.id), fix_surrogates(part.name), *_arguments(part), state=state
    )


def _arguments(part: PartBuilder) -> tuple[Json, str | None]:
    """The arguments, or nothing and what the model wrote in their place."""
    written = fix_surrogates("".join(part.pieces))
    value = part.arguments
    if too_deep(value):
        raise Fault("malformed_response", "A tool call is nested too deeply.", blameless=True)
    try:
        if written.strip():
            value = loads_exactly(written)
        if isinstance(value, str):  # Some servers encode the arguments twice.
            value = loads_exactly(value)
    except ValueError:
        return {}, written or fix_surrogates(str(value))
    if value is None or isinstance(value, dict):
        return map_strings(value or {}, fix_surrogates), None
    return {}, written or fix_surrogates(str(value))


def usage_of(
    input_tokens: int, output_tokens: int, cached: int = 0, written: int = 0, reasoning: int = 0
) -> Usage | None:
    """Figures made consistent; None for the zeros that a server sends when it does not count."""
    if not (input_tokens or output_tokens):
        return None
    cached = min(cached, input_tokens)
    written = min(written, input_tokens - cached)
    return Usage(input_tokens, output_tokens, cached, written, min(reasoning, output_tokens))
