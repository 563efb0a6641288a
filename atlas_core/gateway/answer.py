"""Tells a protocol's writer one answer, from the engine's deltas and its reply."""

from dataclasses import dataclass, field

from atlas_core.calls.prompts import written_call
from atlas_core.calls.replies import Reply
from atlas_core.errors import StreamInterruptedError
from atlas_core.gateway.history import new_turn_name
from atlas_core.messages import (
    Delta,
    NativeEvents,
    ReasoningPart,
    ReasoningPartDelta,
    TextPart,
    TextPartDelta,
    ToolCall,
    ToolCallPartDelta,
)
from atlas_core.providers.protocols.base import written_arguments
from atlas_core.providers.protocols.writing import AnswerWriter
from atlas_core.providers.wire import Json


@dataclass(slots=True)
class _StreamedCall:
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    #: It has been found unfit to go out before the answer's end.
    held: bool = False

    @property
    def so_far(self) -> ToolCall:
        return written_call(self.id, self.name, "".join(self.pieces))


class AnswerComposer:
    """Passes on the events of a model of the client's protocol, and translates all others.

    Tool calls go out one after another, as they come. A call that cannot (because its pieces are
    mixed with another's, or are no JSON object) goes out whole at the end.
    """

    def __init__(self, writer: AnswerWriter) -> None:
        self.writer = writer
        #: The name that the calls' ids were given, so that their reasoning can be kept under it.
        self.turn: str | None = None
        #: The attempt whose events are being relayed.
        self._relayed: object | None = None
        self._text: list[str] = []
        self._reasoned = False
        self._calls: dict[int, _StreamedCall] = {}
        #: How many calls have begun to go out, and the provider's ids of those.
        self._calls_begun = 0
        self._ids: set[str] = set()

    def add(self, delta: Delta) -> None:
        """Takes a stream's next delta."""
        if delta.native is None and isinstance(delta, ReasoningPartDelta) and not delta.text:
            self._reasoned = True
            return
        passed_on = self._relay(delta.native)
        if isinstance(delta, TextPartDelta):
            self._text.append(delta.text)
            if not passed_on:
                self.writer.text(delta.text)
        elif passed_on:
            return
        elif isinstance(delta, ReasoningPartDelta):
            self._reasoned = True
            # Clients take the last run of text for the answer, so nothing may split it.
            if delta.text and not (self._calls or (self._text and self.writer.relays_content)):
                self.writer.reasoning(delta.text)
        elif delta.index >= 0:
            self._add_to_call(delta)

    def finish(self, reply: Reply) -> None:
        """Ends a stream with what has not gone out yet.

        Raises:
            StreamInterruptedError: The tool calls that went out are not the answer's.
        """
        native = reply.native
        if native and self._relay(native.rest if native.body is None else None):
            if reply.tool_calls != native.message.tool_calls:
                raise _withdrawn()
        else:
            sent = "".join(self._text)
            if len(reply.text) > len(sent) and reply.text.startswith(sent):
                self.writer.text(reply.text[len(sent) :])
            if not reply.truncated:
                self._reasoned |= any(part.state for part in reply.message.parts)
                self._finish_calls(reply.tool_calls)
        self.writer.finish(reply.usage, truncated=reply.truncated)

    def whole(self, reply: Reply) -> Json:
        """The body for a client that asked for no stream."""
        native, writer = reply.native, self.writer
        writer.streams = False
        body = native.body if native and native.message == reply.message else None
        if body is None or not writer.relays_content:
            self._reasoned = any(part.state for part in reply.message.parts)
            for part in reply.message.parts:
                if isinstance(part, ToolCall):
                    self._send_whole(part)
                elif isinstance(part, TextPart) and part.text:
                    writer.text(part.text)
                elif isinstance(part, ReasoningPart) and part.text:
                    writer.reasoning(part.text)
        writer.finish(reply.usage, truncated=reply.truncated)
        return writer.whole() if body is None else writer.adopt(body)

    def _relay(self, native: NativeEvents | None) -> bool:
        """Passes on the provider's events, if they may go out. True if those say it all."""
        stream = native.stream if native else None
        if stream is not self._relayed and (self._relayed or not self._text):
            self.writer.interrupt()
            # A resumed answer repeats the text that went out, which its events would show.
            self._relayed = None if self._text else stream
        if native is None or self._relayed is None:
            return False
        self.writer.relay(native.events)
        return self.writer.relays_content

    def _add_to_call(self, delta: ToolCallPartDelta) -> None:
        call = self._calls.setdefault(delta.index, _StreamedCall())
        call.pieces.append(delta.arguments)
        if delta.index == self._calls_begun - 1:
            if delta.arguments:
                self.writer.arguments(delta.arguments)
        elif delta.index == self._calls_begun and delta.arguments.strip() and not call.held:
            call.id, call.name = delta.id, delta.name
            written = "".join(call.pieces)
            call.held = not self._may_begin(call, written)
            if not call.held:
                self._begin(call.id, call.name, written)

    def _may_begin(self, call: _StreamedCall, written: str) -> bool:
        form = self.writer.tool_forms.get(call.name)
        if not call.name or not written.lstrip().startswith("{") or (form and form.freeform):
            return False
        last = self._calls.get(self._calls_begun - 1)
        return call.id not in self._ids and not (last and last.so_far.broken_arguments)

    def _finish_calls(self, calls: tuple[ToolCall, ...]) -> None:
        if len(calls) < self._calls_begun:
            raise _withdrawn()
        for index, call in enumerate(calls):
            if index >= self._calls_begun:
                self._send_whole(call)
                continue
            sent = self._calls[index].so_far
            if (sent.name, written_arguments(sent)) != (call.name, written_arguments(call)):
                raise _withdrawn()

    def _send_whole(self, call: ToolCall) -> None:
        self._begin(
            call.id, call.name, written_arguments(call, self.writer.tool_forms.get(call.name))
        )

    def _begin(self, call_id: str, name: str, written: str) -> None:
        if self._reasoned and not self._calls_begun:
            self.turn = new_turn_name()
        self.writer.call(f"{self.turn}_{self._calls_begun}" if self.turn else call_id, name)
        self.writer.arguments(written)
        self._calls_begun += 1
        self._ids.add(call_id)


def _withdrawn() -> StreamInterruptedError:
    return StreamInterruptedError("The tool calls that were streamed are not the final ones.")
